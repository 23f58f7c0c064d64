//! Products of 16-bit integers, which are nearly as exact as those of floats and take half the multiplies.

use std::arch::x86_64::*;

use crate::nn::kernels::rows::to_words;

/// Their sums, two vectors a row, fit the registers.
pub const ROWS: usize = 6;
const PANEL: usize = 16;

/// The right side of a product. It exists only where the processor has AVX2.
pub struct Words {
    /// By panel and then by pair of inputs: that pair for each of the panel's outputs.
    weights: Vec<[__m256i; 2]>,
    pairs: usize,
    /// What one level stands for.
    scale: f32,
}

impl Words {
    /// `weight(input, output)` is scaled so that the largest in size becomes `top_level`.
    pub fn new(
        inputs: usize,
        outputs: usize,
        top_level: f32,
        weight: impl Fn(usize, usize) -> f32,
    ) -> Self {
        assert!(is_x86_feature_detected!("avx2"));
        let pairs = inputs.div_ceil(2);
        let mut floats = vec![[[0.0; 2]; PANEL]; outputs.div_ceil(PANEL) * pairs];
        for (at, panel) in floats.chunks_mut(pairs).enumerate() {
            for input in 0..inputs {
                for (pair, output) in panel[input / 2].iter_mut().zip(at * PANEL..outputs) {
                    pair[input % 2] = weight(input, output);
                }
            }
        }
        let mut weights: Vec<[__m256i; 2]> = bytemuck::zeroed_vec(floats.len());
        let scale = to_words(
            bytemuck::cast_slice(&floats),
            top_level,
            bytemuck::cast_slice_mut(&mut weights),
        );
        Self { weights, pairs, scale }
    }

    /// The length of a row of inputs, and that of a row of results, with their padding.
    pub fn strides(&self) -> (usize, usize) {
        (2 * self.pairs, self.weights.len() / self.pairs * PANEL)
    }

    /// [`ROWS`] rows of `levels`, each times its scale and the weights. No sum may pass 31 bits.
    pub fn multiply(&self, levels: &[i16], scales: [f32; ROWS], results: &mut [f32]) {
        let rows = std::array::from_fn(|row| levels[2 * row * self.pairs..].as_chunks().0);
        // SAFETY: `new` has checked that the processor has AVX2.
        unsafe { self.multiply_rows(rows, scales, results) }
    }

    #[target_feature(enable = "avx2")]
    fn multiply_rows(&self, rows: [&[[i16; 2]]; ROWS], scales: [f32; ROWS], results: &mut [f32]) {
        let (rows, stride) = (rows.map(|row| &row[..self.pairs]), self.strides().1);
        for (at, panel) in self.weights.chunks_exact(self.pairs).enumerate() {
            let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
            for (pair, weights) in panel[..self.pairs].iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let levels = _mm256_set1_epi32(bytemuck::cast(row[pair]));
                    for (sum, &weights) in sums.iter_mut().zip(weights) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(levels, weights));
                    }
                }
            }
            for (row, [low, high]) in sums.into_iter().enumerate() {
                let scale = _mm256_set1_ps(scales[row] * self.scale);
                let scaled = [
                    _mm256_mul_ps(_mm256_cvtepi32_ps(low), scale),
                    _mm256_mul_ps(_mm256_cvtepi32_ps(high), scale),
                ];
                results[row * stride + at * PANEL..][..PANEL]
                    .copy_from_slice(bytemuck::cast_slice(&scaled));
            }
        }
    }
}
