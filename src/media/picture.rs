//! Turning decoded frames into upright RGB pictures.

use std::io::{BufRead, Seek};

use anyhow::{Result, ensure};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{color, frame};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage, RgbaImage, imageops};
use serde::{Deserialize, Serialize};

use super::container::{Orientation, VideoFile};
use super::reader::DecodedFrame;
use super::tone::ToneMap;
use super::{ffi, fields};

/// Converts one video's frames, keeping a scaler for each size that was asked for.
pub struct Converter {
    orientation: Orientation,
    scalers: Vec<(Conversion, scaling::Context)>,
}

#[derive(PartialEq)]
struct Conversion {
    from: (Pixel, u32, u32, color::Space, color::Range),
    to: (Pixel, u32, u32),
}

impl Converter {
    pub fn new(video: &VideoFile) -> Self {
        Self { orientation: video.orientation, scalers: Vec::new() }
    }

    /// The frame as it is displayed, stretched to `width` by `height`.
    pub fn picture(&mut self, frame: &DecodedFrame, width: u32, height: u32) -> Result<RgbImage> {
        let Orientation { transposed, mirrored_x, mirrored_y } = self.orientation;
        let (width, height) = if transposed { (height, width) } else { (width, height) };
        let flags = Flags::BICUBIC | Flags::ACCURATE_RND | Flags::FULL_CHR_H_INT;
        let progressive = frame.pixels.is_interlaced().then(|| fields::deinterlace(&frame.pixels));
        let source = progressive.as_ref().unwrap_or(&frame.pixels);
        let tone_map = ToneMap::of(source);
        let format = if tone_map.is_some() { Pixel::RGB48LE } else { Pixel::RGB24 };
        let rgb = self.scale(source, (format, width, height), flags)?;
        let mut picture = RgbImage::new(width, height);
        let rows = rgb.data(0).chunks(rgb.stride(0));
        for (to, from) in picture.chunks_mut(width as usize * 3).zip(rows) {
            match &tone_map {
                Some(tone_map) => tone_map.map_row(from, to),
                None => to.copy_from_slice(&from[..to.len()]),
            }
        }
        if transposed {
            picture = RgbImage::from_fn(height, width, |x, y| picture[(y, x)]);
        }
        if mirrored_x {
            imageops::flip_horizontal_in_place(&mut picture);
        }
        if mirrored_y {
            imageops::flip_vertical_in_place(&mut picture);
        }
        Ok(picture)
    }

    /// Whether showing the frame takes more than scaling and turning it.
    pub(super) fn retouches(frame: &frame::Video) -> bool {
        frame.is_interlaced() || ToneMap::of(frame).is_some()
    }

    pub(super) fn scale(
        &mut self,
        source: &frame::Video,
        to: (Pixel, u32, u32),
        flags: Flags,
    ) -> Result<frame::Video> {
        let (format, width, height) = (source.format(), source.width(), source.height());
        let from = (format, width, height, source.color_space(), source.color_range());
        let conversion = Conversion { from, to };
        // A stream can change size or format midway, which outdates every scaler.
        self.scalers.retain(|(known, _)| known.from == from);
        let slot = match self.scalers.iter().position(|(known, _)| *known == conversion) {
            Some(slot) => slot,
            None => {
                let mut scaler =
                    scaling::Context::get(format, width, height, to.0, to.1, to.2, flags)?;
                if matches!(to.0, Pixel::RGB24 | Pixel::RGB48LE) {
                    ffi::set_source_colours(&mut scaler, matrix_of(source), is_full_range(source));
                }
                self.scalers.push((conversion, scaler));
                self.scalers.len() - 1
            }
        };
        let mut scaled = frame::Video::empty();
        self.scalers[slot].1.run(source, &mut scaled)?;
        Ok(scaled)
    }
}

fn matrix_of(frame: &frame::Video) -> color::Space {
    match (frame.color_space(), frame.color_primaries()) {
        (color::Space::Unspecified, color::Primaries::BT2020) => color::Space::BT2020NCL,
        (space, _) => space,
    }
}

