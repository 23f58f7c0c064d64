//! What a caller asks of an index.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::index::{Quality, names};
use crate::models::speech::{SpeechModel, Vocabulary};
use crate::text::LanguageTag;
use crate::text::subtitles::Sidecars;
use crate::tracks::Producer;

/// A setting left open keeps an existing index's, or takes the default.
#[derive(Clone, Default)]
pub struct IndexOptions {
    /// Where the index goes, if not beside the video.
    pub output: Option<PathBuf>,
    pub subtitles: SubtitleChoice,
    pub subtitle_encoding: Option<&'static Encoding>,
    /// Of the speech, if a transcript is asked for, and else of the subtitles.
    pub language: Option<LanguageTag>,
    pub transcriber: Option<SpeechModel>,
    pub vocabulary: Vocabulary,
    /// The numbers of those to transcribe, in order and from 1.
    pub sound_tracks: Option<Vec<usize>>,
    /// Subtitle files must really lie under this canonical folder.
    pub within: Option<PathBuf>,
    pub sidecars: Sidecars,
    pub quality: Option<Quality>,
    pub encoder: Option<String>,
    /// A repository or a folder, for reading screen text.
    pub ocr: Option<String>,
    /// A repository or a folder, for finding objects.
    pub detector: Option<String>,
    /// A SmolVLM repository or folder, for captions.
    pub captioner: Option<String>,
    /// Tracks to build if they are missing or damaged, or [`Self::ALL`].
    pub with: Vec<String>,
    /// Tracks to remove. One that is always built is then built again.
    pub drop: Vec<String>,
    /// A program's own, in the order in which they run.
    pub producers: Vec<Arc<dyn Producer>>,
}

impl IndexOptions {
    pub const ALL: &str = "all";

    /// Whether the track is to be built if it is missing or damaged.
    pub fn asks_for(&self, track: &str) -> bool {
        let is_built_in = names::is_built_in(track);
        let is_needed = |producer: &Arc<dyn Producer>| {
            producer.name() == track || (is_built_in && producer.inputs().contains(&track))
        };
        self.with.iter().any(|name| name == track || (is_built_in && name == Self::ALL))
            || self.producers.iter().any(is_needed)
            || (track == names::SPEECH && matches!(self.subtitles, SubtitleChoice::Speech))
    }
}

/// Which cues scripts see.
#[derive(Debug, Clone, Default)]
pub enum SubtitleChoice {
    /// What they saw before; else a sidecar; else a stream in the container.
    #[default]
    Automatic,
    File(PathBuf),
    Speech,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// The index is a means to something else: say so if it has to be built, and keep what is replaced.
    Use,
    /// The index is the goal: check every track of an existing one.
    Verify,
    /// Replace whatever is there.
    Force,
}
