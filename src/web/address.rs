//! The site's addresses, and the parameters that several of them take.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::reply::require;
use crate::base::clock;
use crate::base::text::escaped_for_url;
use crate::query::{Entry, Span};
use crate::report::VideoLink;

/// Empty parameters are left out.
pub fn address(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let pairs = given.map(|(key, value)| format!("{key}={}", escaped_for_url(value.as_bytes())));
    match Vec::from_iter(pairs).join("&") {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// The frame at `time`, or one that stands for the video. It changes with the video, so it can be cached.
pub fn still(name: &str, entry: &Entry, time: Option<f64>) -> Option<String> {
    let version = format!("{:08x}", entry.fingerprint.digest() as u32);
    let time = time.map(|own| own.to_string());
    let time = time.as_deref().unwrap_or_default();
    let parameters = [("video", name), ("time", time), ("v", &version)];
    (entry.facts.width > 0).then(|| address("/media/frame", &parameters))
}

pub fn link(name: &str, entry: &Entry) -> VideoLink {
    VideoLink {
        url: Some(address("/media/source", &[("video", name)])),
        key: Some(escaped_for_url(name.as_bytes())),
        ..VideoLink::of_entry(entry)
    }
}

/// A stretch of one video.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pick {
    pub video: String,
    pub start: f64,
    pub end: f64,
}

impl Pick {
    pub fn address(&self, path: &str) -> String {
        let [start, end] = [self.start, self.end].map(|time| time.to_string());
        address(path, &[("video", &self.video), ("start", &start), ("end", &end)])
    }

    /// It may run past the video's end, as a subtitle can, and is then cut short.
    pub fn span_in(&self, entry: &Entry) -> Result<Span> {
        let Self { video, start, end } = self;
        require(0.0 <= *start && start <= end, format!("{start} to {end} s is no span"))?;
        let length = clock::format(entry.duration);
        require(*start <= entry.duration, format!("{video} ends at {length}, before {start} s"))?;
        Ok(Span { start: *start, end: end.min(entry.duration) })
    }
}
