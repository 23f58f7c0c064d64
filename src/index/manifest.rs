//! What an index says about itself. It is stored as JSON, and fields that this release does not
//! know are kept.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::Fingerprint;
use crate::media::{Timing, VideoFacts};

pub const FORMAT_VERSION: u32 = 2;

/// The tracks that probe builds.
pub mod names {
    pub const SHOTS: &str = "shots";
    pub const EMBEDDINGS: &str = "embeddings";
    pub const SCENES: &str = "scenes";
    pub const ACTIVITY: &str = "activity";
    pub const SUBTITLES: &str = "subtitles";
    pub const SPEECH: &str = "speech";
    pub const TEXT: &str = "text";
    pub const PASSAGES: &str = "passages";
    pub const OBJECTS: &str = "objects";
    pub const CAPTIONS: &str = "captions";
    pub const CHAPTERS: &str = "chapters";
    pub const BUILT_IN: [&str; 11] = [
        SHOTS, EMBEDDINGS, SCENES, ACTIVITY, SUBTITLES, SPEECH, TEXT, OBJECTS, PASSAGES, CAPTIONS,
        CHAPTERS,
    ];
    /// The packet table is no track, but it is repaired like one.
    pub const FRAMES: &str = "frames";

    pub fn is_built_in(name: &str) -> bool {
        name == FRAMES || BUILT_IN.contains(&name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// The version of probe that wrote the file.
    pub built_by: String,
    pub video: SourceFile,
    /// The CRC-32 of the whole video, for an edit that its fingerprint misses.
    pub video_checksum: u32,
    pub facts: VideoFacts,
    pub timing: Timing,
    pub cues_from: CueChoice,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl Metadata {
    /// A file with only sound has no shots or embeddings, and one blank frame for its length.
    pub fn has_pictures(&self) -> bool {
        self.facts.width > 0
    }
}

/// A file that the index was made from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    /// From the index's folder, which holds when the two move together.
    pub relative_path: String,
    /// Which holds when the index moves alone.
    pub absolute_path: String,
    pub fingerprint: Fingerprint,
}

/// Which track scripts see as the subtitles. Where that one is missing, the other stands in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CueChoice {
    #[default]
    Subtitles,
    Speech,
    Neither,
}

impl CueChoice {
    /// The tracks to try, in order.
    pub fn tracks(self) -> &'static [&'static str] {
        match self {
            Self::Subtitles => &[names::SUBTITLES, names::SPEECH],
            Self::Speech => &[names::SPEECH, names::SUBTITLES],
            Self::Neither => &[],
        }
    }
}

/// What a track's rows are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// Stretches of time, each with an optional text, label, score, box and id.
    Spans,
    /// A number at each of some times.
    Series,
    /// A vector at each of some times. All have one length.
    Vectors,
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// All that decides a track's rows, besides the video and the tracks that it reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The producer's.
    pub version: u32,
    pub model: Option<String>,
    pub settings: Map<String, Value>,
}

impl Recipe {
    pub fn new(version: u32, model: Option<&str>) -> Self {
        Self { version, model: model.map(str::to_owned), settings: Map::new() }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.settings.insert(key.to_owned(), serde_json::json!(value));
        self
    }
}

/// A track's entry in the manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrackHeader {
    pub name: String,
    pub shape: Shape,
    pub recipe: Recipe,
    /// The checksum of each track that it was made from, as it was then.
    pub inputs: BTreeMap<String, u32>,
    /// It took money or much time, so it is never replaced or dropped in silence.
    pub costly: bool,
    /// What was learned in making it, such as the language that was heard.
    pub details: Map<String, Value>,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl TrackHeader {
    pub fn new(name: &str, shape: Shape, recipe: Recipe) -> Self {
        let (inputs, details, unknown) = Default::default();
        Self { name: name.to_owned(), shape, recipe, inputs, costly: false, details, unknown }
    }

    pub fn setting<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.recipe.settings.get(key)?).ok()
    }

    pub fn detail<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.details.get(key)?).ok()
    }

    pub fn with_detail(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), serde_json::json!(value));
        self
    }

    /// `speech` for `speech.1`, which is an earlier `speech` that another has replaced.
    pub fn base_name(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(base, _)| base)
    }
}
