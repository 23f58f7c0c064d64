//! Sentences as vectors, for searching what is said by meaning.

mod english;
mod multilingual;
mod words;

pub use english::{SENTENCE_ENCODER, SentenceEncoder};
pub use multilingual::{MULTILINGUAL_ENCODER, MultilingualEncoder};
pub use words::WordEncoder;
