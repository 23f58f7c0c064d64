//! Summaries of a thumbnail that small movements hardly change.

use super::change::mean_difference;
use crate::base::vector::dot;
use crate::media::Thumbnail;

const COLUMNS: usize = 16;
const ROWS: usize = 9;
const CELLS: usize = COLUMNS * ROWS;
const BINS: usize = 16;

/// The mean colour of each cell of a 16 by 9 grid.
pub struct Coarse {
    luma: Vec<u8>,
    /// Two planes.
    chroma: Vec<u8>,
}

impl Coarse {
    pub fn of(thumbnail: &Thumbnail) -> Self {
        Self { luma: shrink::<4>(&thumbnail.luma), chroma: shrink::<2>(&thumbnail.chroma) }
    }

    pub fn distance(&self, other: &Self) -> f32 {
        mean_difference(&self.luma, &other.luma) + mean_difference(&self.chroma, &other.chroma)
    }

    fn difference_at(&self, other: &Self, cell: usize) -> u32 {
        let colour =
            [cell, CELLS + cell].map(|at| u32::from(self.chroma[at].abs_diff(other.chroma[at])));
        u32::from(self.luma[cell].abs_diff(other.luma[cell])) + colour[0] + colour[1]
    }

    /// The share of the difference that lies in the quarter of the cells that differ most.
    pub fn concentration(&self, other: &Self) -> f32 {
        let mut amounts: [u32; CELLS] = std::array::from_fn(|cell| self.difference_at(other, cell));
        amounts.sort_unstable();
        let share = |cells: &[u32]| cells.iter().sum::<u32>() as f32;
        share(&amounts[CELLS * 3 / 4..]) / share(&amounts).max(1.0)
    }

    /// The share of the change over these four steps that crosses the picture a quarter at a time,
    /// in the best direction. It is 1 for a wipe, and a quarter for change that is everywhere.
    pub fn sweep(pictures: [&Self; 5]) -> f32 {
        let (mut in_step, mut total) = ([0; 4], 0);
        for (step, pair) in pictures.windows(2).enumerate() {
            for cell in 0..CELLS {
                let amount = pair[0].difference_at(pair[1], cell);
                let (across, down) = (cell % COLUMNS / 4, (cell / COLUMNS * 4 + 2) / ROWS);
                for (sum, quarter) in in_step.iter_mut().zip([across, 3 - across, down, 3 - down]) {
                    *sum += if quarter == step { amount } else { 0 };
                }
                total += amount;
            }
        }
        in_step.into_iter().fold(0, u32::max) as f32 / total.max(1) as f32
    }
}

/// The means of squares of `SIDE` pixels, in planes that are `COLUMNS` such squares wide.
fn shrink<const SIDE: usize>(planes: &[u8]) -> Vec<u8> {
    let cells = planes.chunks_exact(COLUMNS * SIDE * SIDE).flat_map(|band| {
        let mut sums = [0_u16; COLUMNS];
        for row in band.chunks_exact(COLUMNS * SIDE) {
            for (sum, pixels) in sums.iter_mut().zip(row.as_chunks::<SIDE>().0) {
                *sum += pixels.iter().map(|&level| u16::from(level)).sum::<u16>();
            }
        }
        sums.map(|sum| (sum / (SIDE * SIDE) as u16) as u8)
    });
    cells.collect()
}

/// Where a picture's edges lie, and which colours it has.
pub struct Signature {
    /// A vector of about unit length; shorter for a flat picture.
    edges: Vec<f32>,
    histograms: [[f32; BINS]; 3],
}

impl Signature {
    pub fn of(Thumbnail { luma, chroma }: &Thumbnail) -> Self {
        const WIDTH: usize = Thumbnail::WIDTH;
        let level = |at: usize| f32::from(luma[at]);
        let slope = |at: usize| match (at + 1) % WIDTH {
            0 => 0.0,
            _ => level(at + 1) + level(at + WIDTH) - 2.0 * level(at),
        };
        let mut edges: Vec<f32> = (0..luma.len() - WIDTH).map(slope).collect();
        // Otherwise black bars and logos, which stay through a transition, would outweigh the rest.
        let count = edges.len() as f32;
        let limit = 1.5 * (edges.iter().map(|edge| edge.abs()).sum::<f32>() / count + 0.3);
        edges.iter_mut().for_each(|edge| *edge = edge.clamp(-limit, limit));
        let length = dot(&edges, &edges).sqrt() + 0.5 * count.sqrt();
        edges.iter_mut().for_each(|edge| *edge /= length);

        let (blue, red) = chroma.split_at(chroma.len() / 2);
        Self {
            edges,
            histograms: [histogram(luma, 16.0), histogram(blue, 6.0), histogram(red, 6.0)],
        }
    }

    /// Near 1 for the same view in any light, and near 0 for unrelated ones.
    pub fn shared_edges(&self, other: &Self) -> f32 {
        dot(&self.edges, &other.edges)
    }

    pub fn colour_distance(&self, other: &Self) -> f32 {
        let pairs = self.histograms.as_flattened().iter().zip(other.histograms.as_flattened());
        pairs.map(|(a, b)| (a - b).abs()).sum()
    }
}

/// Each level is shared between its two nearest bins, so a slight change of light moves little.
fn histogram(levels: &[u8], bin_width: f32) -> [f32; BINS] {
    let mut counts = [0_u16; 256];
    levels.iter().for_each(|&level| counts[usize::from(level)] += 1);
    let mut bins = [0.0; BINS];
    for (level, count) in counts.into_iter().enumerate() {
        let position = ((level as f32 - 128.0) / bin_width + 7.5).clamp(0.0, 14.999);
        let (bin, share) = (position as usize, f32::from(count) / levels.len() as f32);
        bins[bin] += share * (1.0 - (position - bin as f32));
        bins[bin + 1] += share * (position - bin as f32);
    }
    bins
}
