//! The few things that `ffmpeg-next` does not wrap.

use ffmpeg_next::codec::packet::{Ref, side_data};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::software::scaling;
use ffmpeg_next::{Discard, Error, Packet, Rational, Stream, Subtitle, color, decoder, ffi};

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
        ffi::av_guess_sample_aspect_ratio(std::ptr::null_mut(), stream, std::ptr::null_mut())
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
