//! Encoders: models that make pictures and phrases into vectors in one space.

mod onnx;
mod phrases;
mod siglip;

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use image::RgbImage;

use self::onnx::Exported;
use self::phrases::{Phrase, Phrases};
use self::siglip::Siglip;
use super::hub::ModelFiles;
use crate::base::cache::Recent;
use crate::base::{Fingerprint, vector};

pub const DEFAULT_ENCODER: &str = "google/siglip-base-patch16-224";

/// Measured on the base model.
const GOOD_SIGLIP_SCORE: f32 = 0.075;
/// A rule of thumb: the LAION sets keep the pairs that CLIP scores above 0.26 to 0.3.
const GOOD_CLIP_SCORE: f32 = 0.26;

/// How much arithmetic a vector gets. Vectors of all three can be compared with each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// Eight-bit products, and most patches merged early.
    Least,
    /// Eight-bit products, and patches merged layer by layer.
    #[default]
    Usual,
    /// The published network, in floats.
    Exact,
}

type PictureTower = Box<dyn Fn(&RgbImage) -> Result<Vec<f32>> + Send + Sync>;
/// Gives the whole text's vector and, if the model has them, each token's.
type TextTower = Box<dyn Fn(&Phrase) -> Result<(Vec<f32>, Vec<Vec<f32>>)> + Send + Sync>;

/// One way of storing a model.
trait Towers: Send + Sync {
    fn pictures(&self, effort: Effort) -> Result<PictureTower>;
    fn text(&self, effort: Effort) -> Result<TextTower>;
}

struct Facts {
    fingerprint: Fingerprint,
    dimensions: usize,
    picture_side: u32,
    text_length: usize,
    good_score: f32,
}

/// A model on disk. Its towers are costly to prepare, so each is built on request.
pub struct Encoder {
    files: ModelFiles,
    facts: Facts,
    towers: Box<dyn Towers>,
    effort: Effort,
}

impl Encoder {
    pub fn open(files: ModelFiles) -> Result<Self> {
        let (facts, towers) = match Exported::find(&files) {
            Some(paths) => Exported::open(&files, paths)?,
            None => Siglip::open(&files)?,
        };
        // Fetched along with the weights, so that an index built online can be searched offline.
        Phrases::fetch(&files)?;
        Ok(Self { files, facts, towers, effort: Effort::default() })
    }

    /// ONNX files run as they are, whatever the effort.
    pub fn with_effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    pub fn name(&self) -> &str {
        self.files.name()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.facts.fingerprint
    }

    pub fn dimensions(&self) -> usize {
        self.facts.dimensions
    }

    /// The cosine that a phrase seldom reaches with a picture unless it fits.
    pub fn good_score(&self) -> f32 {
        self.facts.good_score
    }

    /// Pictures are stretched to a square of this side.
    pub fn picture_side(&self) -> u32 {
        self.facts.picture_side
    }

    pub fn picture_encoder(&self) -> Result<PictureEncoder> {
        Ok(PictureEncoder(self.towers.pictures(self.effort)?))
    }

    /// For indexing one video after another: the last tower that this made stays loaded.
    pub fn shared_picture_encoder(&self, effort: Effort) -> Result<Arc<PictureEncoder>> {
        static LAST: LazyLock<Recent<Arc<PictureEncoder>>> = LazyLock::new(|| Recent::new(1));
        LAST.get_or_make(format!("{} {effort:?}", self.fingerprint()), || {
            Ok(PictureEncoder(self.towers.pictures(effort)?).into())
        })
    }

    pub fn text_encoder(&self) -> Result<TextEncoder> {
        let (phrases, tower) = rayon::join(
            || Phrases::load(&self.files, self.facts.text_length),
            || self.towers.text(self.effort),
        );
        Ok(TextEncoder { phrases: phrases?, tower: tower? })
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
