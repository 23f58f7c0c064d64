//! A block layer's products in integers. Each run of a token's values is rounded to 16 bits with a
//! scale of its own, which is as good as floats here, and a fifth quicker.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::nn::kernels::block_layout::{Block, PANEL, RUN};
use crate::nn::kernels::rows::WHOLE;

/// Their sums and one word's weights fill the registers.
const TILE: usize = 12;
const LANES: usize = 8;
const TOP_LEVEL: f32 = 32_767.0;

/// One run of one token.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    /// Of every four values, the even pair and then the odd one, as a word's bytes come apart.
    levels: [[i32; 2]; RUN / 4],
    scale: f32,
}

/// By panel and then by token. `blocks` is by panel and then by run.
pub fn block_products(blocks: &[Block], tokens: &[f32], inputs: usize) -> Vec<Vec<[f32; PANEL]>> {
    assert!(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"));
    // SAFETY: the processor has both.
    let round = |tokens| unsafe { rounded(tokens, inputs) };
    let tiles: Vec<Vec<[Run; TILE]>> = tokens.par_chunks(TILE * inputs).map(round).collect();
    let multiply = |panel| {
        let mut results = vec![[0.0; PANEL]; tokens.len() / inputs];
        for (tile, results) in tiles.iter().zip(results.chunks_mut(TILE)) {
            // SAFETY: as above.
            unsafe {
                match results.len() {
                    1..=4 => multiply::<4>(panel, tile, results),
                    5..=8 => multiply::<8>(panel, tile, results),
                    _ => multiply::<TILE>(panel, tile, results),
                }
            }
        }
        results
    };
    blocks.par_chunks(inputs.div_ceil(RUN)).map(multiply).collect()
}

#[target_feature(enable = "avx2")]
fn rounded(tokens: &[f32], inputs: usize) -> Vec<[Run; TILE]> {
    let mut tile: Vec<[Run; TILE]> = bytemuck::zeroed_vec(inputs.div_ceil(RUN));
    for (nth, token) in tokens.chunks(inputs).enumerate() {
        for (runs, own) in tile.iter_mut().zip(token.chunks(RUN)) {
            let mut values = [0.0; RUN];
            values[..own.len()].copy_from_slice(own);
            let largest = values.iter().fold(0, |most, own| own.abs().to_bits().max(most));
            let scale = (f32::from_bits(largest) / TOP_LEVEL).max(f32::MIN_POSITIVE);
            let mut levels = [0; RUN];
            for (at, level) in levels.iter_mut().enumerate() {
                let value = values[at / 4 * 4 + [0, 2, 1, 3][at % 4]];
                *level = (value * scale.recip() + WHOLE).to_bits() as i16;
            }
            runs[nth] = Run { levels: bytemuck::cast(levels), scale };
        }
    }
    tile
}

/// `COUNT` is at least the number of tokens.
#[target_feature(enable = "avx2,fma")]
fn multiply<const COUNT: usize>(
    panel: &[Block],
    tile: &[[Run; TILE]],
    results: &mut [[f32; PANEL]],
) {
    for part in 0..PANEL / LANES {
        let mut totals = [_mm256_setzero_ps(); COUNT];
        for (block, runs) in panel.iter().zip(tile) {
            add_run(block, part, runs, &mut totals);
        }
        for (own, totals) in results.iter_mut().zip(totals) {
            own.as_chunks_mut::<LANES>().0[part] = bytemuck::cast(totals);
        }
    }
}

#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn add_run<const COUNT: usize>(
    block: &Block,
    part: usize,
    runs: &[Run; TILE],
    totals: &mut [__m256; COUNT],
) {
    let mut sums = [_mm256_setzero_si256(); COUNT];
    for (at, words) in block.words.iter().enumerate() {
        let bytes = bytemuck::cast(words.as_chunks::<LANES>().0[part]);
        let even = _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(bytes));
        let odd = _mm256_srai_epi16::<8>(bytes);
        for (sum, run) in sums.iter_mut().zip(runs) {
            let low = _mm256_madd_epi16(_mm256_set1_epi32(run.levels[at][0]), even);
            let high = _mm256_madd_epi16(_mm256_set1_epi32(run.levels[at][1]), odd);
            *sum = _mm256_add_epi32(*sum, _mm256_add_epi32(low, high));
        }
    }
    let scales = bytemuck::cast(block.scales.as_chunks::<LANES>().0[part]);
    for ((total, sum), run) in totals.iter_mut().zip(sums).zip(runs) {
        let scales = _mm256_mul_ps(scales, _mm256_set1_ps(run.scale));
        *total = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scales, *total);
    }
}
