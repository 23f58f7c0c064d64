//! Subtitles that come with a question set and not with its videos.

use anyhow::{Context, Result};
use serde_json::Value;

use super::files::read_records;
use crate::base::{Events, clock, text};
use crate::eval::question::Subtitles;
use crate::text::Cue;
use crate::text::subtitles;

/// `None` leaves the index's own.
pub fn read_cues(source: &Subtitles, duration: f64, events: &Events) -> Result<Option<Vec<Cue>>> {
    Ok(match source {
        Subtitles::OfTheVideo => None,
        Subtitles::Given(cues) => Some(cues.to_vec()),
        Subtitles::File(path) => Some(subtitles::parse(
            &text::read_bounded(path, subtitles::MAX_FILE_BYTES)?,
            encoding_rs::UTF_8,
            path,
            events,
        )?),
        Subtitles::Shifted { path, offset } => {
            let entries = read_records(path)?
                .into_iter()
                .collect::<Result<_, _>>()
                .map_err(anyhow::Error::msg);
            Some(
                entries
                    .and_then(|entries| cues_of(entries, *offset, duration))
                    .with_context(|| format!("cannot read {}", path.display()))?,
            )
        }
    })
}

/// Entries with `start` and `end`, or a `timestamp` pair, less `offset`. Those outside the video
/// are dropped, and one with no end lasts to the video's.
pub(super) fn cues_of(entries: Vec<Value>, offset: f64, duration: f64) -> Result<Vec<Cue>> {
    let mut cues = Vec::new();
    for entry in &entries {
        let time = |field: &str, at: usize| {
            let value = entry.get(field).unwrap_or(&entry["timestamp"][at]);
            value
                .as_f64()
                .or_else(|| clock::parse(value.as_str()?).ok())
                .map(|time| clock::tidy(time - offset))
        };
        let words = entry.get("line").unwrap_or(&entry["text"]).as_str();
        let (start, words) =
            time("start", 0).zip(words).with_context(|| format!("{entry} is not a cue"))?;
        let end = time("end", 1).unwrap_or(duration);
        if end > 0.0 && start < duration && !words.trim().is_empty() {
            cues.push(Cue {
                start: start.max(0.0),
                end: end.max(start).min(duration),
                text: words.trim().to_owned(),
            });
        }
    }
    cues.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(cues)
}
