//! What a thing is known by.

use crate::models::Detection;

/// A detection, and the time for which it holds.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub start: f64,
    pub end: f64,
    pub detection: Detection,
}
