//! The values that scripts pass back in. They describe themselves, so they survive the pipe,
//! `to_json`, a restart and a replay.

use serde::Deserialize;
use serde_json::Value;

use crate::query::{Frame, Span};

impl Frame {
    pub const MAX_TILES: usize = 64;
    pub const MAX_HIGHLIGHTS: usize = 1000;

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

impl Span {
    /// From `[start, end]`, `[start, end, video]`, a time, or anything with times: a shot, hit, cue, match, clip or frame.
    pub fn from_value(value: &Value) -> Option<Self> {
        let (start, end) = match value {
            Value::Array(items) => match &items[..] {
                [start, end] | [start, end, Value::String(_)] => (start.as_f64()?, end.as_f64()?),
                _ => return None,
            },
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
}

/// Four decimals say all there is to say about a score, in fewer of an LLM's tokens.
pub fn rounded(number: impl Into<f64>) -> f64 {
    (number.into() * 1e4).round() / 1e4
}
