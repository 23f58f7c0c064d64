//! Vocabulary that every other folder shares.

pub mod atomic;
pub mod cache;
pub mod checkpoints;
pub mod clock;
mod events;
mod fingerprint;
pub mod folders;
pub mod housekeeping;
pub mod letters;
pub mod logistic;
pub mod overwrite;
mod rect;
pub mod stash;
pub mod stopwatch;
pub mod text;
pub mod vector;

pub use events::{Cancelled, Event, Events};
pub use fingerprint::Fingerprint;
pub use logistic::Logistic;
pub use rect::Rect;
