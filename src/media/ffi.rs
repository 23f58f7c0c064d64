//! The few things that `ffmpeg-next` does not wrap.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};

use ffmpeg_next::codec::packet::{Ref, side_data};
use ffmpeg_next::format::Flags;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::software::scaling;
use ffmpeg_next::{Discard, Error, Packet, Rational, Stream, Subtitle, codec, color, decoder, ffi};

/// Whether an edit list hides this packet's frame. It must still be decoded, for those that follow.
pub fn is_hidden(packet: &Packet) -> bool {
    // SAFETY: the pointer is to the `AVPacket` that `packet` owns.
    unsafe { (*packet.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
}

/// Seeks to `timestamp` or earlier, in the stream's own time base; the wrapper rounds to microseconds.
pub fn seek_back_to(input: &mut Input, stream: usize, timestamp: i64) -> Result<(), Error> {
    // SAFETY: the context is open and borrowed exclusively, and `stream` is one of its streams.
    let status = unsafe {
        ffi::av_seek_frame(input.as_mut_ptr(), stream as i32, timestamp, ffi::AVSEEK_FLAG_BACKWARD)
    };
    if status < 0 { Err(Error::from(status)) } else { Ok(()) }
}

/// Seeks to a byte. A demuxer then looks for the next place that it can start from.
pub fn seek_to_byte(input: &mut Input, position: i64) -> Result<(), Error> {
    // SAFETY: the context is open and borrowed exclusively.
    let status =
        unsafe { ffi::av_seek_frame(input.as_mut_ptr(), -1, position, ffi::AVSEEK_FLAG_BYTE) };
    if status < 0 { Err(Error::from(status)) } else { Ok(()) }
}

/// How far into the file the demuxer has read.
pub fn byte_position(input: &mut Input) -> i64 {
    // SAFETY: the context is open and borrowed exclusively; a null `pb` gives an error code.
    unsafe { ffi::avio_seek((*input.as_mut_ptr()).pb, 0, ffi::SEEK_CUR) }
}

pub fn format_flags(input: &Input) -> Flags {
    // SAFETY: an open context points to a static description of its format.
    Flags::from_bits_truncate(unsafe { (*input.format().as_ptr()).flags })
}

/// The length in seconds, if the file states one. FFmpeg estimates it otherwise.
pub fn stated_duration(input: &Input) -> Option<f64> {
    // SAFETY: the context is open and is only read.
    let method = unsafe { (*input.as_ptr()).duration_estimation_method };
    let is_stated = method == ffi::AVDurationEstimationMethod::AVFMT_DURATION_FROM_STREAM;
    (is_stated && input.duration() > 0).then(|| input.duration() as f64 / 1e6)
}

pub fn demuxer_names() -> Vec<String> {
    let mut place = ptr::null_mut();
    // SAFETY: `place` is the iterator's own state, and each format is static and has a name.
    let next = || unsafe {
        let format = ffi::av_demuxer_iterate(&mut place).as_ref()?;
        Some(CStr::from_ptr(format.name).to_string_lossy().into_owned())
    };
    std::iter::from_fn(next).collect()
}

/// The four characters by which the container names the stream's codec.
pub fn codec_tag(stream: &Stream<'_>) -> [u8; 4] {
    // SAFETY: the parameters belong to the live stream and are only read.
    unsafe { (*stream.parameters().as_ptr()).codec_tag.to_le_bytes() }
}

/// An error that a demuxer logged. Most skip over damage and report it in no other way.
pub struct Complaint {
    /// The byte that it had reached.
    pub position: i64,
    /// With its `%` placeholders still in it.
    pub template: String,
}

thread_local!(static COMPLAINTS: RefCell<Vec<Complaint>> = const { RefCell::new(Vec::new()) });

/// Those made on this thread since the last call.
pub fn take_complaints() -> Vec<Complaint> {
    COMPLAINTS.take()
}

/// Silences FFmpeg, and keeps what its demuxers complain of.
pub fn collect_complaints() {
    const MOST_KEPT: usize = 10_000;
    /// Generic because each platform has its own `va_list`.
    unsafe extern "C" fn log<V>(source: *mut c_void, level: c_int, text: *const c_char, _: V) {
        if level > ffi::AV_LOG_ERROR || source.is_null() || text.is_null() {
            return;
        }
        // SAFETY: whatever logs begins with a pointer to its class, which tells a format context.
        // Asking for the position changes nothing, and a null `pb` gives an error code.
        let complaint = unsafe {
            if *source.cast::<*const ffi::AVClass>() != ffi::avformat_get_class() {
                return;
            }
            let file = (*source.cast::<ffi::AVFormatContext>()).pb;
            let template = CStr::from_ptr(text).to_string_lossy().into_owned();
            Complaint { position: ffi::avio_seek(file, 0, ffi::SEEK_CUR), template }
        };
        let _ = COMPLAINTS.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            kept.truncate(MOST_KEPT);
            kept.push(complaint);
        });
    }
    // SAFETY: the function may be called from any thread, and lasts as long as the program.
    unsafe { ffi::av_log_set_callback(Some(log)) };
}

