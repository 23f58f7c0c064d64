//! The unit of timed text.

use serde::Serialize;

/// Text on screen from `start` to `end`, in seconds from where a player starts.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cue {
    pub start: f64,
    pub end: f64,
    pub text: String,
}
