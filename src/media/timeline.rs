//! The packet table: every displayed frame's time and size, read without decoding anything.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::base::clock;

pub(super) const MAX_HOURS: f64 = 200.0;

/// One displayed frame. Its place in the table is its frame number.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FramePacket {
    pub pts: i64,
    pub bytes: u32,
    pub flags: u32,
}

impl FramePacket {
    pub const KEY: u32 = 1;
    /// The frames that should follow this one are missing from the file.
    pub(super) const BEFORE_LOSS: u32 = 2;

    pub fn is_key(&self) -> bool {
        self.flags & Self::KEY != 0
    }
}

/// A keyframe that decoding can start from. An edit list may hide its own frame.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SeekPoint {
    pub pts: i64,
    /// Where the demuxer finds it: its decoding timestamp if the stamps are exact, else its byte.
    pub address: i64,
}

/// How a stream's timestamps become seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The seconds in one unit of a timestamp, as a fraction.
    pub time_base: (u32, u32),
    /// When the last frame leaves the screen.
    pub end_pts: i64,
    pub stamps: Stamps,
    /// The seconds of sound before the first picture. `None` in an index of format 1, whose times
    /// count from that picture, until its video has been looked at.
    pub lead: Option<f64>,
}

/// How far the container's timestamps tell which picture is which.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stamps {
    Exact,
    /// The codec reorders frames, yet the stamps never do (H.264 in AVI). They label places in
    /// the output, not pictures.
    InDecodingOrder,
    /// They jump where recordings were joined, and the table holds them with the jumps closed.
    Spliced,
    /// There are none (raw H.264), and the table's come from the frame rate.
    Absent,
}

impl Timing {
    /// Whether a picture is known only by how many came out since the last keyframe.
    pub fn frames_are_counted(&self) -> bool {
        matches!(self.stamps, Stamps::InDecodingOrder | Stamps::Absent)
    }
}

/// A video's frames in display order. There is always at least one frame and one seek point.
#[derive(Debug, Clone)]
pub struct Timeline<'a> {
    pub timing: Timing,
    pub frames: Cow<'a, [FramePacket]>,
    pub seek_points: Cow<'a, [SeekPoint]>,
}

