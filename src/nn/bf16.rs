//! Linear layers in bf16 for a language model, outside any graph.

use anyhow::{Result, ensure};

use super::kernels::bf16::Bf16Layer;
use super::weights::Weights;

/// One layer for several with the same input. Each of `parts` is a matrix's name and its number of
/// outputs, and a token's results follow one another in that order.
pub fn bf16_linear(
    weights: &Weights,
    inputs: usize,
    parts: &[(String, usize)],
) -> Result<Bf16Layer> {
    let (mut matrices, mut outputs) = (Vec::new(), 0);
    for (name, rows) in parts {
        let matrix = weights.matrix(name)?;
        ensure!(
            matrix.shape() == [*rows, inputs] && rows * inputs > 0,
            "the weights {name} do not have the size that config.json gives them"
        );
        matrices.push((outputs, matrix));
        outputs += rows;
    }
    Ok(Bf16Layer::new(inputs, outputs, |output| {
        let (first, matrix) = &matrices[matrices.partition_point(|part| part.0 <= output) - 1];
        matrix.row(output - first)
    }))
}
