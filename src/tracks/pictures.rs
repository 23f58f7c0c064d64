//! What the picture pass gives to producers.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;

use crate::index::{Quality, Table};
use crate::media::{Orientation, Thumbnail, Timeline};

/// The frames each side of a change that it is always compared with.
pub const CLOSE_FRAMES: usize = 3;
/// The seconds past each end of a chunk that are decoded with it: enough that one of two neighbours
/// sees all of a two-second dissolve.
const CONTEXT_SECONDS: f64 = 1.1;
/// The seconds between the frames that are buffered for a producer to choose from.
pub const CANDIDATE_SPACING: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sampling {
    /// A thumbnail of each frame that is decoded anyway, at this quality. With a `candidate_side`,
    /// the producer may also pick frames, which it gets as squares of that side.
    Adaptive { quality: Quality, candidate_side: Option<u32> },
    /// The exact picture that is on screen at each multiple of `1 / rate` seconds.
    Regular { rate: f64, width: u32, height: u32 },
}

/// Chunks come in any order, on any thread.
pub trait PictureWork: Sync {
    fn sampling(&self) -> Sampling;

    /// The rows that begin in one chunk. With regular sampling, a chunk that holds much may be
    /// given in several parts.
    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table>;

    /// The track, from the rows of all the chunks.
    fn finish(&self, rows: Table) -> Result<Table> {
        Ok(rows)
    }
}

pub struct FrameThumbnail {
    pub frame: usize,
    pub thumbnail: Thumbnail,
}

#[derive(Clone)]
pub struct TimedPicture {
    pub time: f64,
    pub picture: Arc<RgbImage>,
}

/// A stretch of the video that has just been decoded.
pub trait PictureChunk {
    fn frames(&self) -> Range<usize>;

    /// The frames of the whole chunk, where this is one of its parts. Those come in order.
    fn whole(&self) -> Range<usize>;

    /// One of the producer's inputs, with at least its rows that begin in this chunk.
    fn input(&self, track: &str) -> Result<&Table>;

    /// For regular sampling.
    fn pictures(&self) -> &[TimedPicture];

    /// For adaptive sampling, as are the rest. They are in order, and include the chunk's context.
    fn thumbnails(&self) -> &[FrameThumbnail];

    /// How the thumbnails would have to be turned for display.
    fn orientation(&self) -> Orientation;

    /// Whether going back for a skipped frame is cheap enough.
    fn can_revisit(&self) -> bool;

    /// Adds the thumbnails of these ascending frames, which were skipped.
    fn revisit(&mut self, frames: &[usize]) -> Result<()>;

    /// Whether [`Self::square`] has the frame at hand, and need not decode it again.
    fn is_candidate(&self, frame: usize) -> bool;

    fn square(&mut self, frame: usize, side: u32) -> Result<RgbImage>;

    /// Decodes a frame again. It is cheapest to ask in order.
    fn picture(&mut self, frame: usize, width: u32, height: u32) -> Result<RgbImage>;
}

/// The frames around `frames` that are decoded with them.
pub fn with_context(timeline: &Timeline<'_>, frames: &Range<usize>) -> Range<usize> {
    let first = timeline.frame_at(timeline.time_of(frames.start) - CONTEXT_SECONDS);
    let end = timeline.frame_at(timeline.time_of(frames.end) + CONTEXT_SECONDS) + 1;
    let close = CLOSE_FRAMES + 1;
    first.min(frames.start.saturating_sub(close))
        ..end.max(frames.end + close).min(timeline.frame_count())
}
