//! SmolVLM's eyes: from a picture to tokens that its decoder can read.

use std::sync::Arc;

use anyhow::{Result, ensure};
use image::RgbImage;
use image::imageops::crop_imm;
use tract_onnx::prelude::Tensor;

use crate::base::cache::{Lazy, Lru};
use crate::base::stash::Stash;
use crate::base::{Fingerprint, folders};
use crate::media;
use crate::models::encoder::tower::Tower;
use crate::nn::{Graph, Merging, Network, Precision, Weights, on_all_cores, values};

/// Part of each stored feature's name. Change it when the same pixels would give other values.
const RECIPE: &str = "2";
const VIEWS_IN_MEMORY: usize = 128;
const BYTES_ON_DISK: u64 = 256 << 20;

pub struct Vision {
    tower: Tower,
    /// Squares of this many patches a side become one token.
    scale_factor: usize,
    weights: Weights,
    fingerprint: Fingerprint,
    /// The tower and the connector. They are not built while the caches have every picture.
    networks: Lazy<[Network; 2]>,
    recent: Lru<Arc<Vec<f32>>>,
    stored: Stash,
}

impl Vision {
    pub fn new(tower: Tower, scale_factor: usize, weights: &Weights) -> Result<Self> {
        ensure!(scale_factor > 0, "the model's config.json has a scale_factor of 0");
        Ok(Self {
            tower,
            scale_factor,
            weights: weights.clone(),
            fingerprint: weights.fingerprint()?,
            networks: Lazy::default(),
            recent: Lru::new(VIEWS_IN_MEMORY),
            stored: Stash::new(folders::cache().map(|cache| cache.join("features")), BYTES_ON_DISK),
        })
    }

    /// The picture as rows of tiles, `across` along its longer side, stretched to fill them.
    pub fn tiles(&self, picture: &RgbImage, across: u32) -> Result<Vec<Vec<RgbImage>>> {
        let (side, longer) = (self.tower.image_size as u32, picture.width().max(picture.height()));
        let [columns, rows] =
            [picture.width(), picture.height()].map(|length| (across * length).div_ceil(longer));
        let whole = media::resize(picture, columns * side, rows * side)?;
        let tile = |row, column| crop_imm(&whole, column * side, row * side, side, side).to_image();
        Ok((0..rows).map(|row| (0..columns).map(|column| tile(row, column)).collect()).collect())
    }

    /// Encoding is most of the work on a picture, so it is done once for the same pixels.
    pub fn features(&self, picture: &RgbImage) -> Result<Arc<Vec<f32>>> {
        let side = self.tower.image_size as u32;
        let square = media::resize(picture, side, side)?;
        let key = format!("{RECIPE} {} {}", self.fingerprint, Fingerprint::of_bytes(&square));
        self.recent.get_or_make(key.clone(), || {
            self.stored.get_or_make(&key, || self.encode(&square)).map(Arc::new)
        })
    }

    fn encode(&self, square: &RgbImage) -> Result<Vec<f32>> {
        let [tower, connector] = &*self.networks.get_or_make(|| self.build())?;
        let patches = self.tower.patches(square)?;
        on_all_cores(|| {
            let states = tower.run([patches])?;
            let tokens = connector.run([self.gather_squares(values(&states[0])?)?])?;
            Ok(values(&tokens[0])?.to_vec())
        })
    }

    fn build(&self) -> Result<[Network; 2]> {
        let Self { tower, scale_factor, weights, .. } = self;
        let mut vision = Graph::new(weights).with_precision(Precision::Int8);
        // The connector needs every patch in its place.
        let states = tower.encode_patches(&mut vision, "model.vision_model", Merging::NONE)?.states;
        let mut connector = Graph::new(weights);
        let count = (tower.patches_per_side() / scale_factor).pow(2);
        let squares =
            connector.input(&[count.into(), (tower.hidden_size * scale_factor.pow(2)).into()])?;
        let tokens =
            connector.linear_without_bias(squares, "model.connector.modality_projection.proj")?;
        Ok([vision.finish(&[states])?, connector.finish(&[tokens])?])
    }

    /// The pixel shuffle: each square of patches becomes one row, read row by row.
    fn gather_squares(&self, states: &[f32]) -> Result<Tensor> {
        let (factor, width) = (self.scale_factor, self.tower.hidden_size);
        let side = self.tower.patches_per_side() / factor;
        Tensor::from_shape(&[side, factor, side, factor * width], states)?
            .permute_axes(&[0, 2, 1, 3])?
            .into_shape(&[side * side, factor * factor * width])
    }
}
