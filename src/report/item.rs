//! What a row of a list is made from.

use std::path::PathBuf;

use crate::eval::Scored;

pub struct Item {
    pub recording: Option<PathBuf>,
    /// The user named the recording, so one that cannot be read is an error.
    pub is_required: bool,
    pub scored: Option<Scored>,
    /// Where the question set has the video, for a question that has no recording to say so.
    pub video: Option<PathBuf>,
}
