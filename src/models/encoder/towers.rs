//! What every way of storing an encoder provides.

use anyhow::Result;
use image::RgbImage;

use super::calibration::Calibration;
use super::phrases::Phrase;
use crate::base::Fingerprint;

/// How closely a vector follows the published network. Vectors of all three can be compared with
/// each other. ONNX files run as they are, whichever is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fidelity {
    /// int8, with token merging that takes most patches in the early layers.
    Low,
    /// int8, with token merging spread evenly over the layers.
    Normal,
    /// Floats, and every patch.
    Exact,
}

pub type PictureTower = Box<dyn Fn(&RgbImage) -> Result<Vec<f32>> + Send + Sync>;
/// Gives the whole text's vector and, if the model has them, each token's.
pub type TextTower = Box<dyn Fn(&Phrase) -> Result<(Vec<f32>, Vec<Vec<f32>>)> + Send + Sync>;

pub trait Towers: Send + Sync {
    fn pictures(&self, fidelity: Fidelity) -> Result<PictureTower>;
    fn text(&self, fidelity: Fidelity) -> Result<TextTower>;
}

pub struct Facts {
    pub fingerprint: Fingerprint,
    pub picture_side: u32,
    pub text_length: usize,
    pub calibration: Calibration,
}