/// Reads from the headers of H.264 or HEVC where each picture belongs in display order.
pub struct OrderParser {
    parser: NonNull<ffi::AVCodecParserContext>,
    codec: codec::Context,
}

impl OrderParser {
    pub fn new(stream: &Stream<'_>) -> Option<Self> {
        let id = stream.parameters().id();
        if !matches!(id, codec::Id::H264 | codec::Id::HEVC) {
            return None;
        }
        let codec = codec::Context::from_parameters(stream.parameters()).ok()?;
        // SAFETY: the result is null or a parser that nothing else refers to.
        unsafe {
            let mut parser = NonNull::new(ffi::av_parser_init(ffi::AVCodecID::from(id) as _))?;
            parser.as_mut().flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
            Some(Self { parser, codec })
        }
    }

    /// The picture order count, which a keyframe may set back to zero.
    pub fn order_of(&mut self, packet: &Packet) -> i32 {
        let (mut frame, mut size, none) = (ptr::null_mut(), 0, ffi::AV_NOPTS_VALUE);
        // SAFETY: the parser and the context are ours, and a packet has the padding that it reads.
        unsafe {
            let (parser, codec) = (self.parser.as_ptr(), self.codec.as_mut_ptr());
            let (data, length) = ((*packet.as_ptr()).data, (*packet.as_ptr()).size);
            ffi::av_parser_parse2(
                parser, codec, &mut frame, &mut size, data, length, none, none, 0,
            );
            (*parser).output_picture_number
        }
    }
}

impl Drop for OrderParser {
    fn drop(&mut self) {
        // SAFETY: the parser is ours, and is not used again.
        unsafe { ffi::av_parser_close(self.parser.as_ptr()) };
    }
}

/// Lets the demuxer skip the data of every stream but one.
pub fn read_only_stream(input: &mut Input, kept: usize) {
    for index in (0..input.nb_streams() as usize).filter(|&index| index != kept) {
        if let Some(mut stream) = input.stream_mut(index) {
            // SAFETY: the stream belongs to `input`, and callers may set `discard` at any time.
            unsafe { (*stream.as_mut_ptr()).discard = Discard::All.into() };
        }
    }
}

/// Chooses which of the next packets are decoded; the wrapper allows it only before opening.
pub fn skip_frames(decoder: &mut decoder::Video, which: Discard) {
    // SAFETY: the context is open and borrowed exclusively; the field is read once per packet.
    unsafe { (*decoder.as_mut_ptr()).skip_frame = which.into() };
}

/// Chooses which of the next frames go without the filter that smooths the edges of blocks.
pub fn skip_deblocking(decoder: &mut decoder::Video, which: Discard) {
    // SAFETY: as in `skip_frames`.
    unsafe { (*decoder.as_mut_ptr()).skip_loop_filter = which.into() };
}

/// Gives the scaler the source's colour matrix and range, where it would assume BT.601 and limited.
pub fn set_source_colours(scaler: &mut scaling::Context, space: color::Space, is_full_range: bool) {
    let space: ffi::AVColorSpace = space.into();
    let unchanged = 1 << 16;
    // SAFETY: the context is live. `sws_getCoefficients` returns a static table for any argument.
    unsafe {
        let matrix = ffi::sws_getCoefficients(space as i32);
        let range = i32::from(is_full_range);
        let context = scaler.as_mut_ptr();
        ffi::sws_setColorspaceDetails(context, matrix, range, matrix, 1, 0, unchanged, unchanged);
    }
}

/// The shape of a pixel, preferring the container's word to the codec's. Zero if neither says.
pub fn pixel_aspect(stream: &Stream<'_>) -> Rational {
    // SAFETY: the stream is live and is only read; the other two arguments may be null.
    let ratio = unsafe {
        let stream = stream.as_ptr().cast_mut();
        ffi::av_guess_sample_aspect_ratio(ptr::null_mut(), stream, ptr::null_mut())
    };
    ratio.into()
}

/// The entries of the stream's display matrix that turn and mirror: `[a, b, c, d]`.
pub fn display_matrix(stream: &Stream<'_>) -> Option<[i32; 4]> {
    let data = stream.side_data().find(|data| data.kind() == side_data::Type::DisplayMatrix)?;
    let matrix: [i32; 9] = bytemuck::try_pod_read_unaligned(data.data()).ok()?;
    Some([matrix[0], matrix[1], matrix[3], matrix[4]])
}

/// Releases a decoded subtitle's text, which the wrapper would leak.
pub fn free_subtitle(mut subtitle: Subtitle) {
    // SAFETY: the value is zeroed or was filled by a decoder, and is not used again.
    unsafe { ffi::avsubtitle_free(subtitle.as_mut_ptr()) };
}
