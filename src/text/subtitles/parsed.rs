//! What a format's parser found.

use crate::text::Cue;

#[derive(Default)]
pub struct Parsed {
    pub cues: Vec<Cue>,
    /// Where each cue whose times cannot be read begins.
    pub skipped_lines: Vec<usize>,
}
