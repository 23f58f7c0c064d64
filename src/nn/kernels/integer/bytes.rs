//! Products of bytes, for the int8 layer.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::vectors::{Vectors, lanes};

/// The inputs that [`Vectors::add_bytes`] takes.
const GROUP: usize = 16;
/// Their sums and a group's weights fill the registers.
const TILE: usize = 8;
/// So many weights stay in the second cache while the tokens pass.
const BLOCK_BYTES: usize = 128 << 10;

/// One group of inputs for a tile of tokens.
type Tokens = [[i32; GROUP / 4]; TILE];

/// Quantised tokens, row by row. Each level stands for its distance from the token's zero, times its scale.
pub struct Levels {
    pub levels: Vec<u8>,
    pub zeros: Vec<u8>,
    pub scales: Vec<f32>,
}

/// What turns each output's sum into its result.
pub struct Scaling {
    pub scales: Vec<f32>,
    pub bias: Vec<f32>,
}

pub trait BytePanels: Send + Sync {
    fn multiply(&self, tokens: &Levels, scaling: &Scaling, results: &mut [f32]);
}

/// A panel is the outputs of one vector.
pub struct Panels<V: Vectors> {
    vectors: V,
    inputs: usize,
    /// By panel and then by group. A lane has four inputs of its output.
    weights: Vec<[V::Vector; GROUP / 4]>,
    /// Of each output's weights.
    totals: Vec<i32>,
}

impl<V: Vectors> Panels<V> {
    pub fn new(vectors: V, levels: &[i8], inputs: usize) -> Self {
        let (groups, rows) = (inputs.div_ceil(GROUP), levels.chunks(inputs));
        let mut weights = bytemuck::zeroed_vec(rows.len().div_ceil(V::LANES) * groups);
        for (output, row) in rows.clone().enumerate() {
            let panel = &mut weights[output / V::LANES * groups..][..groups];
            let lanes = bytemuck::cast_slice_mut::<_, [i8; 4]>(panel);
            deal(row, lanes[output % V::LANES..].iter_mut().step_by(V::LANES));
        }
        let totals = rows.map(|row| row.iter().map(|&level| i32::from(level)).sum()).collect();
        Self { vectors, inputs, weights, totals }
    }

    fn groups(&self) -> usize {
        self.inputs.div_ceil(GROUP)
    }

    /// In outputs.
    fn block_width(&self) -> usize {
        (BLOCK_BYTES / self.inputs / V::LANES).max(1) * V::LANES
    }

    fn tiles_of(&self, levels: &[u8]) -> Vec<Tokens> {
        let (groups, rows) = (self.groups(), levels.chunks(self.inputs));
        let mut tiles: Vec<Tokens> = bytemuck::zeroed_vec(rows.len().div_ceil(TILE) * groups);
        for (token, row) in rows.enumerate() {
            let tile = &mut tiles[token / TILE * groups..][..groups];
            let tile: &mut [[[u8; GROUP]; TILE]] = bytemuck::cast_slice_mut(tile);
            deal(row, tile.iter_mut().map(|group| &mut group[token % TILE]));
        }
        tiles
    }

