//! A language model's linear layers, outside any graph. They are quantised once, and then mapped from disk.

use anyhow::{Result, ensure};

use super::kernels::blocks::{BlockLayer, quantise};
use super::weights::Weights;
use crate::base::stash::Stash;
use crate::base::{Fingerprint, folders};

/// Part of each stored layer's name. Change it with the layout or the rounding.
const RECIPE: &str = "1";
/// The default VLM takes 400 MB.
const BYTES_ON_DISK: u64 = 3 << 30;

pub struct BlockLayers {
    weights: Weights,
    fingerprint: Fingerprint,
    stored: Stash,
}

impl BlockLayers {
    pub fn of(weights: &Weights) -> Result<Self> {
        let stored = Stash::new(folders::cache().map(|cache| cache.join("weights")), BYTES_ON_DISK);
        Ok(Self { weights: weights.clone(), fingerprint: weights.fingerprint()?, stored })
    }

    /// One layer for several with the same input. Each of `parts` is a matrix's name and its number
    /// of outputs, and a token's results follow one another in that order.
    pub fn linear(&self, inputs: usize, parts: &[(String, usize)]) -> Result<BlockLayer> {
        let (mut matrices, mut outputs, mut samples) = (Vec::new(), 0, Vec::new());
        for (name, rows) in parts {
            let matrix = self.weights.matrix(name)?;
            ensure!(
                matrix.shape() == [*rows, inputs] && rows * inputs > 0,
                "the weights {name} do not have the size that config.json gives them"
            );
            samples.extend(matrix.row(0));
            matrices.push((outputs, matrix));
            outputs += rows;
        }
        // The file's fingerprint reads only parts of it, and a fine-tuning may change few layers.
        let own = Fingerprint::of_bytes(bytemuck::cast_slice(&samples));
        let key = format!("{RECIPE} {} {own} {inputs} {parts:?}", self.fingerprint);
        let blocks = self.stored.map_or_make(&key, || {
            Ok(quantise(inputs, outputs, |output| {
                let (first, matrix) =
                    &matrices[matrices.partition_point(|part| part.0 <= output) - 1];
                matrix.row(output - first)
            }))
        })?;
        Ok(BlockLayer { inputs, outputs, blocks })
    }
}
