//! A stretch of time.

use super::frame::Frame;
use crate::base::clock;

/// A stretch of the video, in seconds. One whose ends are equal is a moment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    /// From before everything to after everything.
    pub const ALL: Self = Self { start: f64::MIN, end: f64::MAX };

    pub fn duration(self) -> f64 {
        clock::tidy(self.end - self.start)
    }

    /// Spans hold their start and not their end. A moment overlaps what holds it.
    pub fn overlaps(self, other: Self) -> bool {
        let (earlier, later) =
            if self.start <= other.start { (self, other) } else { (other, self) };
        later.start < earlier.end || later.start == earlier.start
    }

    pub fn clamp_to(self, outer: Self) -> Self {
        Self {
            start: self.start.clamp(outer.start, outer.end),
            end: self.end.clamp(outer.start, outer.end),
        }
    }

    /// The point `fraction` of the way through.
    pub fn at(self, fraction: f64) -> f64 {
        clock::tidy(self.start + (self.end - self.start) * fraction)
    }

    /// Frames at the middles of `count` equal parts.
    pub fn frames(self, count: usize) -> Vec<Frame> {
        (0..count).map(|part| Frame::at(self.at((part as f64 + 0.5) / count as f64))).collect()
    }
}

impl From<(f64, f64)> for Span {
    fn from((start, end): (f64, f64)) -> Self {
        Self { start, end }
    }
}
