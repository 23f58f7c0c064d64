//! Opening a file and finding the picture in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ffmpeg_next::codec::Id;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{DictionaryRef, Packet, Stream, codec, decoder, media, threading};
use serde::{Deserialize, Serialize};

pub(super) use super::demuxer::{may_jump, next_packet, open_input};
use super::ffi;

const MAX_SIDE: u32 = 16_384;
use crate::base::Rect;

/// Codecs that cover art comes in.
const STILL_CODECS: [Id; 5] = [Id::MJPEG, Id::PNG, Id::BMP, Id::WEBP, Id::GIF];

/// What a video is, apart from its timing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VideoFacts {
    /// As displayed: after rotation, in square pixels.
    pub width: u32,
    pub height: u32,
    pub codec: String,
    pub has_audio: bool,
}

/// What a container says of its pictures' timing, which need not be true.
#[derive(Default)]
pub struct StatedTiming {
    /// Frames a second, likeliest first.
    pub rates: Vec<f64>,
    /// That of the first picture, as in `01:00:00;00`.
    pub timecode: Option<String>,
}

/// Why [`VideoFile::open`] refuses a file that has sound and no moving picture.
#[derive(Debug, thiserror::Error)]
#[error("{} is not a video: it has sound but no picture stream", .0.display())]
pub struct SoundOnly(PathBuf);

/// How stored pixels are turned for display: transposed first, then mirrored.
#[derive(Debug, Clone, Copy, Default)]
pub struct Orientation {
    pub transposed: bool,
    pub mirrored_x: bool,
    pub mirrored_y: bool,
}

impl Orientation {
    /// Where a box of the stored picture, as a thumbnail has it, is displayed.
    pub fn upright(self, stored: Rect) -> Rect {
        let (across, down) = ((stored.left, stored.right), (stored.top, stored.bottom));
        let (across, down) = if self.transposed { (down, across) } else { (across, down) };
        let mirror = |is_mirrored: bool, (from, to): (f64, f64)| match is_mirrored {
            true => (1.0 - to, 1.0 - from),
            false => (from, to),
        };
        let ((left, right), (top, bottom)) =
            (mirror(self.mirrored_x, across), mirror(self.mirrored_y, down));
        Rect { left, top, right, bottom }
    }
}

/// A file that is known to hold a picture stream that can be decoded.
#[derive(Debug, Clone)]
pub struct VideoFile {
    pub facts: VideoFacts,
    pub(super) path: PathBuf,
    pub(super) stream: usize,
    pub orientation: Orientation,
    /// The container has no display times, and FFmpeg's guesses at them are each a frame late.
    is_timed_by_dts: bool,
}

