//! The values that scripts pass back in. They describe themselves, so they survive the pipe,
//! `to_json`, a restart and a replay.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::clock;
use crate::media::Region;

/// A moment of the video, decoded only when something looks at it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "frame")]
pub struct Frame {
    pub time: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crop: Option<Region>,
    /// A time bar goes beneath it, with these spans highlighted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bar: Option<Vec<[f64; 2]>>,
    /// It is a contact sheet of these, and its time is the first one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<Frame>,
}

impl Frame {
    pub const MAX_TILES: usize = 64;
    pub const MAX_HIGHLIGHTS: usize = 1000;

    pub fn at(time: f64) -> Self {
        Self { time: clock::tidy(time), crop: None, bar: None, tiles: Vec::new() }
    }

    /// Whether it is the video's own picture, whole and with nothing drawn on it.
    pub fn is_plain(&self) -> bool {
        self.crop.is_none() && self.bar.is_none() && self.tiles.is_empty()
    }

    pub fn from_value(value: &Value) -> Option<Self> {
        let frame = (value["kind"] == "frame").then(|| Self::deserialize(value).ok())??;
        let is_simple = |tile: &Self| {
            tile.tiles.is_empty()
                && tile.bar.as_ref().is_none_or(|bar| bar.len() <= Self::MAX_HIGHLIGHTS)
        };
        let is_drawable = frame.tiles.len() <= Self::MAX_TILES
            && frame.tiles.iter().all(is_simple)
            && is_simple(&Self { tiles: Vec::new(), ..frame.clone() });
        is_drawable.then_some(frame)
    }
}

/// A stretch of the video, in seconds. One whose ends are equal is a moment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    /// From `[start, end]`, a time, or anything with times: a shot, hit, cue, match, clip or frame.
    pub fn from_value(value: &Value) -> Option<Self> {
        let (start, end) = match value {
            Value::Array(pair) if pair.len() == 2 => (pair[0].as_f64()?, pair[1].as_f64()?),
            Value::Object(map) => {
                let start = map.get("start").or(map.get("time"))?.as_f64()?;
                match map.get("end").or(map.get("stop")) {
                    Some(end) => (start, end.as_f64()?),
                    None => (start, start),
                }
            }
            time => (time.as_f64()?, time.as_f64()?),
        };
        (start <= end).then_some(Self { start, end })
    }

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

/// Four decimals say all there is to say about a score, in fewer of an LLM's tokens.
pub fn rounded(number: impl Into<f64>) -> f64 {
    (number.into() * 1e4).round() / 1e4
}
