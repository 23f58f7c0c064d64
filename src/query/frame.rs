//! A reference to a picture of the video.

use serde::{Deserialize, Serialize};

use crate::base::clock;
use crate::media::Region;

/// A moment of the video, decoded only when something looks at it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "frame")]
pub struct Frame {
    pub time: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crop: Option<Region>,
    /// A time bar goes beneath it, with these spans highlighted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bar: Option<Vec<[f64; 2]>>,
    /// It is a contact sheet of these, and its time is the first one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<Frame>,
    /// The name of its video, in a run over a folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
}

impl Frame {
    pub fn at(time: f64) -> Self {
        Self { time: clock::tidy(time), crop: None, bar: None, tiles: Vec::new(), video: None }
    }

    /// Whether it is the video's own picture, whole and with nothing drawn on it.
    pub fn is_plain(&self) -> bool {
        self.crop.is_none() && self.bar.is_none() && self.tiles.is_empty()
    }

    /// `region` is relative to what the frame shows, which may be a crop already.
    pub fn cropped(self, region: Region) -> Self {
        Self { crop: Some(self.crop.map_or(region, |outer| region.within(outer))), ..self }
    }
}
