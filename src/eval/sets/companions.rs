//! The files that some benchmarks keep beside their questions.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;

use super::files::{MAX_BYTES, read_records};
use super::record::Record;
use super::subtitles::cues_of;
use crate::base::text;
use crate::text::Cue;

/// The files that some benchmarks keep beside their questions. Each is keyed by an id.
#[derive(Default)]
pub struct Companions {
    /// EgoSchema's.
    pub answers: Value,
    /// NExT-QA's.
    pub video_paths: Value,
    /// EC-Bench's, which gives each video's address on one of its rows only.
    pub addresses: HashMap<String, String>,
    pub transcripts: HashMap<String, Arc<[Cue]>>,
}

impl Companions {
    pub fn beside(file: &Path) -> Result<Self> {
        let existing = |name: &str| Some(file.with_file_name(name)).filter(|path| path.is_file());
        let json = |name: &str| {
            let Some(path) = existing(name) else { return Ok(Value::Null) };
            serde_json::from_str(&text::read(&path, MAX_BYTES)?)
                .with_context(|| format!("cannot read {}", path.display()))
        };
        let mut companions = Self {
            answers: json("subset_answers.json")?,
            video_paths: json("map_vid_vidorID.json")?,
            ..Self::default()
        };
        if file.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("csv")) {
            return Ok(companions);
        }
        for row in read_records(file)?.iter().flatten().map(Record) {
            companions
                .addresses
                .extend(row.optional_text("video_id").zip(row.optional_text("video_url")));
        }
        let Some(path) = existing("transcript.csv") else { return Ok(companions) };
        for row in read_records(&path)?.iter().flatten().map(Record) {
            if let (Some(id), Some(segments)) =
                (row.number("video_id")?, row.optional_text("segments_json"))
            {
                let cues = serde_json::from_str(&segments)
                    .map_err(anyhow::Error::from)
                    .and_then(|segments| cues_of(segments, 0.0, f64::MAX));
                companions.transcripts.insert(
                    id.to_string(),
                    cues.with_context(|| format!("cannot read video {id} in {}", path.display()))?
                        .into(),
                );
            }
        }
        Ok(companions)
    }
}
