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

    /// Intersection over union; 0 if either is a moment.
    pub(crate) fn iou(self, other: Self) -> f64 {
        let shared = (self.end.min(other.end) - self.start.max(other.start)).max(0.0);
        let union = self.end.max(other.end) - self.start.min(other.start);
        if union > 0.0 { shared / union } else { 0.0 }
    }

    pub fn clamp_to(self, outer: Self) -> Self {
        Self {
            start: self.start.clamp(outer.start, outer.end),
            end: self.end.clamp(outer.start, outer.end),
        }
    }

    /// The part of this span that holds `time`, once it is cut at the edges of `others`. Those
    /// are in order and do not overlap.
    pub fn part_at(self, time: f64, others: &[Self]) -> Self {
        let later = others.partition_point(|other| other.start <= time);
        let (start, end) = match others[..later].last() {
            Some(other) if time < other.end => (other.start, other.end),
            earlier => (
                earlier.map_or(f64::MIN, |other| other.end),
                others.get(later).map_or(f64::MAX, |other| other.start),
            ),
        };
        let part = Self { start, end }.clamp_to(self);
        if part.start < part.end { part } else { self }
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
