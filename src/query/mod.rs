//! Questions about indexed video, in typed Rust.
//!
//! [`Footage`] is one video, with its [`Layout`] of shots and scenes, its cues and its pictures. An
//! [`Embedder`] turns texts, pictures and frames into [`Embedding`]s that can be compared with a
//! video's own. A [`Library`] is many videos, searched as one, and [`Videos`] is either, for a script.

mod activity;
mod answers;
mod appearance;
mod chapters;
mod embedder;
mod evidence;
mod footage;
mod frame;
mod layout;
mod library;
mod moments;
mod objects;
mod passages;
mod sampling;
mod scoring;
mod screen_text;
mod search;
mod segments;
mod span;
mod subsets;
mod supervisor;
mod text_reader;
mod tracks;
pub mod transcript;

pub use answers::{AnswerFinder, Quote};
pub use appearance::{central_frames, diverse_frames, score_frame, similarity};
pub use embedder::Embedder;
pub use footage::Footage;
pub use frame::Frame;
pub use layout::Layout;
pub use library::{
    Catalog, CatalogFile, Entry, Folder, Kind, Library, LibraryHit, Limit, Skipped, Sought,
    Standing, Videos,
};
pub use objects::ObjectFinder;
pub use passages::search_passages;
pub use sampling::{Zoom, thin_out};
pub use scoring::{Embedding, Scoring};
pub use screen_text::ScreenText;
pub use search::{Hit, SearchOptions, Segments};
pub use segments::{Scene, Shot};
pub use span::Span;
pub use supervisor::Supervisor;
pub use text_reader::TextReader;
pub use tracks::{TrackInfo, rows_within};
