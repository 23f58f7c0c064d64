//! Attention without a mask, a few queries at a time, so that their scores stay in the cache.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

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
    pub fn apply(&self, results: &mut [f32]) -> Result<()> {
        let log_sizes: Option<Vec<f32>> =
            self.sizes.map(|sizes| sizes.iter().map(|size| size.ln()).collect());
        let head = |head| GEMM.with(|gemm| self.head(gemm, head, log_sizes.as_deref()));
        let heads: Vec<Vec<f32>> =
            (0..self.heads).into_par_iter().map(head).collect::<Result<_>>()?;
        let part = self.width / self.heads;
        for (at, result) in results.chunks_mut(part).enumerate() {
            result.copy_from_slice(&heads[at % self.heads][at / self.heads * part..][..part]);
        }
        Ok(())
    }

    fn head(&self, gemm: &GemmExecutor, head: usize, bias: Option<&[f32]>) -> Result<Vec<f32>> {
        let (part, key_count) = (self.width / self.heads, self.keys.len() / self.width);
        let keys = gemm.prepack_b(self.part_of(self.keys, head)?.transposed());
        let values = gemm.prepack_b(self.part_of(self.values, head)?);
        let mut mixed = vec![0.0; self.queries.len() / self.heads];
        let mut scores = vec![0.0; QUERIES_AT_ONCE * key_count];
        let blocks = self.queries.chunks(QUERIES_AT_ONCE * self.width);
        for (queries, mixed) in blocks.zip(mixed.chunks_mut(QUERIES_AT_ONCE * part)) {
            let count = queries.len() / self.width;
            let scores = &mut scores[..count * key_count];
            let options = GemmOptions {
                alpha: (part as f32).sqrt().recip(),
                bias: bias.map(BiasVector::Row),
                ..GemmOptions::default()
            };
            let queries = GemmInputA::Unpacked(self.part_of(queries, head)?);
            gemm.gemm(scores, queries, GemmInputB::Packed(&keys), options)?;
            for row in scores.chunks_mut(key_count) {
                Softmax::new_mut(row).dispatch();
            }
            let weights =
                GemmInputA::Unpacked(NdTensorView::from_data([count, key_count], &*scores));
            gemm.gemm(mixed, weights, GemmInputB::Packed(&values), GemmOptions::default())?;
        }
        Ok(mixed)
    }

    fn part_of<'a>(&self, rows: &'a [f32], head: usize) -> Result<Matrix<'a>> {
        let part = self.width / self.heads;
        let shape = [rows.len() / self.width, part];
        Ok(NdTensorView::from_slice_with_strides(shape, &rows[head * part..], [self.width, 1])?)
    }
}
