//! Encoders: models that make pictures and phrases into vectors in one space.

mod background;
mod calibration;
mod names;
mod onnx;
mod phrases;
mod siglip;
pub(super) mod tower;
mod towers;

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use image::RgbImage;

pub use self::background::{Background, Contrast};
pub use self::calibration::Calibration;
pub use self::names::{DEFAULT_ENCODER, FORMER_ENCODER};
use self::onnx::Exported;
use self::phrases::Phrases;
use self::siglip::Siglip;
pub use self::towers::Fidelity;
use self::towers::{Facts, PictureTower, TextTower, Towers};
use super::hub::ModelFiles;
use crate::base::cache::Lru;
use crate::base::{Fingerprint, vector};
use crate::models::patience;

/// A model on disk. Its towers are costly to prepare, so each is built on request.
pub struct Encoder {
    files: ModelFiles,
    facts: Facts,
    towers: Box<dyn Towers>,
}

impl Encoder {
    pub fn open(files: ModelFiles) -> Result<Self> {
        let (facts, towers) = match Exported::find(&files) {
            Some(paths) => Exported::open(&files, paths)?,
            None => Siglip::open(&files)?,
        };
        // Fetched along with the weights, so that an index built online can be searched offline.
        Phrases::fetch(&files)?;
        Ok(Self { files, facts, towers })
    }

    pub fn name(&self) -> &str {
        self.files.name()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.facts.fingerprint
    }

    pub fn calibration(&self) -> Calibration {
        self.facts.calibration
    }

    /// Pictures are stretched to a square of this side.
    pub fn picture_side(&self) -> u32 {
        self.facts.picture_side
    }

    pub fn picture_encoder(&self, fidelity: Fidelity) -> Result<PictureEncoder> {
        Ok(PictureEncoder(self.towers.pictures(fidelity)?))
    }

    /// For indexing one video after another: the last tower that this made stays loaded.
    pub fn shared_picture_encoder(&self, fidelity: Fidelity) -> Result<Arc<PictureEncoder>> {
        static LAST: LazyLock<Lru<Arc<PictureEncoder>>> = LazyLock::new(|| Lru::new(1));
        LAST.get_or_make(format!("{} {fidelity:?}", self.fingerprint()), || {
            Ok(self.picture_encoder(fidelity)?.into())
        })
    }

    pub fn text_encoder(&self, fidelity: Fidelity) -> Result<TextEncoder> {
        let (phrases, tower) = patience::join(
            || Phrases::load(&self.files, self.facts.text_length),
            || self.towers.text(fidelity),
        );
        Ok(TextEncoder { phrases: phrases?, tower: tower? })
    }

    /// `text` is this encoder's, of this `fidelity`.
    pub fn background(&self, text: &TextEncoder, fidelity: Fidelity) -> Result<Background> {
        let network = format!("{} {fidelity:?}", self.fingerprint());
        Background::new(&network, self.calibration().slide, |phrase| Ok(text.embed(phrase)?.pooled))
    }
}

pub struct PictureEncoder(PictureTower);

impl PictureEncoder {
    /// A unit vector.
    pub fn embed(&self, picture: &RgbImage) -> Result<Vec<f32>> {
        self.0(picture).map(vector::unit)
    }
}

pub struct TextEncoder {
    phrases: Phrases,
    tower: TextTower,
}

/// Unit vectors for a text.
pub struct TextEmbedding {
    /// For the whole text, as the model was trained.
    pub pooled: Vec<f32>,
    /// For each token, through the same projection. ONNX files give none.
    pub tokens: Vec<Vec<f32>>,
    /// Tokens past the model's length, which had no effect.
    pub dropped_tokens: usize,
}

impl TextEncoder {
    pub fn embed(&self, text: &str) -> Result<TextEmbedding> {
        let phrase = self.phrases.encode(text)?;
        let (pooled, tokens) = (self.tower)(&phrase)?;
        Ok(TextEmbedding {
            pooled: vector::unit(pooled),
            tokens: tokens.into_iter().map(vector::unit).collect(),
            dropped_tokens: phrase.dropped,
        })
    }
}

#[cfg(test)]
mod tests;
