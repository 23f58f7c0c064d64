//! Attention for one new token.
//!
//! tract's matrix product first repacks operands that are not constants. For one query that copy
//! costs more than the product, and the decoder would pay it on all the keys for every token.

use anyhow::{Result, bail};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::NdTensorView;
use tract_onnx::prelude::{Tensor, tvec};

use crate::nn::{Graph, Operator, Wire, values};

// The axes of keys and values, after the heads'.
const TOKENS: usize = 1;
const WIDTH: usize = 2;

/// `query` is `[heads, 1, width]`, and the others `[heads, tokens, width]`. Gives the mixed values,
/// shaped as the query, and the attention as `[heads, 1, tokens]`.
pub fn attend(
    graph: &mut Graph<'_>,
    query: Wire,
    keys: Wire,
    values: Wire,
) -> Result<(Wire, Wire)> {
    let scores = per_head(graph, query, keys, TOKENS)?;
    let attention = graph.softmax(scores)?;
    Ok((per_head(graph, attention, values, WIDTH)?, attention))
}

fn per_head(graph: &mut Graph<'_>, vectors: Wire, matrices: Wire, kept: usize) -> Result<Wire> {
    let shape = graph.shape(matrices)?;
    let shapes = vec![tvec![shape[0].clone(), 1.into(), shape[kept].clone()]];
    let operator =
        Operator::new("PerHead", shapes, move |x| Ok(tvec![multiply(&x[0], &x[1], kept)?]));
    graph.wire(operator, &[vectors, matrices])
}

/// Each head's vector times its matrix, of which the axis `kept` remains. Scores come out scaled.
fn multiply(vectors: &Tensor, matrices: &Tensor, kept: usize) -> Result<Tensor> {
    let &[heads, tokens, width] = matrices.shape() else { bail!("expected three axes") };
    let length = matrices.shape()[kept];
    let vectors = values(vectors)?.chunks(vectors.len() / heads);
    let matrices = values(matrices)?.chunks(tokens * width);
    let (gemm, mut product) = (GemmExecutor::<f32>::new(), vec![0.0; heads * length]);
    for ((vector, matrix), out) in vectors.zip(matrices).zip(product.chunks_mut(length)) {
        let matrix = NdTensorView::from_data([tokens, width], matrix);
        let (matrix, alpha) = match kept {
            TOKENS => (matrix.transposed(), (width as f32).sqrt().recip()),
            _ => (matrix, 1.0),
        };
        let vector = GemmInputA::Unpacked(NdTensorView::from_data([1, vector.len()], vector));
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        gemm.gemm(out, vector, GemmInputB::Unpacked(matrix), options)?;
    }
    Tensor::from_shape(&[heads, 1, length], &product)
}
