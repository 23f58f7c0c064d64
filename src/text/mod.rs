//! Timed text: reading subtitles, and finding phrases in them.

mod cue;
mod language;
pub mod numbers;
pub mod passages;
pub mod phrase;
pub mod picks;
pub mod sentences;
pub mod subtitles;

pub use cue::Cue;
pub use language::LanguageTag;