impl VideoFile {
    pub fn open(path: &Path) -> Result<Self> {
        let input = open_input(path)?;
        let has_audio = input.streams().any(|s| s.parameters().medium() == media::Type::Audio);
        let stream = match picture_stream(&input) {
            Some(stream) => stream,
            None if has_audio => bail!(SoundOnly(path.to_owned())),
            None => bail!("{} is not a video: it has no picture stream", path.display()),
        };
        let decoder = open_decoder(&stream, 1)
            .with_context(|| format!("cannot decode {}", path.display()))?;
        let (stored_width, height) = (decoder.width(), decoder.height());
        ensure!(
            stored_width > 0 && height > 0,
            "{} is not a video, or is damaged: its pictures have no size",
            path.display()
        );
        let aspect = f64::from(ffi::pixel_aspect(&stream));
        let width = match aspect > 0.0 {
            true => (f64::from(stored_width) * aspect).round().max(1.0) as u32,
            false => stored_width,
        };
        ensure!(
            width.max(stored_width).max(height) <= MAX_SIDE,
            "{} is {width}x{height}, past the limit of {MAX_SIDE} pixels a side; scale it down",
            path.display()
        );
        let orientation = orientation_of(&stream);
        let (width, height) =
            if orientation.transposed { (height, width) } else { (width, height) };
        let facts = VideoFacts {
            width,
            height,
            codec: stream.parameters().id().name().to_owned(),
            has_audio,
        };
        let is_timed_by_dts = input.format().name() == "avi"
            && matches!(stream.parameters().id(), Id::H264 | Id::HEVC);
        let (path, stream) = (path.to_owned(), stream.index());
        Ok(Self { facts, path, stream, orientation, is_timed_by_dts })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn stated_timing(&self) -> Result<StatedTiming> {
        let input = open_input(&self.path)?;
        let stream = self.stream_in(&input)?;
        let rates = [stream.avg_frame_rate(), stream.rate()].map(f64::from);
        let timecode_in = |tags: DictionaryRef<'_>| tags.get("timecode").map(str::to_owned);
        let timecode = timecode_in(stream.metadata())
            .or_else(|| timecode_in(input.metadata()))
            .or_else(|| input.streams().find_map(|other| timecode_in(other.metadata())));
        let rates = rates.into_iter().filter(|rate| rate.is_finite() && *rate > 0.0).collect();
        Ok(StatedTiming { rates, timecode })
    }

    /// A demuxer of its own that yields the picture stream.
    pub(super) fn open_packets(&self) -> Result<Input> {
        let mut input = open_input(&self.path)?;
        ffi::read_only_stream(&mut input, self.stream);
        Ok(input)
    }

    /// Gives a packet of the picture stream the best display time that it has.
    pub(super) fn settle_pts(&self, packet: &mut Packet) {
        packet.set_pts(packet.pts().filter(|_| !self.is_timed_by_dts).or(packet.dts()));
    }

    pub(super) fn stream_in<'a>(&self, input: &'a Input) -> Result<Stream<'a>> {
        let changed = || format!("{} changed while it was being read", self.path.display());
        input.stream(self.stream).with_context(changed)
    }
}

pub(super) fn open_decoder(stream: &Stream<'_>, threads: usize) -> Result<decoder::Video> {
    let id = stream.parameters().id();
    if decoder::find(id).is_none() {
        let name = match id {
            Id::None => format!("the codec \"{}\"", ffi::codec_tag(stream).escape_ascii()),
            known => known.name().to_owned(),
        };
        bail!("this FFmpeg has no decoder for {name}; install a fuller build or convert the video");
    }
    let mut context = codec::Context::from_parameters(stream.parameters())?;
    let mut threading = threading::Config::kind(threading::Type::Frame);
    threading.count = threads;
    context.set_threading(threading);
    let mut decoder = context.decoder();
    decoder.set_packet_time_base(stream.time_base());
    Ok(decoder.video()?)
}

pub(super) fn is_moving_picture(stream: &Stream<'_>) -> bool {
    stream.parameters().medium() == media::Type::Video
        && !stream.disposition().contains(Disposition::ATTACHED_PIC)
}

/// FFmpeg's choice, unless that is cover art which was stored as an ordinary track.
fn picture_stream(input: &Input) -> Option<Stream<'_>> {
    let best = input.streams().best(media::Type::Video).map(|stream| stream.index());
    input.streams().filter(is_moving_picture).min_by_key(|stream| {
        let is_still = match stream.frames() {
            0 => STILL_CODECS.contains(&stream.parameters().id()),
            frames => frames == 1,
        };
        (is_still, Some(stream.index()) != best)
    })
}

/// The matrix maps a stored `(x, y)` to a displayed `(ax + cy, bx + dy)`.
fn orientation_of(stream: &Stream<'_>) -> Orientation {
    match ffi::display_matrix(stream) {
        Some([a, b, c, _]) if b.unsigned_abs() > a.unsigned_abs() => {
            Orientation { transposed: true, mirrored_x: c < 0, mirrored_y: b < 0 }
        }
        Some([a, _, _, d]) => {
            Orientation { transposed: false, mirrored_x: a < 0, mirrored_y: d < 0 }
        }
        None => Orientation::default(),
    }
}
