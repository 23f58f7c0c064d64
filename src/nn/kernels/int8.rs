//! A linear layer whose products are taken in int8.
//!
//! Each row of weights has its own scale, and each token its own scale and zero, found as it comes.

use anyhow::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

use super::rows::vectorised;

/// Seven bits. With eight, the 16-bit sums of x86 CPUs without VNNI would overflow; other CPUs
/// keep to it too, so that all machines compute the same sums.
const LARGEST_WEIGHT: f32 = 63.0;

/// A small picture is one block; a large one keeps every core busy through all three steps.
const TOKENS_AT_ONCE: usize = 256;

thread_local! {
    /// It is not `Send`.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Int8Layer {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Int8Layer {
    /// `row(n)` gives the weights of output `n`. `bias` has a value for each output.
    pub fn new(inputs: usize, bias: Vec<f32>, row: impl Fn(usize) -> Vec<f32>) -> Self {
        let mut levels = vec![0_i8; bias.len() * inputs];
        let quantise = |(output, levels): (usize, &mut [i8])| {
            let row = row(output);
            let (low, high) = MinMax::new(&row).dispatch();
            let scale = (high.max(-low) / LARGEST_WEIGHT).max(f32::MIN_POSITIVE);
            round_into(bytemuck::cast_slice_mut(levels), &row, scale, 0);
            scale
        };
        let scales = levels.chunks_mut(inputs).enumerate().map(quantise).collect();
        let matrix = NdTensorView::from_data([bias.len(), inputs], &levels[..]);
        let weights = GEMM.with(|gemm| gemm.prepack_b(matrix.transposed()));
        Self { inputs, weights, scales, bias }
    }

    pub fn apply(&self, tokens: &[f32], results: &mut [f32]) -> Result<()> {
        let blocks = tokens.par_chunks(TOKENS_AT_ONCE * self.inputs);
        blocks
            .zip(results.par_chunks_mut(TOKENS_AT_ONCE * self.bias.len()))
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
        GEMM.with(|gemm| {
            let matrix = NdTensorView::from_data([zeros.len(), self.inputs], &levels[..]);
            let packed = gemm.prepack_a_quantized(matrix, QuantParams { zero_point: &zeros })?;
            let (tokens, weights) =
                (GemmInputA::Packed(&packed), GemmInputB::Packed(&self.weights));
            gemm.gemm(bytemuck::cast_slice_mut(results), tokens, weights, GemmOptions::default())
        })?;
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
    // A float this large has no fraction, so adding to it rounds, and leaves the integer in the low
    // bits. Unlike a cast, that compiles to vector instructions.
    const WHOLE: f32 = (3 << 22) as f32;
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