    /// `COUNT` is at least the number of tokens in the tile. Their rows in `results` begin at output `first`.
    fn multiply_tile<const COUNT: usize>(
        &self,
        tile: &Tile<'_>,
        outputs: Range<usize>,
        scaling: &Scaling,
        results: &mut [f32],
    ) {
        let groups = self.groups();
        let next_block = self.block_width() / V::LANES * groups;
        for first in outputs.clone().step_by(V::LANES) {
            let panel = &self.weights[first / V::LANES * groups..][..groups];
            let sums = self.vectors.enabled(
                #[inline(always)]
                || {
                    let mut sums = [V::Vector::zeroed(); COUNT];
                    for (weights, tokens) in panel.iter().zip(tile.groups) {
                        // The tiles share the work of fetching the next block from memory.
                        let later = std::ptr::from_ref(weights).wrapping_add(next_block);
                        self.vectors
                            .prefetch(later.cast::<V::Vector>().wrapping_add(tile.nth % 4).cast());
                        for (sum, &levels) in sums.iter_mut().zip(tokens) {
                            *sum = self.vectors.add_bytes(*sum, levels, weights);
                        }
                    }
                    sums
                },
            );
            let results = &mut results[first - outputs.start..];
            // Apart from the loop above, whose sums would otherwise be kept in memory.
            self.vectors.enabled(
                #[inline(always)]
                || match outputs.end - first {
                    fewer if fewer < V::LANES => {
                        self.write(&sums, tile, first..first + fewer, scaling, results);
                    }
                    // With a constant count, a row is a few vector operations.
                    _ => self.write(&sums, tile, first..first + V::LANES, scaling, results),
                },
            );
        }
    }

    #[inline(always)]
    fn write(
        &self,
        sums: &[V::Vector],
        tile: &Tile<'_>,
        outputs: Range<usize>,
        scaling: &Scaling,
        results: &mut [f32],
    ) {
        let (count, totals) = (outputs.len(), &self.totals[outputs.clone()]);
        let (scales, bias) = (&scaling.scales[outputs.clone()], &scaling.bias[outputs]);
        for (token, (&zero, scale)) in tile.zeros.iter().zip(tile.scales).enumerate() {
            let (sums, zero) = (&lanes(&sums[token])[..count], i32::from(zero));
            let results = &mut results[token * self.totals.len()..][..count];
            for at in 0..count {
                let sum = (sums[at] - zero * totals[at]) as f32;
                results[at] = sum * (scale * scales[at]) + bias[at];
            }
        }
    }
}

struct Tile<'a> {
    nth: usize,
    groups: &'a [Tokens],
    zeros: &'a [u8],
    scales: &'a [f32],
}

impl<V: Vectors> BytePanels for Panels<V> {
    fn multiply(&self, tokens: &Levels, scaling: &Scaling, results: &mut [f32]) {
        let (outputs, levels) = (self.totals.len(), self.tiles_of(&tokens.levels));
        let width = self.block_width();
        let tiles = (levels.chunks(self.groups()).zip(tokens.zeros.chunks(TILE)))
            .zip(tokens.scales.chunks(TILE))
            .enumerate()
            .map(|(nth, ((groups, zeros), scales))| Tile { nth, groups, zeros, scales });
        let block = |tile: &Tile<'_>, first: usize, results: &mut [f32]| {
            let outputs = first..outputs.min(first + width);
            match tile.zeros.len() {
                1 => self.multiply_tile::<1>(tile, outputs, scaling, results),
                2..=4 => self.multiply_tile::<4>(tile, outputs, scaling, results),
                _ => self.multiply_tile::<TILE>(tile, outputs, scaling, results),
            }
        };
        if let (1, Some(tile)) = (tokens.zeros.len(), tiles.clone().next()) {
            // One token is all that a decoder has, so the threads share the outputs.
            let parts = results.par_chunks_mut(width).enumerate();
            return parts.for_each(|(nth, results)| block(&tile, nth * width, results));
        }
        for first in (0..outputs).step_by(width) {
            for (tile, results) in tiles.clone().zip(results.chunks_mut(TILE * outputs)) {
                block(&tile, first, &mut results[first..]);
            }
        }
    }
}

/// Gives each place the next `N` of `values`, as far as they go.
fn deal<'a, T: Copy + 'a, const N: usize>(
    values: &[T],
    mut places: impl Iterator<Item = &'a mut [T; N]>,
) {
    let (whole, rest) = values.as_chunks();
    whole.iter().zip(&mut places).for_each(|(part, place)| *place = *part);
    if let Some(last) = places.next() {
        last[..rest.len()].copy_from_slice(rest);
    }
}
