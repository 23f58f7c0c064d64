//! A linear layer whose products are taken in int8.
//!
//! Each row of weights has its own scale, and each token its own scale and zero, found as it comes.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

#[cfg(target_arch = "x86_64")]
use super::avx2::{self, Panels};
use super::rows::{WHOLE, vectorised};

/// Of so many neighbouring inputs, the kernel for AVX2 adds every other pair's products up in 16 bits.
const GROUP: usize = 16;
/// What the positive weights of such a sum may come to, or the negative ones. Rounding adds at most
/// four, and 128 times 255 fits. All processors keep to it, so that all compute the same sums.
const LARGEST_TOTAL: f32 = 124.0;

/// A large picture keeps every core busy through all three steps.
const MOST_TOKENS_AT_ONCE: usize = 256;
const FEWEST_TOKENS_AT_ONCE: usize = 32;

thread_local! {
    /// It is not `Send`.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Int8Layer {
    inputs: usize,
    weights: Packed,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

enum Packed {
    Library(PackedBMatrix<i8>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Panels),
}

impl Packed {
    fn new(levels: &[i8], inputs: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if avx2::suits_this_processor() {
            return Self::Avx2(Panels::new(levels, inputs));
        }
        Self::for_library(levels, inputs)
    }

    fn for_library(levels: &[i8], inputs: usize) -> Self {
        let matrix = NdTensorView::from_data([levels.len() / inputs, inputs], levels);
        Self::Library(GEMM.with(|gemm| gemm.prepack_b(matrix.transposed())))
    }

    fn multiply(&self, levels: &[u8], zeros: &[u8], sums: &mut [i32]) -> Result<()> {
        match self {
            Self::Library(weights) => GEMM.with(|gemm| {
                let matrix = NdTensorView::from_data([zeros.len(), weights.rows()], levels);
                let tokens = gemm.prepack_a_quantized(matrix, QuantParams { zero_point: zeros })?;
                let (tokens, weights) = (GemmInputA::Packed(&tokens), GemmInputB::Packed(weights));
                gemm.gemm(sums, tokens, weights, GemmOptions::default())
            })?,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(panels) => panels.multiply(levels, zeros, sums),
        }
        Ok(())
    }
}

impl Int8Layer {
    /// `row(n)` gives the weights of output `n`. `bias` has a value for each output.
    pub fn new(inputs: usize, bias: Vec<f32>, row: impl Fn(usize) -> Vec<f32>) -> Self {
        let mut levels = vec![0_i8; bias.len() * inputs];
        let quantise = |(output, levels)| quantise_weights(row(output), levels);
        let scales = levels.chunks_mut(inputs).enumerate().map(quantise).collect();
        Self { inputs, weights: Packed::new(&levels, inputs), scales, bias }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn of_one(&self, token: &[f32]) -> Result<Vec<f32>> {
        anyhow::ensure!(token.len() == self.inputs, "the model's layers do not fit together");
        let mut results = vec![0.0; self.outputs()];
        self.apply_to_block(token, &mut results).map(|()| results)
    }

    pub fn apply(&self, tokens: &[f32], results: &mut [f32]) -> Result<()> {
        let (count, threads) = (tokens.len() / self.inputs, rayon::current_num_threads());
        let at_once = match self.weights {
            // The library shares out a block itself.
            Packed::Library(_) => MOST_TOKENS_AT_ONCE,
            #[cfg(target_arch = "x86_64")]
            Packed::Avx2(_) => {
                let blocks = count.div_ceil(MOST_TOKENS_AT_ONCE).next_multiple_of(threads);
                count.div_ceil(blocks.max(1)).next_multiple_of(8).max(FEWEST_TOKENS_AT_ONCE)
            }
        };
        let blocks = tokens.par_chunks(at_once * self.inputs);
        blocks
            .zip(results.par_chunks_mut(at_once * self.bias.len()))
            .try_for_each(|(tokens, results)| self.apply_to_block(tokens, results))
    }

    fn apply_to_block(&self, tokens: &[f32], results: &mut [f32]) -> Result<()> {
        let mut levels = vec![0; tokens.len()];
        let (scales, zeros): (Vec<f32>, Vec<u8>) = tokens
            .chunks(self.inputs)
            .zip(levels.chunks_mut(self.inputs))
            .map(|(token, levels)| quantise_token(token, levels))
            .unzip();

        // The integer sums take the place of the results, and are converted where they lie.
        self.weights.multiply(&levels, &zeros, bytemuck::cast_slice_mut(results))?;
        for (row, token_scale) in results.chunks_mut(self.bias.len()).zip(scales) {
            vectorised(
                #[inline(always)]
                || {
                    for ((sum, scale), bias) in row.iter_mut().zip(&self.scales).zip(&self.bias) {
                        *sum = sum.to_bits().cast_signed() as f32 * (token_scale * scale) + bias;
                    }
                },
            );
        }
        Ok(())
    }
}

/// Returns the scale.
fn quantise_weights(mut row: Vec<f32>, levels: &mut [i8]) -> f32 {
    row.resize(row.len().next_multiple_of(GROUP), 0.0);
    let mut largest = [0.0_f32; 2];
    vectorised(
        #[inline(always)]
        || {
            for group in row.as_chunks::<GROUP>().0 {
                let (mut sums, mut sizes) = ([0.0_f32; 4], [0.0_f32; 4]);
                for four in group.as_chunks::<4>().0 {
                    (0..4).for_each(|at| sums[at] += four[at]);
                    (0..4).for_each(|at| sizes[at] += four[at].abs());
                }
                for (half, largest) in largest.iter_mut().enumerate() {
                    let pair = |all: [f32; 4]| all[2 * half] + all[2 * half + 1];
                    // Twice the larger of the positive and the negative weights' totals.
                    let own = pair(sizes) + pair(sums).abs();
                    *largest = if own > *largest { own } else { *largest };
                }
            }
        },
    );
    let scale = (largest[0].max(largest[1]) / 2.0 / LARGEST_TOTAL).max(f32::MIN_POSITIVE);
    round_into(bytemuck::cast_slice_mut(levels), &row, scale, 0);
    scale
}

/// Returns the scale, and the level that stands for zero.
fn quantise_token(token: &[f32], levels: &mut [u8]) -> (f32, u8) {
    let (low, high) = MinMax::new(token).dispatch();
    let (low, high) = (low.min(0.0), high.max(0.0));
    // One level is spare, so that rounding the zero up cannot push a value past 255.
    let scale = ((high - low) / 254.0).max(f32::MIN_POSITIVE);
    let zero = (-low / scale).ceil() as u8;
    round_into(levels, token, scale, zero);
    (scale, zero)
}

/// The low byte of each `value / scale + zero`, rounded.
fn round_into(levels: &mut [u8], values: &[f32], scale: f32, zero: u8) {
    let (factor, offset) = (scale.recip(), WHOLE + f32::from(zero));
    vectorised(
        #[inline(always)]
        || {
            for (level, value) in levels.iter_mut().zip(values) {
                *level = (value * factor + offset).to_bits() as u8;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums_even_of_the_largest_products() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, inputs, outputs) in [(1, 5, 3), (1, 4096, 70), (3, 16, 8), (21, 4099, 45)] {
            let mut weights = vec![0; outputs * inputs];
            for (output, levels) in weights.chunks_mut(inputs).enumerate() {
                let least = [-1.0, 1.0, -9.0][output % 3];
                quantise_weights((0..inputs).map(|_| least + random.f32() * 2.0).collect(), levels);
            }
            let level = |at| if at < inputs { u8::MAX } else { random.u8(..) };
            let levels: Vec<u8> = (0..count * inputs).map(level).collect();
            let zeros: Vec<u8> = (0..count).map(|_| random.u8(..)).collect();
            let exact = |at: usize| -> i32 {
                let (token, row) = (at / outputs, &weights[at % outputs * inputs..][..inputs]);
                let products = levels[token * inputs..].iter().zip(row);
                products
                    .map(|(&a, &b)| (i32::from(a) - i32::from(zeros[token])) * i32::from(b))
                    .sum()
            };
            let mut kernels = vec![Packed::for_library(&weights, inputs)];
            #[cfg(target_arch = "x86_64")]
            kernels.extend(
                is_x86_feature_detected!("avx2")
                    .then(|| Packed::Avx2(Panels::new(&weights, inputs))),
            );
            for kernel in kernels {
                let mut sums = vec![0; count * outputs];
                kernel.multiply(&levels, &zeros, &mut sums).unwrap();
                assert_eq!(sums, Vec::from_iter((0..sums.len()).map(exact)));
            }
        }
    }
}
