//! Attention whose two products are taken in 16-bit integers.

use std::f32::consts::LOG2_E;

use super::vectors::Vectors;
use super::words::{ROWS, Rounded, Words};
use crate::nn::kernels::exponential::softmax_weights;
use crate::nn::kernels::rows::round_to_words;

/// A query's shares add up to this and their rounding, so their sums with the values fit.
const WHOLE_SHARE: f32 = 32_000.0;

/// One head's part of the queries, keys and values. Its rows are `stride` apart.
pub struct Head<'a> {
    pub width: usize,
    pub stride: usize,
    pub queries: &'a [f32],
    pub keys: &'a [f32],
    pub values: &'a [f32],
    /// Added to each key's score.
    pub bias: Option<&'a [f32]>,
}

impl Head<'_> {
    pub(super) fn attend(&self, vectors: impl Vectors) -> Vec<f32> {
        let (width, count) = (self.width, self.keys.len().div_ceil(self.stride));
        let top_level = (i32::MAX as f32 / width as f32).sqrt().min(WHOLE_SHARE) - 1.0;
        let top_value = (i32::MAX as f32 / (WHOLE_SHARE + count as f32)).min(WHOLE_SHARE);
        let rounded = |rows, top_level| Rounded::new(rows, [width, self.stride], top_level);
        let queries = rounded(self.queries, top_level);
        let keys = Words::by_output(vectors, &rounded(self.keys, top_level));
        let values = Words::by_input(vectors, &rounded(self.values, top_value));
        let (score_stride, (share_stride, mix_stride)) = (keys.strides().1, values.strides());

        // Scores are in bits. The padding after the last key is never heard.
        let scale = queries.scale * LOG2_E / (width as f32).sqrt();
        let bits = |key: usize| self.bias.map_or(0.0, |bias| bias[key] * LOG2_E);
        let mut bias: Vec<f32> = (0..count).map(bits).collect();
        bias.resize(count.next_multiple_of(16), f32::MIN);

        let (mut scores, mut shares) =
            (vec![0.0; ROWS * score_stride], vec![0; ROWS * share_stride]);
        let (mut mixes, length) =
            (vec![0.0; ROWS * mix_stride], self.queries.len().div_ceil(self.stride) * width);
        let mut mixed = Vec::with_capacity(length + ROWS * width);
        for tile in queries.tiles() {
            keys.multiply(tile, scale, &mut scores);
            for (scores, shares) in
                scores.chunks_mut(score_stride).zip(shares.chunks_mut(share_stride))
            {
                let sum = softmax_weights(&mut scores[..bias.len()], &bias);
                round_to_words(scores, WHOLE_SHARE / sum, shares);
            }
            values.multiply(&shares, WHOLE_SHARE.recip(), &mut mixes);
            mixes.chunks(mix_stride).for_each(|mix| mixed.extend_from_slice(&mix[..width]));
        }
        mixed.truncate(length);
        mixed
    }
}
