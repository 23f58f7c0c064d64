//! Cutting sound into pieces that a model takes, between words where that is possible.

use std::iter::Peekable;
use std::ops::Range;

use super::vad::{AudioFrame, count_active};

/// Less sound than this is a click.
const SHORTEST_WORD: usize = 8;
/// Quiet is judged over this many frames either side, so that a pause beats a plosive's closure.
const QUIET_REACH: usize = 8;

/// What a model takes. Lengths are in frames.
#[derive(Clone, Copy)]
pub struct Shape {
    pub length: usize,
    /// How much of a pause is kept on either side of a sound.
    pub margin: usize,
    /// A window may close up over the rest of a pause.
    pub joins: bool,
}

pub struct Windows<Source: Iterator> {
    frames: Peekable<Source>,
    shape: Shape,
    rest: Vec<AudioFrame>,
}

impl<Source: Iterator<Item = AudioFrame>> Windows<Source> {
    pub fn new(frames: Source, shape: Shape) -> Self {
        Self { frames: frames.peekable(), shape, rest: Vec::new() }
    }
}

impl<Source: Iterator<Item = AudioFrame>> Iterator for Windows<Source> {
    type Item = Vec<AudioFrame>;

    fn next(&mut self) -> Option<Vec<AudioFrame>> {
        let Shape { length, joins, .. } = self.shape;
        loop {
            let mut window = std::mem::take(&mut self.rest);
            while let Some(frame) = self.frames.next_if(|frame| {
                let adjoins = window.last().is_none_or(|last| last.number + 1 == frame.number);
                window.len() < length && (joins || adjoins)
            }) {
                window.push(frame);
            }
            if window.len() == length && self.frames.peek().is_some() {
                self.rest = window.split_off(quietest(&window, length * 2 / 3..length));
            }
            if window.is_empty() {
                return None;
            }
            if count_active(&window) >= SHORTEST_WORD {
                return Some(window);
            }
        }
    }
}

/// What a window is known by among the checkpoints.
pub fn key_of(window: &[AudioFrame]) -> [u64; 2] {
    [window.first(), window.last()].map(|frame| frame.map_or(0, |frame| frame.number as u64))
}

/// The best place within `range` to cut before: the last long pause, or else the quietest.
pub fn quietest(frames: &[AudioFrame], range: Range<usize>) -> usize {
    let is_seam = |&at: &usize| at > 0 && frames[at - 1].number + 1 != frames[at].number;
    let loudness = |at: usize| {
        let near = &frames[at.saturating_sub(QUIET_REACH)..frames.len().min(at + QUIET_REACH)];
        near.iter().map(|frame| frame.power).sum::<f32>() / near.len() as f32
    };
    let by_loudness = || range.clone().rev().min_by(|&a, &b| loudness(a).total_cmp(&loudness(b)));
    range.clone().rfind(is_seam).or_else(by_loudness).unwrap_or(range.start)
}
