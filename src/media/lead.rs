//! Where time zero lies: at a file's earliest picture or sound, which is where a player starts.

use std::path::Path;

use anyhow::Result;
use ffmpeg_next::media;

use super::container::VideoFile;
use super::demuxer::{may_jump, open_input};
use crate::base::clock;

/// Sound that is earlier by less than this is the encoder's priming, and shorter than a frame.
const LONGEST_PRIMING: f64 = 0.03;
/// In a broadcast stream, sound that is stamped still earlier is on another programme's clock.
const LONGEST_BROADCAST_LEAD: f64 = 60.0;

/// The seconds from zero to the first picture, which is at `first_picture` on the container's clock.
pub fn lead_of(path: &Path, first_picture: f64) -> Result<f64> {
    // What is stamped below zero is pre-roll, and is not played.
    if first_picture == 0.0 {
        return Ok(0.0);
    }
    let floor = if first_picture > 0.0 { 0.0 } else { f64::MIN };
    let input = open_input(path)?;
    let longest = if may_jump(&input) { LONGEST_BROADCAST_LEAD } else { f64::MAX };
    let sounds = input.streams().filter(|stream| {
        stream.parameters().medium() == media::Type::Audio && stream.start_time() != i64::MIN
    });
    let starts = sounds.map(|stream| stream.start_time() as f64 * f64::from(stream.time_base()));
    let leads = starts.map(|start| clock::tidy(first_picture - start.max(floor)));
    Ok(leads.filter(|lead| (LONGEST_PRIMING..longest).contains(lead)).fold(0.0, f64::max))
}

impl VideoFile {
    pub(super) fn lead(&self, first_picture: f64) -> Result<f64> {
        if self.facts.has_audio { lead_of(&self.path, first_picture) } else { Ok(0.0) }
    }
}