fn is_full_range(frame: &frame::Video) -> bool {
    let is_grey = || frame.format().descriptor().is_some_and(|format| format.nb_components() <= 2);
    match frame.color_range() {
        color::Range::Unspecified => is_grey(),
        range => range == color::Range::JPEG,
    }
}

/// Part of a picture: `[x, y, width, height]` in fractions, from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 4]")]
pub struct Region([f64; 4]);

impl TryFrom<[f64; 4]> for Region {
    type Error = anyhow::Error;

    fn try_from(values: [f64; 4]) -> Result<Self> {
        let [x, y, width, height] = values;
        // Leaves room for thirds that were written as 0.667 and 0.334.
        let fits =
            |from: f64, size: f64| (0.0..1.0).contains(&from) && size > 0.0 && from + size <= 1.01;
        ensure!(
            fits(x, width) && fits(y, height),
            "the box {values:?} is not inside the picture; give x, y, width and height as \
             fractions from 0 to 1, such as [0.5, 0, 0.5, 0.5] for the top right quarter"
        );
        Ok(Self(values))
    }
}

impl Region {
    /// This region of `outer`, as a region of the whole picture.
    pub fn within(self, outer: Self) -> Self {
        let ([x, y, width, height], [left, top, across, down]) = (self.0, outer.0);
        let origin = |from: f64, offset: f64| (from + offset).min(1.0 - f64::EPSILON);
        let (x, y) = (origin(left, x * across), origin(top, y * down));
        Self([x, y, (width * across).min(1.0 - x), (height * down).min(1.0 - y)])
    }

    /// Cuts at least one pixel.
    pub fn cut(self, picture: &RgbImage) -> RgbImage {
        let pixels = |from: f64, size: f64, side: u32| {
            let first = ((from * f64::from(side)).round() as u32).min(side - 1);
            let end = (((from + size) * f64::from(side)).round() as u32).clamp(first + 1, side);
            (first, end - first)
        };
        let [x, y, width, height] = self.0;
        let (x, width) = pixels(x, width, picture.width());
        let (y, height) = pixels(y, height, picture.height());
        imageops::crop_imm(picture, x, y, width, height).to_image()
    }
}

/// Stretches to exactly `width` by `height`, with the Lanczos filter that Pillow has.
pub fn resize(picture: &RgbImage, width: u32, height: u32) -> Result<RgbImage> {
    let mut resized = RgbImage::new(width, height);
    fast_image_resize::Resizer::new().resize(picture, &mut resized, None)?;
    Ok(resized)
}

/// The size, shrunk if need be so that no side is over `max_side`.
pub fn fitted(width: u32, height: u32, max_side: u32) -> (u32, u32) {
    let scale = (f64::from(max_side) / f64::from(width.max(height))).min(1.0);
    let side = |pixels: u32| ((f64::from(pixels) * scale).round() as u32).max(1);
    (side(width), side(height))
}

/// A JPEG of the picture, shrunk if need be so that no side is over `max_side`.
pub fn encode_jpeg(picture: &RgbImage, max_side: u32, quality: u8) -> Result<Vec<u8>> {
    let (width, height) = fitted(picture.width(), picture.height(), max_side);
    let shrunk = resize(picture, width, height)?;
    let mut jpeg = Vec::new();
    shrunk.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, quality))?;
    Ok(jpeg)
}

/// A PNG or JPEG as a viewer shows it: turned as its camera says, and on white where it is transparent.
pub fn decode_picture(file: impl BufRead + Seek) -> Result<RgbImage> {
    let mut decoder = ImageReader::new(file).with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    let mut page = RgbaImage::from_pixel(picture.width(), picture.height(), [255; 4].into());
    imageops::overlay(&mut page, &picture.into_rgba8(), 0, 0);
    Ok(DynamicImage::from(page).into_rgb8())
}
