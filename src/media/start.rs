//! How a file begins, for a caller that has no index of it.

use std::path::Path;

use anyhow::Result;

use super::audio::SoundFile;
use super::container::{SoundOnly, VideoFile};
use super::timeline::Timeline;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Start {
    /// The container's clock at zero.
    pub origin: f64,
    /// The seconds from zero to the first picture.
    pub lead: f64,
}

impl Start {
    pub fn of(path: &Path) -> Result<Self> {
        let video = match VideoFile::open(path) {
            Err(error) if error.is::<SoundOnly>() => {
                return Ok(Self { origin: SoundFile::open(path)?.origin, lead: 0.0 });
            }
            video => video?,
        };
        let timeline = Timeline::scan_opening(&video)?;
        Ok(Self { origin: timeline.origin(), lead: timeline.lead() })
    }
}
