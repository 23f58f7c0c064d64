//! Reading a file's packets, and nothing but that file.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::{Dictionary, Error, Packet, format};

use super::ffi;

/// Demuxers that open other files or addresses, and those that draw any text as a picture.
const REFUSED_FORMATS: [&str; 17] = [
    "concat",
    "hls",
    "dash",
    "webm_dash_manifest",
    "imf",
    "sdp",
    "rtp",
    "rtsp",
    "sap",
    "vobsub",
    "avisynth",
    "vapoursynth",
    "tty",
    "bin",
    "xbin",
    "adf",
    "idf",
];

static ALLOWED_FORMATS: LazyLock<String> = LazyLock::new(|| {
    // Without this, FFmpeg's errors have no text.
    ffmpeg_next::error::register_all();
    ffi::collect_complaints();
    let mut names = ffi::demuxer_names();
    names.retain(|name| !REFUSED_FORMATS.contains(&name.as_str()));
    names.join(",")
});

pub(super) fn open_input(path: &Path) -> Result<Input> {
    let name = path.display();
    let unreadable = || format!("cannot read {name}");
    let metadata = std::fs::metadata(path).with_context(unreadable)?;
    ensure!(metadata.is_file(), "{name} is not a file; name a video file");
    ensure!(metadata.len() > 0, "{name} is not a video: the file is empty");
    let file = File::open(path).with_context(unreadable)?;

    // Frames in AVI have no times. Unless they are read by its index (`sortdts`), all that follow
    // a damaged stretch move up.
    let flags = if is_whole_riff(&file, metadata.len()) { "+genpts+sortdts" } else { "+genpts" };
    // FFmpeg is handed the open file and no protocol, so no name or content leads it elsewhere.
    let options = Dictionary::from_iter([
        ("format_whitelist", ALLOWED_FORMATS.as_str()),
        ("protocol_whitelist", "none"),
        ("fflags", flags),
    ]);
    let hint = format!("video.{}", path.extension().unwrap_or_default().display());
    ffi::take_complaints();
    format::input_from_stream(StreamIo::from_read_seek(file)?, Some(&hint), Some(options))
        .map_err(|error| anyhow!("{name} is not a video{}", why_not(error)))
}

fn is_whole_riff(file: &File, size: u64) -> bool {
    let mut header = [[0; 4]; 2];
    file.read_exact_at(header.as_flattened_mut(), 0).is_ok()
        && header[0] == *b"RIFF"
        && u64::from(u32::from_le_bytes(header[1])) + 8 == size
}

fn why_not(error: Error) -> String {
    let complaints = ffi::take_complaints();
    let said = |words| complaints.iter().any(|complaint| complaint.template.contains(words));
    if said("not on whitelist") {
        " but text, or a playlist that points to other files; name the video file itself".into()
    } else if said("moov atom not found") {
        ", or was cut short: it lacks the table of frames (moov atom) that an MP4 gets last, \
         so no part of it can be read; copy it again, or have the recorder repair it"
            .into()
    } else {
        format!(", or is too damaged to open ({error}); check that it plays")
    }
}

/// Whether the format is one that recorders cut and join at any byte, as MPEG-TS is.
pub(super) fn may_jump(input: &Input) -> bool {
    ffi::format_flags(input).contains(format::Flags::TS_DISCONT)
}

/// The next packet of one stream, or `None` at the end of the file.
pub(super) fn next_packet(input: &mut Input, stream: usize) -> Result<Option<Packet>, Error> {
    loop {
        match any_packet(input)? {
            Some(packet) if packet.stream() != stream => {}
            found => return Ok(found),
        }
    }
}

/// The next packet of any stream. Errors are passed over as long as the demuxer gets further.
pub(super) fn any_packet(input: &mut Input) -> Result<Option<Packet>, Error> {
    let mut failed_at = -1;
    loop {
        let mut packet = Packet::empty();
        match packet.read(input) {
            Ok(()) if packet.size() > 0 => return Ok(Some(packet)),
            Ok(()) => {}
            Err(Error::Eof) => return Ok(None),
            Err(error) => match ffi::byte_position(input) {
                position if position > failed_at => failed_at = position,
                _ => return Err(error),
            },
        }
    }
}
