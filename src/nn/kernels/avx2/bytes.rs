//! Products of bytes.
//!
//! AVX2 multiplies them into 16-bit sums, and widening those costs as much as the multiplying. The
//! usual kernel widens every sum of two products. This one adds eight products first, which the
//! int8 layer makes safe by the way it scales the weights.

use std::arch::x86_64::*;

use rayon::prelude::*;

/// The inputs whose products are added up in two 16-bit sums, pair by pair in turn.
const GROUP: usize = 16;
/// The outputs in one vector of sums.
const PANEL: usize = 8;
/// Their sums and a group's weights fill the registers.
const TILE: usize = 8;
/// So many weights stay in the second cache while the tokens pass.
const BLOCK_BYTES: usize = 128 << 10;

/// One group of inputs for a panel of outputs: four inputs of each output in a vector.
type Weights = [__m256i; GROUP / 4];
/// One group of inputs for a tile of tokens.
type Tokens = [[i32; GROUP / 4]; TILE];

/// It exists only where the processor has AVX2.
pub struct Panels {
    inputs: usize,
    /// By panel and then by group.
    weights: Vec<Weights>,
    /// Of each output's weights.
    totals: Vec<i32>,
}

impl Panels {
    /// `levels` has a row of `inputs` for each output.
    pub fn new(levels: &[i8], inputs: usize) -> Self {
        assert!(is_x86_feature_detected!("avx2"));
        let (groups, rows) = (inputs.div_ceil(GROUP), levels.chunks(inputs));
        let mut weights: Vec<Weights> = bytemuck::zeroed_vec(rows.len().div_ceil(PANEL) * groups);
        for (output, row) in rows.clone().enumerate() {
            let panel = &mut weights[output / PANEL * groups..][..groups];
            let vectors: &mut [[[i8; 4]; PANEL]] = bytemuck::cast_slice_mut(panel);
            let (fours, rest) = row.as_chunks();
            vectors.iter_mut().zip(fours).for_each(|(own, four)| own[output % PANEL] = *four);
            if let Some(last) = vectors.get_mut(fours.len()) {
                last[output % PANEL][..rest.len()].copy_from_slice(rest);
            }
        }
        let totals = rows.map(|row| row.iter().map(|&level| i32::from(level)).sum()).collect();
        Self { inputs, weights, totals }
    }

    /// Each token's `levels` less its zero, times each output's weights.
    pub fn multiply(&self, levels: &[u8], zeros: &[u8], sums: &mut [i32]) {
        let (groups, outputs) = (self.inputs.div_ceil(GROUP), self.totals.len());
        let tiles = self.tiles_of(levels);
        let width = (BLOCK_BYTES / self.inputs / PANEL).max(1) * PANEL;
        let block = |first: usize, tile: &[Tokens], zeros: &[u8], sums: &mut [i32], stride| {
            let block = Block {
                weights: &self.weights[first / PANEL * groups..],
                totals: &self.totals[first..outputs.min(first + width)],
                tile,
                zeros,
            };
            // SAFETY: `new` has checked that the processor has AVX2.
            unsafe {
                match zeros.len() {
                    1 => block.multiply::<1>(sums, stride),
                    2..=4 => block.multiply::<4>(sums, stride),
                    _ => block.multiply::<TILE>(sums, stride),
                }
            }
        };
        if zeros.len() == 1 {
            // One token is all that a decoder has, so the threads share the outputs.
            let parts = sums.par_chunks_mut(width).enumerate();
            return parts.for_each(|(nth, sums)| block(nth * width, &tiles, zeros, sums, 0));
        }
        for first in (0..outputs).step_by(width) {
            let rows = zeros.chunks(TILE).zip(sums.chunks_mut(TILE * outputs));
            for (tile, (zeros, sums)) in tiles.chunks(groups).zip(rows) {
                block(first, tile, zeros, &mut sums[first..], outputs);
            }
        }
    }

    fn tiles_of(&self, levels: &[u8]) -> Vec<Tokens> {
        let (groups, rows) = (self.inputs.div_ceil(GROUP), levels.chunks(self.inputs));
        let mut tiles: Vec<Tokens> = bytemuck::zeroed_vec(rows.len().div_ceil(TILE) * groups);
        for (token, row) in rows.enumerate() {
            let tile = &mut tiles[token / TILE * groups..][..groups];
            let tile: &mut [[[u8; GROUP]; TILE]] = bytemuck::cast_slice_mut(tile);
            let (whole, rest) = row.as_chunks();
            tile.iter_mut().zip(whole).for_each(|(own, group)| own[token % TILE] = *group);
            if let Some(last) = tile.get_mut(whole.len()) {
                last[token % TILE][..rest.len()].copy_from_slice(rest);
            }
        }
        tiles
    }
}

/// Some outputs, and one tile of tokens.
struct Block<'a> {
    weights: &'a [Weights],
    totals: &'a [i32],
    tile: &'a [Tokens],
    zeros: &'a [u8],
}

impl Block<'_> {
    /// `COUNT` is at least the number of tokens, whose rows in `sums` are `stride` apart.
    #[target_feature(enable = "avx2")]
    fn multiply<const COUNT: usize>(&self, sums: &mut [i32], stride: usize) {
        let panels = self.weights.chunks(self.tile.len()).zip(self.totals.chunks(PANEL));
        for (nth, (panel, totals)) in panels.enumerate() {
            let products = products::<COUNT>(panel, self.tile);
            for (token, (own, &zero)) in products.into_iter().zip(self.zeros).enumerate() {
                let (own, zero): ([i32; PANEL], _) = (bytemuck::cast(own), i32::from(zero));
                let sums = &mut sums[token * stride + nth * PANEL..];
                let write = |count: usize, sums: &mut [i32]| {
                    (0..count).for_each(|at| sums[at] = own[at] - zero * totals[at])
                };
                // With a constant count, the loop is one vector operation.
                match totals.len() {
                    PANEL => write(PANEL, &mut sums[..PANEL]),
                    fewer => write(fewer, sums),
                }
            }
        }
    }
}

#[target_feature(enable = "avx2")]
#[inline(never)]
fn products<const COUNT: usize>(panel: &[Weights], tile: &[Tokens]) -> [__m256i; COUNT] {
    let (ones, mut sums) = (_mm256_set1_epi16(1), [_mm256_setzero_si256(); COUNT]);
    for (weights, tokens) in panel.iter().zip(tile) {
        for (sum, token) in sums.iter_mut().zip(tokens) {
            let mut narrow = _mm256_setzero_si256();
            for (&four, &weights) in token.iter().zip(weights) {
                let pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(four), weights);
                narrow = _mm256_add_epi16(narrow, pairs);
            }
            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(narrow, ones));
        }
    }
    sums
}
