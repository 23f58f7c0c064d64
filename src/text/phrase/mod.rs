//! The phrase matcher. A [`Transcript`] finds every match of a pattern, or ranks its passages by
//! keywords. Both read the same joined text, folded by the same rules.

mod folding;
mod joined;
mod keywords;
mod misread;
mod pattern;
mod transcript;
mod wording;

pub use keywords::{Keywords, Stem};
pub use pattern::{MAX_COMPILED_BYTES, MAX_PATTERN_BYTES, compile};
pub use transcript::Transcript;
pub use wording::{content_stems, is_english, respelled};

#[cfg(test)]
mod tests;
