//! What was learned from the example questions. `make planner` learns it again.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::linear::Linear;

pub const FILE: &[u8] = include_bytes!("../../scripts/planner/learned.bin");

#[derive(Serialize, Deserialize)]
pub struct Learned {
    /// The fingerprint of the examples.
    pub source: String,
    /// Of all their words.
    pub mean_state: Vec<f32>,
    /// Its classes are in the order of `Tag::ALL`.
    pub tags: Linear,
    pub kinds: Linear,
    pub places: Linear,
    /// English first, and then any other.
    pub languages: Linear,
}

impl Learned {
    pub fn built_in() -> Result<Self> {
        Ok(bincode::serde::decode_from_slice(FILE, bincode::config::standard())?.0)
    }
}
