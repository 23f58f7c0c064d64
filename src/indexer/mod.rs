//! From a video to an index: shots, embedded frames, scenes and clusters.

mod budget;
mod build;
mod change;
mod chunks;
mod cuts;
mod hierarchy;
mod job;
mod likeness;
mod locate;
mod offers;
mod places;
mod saved;
mod scanner;
mod shelf;
mod shortcuts;
mod sources;
mod transcript;
mod walk;
mod workers;

pub use build::fidelity_for;
pub use locate::{IndexedVideo, Outcome, Policy, open_if_current, open_or_build};
pub use places::existing_index;
pub use transcript::SubtitleChoice;
pub use walk::{Listing, videos_under};

use crate::index::Quality;
use crate::text::LanguageTag;
use crate::text::subtitles::Sidecars;

/// What to build an index with. A setting left open keeps an existing index's, or takes the default.
#[derive(Debug, Clone, Default)]
pub struct IndexOptions {
    /// Where the index goes, if not beside the video.
    pub output: Option<std::path::PathBuf>,
    pub subtitles: SubtitleChoice,
    pub subtitle_encoding: Option<&'static encoding_rs::Encoding>,
    /// Of the subtitles, or of the speech to transcribe.
    pub language: Option<LanguageTag>,
    /// Subtitle files must really lie under this canonical folder.
    pub within: Option<std::path::PathBuf>,
    pub sidecars: Sidecars,
    pub quality: Option<Quality>,
    pub encoder: Option<String>,
}
