//! Attention without a mask, a few queries at a time, so that their scores stay in the cache.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

#[cfg(target_arch = "x86_64")]
use super::{avx2, rows};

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
    /// Whether the products may be taken in 16-bit integers, where that is faster.
    pub may_round: bool,
}

impl Attention<'_> {
    pub fn apply(&self, results: &mut [f32]) -> Result<()> {
        let log_sizes: Option<Vec<f32>> =
            self.sizes.map(|sizes| sizes.iter().map(|size| size.ln()).collect());
        let head = |head| {
            #[cfg(target_arch = "x86_64")]
            if self.may_round && avx2::suits_this_processor() {
                return Ok(self.head_in_words(head, log_sizes.as_deref()));
            }
            GEMM.with(|gemm| self.head(gemm, head, log_sizes.as_deref()))
        };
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

    #[cfg(target_arch = "x86_64")]
    fn head_in_words(&self, head: usize, bias: Option<&[f32]>) -> Vec<f32> {
        use avx2::{ROWS, Words};
        // A query's shares add up to this and their rounding, so their sums with the values fit.
        const WHOLE_SHARE: f32 = 32_000.0;
        let (part, count) = (self.width / self.heads, self.keys.len() / self.width);
        let top_level = (i32::MAX as f32 / part as f32).sqrt().min(WHOLE_SHARE) - 1.0;
        let top_value = (i32::MAX as f32 / (WHOLE_SHARE + count as f32)).min(WHOLE_SHARE);
        let at = |token: usize, place: usize| token * self.width + head * part + place;
        let keys = Words::new(part, count, top_level, |place, token| self.keys[at(token, place)]);
        let values =
            Words::new(count, part, top_value, |token, place| self.values[at(token, place)]);
        let ((query_stride, score_stride), (share_stride, mix_stride)) =
            (keys.strides(), values.strides());
        let (mut levels, mut scores) =
            (vec![0; ROWS * query_stride], vec![0.0; ROWS * score_stride]);
        let (mut shares, mut mixes) = (vec![0; ROWS * share_stride], vec![0.0; ROWS * mix_stride]);
        let mut mixed = Vec::with_capacity(self.queries.len() / self.heads);
        for queries in self.queries.chunks(ROWS * self.width) {
            let (mut scales, used) = ([0.0; ROWS], queries.len() / self.width);
            for (row, levels) in levels.chunks_mut(query_stride).take(used).enumerate() {
                scales[row] = rows::to_words(&queries[at(row, 0)..][..part], top_level, levels)
                    / (part as f32).sqrt();
            }
            keys.multiply(&levels, scales, &mut scores);
            for (scores, shares) in
                scores.chunks_mut(score_stride).zip(shares.chunks_mut(share_stride)).take(used)
            {
                let scores = &mut scores[..count];
                bias.iter().for_each(|bias| crate::base::vector::add(scores, bias));
                rows::softmax(scores);
                rows::round_to_words(scores, WHOLE_SHARE, shares);
            }
            values.multiply(&shares, [WHOLE_SHARE.recip(); ROWS], &mut mixes);
            mixes
                .chunks(mix_stride)
                .take(used)
                .for_each(|mix| mixed.extend_from_slice(&mix[..part]));
        }
        mixed
    }

    fn part_of<'a>(&self, rows: &'a [f32], head: usize) -> Result<Matrix<'a>> {
        let part = self.width / self.heads;
        let shape = [rows.len() / self.width, part];
        Ok(NdTensorView::from_slice_with_strides(shape, &rows[head * part..], [self.width, 1])?)
    }
}
