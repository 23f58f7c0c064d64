//! The phrase matcher. A [`Transcript`] finds every match of a pattern, or ranks its passages by
//! keywords. Both read the same joined text, folded by the same rules.

mod folding;
mod joined;
mod keywords;
mod misread;
mod pattern;
mod transcript;

pub use keywords::Keywords;
pub use pattern::{MAX_COMPILED_BYTES, MAX_PATTERN_BYTES, compile};
pub use transcript::Transcript;

#[cfg(test)]
mod tests;
