//! Reading text in pictures with PP-OCR: one network finds the lines, and another reads each.

mod alphabet;
mod detector;
mod files;
mod layout;
mod network;
mod outline;
mod recogniser;

use std::ops::Range;

use anyhow::Result;
use image::RgbImage;
use rayon::prelude::*;
use rten_imageproc::{Rect, RotatedRect};

use self::detector::Detector;
pub use self::files::{DEFAULT_OCR, OcrFiles};
pub use self::layout::{bounds_of, fractions_of};
use self::recogniser::Recogniser;
use crate::base::Events;

/// A larger picture is shrunk for the detector. Lines are still read at its own size.
const LONGEST_SIDE: u32 = 1920;
/// A smaller picture is enlarged towards this, since its letters are few pixels high.
const SMALL_SIDE: f32 = 640.0;
/// What scores less is a pattern that the detector took for text.
const LEAST_SCORE: f32 = 0.5;
/// Almost any shape looks somewhat like a character or two.
const LEAST_SHORT_SCORE: f32 = 0.8;

#[derive(Debug, Clone)]
pub struct Reading {
    pub text: String,
    /// In pixels, inside the picture.
    pub bounds: Rect,
    /// The mean probability of its characters.
    pub score: f32,
    /// The probability of the least certain one.
    pub certainty: f32,
}

pub struct Ocr {
    detector: Detector,
    recogniser: Recogniser,
}

impl Ocr {
    pub fn load(files: &OcrFiles) -> Result<Self> {
        Ok(Self {
            detector: Detector::load(&files.detector)?,
            recogniser: Recogniser::load(&files.recogniser)?,
        })
    }

    /// Every line, in reading order.
    pub fn read(&self, picture: &RgbImage, events: &Events) -> Result<Vec<Reading>> {
        let scale = Self::scale_for(picture.dimensions(), LONGEST_SIDE);
        self.recognise(picture, &self.detect(picture, 0..picture.height(), scale)?, events)
    }

    /// What [`Self::detect`] should scale a picture by, to leave no side over `longest_side`.
    pub fn scale_for((width, height): (u32, u32), longest_side: u32) -> f32 {
        let side = width.max(height) as f32;
        (SMALL_SIDE / side).clamp(1.0, 2.0).min(longest_side as f32 / side)
    }

    /// The lines in some rows of a picture, in reading order. Each new size takes a moment to
    /// prepare, so a caller does well to keep to a few.
    pub fn detect(
        &self,
        picture: &RgbImage,
        rows: Range<u32>,
        scale: f32,
    ) -> Result<Vec<RotatedRect>> {
        let mut lines = layout::lines_of(self.detector.detect(picture, rows, scale)?);
        lines.retain(|line| !bounds_of(line, picture.dimensions()).is_empty());
        Ok(lines)
    }

    /// Those of the lines that hold any text.
    pub fn recognise(
        &self,
        picture: &RgbImage,
        lines: &[RotatedRect],
        events: &Events,
    ) -> Result<Vec<Reading>> {
        let read = |line: &RotatedRect| {
            events.check_cancelled()?;
            let (text, probabilities) = self.recogniser.read(&layout::cut_out(picture, line))?;
            Ok(Reading {
                text,
                bounds: bounds_of(line, picture.dimensions()),
                score: probabilities.iter().sum::<f32>() / probabilities.len().max(1) as f32,
                certainty: probabilities.into_iter().fold(1.0, f32::min),
            })
        };
        let mut readings: Vec<Reading> = lines.par_iter().map(read).collect::<Result<_>>()?;
        readings.retain(|reading| {
            let is_short = reading.text.chars().count() <= 2;
            reading.score >= if is_short { LEAST_SHORT_SCORE } else { LEAST_SCORE }
        });
        Ok(readings)
    }
}
