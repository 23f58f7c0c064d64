//! Pixels, in a type that ties no program to a version of an image crate.

use std::fmt;
use std::sync::Arc;

use anyhow::Context;
use image::RgbImage;

use super::error::Error;

/// An upright picture in 8-bit RGB. Clones share the pixels.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub(super) time: f64,
    pub(super) image: Arc<RgbImage>,
}

impl Picture {
    /// `rgb` holds three bytes for each pixel, row by row from the top left.
    pub fn new(width: u32, height: u32, rgb: Vec<u8>) -> Result<Self, Error> {
        let (length, pixels) = (rgb.len(), u64::from(width) * u64::from(height));
        let image = RgbImage::from_raw(width, height, rgb)
            .filter(|_| pixels > 0 && length as u64 == 3 * pixels)
            .with_context(|| format!("{length} bytes are no RGB picture of {width}x{height}"));
        Ok(Self { time: 0.0, image: image.map_err(Error)?.into() })
    }

    /// The time that it was taken at, in seconds. It is 0 for a picture of your own.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.image.width()
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.image.height()
    }

    /// Three bytes for each pixel, row by row from the top left.
    pub fn rgb(&self) -> &[u8] {
        &self.image
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}x{} at {} s)", self.width(), self.height(), self.time)
    }
}
