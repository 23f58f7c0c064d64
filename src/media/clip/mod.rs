//! Cutting a stretch of a video into a file of its own.
//!
//! A copy of the packets could start only at a keyframe, so the stretch is encoded again.

mod pictures;
mod sound;
mod stream;

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ffmpeg_next::format::context::Output;
use ffmpeg_next::{Dictionary, format};

pub use self::pictures::Purpose;
use self::pictures::{Pictures, is_large};
use self::sound::Sound;
use super::audio::SoundFile;
use super::container::{VideoFile, open_input};
use super::reader::FrameReader;
use super::timeline::Timeline;
use crate::base::atomic::AtomicFile;
use crate::base::{Events, clock};

/// An end of a clip moves this far to meet the edge of a frame. A picture that stays up longer is cut.
const SNAP_SECONDS: f64 = 0.1;

/// In a clip's comment, before its `source_id`.
const MARK: &str = "Cut by probe from ";

pub struct Clip<'a> {
    pub timeline: &'a Timeline<'a>,
    pub span: Range<f64>,
    /// They are mixed.
    pub sound_streams: &'a [usize],
    /// What [`source_id_of`] will give.
    pub source_id: &'a str,
    pub to: &'a Path,
    pub purpose: Purpose,
}

/// `None` unless the file is a clip.
pub fn source_id_of(path: &Path) -> Option<String> {
    Some(open_input(path).ok()?.metadata().get("comment")?.strip_prefix(MARK)?.to_owned())
}

impl Clip<'_> {
    /// Writes an MP4 that opens on the frame that is on screen at the start of the span.
    pub fn save_video(&self, video: &VideoFile, events: &Events) -> Result<()> {
        let Self { timeline, sound_streams, to, purpose, .. } = *self;
        let span = self.span()?;
        let first = timeline.frame_at(span.start);
        let frames = first..timeline.frames_between(span.start, span.end).end.max(first + 1);
        let snapped = |time: f64, frame: usize| {
            Some(timeline.time_of(frame))
                .filter(|edge| purpose == Purpose::Keeping && (edge - time).abs() < SNAP_SECONDS)
                .unwrap_or(time)
        };
        let (start, end) = (snapped(span.start, frames.start), snapped(span.end, frames.end));
        let in_clip = |frame: usize| timeline.time_of(frame).clamp(start, end) - start;

        self.write_whole(|output| {
            // Each thread of a decoder holds pictures of its own.
            let threads = if is_large(video) { 1 } else { rayon::current_num_threads().min(4) };
            let mut reader = FrameReader::open(video, threads)?;
            let opening = reader.read(timeline, first)?;
            let rate = timeline.frame_rate();
            let mut pictures = Pictures::open(video, &opening, rate, purpose, output)?;
            let on_its_clock = timeline.origin() + start..timeline.origin() + end;
            let mut sound = Sound::open(
                video.path(),
                sound_streams,
                Some((video, &timeline.timing)),
                on_its_clock,
                output,
            )
            .unwrap_or_else(|error| {
                events.warn(format!("{} will have no sound: {error:#}", to.display()));
                None
            });
            begin(output, purpose)?;

            let (task, rest) =
                (format!("saving {}", to.display()), Vec::from_iter(first + 1..frames.end));
            let (mut shown, mut since) = (opening, 0.0);
            for next in reader.read_each(timeline, &rest) {
                let next = next?;
                let until = in_clip(next.number);
                events.progress(&task, (next.number - first) as u64, frames.len() as u64);
                pictures.show(std::mem::replace(&mut shown, next), since..until, output)?;
                sound.iter_mut().try_for_each(|sound| sound.play_until(until, output))?;
                since = until;
            }
            pictures.show(shown, since..end - start, output)?;
            pictures.finish(output)?;
            events.progress(&task, 1, 1);
            sound.map_or(Ok(()), |sound| sound.finish(output))
        })
    }

    /// Writes an M4A from a file that has no pictures.
    pub fn save_sound(&self, source: &Path) -> Result<()> {
        let (span, origin) = (self.span()?, SoundFile::open(source)?.origin);
        let span = origin + span.start..origin + span.end;
        self.write_whole(|output| {
            let sound = Sound::open(source, self.sound_streams, None, span, output)?
                .with_context(|| format!("{} has no sound", source.display()))?;
            begin(output, self.purpose)?;
            sound.finish(output)
        })
    }

    fn span(&self) -> Result<Range<f64>> {
        let (start, end) = (self.span.start.max(0.0), self.span.end.min(self.timeline.duration()));
        ensure!(start < end, "there is nothing to cut at {}", clock::format(self.span.start));
        Ok(start..end)
    }

    /// A clip that fails or is interrupted never stands under its name.
    fn write_whole(&self, fill: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
        let write = || {
            let file = AtomicFile::create(self.to)?;
            let name =
                file.temporary_path().to_str().context("the folder's name is not valid Unicode")?;
            let mut output = format::output_as(&format!("file:{name}"), "mp4")?;
            let comment = format!("{MARK}{}", self.source_id);
            output.set_metadata(Dictionary::from_iter([("comment", comment.as_str())]));
            fill(&mut output)?;
            output.write_trailer()?;
            drop(output);
            file.commit()?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot save {}", self.to.display()))
    }
}

/// With its table at the front, a clip plays in a browser before it has all arrived.
fn begin(output: &mut Output, purpose: Purpose) -> Result<()> {
    let flags = match purpose {
        Purpose::Keeping => "+faststart",
        // A table that waits for the first packets can leave out the sound encoder's run-up.
        Purpose::Streaming => "+frag_keyframe+empty_moov+delay_moov+default_base_moof",
    };
    output.write_header_with(Dictionary::from_iter([("movflags", flags)]))?;
    Ok(())
}

#[cfg(test)]
mod tests;
