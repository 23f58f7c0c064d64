//! The unit of timed text.

use serde::{Deserialize, Serialize};

/// Text on screen from `start` to `end`, in seconds from where a player starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub start: f64,
    pub end: f64,
    pub text: String,
}
