//! A block layer's products in integers. Each run of a token's values is rounded to 16 bits with a
//! scale of its own, which is as good as floats here, and quicker.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::vectors::{Vectors, lanes};
use crate::nn::kernels::block_layout::{Block, PANEL, RUN};
use crate::nn::kernels::rows::WHOLE;

/// Their sums and one word's weights fill the registers.
const TILE: usize = 12;
/// How early the weights are asked of the memory.
const BLOCKS_AHEAD: usize = 4;
const TOP_LEVEL: f32 = 32_767.0;

/// One run of one token.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    /// Of every four values, the even pair and then the odd one, as a word's bytes come apart.
    levels: [i32; RUN / 2],
    scale: f32,
}

pub fn products(
    vectors: impl Vectors,
    blocks: &[Block],
    tokens: &[f32],
    inputs: usize,
) -> Vec<Vec<[f32; PANEL]>> {
    let round = |tokens| {
        vectors.enabled(
            #[inline(always)]
            || rounded(tokens, inputs),
        )
    };
    let tiles: Vec<Vec<[Run; TILE]>> = tokens.par_chunks(TILE * inputs).map(round).collect();
    let multiply = |panel| {
        let mut results = vec![[0.0; PANEL]; tokens.len() / inputs];
        for (tile, results) in tiles.iter().zip(results.chunks_mut(TILE)) {
            match results.len() {
                1..=4 => multiply::<_, 4>(vectors, panel, tile, results),
                5..=8 => multiply::<_, 8>(vectors, panel, tile, results),
                _ => multiply::<_, TILE>(vectors, panel, tile, results),
            }
        }
        results
    };
    blocks.par_chunks(inputs.div_ceil(RUN)).map(multiply).collect()
}

#[inline(always)]
fn rounded(tokens: &[f32], inputs: usize) -> Vec<[Run; TILE]> {
    let mut tile: Vec<[Run; TILE]> = bytemuck::zeroed_vec(inputs.div_ceil(RUN));
    for (nth, token) in tokens.chunks(inputs).enumerate() {
        for (runs, own) in tile.iter_mut().zip(token.chunks(RUN)) {
            let mut padded = [0.0; RUN];
            let values = own.first_chunk::<RUN>().unwrap_or_else(|| {
                padded[..own.len()].copy_from_slice(own);
                &padded
            });
            let largest = values.iter().fold(0, |most, own| own.abs().to_bits().max(most));
            let scale = (f32::from_bits(largest) / TOP_LEVEL).max(f32::MIN_POSITIVE);
            let (factor, mut levels) = (scale.recip(), [0; RUN]);
            for (level, value) in levels.iter_mut().zip(values) {
                *level = (value * factor + WHOLE).to_bits() as i16;
            }
            levels.as_chunks_mut::<4>().0.iter_mut().for_each(|four| four.swap(1, 2));
            runs[nth] = Run { levels: bytemuck::cast(levels), scale };
        }
    }
    tile
}

/// `COUNT` is at least the number of tokens.
fn multiply<V: Vectors, const COUNT: usize>(
    vectors: V,
    panel: &[Block],
    tile: &[[Run; TILE]],
    results: &mut [[f32; PANEL]],
) {
    for first in (0..PANEL).step_by(V::LANES) {
        let mut totals = [V::Vector::zeroed(); COUNT];
        vectors.enabled(
            #[inline(always)]
            || {
                for (block, runs) in panel.iter().zip(tile) {
                    add_run(vectors, block, first, runs, &mut totals);
                }
            },
        );
        for (own, totals) in results.iter_mut().zip(&totals) {
            own[first..][..V::LANES].copy_from_slice(bytemuck::cast_slice(lanes(totals)));
        }
    }
}

/// For one vector of outputs, from `first` on. The `totals` are floats.
#[inline(always)]
fn add_run<V: Vectors, const COUNT: usize>(
    vectors: V,
    block: &Block,
    first: usize,
    runs: &[Run; TILE],
    totals: &mut [V::Vector; COUNT],
) {
    let mut sums = [V::Vector::zeroed(); COUNT];
    // With both pairs in one turn of the loop, the compiler adds them up first and runs out of registers.
    for pair in 0..RUN / 2 {
        let words = &block.words[pair / 2][first..];
        vectors.prefetch(words.as_ptr().wrapping_byte_add(BLOCKS_AHEAD * size_of::<Block>()));
        let weights = vectors.widen(load::<V>(words), pair % 2 == 1);
        for (sum, run) in sums.iter_mut().zip(runs) {
            *sum = vectors.add_words(*sum, run.levels[pair], weights);
        }
    }
    let scales = load::<V>(bytemuck::cast_slice(&block.scales[first..]));
    for ((totals, sums), run) in totals.iter_mut().zip(sums).zip(runs) {
        *totals = vectors.add_scaled(*totals, sums, scales, run.scale);
    }
}

#[inline(always)]
fn load<V: Vectors>(lanes: &[i32]) -> V::Vector {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes[..V::LANES]))
}
