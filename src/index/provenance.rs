//! The headers of the built-in tracks, as types: how each track was made, and from what.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::manifest::{Recipe, Shape, SourceFile, TrackHeader, names};
use crate::base::Fingerprint;

/// How closely indexing looks at a video.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Quality {
    /// Fewer and cheaper frames, and cuts to within a frame or two.
    Fast,
    /// More frames where there is more motion.
    #[default]
    Normal,
    /// About a frame a second, through the exact network.
    Dense,
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub fn shots_header(version: u32, quality: Quality) -> TrackHeader {
    let recipe = Recipe::new(version, None).with("quality", quality);
    TrackHeader::new(names::SHOTS, Shape::Spans, recipe)
}

pub fn scenes_header(version: u32) -> TrackHeader {
    TrackHeader::new(names::SCENES, Shape::Spans, Recipe::new(version, None))
}

/// The model that made the vectors. Vectors of two encoders cannot be compared.
#[derive(Debug, Clone, PartialEq)]
pub struct EncoderId {
    /// A Hugging Face repository, or an absolute path to a folder.
    pub name: String,
    pub weights: Fingerprint,
    pub quality: Quality,
}

impl EncoderId {
    pub fn of(header: &TrackHeader) -> Option<Self> {
        Some(Self {
            name: header.recipe.model.clone()?,
            weights: header.setting("weights")?,
            quality: header.setting("quality")?,
        })
    }

    pub fn header(&self, version: u32) -> TrackHeader {
        let recipe = Recipe::new(version, Some(&self.name))
            .with("weights", self.weights)
            .with("quality", self.quality);
        TrackHeader::new(names::EMBEDDINGS, Shape::Vectors, recipe)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SubtitleSource {
    Stream { stream: u32 },
    File { file: SourceFile, encoding: String },
}

/// Where subtitles came from.
#[derive(Debug, Clone, PartialEq)]
pub struct SubtitlesId {
    pub source: SubtitleSource,
    /// Named by the user, or by its language, so that a sidecar does not take its place.
    pub is_chosen: bool,
}

impl SubtitlesId {
    pub fn of(header: &TrackHeader) -> Option<Self> {
        Some(Self { source: header.setting("source")?, is_chosen: header.setting("chosen")? })
    }

    pub fn header(&self, version: u32) -> TrackHeader {
        let recipe =
            Recipe::new(version, None).with("source", &self.source).with("chosen", self.is_chosen);
        TrackHeader::new(names::SUBTITLES, Shape::Spans, recipe)
    }
}

/// Who made a transcript.
#[derive(Debug, Clone, PartialEq)]
pub struct SpeechId {
    pub model: String,
    /// A server, which is never asked again unless the user names it again.
    pub is_remote: bool,
    /// The one that was asked for.
    pub language: Option<String>,
    /// The names that it was told to expect.
    pub vocabulary: Option<String>,
    /// The numbers of those that were asked for.
    pub sound_tracks: Option<Vec<usize>>,
}

impl SpeechId {
    /// The detail that holds the language that was asked for, or else the one that was heard most.
    pub const LANGUAGE: &str = "language";
    /// The detail that holds how many seconds at the start were never transcribed.
    pub const UNHEARD: &str = "unheard";
    /// The detail that holds the numbers of the sound tracks that were heard.
    pub const SOUND_TRACKS: &str = "sound_tracks";

    pub fn of(header: &TrackHeader) -> Option<Self> {
        Some(Self {
            model: header.recipe.model.clone()?,
            is_remote: header.setting("remote")?,
            language: header.setting("language"),
            vocabulary: header.setting("vocabulary"),
            sound_tracks: header.setting(Self::SOUND_TRACKS),
        })
    }

    pub fn header(&self, version: u32) -> TrackHeader {
        let recipe = Recipe::new(version, Some(&self.model))
            .with("remote", self.is_remote)
            .with("language", &self.language);
        let recipe = self.vocabulary.iter().fold(recipe, |own, list| own.with("vocabulary", list));
        let recipe =
            self.sound_tracks.iter().fold(recipe, |own, all| own.with(Self::SOUND_TRACKS, all));
        TrackHeader { costly: true, ..TrackHeader::new(names::SPEECH, Shape::Spans, recipe) }
    }
}

/// For people: a subtitle file's name, a stream's number, or a speech model with its language.
pub fn cue_source(header: &TrackHeader) -> Option<String> {
    if header.base_name() == names::SPEECH {
        let model = header.recipe.model.as_deref()?;
        return Some(match header.detail::<String>(SpeechId::LANGUAGE) {
            Some(language) => format!("speech ({model}, {language})"),
            None => format!("speech ({model})"),
        });
    }
    match SubtitlesId::of(header)?.source {
        SubtitleSource::Stream { stream } => Some(format!("stream {stream}")),
        SubtitleSource::File { file, .. } => file.relative_path.rsplit('/').next().map(Into::into),
    }
}
