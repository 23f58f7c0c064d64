//! Opening a file and finding the picture in it.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{Dictionary, Error, Packet, Stream, codec, decoder, format, media, threading};
use serde::{Deserialize, Serialize};

use super::ffi;

const MAX_SIDE: u32 = 16_384;

/// Demuxers that accept a text file, or one that only names other files.
const NOT_VIDEO_FORMATS: [&str; 8] = ["tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"];

/// What a video is, apart from its timing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VideoFacts {
    /// As displayed: after rotation, in square pixels.
    pub width: u32,
    pub height: u32,
    pub codec: String,
    pub has_audio: bool,
}

/// Why [`VideoFile::open`] refuses a file that has sound and no moving picture.
#[derive(Debug, thiserror::Error)]
#[error("{} is not a video: it has sound but no picture stream", .0.display())]
pub struct SoundOnly(PathBuf);

/// How stored pixels are turned for display: transposed first, then mirrored.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Orientation {
    pub transposed: bool,
    pub mirrored_x: bool,
    pub mirrored_y: bool,
}

/// A file that is known to hold a picture stream that can be decoded.
#[derive(Debug, Clone)]
pub struct VideoFile {
    pub facts: VideoFacts,
    pub(super) path: PathBuf,
    pub(super) stream: usize,
    pub(super) orientation: Orientation,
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
            width.max(height) <= MAX_SIDE,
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
        Ok(Self { facts, path: path.to_owned(), stream: stream.index(), orientation })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A demuxer of its own that yields the picture stream.
    pub(super) fn open_packets(&self) -> Result<Input> {
        let mut input = open_input(&self.path)?;
        ffi::read_only_stream(&mut input, self.stream);
        Ok(input)
    }

    pub(super) fn stream_in<'a>(&self, input: &'a Input) -> Result<Stream<'a>> {
        let changed = || format!("{} changed while it was being read", self.path.display());
        input.stream(self.stream).with_context(changed)
    }
}

pub(super) fn open_input(path: &Path) -> Result<Input> {
    static PREPARE: Once = Once::new();
    PREPARE.call_once(|| {
        // Without this, FFmpeg's errors have no text.
        ffmpeg_next::error::register_all();
        ffmpeg_next::log::set_level(ffmpeg_next::log::Level::Quiet);
    });

    let name = path.display();
    let metadata = std::fs::metadata(path).with_context(|| format!("cannot read {name}"))?;
    ensure!(metadata.is_file(), "{name} is not a file; name a video file");
    ensure!(metadata.len() > 0, "{name} is not a video: the file is empty");
    let text = path.to_str().with_context(|| format!("{name}: rename it to valid Unicode"))?;
    // The prefix keeps a colon in a name from meaning a protocol; the list keeps playlists offline.
    let url = format!("file:{text}");
    let options = Dictionary::from_iter([("protocol_whitelist", "file"), ("fflags", "+genpts")]);
    let input = format::input_with_dictionary(&url, options).map_err(|error| match error {
        Error::Other { errno: ffmpeg_next::error::EACCES } => {
            anyhow!("cannot read {name}: {error}")
        }
        _ => anyhow!(
            "{name} is not a video, or is too damaged to open ({error}); check that it plays"
        ),
    })?;
    if NOT_VIDEO_FORMATS.contains(&input.format().name()) {
        bail!("{name} is not a video but text or a playlist; name the video file itself");
    }
    Ok(input)
}

/// The next packet of one stream, or `None` at the end of the file.
pub(super) fn next_packet(input: &mut Input, stream: usize) -> Result<Option<Packet>, Error> {
    loop {
        let mut packet = Packet::empty();
        match packet.read(input) {
            Ok(()) if packet.stream() == stream && packet.size() > 0 => return Ok(Some(packet)),
            Ok(()) => {}
            Err(Error::Eof) => return Ok(None),
            Err(error) => return Err(error),
        }
    }
}

pub(super) fn open_decoder(stream: &Stream<'_>, threads: usize) -> Result<decoder::Video> {
    let id = stream.parameters().id();
    ensure!(
        decoder::find(id).is_some(),
        "this FFmpeg has no decoder for {}; install a fuller build or convert the video",
        id.name()
    );
    let mut context = codec::Context::from_parameters(stream.parameters())?;
    let mut threading = threading::Config::kind(threading::Type::Frame);
    threading.count = threads;
    context.set_threading(threading);
    let mut decoder = context.decoder();
    decoder.set_packet_time_base(stream.time_base());
    Ok(decoder.video()?)
}

fn picture_stream(input: &Input) -> Option<Stream<'_>> {
    let is_moving_picture = |stream: &Stream<'_>| {
        stream.parameters().medium() == media::Type::Video
            && !stream.disposition().contains(Disposition::ATTACHED_PIC)
    };
    let best = input.streams().best(media::Type::Video).filter(is_moving_picture);
    best.or_else(|| input.streams().find(is_moving_picture))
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
