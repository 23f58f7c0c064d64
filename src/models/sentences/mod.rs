//! Sentences as vectors, for searching what is said by meaning.

mod english;
mod multilingual;

pub use english::{SENTENCE_ENCODER, SentenceEncoder};
pub use multilingual::{MULTILINGUAL_ENCODER, MultilingualEncoder};
