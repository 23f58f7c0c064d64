//! The producers of tracks. Each states what it needs, and turns that into rows. None knows of
//! another, or of where its rows are kept.

mod activity;
mod captions;
mod chapters;
mod embeddings;
mod motion;
mod objects;
mod passages;
pub mod pictures;
mod producer;
mod scenes;
mod shots;
mod speech;
mod subtitles;
mod text;

pub use activity::Activity;
pub use captions::Captions;
pub use chapters::{Chapters, may_be_slides, needs_captions};
pub use embeddings::{Embeddings, fidelity_for};
pub use objects::{Look, Objects, objects_in};
pub use passages::Passages;
pub use producer::{Context, Needs, Producer, SoundSource, SoundWork, Started, Work};
pub use scenes::Scenes;
pub use shots::Shots;
pub use speech::Speech;
pub use subtitles::{SubtitleInput, Subtitles};
pub use text::Text;
