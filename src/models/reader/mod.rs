//! Answering a question from passages: one model ranks them, and one marks the words that answer.

mod extractor;
mod pair;
mod ranker;

pub use extractor::{EXTRACTOR, Extractor};
pub use ranker::{RANKER, Ranker};

#[cfg(test)]
mod tests;
