//! A linear layer whose products are taken in int8.
//!
//! Each row of weights has its own scale, and each token its own scale and zero, found as it comes.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

use super::integer::{self, BytePanels, Kernels, Levels, Scaling};
use super::rows::WHOLE;
use crate::base::vector::vectorised;

/// Of so many neighbouring inputs, the kernel for AVX2 adds every other pair's products up in 16 bits.
const GROUP: usize = 16;
/// What the positive weights of such a sum may come to, or the negative ones. Rounding adds at most
/// four, and 128 times 255 fits. All processors keep to it, so that all compute the same sums.
const LARGEST_TOTAL: f32 = 124.0;

/// A large picture keeps every core busy through all three steps.
const MOST_TOKENS_AT_ONCE: usize = 128;
const FEWEST_TOKENS_AT_ONCE: usize = 32;

thread_local! {
    /// It is not `Send`.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Int8Layer {
    inputs: usize,
    weights: Packed,
    scaling: Scaling,
}

enum Packed {
    Own(Box<dyn BytePanels>),
    Library(PackedBMatrix<i8>),
}

impl Packed {
    fn new(kernels: Option<&dyn Kernels>, levels: &[i8], inputs: usize) -> Self {
        if let Some(kernels) = kernels {
            return Self::Own(kernels.panels(levels, inputs));
        }
        let matrix = NdTensorView::from_data([levels.len() / inputs, inputs], levels);
        Self::Library(GEMM.with(|gemm| gemm.prepack_b(matrix.transposed())))
    }

    fn multiply(&self, tokens: &Levels, scaling: &Scaling, results: &mut [f32]) -> Result<()> {
        let weights = match self {
            Self::Own(panels) => {
                panels.multiply(tokens, scaling, results);
                return Ok(());
            }
            Self::Library(weights) => weights,
        };
        // The integer sums take the place of the results, and are converted where they lie.
        GEMM.with(|gemm| {
            let shape = [tokens.zeros.len(), weights.rows()];
            let matrix = NdTensorView::from_data(shape, &tokens.levels[..]);
            let packed =
                gemm.prepack_a_quantized(matrix, QuantParams { zero_point: &tokens.zeros })?;
            let (packed, weights) = (GemmInputA::Packed(&packed), GemmInputB::Packed(weights));
            gemm.gemm(bytemuck::cast_slice_mut(results), packed, weights, GemmOptions::default())
        })?;
        let Scaling { scales, bias } = scaling;
        for (row, token_scale) in results.chunks_mut(bias.len()).zip(&tokens.scales) {
            for ((sum, scale), bias) in row.iter_mut().zip(scales).zip(bias) {
                *sum = sum.to_bits().cast_signed() as f32 * (token_scale * scale) + bias;
            }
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
        let weights = Packed::new(integer::fastest(), &levels, inputs);
        Self { inputs, weights, scaling: Scaling { scales, bias } }
    }

    pub fn outputs(&self) -> usize {
        self.scaling.bias.len()
    }

    pub fn of_one(&self, token: &[f32]) -> Result<Vec<f32>> {
        anyhow::ensure!(token.len() == self.inputs, "the model's layers do not fit together");
        let mut results = vec![0.0; self.outputs()];
        self.apply_to_block(token, &mut results).map(|()| results)
    }

    pub fn apply(&self, tokens: &[f32], results: &mut [f32]) -> Result<()> {
        self.in_blocks(tokens, results, |tokens, results| self.apply_to_block(tokens, results))
    }

    /// This layer, `activate` and then `next`. What lies between them stays in the cache.
    pub fn apply_with(
        &self,
        (activate, next): (fn(&mut [f32]), &Self),
        tokens: &[f32],
        results: &mut [f32],
    ) -> Result<()> {
        self.in_blocks(tokens, results, |tokens, results| {
            let mut between = vec![0.0; tokens.len() / self.inputs * self.outputs()];
            self.apply_to_block(tokens, &mut between)?;
            activate(&mut between);
            next.apply_to_block(&between, results)
        })
    }

    fn in_blocks(
        &self,
        tokens: &[f32],
        results: &mut [f32],
        work: impl Fn(&[f32], &mut [f32]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (count, threads) = ((tokens.len() / self.inputs).max(1), rayon::current_num_threads());
        let at_once = match self.weights {
            Packed::Own(_) => {
                let blocks = count.div_ceil(MOST_TOKENS_AT_ONCE).next_multiple_of(threads);
                count.div_ceil(blocks).next_multiple_of(8).max(FEWEST_TOKENS_AT_ONCE)
            }
            // The library shares out a block itself.
            Packed::Library(_) => MOST_TOKENS_AT_ONCE,
        };
        let outputs = (results.len() / count).max(1);
        let blocks = tokens.par_chunks(at_once * self.inputs);
        blocks
            .zip(results.par_chunks_mut(at_once * outputs))
            .try_for_each(|(tokens, results)| work(tokens, results))
    }

    fn apply_to_block(&self, tokens: &[f32], results: &mut [f32]) -> Result<()> {
        let mut levels = vec![0; tokens.len()];
        let (scales, zeros) = tokens
            .chunks(self.inputs)
            .zip(levels.chunks_mut(self.inputs))
            .map(|(token, levels)| quantise_token(token, levels))
            .unzip();
        self.weights.multiply(&Levels { levels, zeros, scales }, &self.scaling, results)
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
            let expected = Vec::from_iter((0..count * outputs).map(|at| exact(at) as f32));
            let tokens = Levels { levels, zeros, scales: vec![1.0; count] };
            let scaling = Scaling { scales: vec![1.0; outputs], bias: vec![0.0; outputs] };
            for kernels in integer::each_or_none() {
                let (packed, mut sums) =
                    (Packed::new(kernels, &weights, inputs), vec![0.0; expected.len()]);
                packed.multiply(&tokens, &scaling, &mut sums).unwrap();
                assert_eq!(sums, expected);
            }
        }
    }
}
