//! Subtitle files and streams, read into plain timed text.
//!
//! FFmpeg's own readers drop cues from ordinary files without failing, so files are parsed here.

mod ass;
mod markup;
mod parsed;
mod rolling;
mod sidecar;
mod timed_lines;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

pub use sidecar::Sidecars;

use crate::base::text::{self, counted};
use crate::base::{Events, clock};
use crate::media::read_subtitle_stream;
use crate::text::Cue;

pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads an SRT, WebVTT or ASS file. The content decides which, whatever the file's `name`.
pub fn parse(
    bytes: &[u8],
    encoding: &'static Encoding,
    name: &Path,
    events: &Events,
) -> Result<Vec<Cue>> {
    let name = name.display();
    let text = text::decode(bytes, encoding).with_context(|| {
        format!(
            "{name} is not {} text, or holds NUL bytes; save it as UTF-8, or name its encoding, \
             as in --subtitle-encoding windows-1252",
            encoding.name()
        )
    })?;
    let text = markup::strip_terminal_colours(&text);
    let parsed = if ass::is_ass(&text) { ass::parse(&text) } else { timed_lines::parse(&text) };
    let is_empty_by_design =
        text.trim().is_empty() || text.starts_with("WEBVTT") || ass::is_ass(&text);
    ensure!(
        !parsed.cues.is_empty() || is_empty_by_design,
        "{name} holds no SRT, WebVTT or ASS cue; convert it, or index with --no-subtitles"
    );
    if let Some(first) = parsed.skipped_lines.first() {
        let skipped = counted(parsed.skipped_lines.len(), "cue");
        events.warn(format!(
            "{name}: skipped {skipped} with unreadable times, the first on line {first}"
        ));
    }
    let cues = tidy(parsed.cues);
    if cues.is_empty() {
        events.warn(format!("{name} holds no subtitle text"));
    }
    Ok(cues)
}

/// One of the container's text streams. `origin` is the container's clock at time zero.
pub fn read_embedded(path: &Path, stream: usize, origin: f64, events: &Events) -> Result<Vec<Cue>> {
    let (lines, undecodable) = read_subtitle_stream(path, stream)?;
    if undecodable > 0 {
        let skipped = counted(undecodable, "cue");
        events.warn(format!("{}: skipped {skipped} that did not decode", path.display()));
    }
    let shown = lines.iter().filter(|line| line.end >= origin);
    let cues = shown.map(|line| Cue {
        start: line.start - origin,
        end: line.end - origin,
        text: markup::strip_ass(&line.text),
    });
    Ok(tidy(cues.collect()))
}

/// Puts cues in time order, each with some text, and each line once.
fn tidy(mut cues: Vec<Cue>) -> Vec<Cue> {
    cues.retain(|cue| !cue.text.is_empty());
    for cue in &mut cues {
        cue.start = clock::tidy(cue.start.max(0.0));
        cue.end = clock::tidy(cue.end.max(cue.start));
    }
    cues.sort_by(|a, b| a.start.total_cmp(&b.start));
    // Styled subtitles draw one line several times, in layers.
    let mut seen = HashSet::new();
    cues.retain(|cue| seen.insert((cue.start.to_bits(), cue.end.to_bits(), cue.text.clone())));
    rolling::unroll(cues)
}

#[cfg(test)]
mod tests;
