//! Fitting the pictures of one `look` into a result that hosts accept.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;

use crate::media::{encode_jpeg, resize};

/// Of base64. Claude Desktop refuses a result of over 1,048,576 bytes, text included.
const BYTES_A_LOOK: usize = 960_000;
const PIXELS_A_LOOK: f64 = 4e6;
const MAX_SIDE: f64 = 1280.0;
const JPEG_QUALITY: u8 = 75;

/// `picture` at the size that one of `count` may have, and that as a JPEG in base64.
pub fn one_of(count: usize, picture: &RgbImage) -> Result<(RgbImage, String)> {
    let (pixels, bytes) = (PIXELS_A_LOOK / count as f64, BYTES_A_LOOK / count);
    let (width, height) = (f64::from(picture.width()), f64::from(picture.height()));
    let mut scale = (pixels / (width * height)).sqrt().min(MAX_SIDE / width.max(height)).min(1.0);
    loop {
        let side = |length: f64| ((length * scale).round() as u32).max(1);
        let shrunk = resize(picture, side(width), side(height))?;
        let jpeg = BASE64_STANDARD.encode(encode_jpeg(&shrunk, u32::MAX, JPEG_QUALITY)?);
        if jpeg.len() <= bytes {
            return Ok((shrunk, jpeg));
        }
        scale *= 0.95 * (bytes as f64 / jpeg.len() as f64).sqrt();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_shrunk_to_fit_a_megabyte_and_a_plain_picture_is_not() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = RgbImage::from_fn(1280, 720, |_, _| [(); 3].map(|()| random.u8(..)).into());
        for count in [1, 4, 16] {
            let bytes = one_of(count, &noise).unwrap().1.len() * count;
            assert!((300_000..1_000_000).contains(&bytes), "{bytes} for {count}");
        }
        assert_eq!(one_of(4, &RgbImage::new(1280, 720)).unwrap().0.width(), 1280);
    }
}
