//! Vocabulary that every other folder shares.

pub mod atomic;
pub mod cache;
pub mod clock;
mod events;
mod fingerprint;
pub mod letters;
pub mod stopwatch;
pub mod text;
pub mod vector;

pub use events::{Event, Events};
pub use fingerprint::Fingerprint;
