//! What an index stores. A change to any type here needs a new format version and a migration.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::container::Tag;
use crate::base::Fingerprint;
use crate::media::{Timing, VideoFacts};

pub(super) const METADATA: Tag = *b"META";
pub(super) const FRAMES: Tag = *b"FRMS";
pub(super) const SEEK_POINTS: Tag = *b"SEEK";
pub(super) const SHOTS: Tag = *b"SHOT";
pub(super) const SCENES: Tag = *b"SCEN";
pub(super) const SAMPLES: Tag = *b"SMPL";
pub(super) const VECTORS: Tag = *b"VECS";
pub(super) const CUES: Tag = *b"CUES";
pub(super) const CUE_TEXT: Tag = *b"TEXT";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// The version of probe that built the index.
    pub built_by: String,
    pub video: SourceFile,
    pub facts: VideoFacts,
    pub timing: Timing,
    pub encoder: EncoderId,
    pub quality: Quality,
    pub subtitles: SubtitleSource,
    /// The CRC-32 of the whole video, for an edit that its fingerprint misses.
    pub video_checksum: u32,
}

impl Metadata {
    /// A file with only sound has no shots, samples or encoder, and one blank frame for its length.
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

/// The model that made the vectors. Vectors of two encoders cannot be compared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EncoderId {
    /// A Hugging Face repository, or an absolute path to a folder.
    pub name: String,
    pub weights: Fingerprint,
    pub dimensions: u32,
}

impl EncoderId {
    /// For an index without pictures.
    pub fn none() -> Self {
        Self { name: String::new(), weights: Fingerprint::of_bytes(&[]), dimensions: 0 }
    }
}

/// How closely indexing looks at a video.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SubtitleSource {
    /// None were found.
    Absent,
    /// None were wanted.
    Declined,
    Stream {
        index: u32,
        /// Chosen by its language, so that a sidecar does not take its place.
        is_chosen: bool,
    },
    File {
        file: SourceFile,
        encoding: String,
        /// Named by the user, so that a sidecar does not take its place.
        is_chosen: bool,
    },
    /// Transcribed from the sound.
    Speech {
        model: String,
        /// By a server, which is never asked again unless the user names it again.
        is_remote: bool,
        /// The one that was asked for, or else the one that was heard most.
        language: Option<String>,
    },
}

impl SubtitleSource {
    /// The file's name, the stream's number or the speech model, for people.
    pub fn label(&self) -> Option<String> {
        match self {
            Self::Absent | Self::Declined => None,
            Self::Speech { model, language: None, .. } => Some(format!("speech ({model})")),
            Self::Speech { model, language: Some(language), .. } => {
                Some(format!("speech ({model}, {language})"))
            }
            Self::Stream { index, .. } => Some(format!("stream {index}")),
            Self::File { file, .. } => file.relative_path.rsplit('/').next().map(str::to_owned),
        }
    }
}

/// A shot runs up to the next one's first frame and first sample.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Shot {
    pub first_frame: u32,
    pub first_sample: u32,
    /// The sample that stands for the shot.
    pub key_sample: u32,
    /// Motion energy, in bytes a second.
    pub energy_rate: f32,
}

/// A scene runs up to the next one's first shot.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Scene {
    pub first_shot: u32,
    /// The shot whose keyframe stands for the scene.
    pub key_shot: u32,
    /// Clusters are numbered in order of first appearance.
    pub cluster: u32,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StoredCue {
    pub start: f64,
    pub end: f64,
    pub text_offset: u32,
    pub text_length: u32,
}