impl Timeline<'_> {
    /// One frame that stays up for `seconds`: the timeline of a file that has only sound.
    pub fn still(seconds: f64) -> Result<Timeline<'static>> {
        let end_pts = ((seconds * 1000.0).round() as i64).max(1);
        let timeline = Timeline {
            timing: Timing {
                time_base: (1, 1000),
                end_pts,
                stamps: Stamps::Exact,
                lead: Some(0.0),
            },
            frames: vec![FramePacket { pts: 0, bytes: 0, flags: FramePacket::KEY }].into(),
            seek_points: vec![SeekPoint { pts: 0, address: 0 }].into(),
        };
        ensure!(timeline.is_sound(), "it is longer than the limit of {MAX_HOURS} hours; split it");
        Ok(timeline)
    }

    /// Whether the table upholds what every other method assumes.
    pub fn is_sound(&self) -> bool {
        let (Some(last), Some(first_seek)) = (self.frames.last(), self.seek_points.first()) else {
            return false;
        };
        self.frames.is_sorted_by(|a, b| a.pts < b.pts)
            && self.seek_points.is_sorted_by(|a, b| a.pts < b.pts)
            && first_seek.pts <= self.frames[0].pts
            && last.pts < self.timing.end_pts
            && self.lead() >= 0.0
            && self.duration() > self.lead()
            && self.duration() <= MAX_HOURS * 3600.0
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub fn duration(&self) -> f64 {
        self.time_of(self.frames.len())
    }

    /// The mean over the time that has pictures.
    pub fn frame_rate(&self) -> f64 {
        self.frame_count() as f64 / (self.duration() - self.lead())
    }

    /// The seconds from zero to the first picture's own time.
    pub fn lead(&self) -> f64 {
        self.timing.lead.unwrap_or(0.0)
    }

    /// When a frame appears. The first is on screen from zero, and one past the last gives the duration.
    pub fn time_of(&self, frame: usize) -> f64 {
        self.since_start(self.frames.get(frame).map_or(self.timing.end_pts, |frame| frame.pts))
    }

    /// The frame on screen at `time`; the first or last one outside the video.
    pub fn frame_at(&self, time: f64) -> usize {
        let time = clock::tidy(time);
        self.frames.partition_point(|frame| self.since_start(frame.pts) <= time).saturating_sub(1)
    }

    /// The frames that appear from `start` up to, and not at, `end`.
    pub fn frames_between(&self, start: f64, end: f64) -> Range<usize> {
        let first_from = |time| self.frames.partition_point(|f| self.since_start(f.pts) < time);
        first_from(start)..first_from(end.max(start))
    }

    /// Motion energy: the bytes that the encoder spent on motion vectors and residuals.
    pub fn energy(&self, frames: Range<usize>) -> u64 {
        let predicted = self.frames[frames].iter().filter(|frame| !frame.is_key());
        predicted.map(|frame| u64::from(frame.bytes)).sum()
    }

    /// A shot's motion energy, in bytes a second.
    pub fn energy_rate(&self, frames: Range<usize>) -> f64 {
        /// A cut's own cost is paid within this many frames of it, and is not motion.
        const CUT_FRAMES: usize = 4;
        let first = frames.start + if frames.len() > 2 * CUT_FRAMES { CUT_FRAMES } else { 0 };
        let seconds = self.time_of(frames.end) - self.time_of(first);
        self.energy(first..frames.end) as f64 / seconds.max(1e-3)
    }

    pub fn mean_keyframe_bytes(&self) -> f64 {
        let keys = self.frames.iter().filter(|frame| frame.is_key());
        let (count, bytes) =
            keys.fold((0.0, 0.0), |(n, sum), f| (n + 1.0, sum + f64::from(f.bytes)));
        if count > 0.0 { bytes / count } else { f64::from(self.frames[0].bytes) }
    }

    /// The container's clock at zero, which its other streams are timed against.
    pub fn origin(&self) -> f64 {
        self.seconds(self.frames[0].pts) - self.lead()
    }

    /// Which seek point a frame is decoded from. Going by display time sends the leading frames
    /// of an open group of pictures to the keyframe before theirs, which they need.
    pub fn seek_point_of(&self, frame: usize) -> usize {
        let pts = self.frames[frame].pts;
        self.seek_points.partition_point(|point| point.pts <= pts).saturating_sub(1)
    }

    pub(super) fn frame_with_pts(&self, pts: i64) -> Option<usize> {
        self.frames.binary_search_by_key(&pts, |frame| frame.pts).ok()
    }

    /// The seek point at a byte of the file, for stamps that are not exact.
    pub(super) fn seek_point_at(&self, byte: i64) -> Option<SeekPoint> {
        let found = self.seek_points.binary_search_by_key(&byte, |point| point.address);
        found.ok().map(|at| self.seek_points[at])
    }

    pub(super) fn since_start(&self, pts: i64) -> f64 {
        match pts.saturating_sub(self.frames[0].pts) {
            ..=0 => 0.0,
            units => clock::tidy(clock::tidy(self.seconds(units)) + self.lead()),
        }
    }

    fn seconds(&self, units: i64) -> f64 {
        let (numerator, denominator) = self.timing.time_base;
        units as f64 * f64::from(numerator) / f64::from(denominator)
    }
}

#[cfg(test)]
impl Timeline<'static> {
    /// Frames at 25 a second with the given packet sizes, and a keyframe every `interval`.
    pub fn synthetic(sizes: &[u32], interval: usize) -> Self {
        let frame = |(number, &bytes): (usize, &u32)| FramePacket {
            pts: number as i64,
            bytes,
            flags: if number % interval == 0 { FramePacket::KEY } else { 0 },
        };
        let frames: Vec<_> = sizes.iter().enumerate().map(frame).collect();
        let keys = frames.iter().filter(|frame| frame.is_key());
        Timeline {
            timing: Timing {
                time_base: (1, 25),
                end_pts: sizes.len() as i64,
                stamps: Stamps::Exact,
                lead: Some(0.0),
            },
            seek_points: keys.map(|key| SeekPoint { pts: key.pts, address: key.pts }).collect(),
            frames: frames.into(),
        }
    }
}
