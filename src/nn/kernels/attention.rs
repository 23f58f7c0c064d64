//! Attention without a mask, a few queries at a time, so that their scores stay in the cache.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

use super::integer::{self, Head, Kernels};

const QUERIES_AT_ONCE: usize = 60;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// Rows of `width` values, which the heads share equally.
pub struct Attention<'a> {
    pub heads: usize,
    pub width: usize,
    pub queries: &'a [f32],
    pub keys: &'a [f32],
    pub values: &'a [f32],
    /// How many patches each key stands for, after merging. It is heard that many times.
    pub sizes: Option<&'a [f32]>,
}

impl Attention<'_> {
    /// `may_round` lets the products be taken in 16-bit integers.
    pub fn apply(&self, may_round: bool, results: &mut [f32]) -> Result<()> {
        self.apply_with(integer::fastest().filter(|_| may_round), results)
    }

    pub(super) fn apply_with(
        &self,
        kernels: Option<&dyn Kernels>,
        results: &mut [f32],
    ) -> Result<()> {
        let log_sizes: Option<Vec<f32>> =
            self.sizes.map(|sizes| sizes.iter().map(|size| size.ln()).collect());
        let part = self.width / self.heads;
        let head = |nth: usize| {
            let [queries, keys, values] =
                [self.queries, self.keys, self.values].map(|rows| &rows[nth * part..]);
            let bias = log_sizes.as_deref();
            let head = Head { width: part, stride: self.width, queries, keys, values, bias };
            match kernels {
                Some(kernels) => Ok(kernels.attend(&head)),
                None => GEMM.with(|gemm| in_floats(gemm, &head)),
            }
        };
        let heads: Vec<Vec<f32>> =
            (0..self.heads).into_par_iter().map(head).collect::<Result<_>>()?;
        for (at, result) in results.chunks_mut(part).enumerate() {
            result.copy_from_slice(&heads[at % self.heads][at / self.heads * part..][..part]);
        }
        Ok(())
    }
}

fn in_floats(gemm: &GemmExecutor, head: &Head<'_>) -> Result<Vec<f32>> {
    let Head { width, stride, .. } = *head;
    let matrix = |rows| -> Result<Matrix<'_>> {
        let shape = [<[f32]>::len(rows).div_ceil(stride), width];
        Ok(NdTensorView::from_slice_with_strides(shape, rows, [stride, 1])?)
    };
    let keys = gemm.prepack_b(matrix(head.keys)?.transposed());
    let (values, key_count) = (gemm.prepack_b(matrix(head.values)?), keys.cols());
    let mut mixed = vec![0.0; head.queries.len().div_ceil(stride) * width];
    let mut scores = vec![0.0; QUERIES_AT_ONCE * key_count];
    let blocks = head.queries.chunks(QUERIES_AT_ONCE * stride);
    for (queries, mixed) in blocks.zip(mixed.chunks_mut(QUERIES_AT_ONCE * width)) {
        let count = mixed.len() / width;
        let scores = &mut scores[..count * key_count];
        let options = GemmOptions {
            alpha: (width as f32).sqrt().recip(),
            bias: head.bias.map(BiasVector::Row),
            ..GemmOptions::default()
        };
        let queries = GemmInputA::Unpacked(matrix(queries)?);
        gemm.gemm(scores, queries, GemmInputB::Packed(&keys), options)?;
        for row in scores.chunks_mut(key_count) {
            Softmax::new_mut(row).dispatch();
        }
        let weights = GemmInputA::Unpacked(NdTensorView::from_data([count, key_count], &*scores));
        gemm.gemm(mixed, weights, GemmInputB::Packed(&values), GemmOptions::default())?;
    }
    Ok(mixed)
}
