//! Products of 16-bit integers, which are nearly as exact as those of floats and take half the multiplies.

use bytemuck::Zeroable;
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::vectors::{Vectors, lanes};
use crate::nn::kernels::rows::round_to_words;

/// Their sums, two vectors a row, fit the registers.
pub const ROWS: usize = 6;

/// A matrix in 16 bits. Zeros fill each row to an even length, and the rows to a multiple of [`ROWS`].
pub struct Rounded {
    pairs: Vec<[i16; 2]>,
    rows: usize,
    width: usize,
    /// What one level stands for.
    pub scale: f32,
}

impl Rounded {
    /// Of rows of `width` values that are `stride` apart. The largest in size becomes `top_level`.
    pub fn new(values: &[f32], [width, stride]: [usize; 2], top_level: f32) -> Self {
        let (rows, length) = (values.len().div_ceil(stride), width.next_multiple_of(2));
        let mut floats = vec![0.0; rows.next_multiple_of(ROWS) * length];
        for (row, own) in floats.chunks_mut(length).zip(values.chunks(stride)) {
            row[..width].copy_from_slice(&own[..width]);
        }
        let (low, high) = MinMax::new(&floats).dispatch();
        let scale = (high.max(-low) / top_level).max(f32::MIN_POSITIVE);
        let mut pairs = vec![[0; 2]; floats.len() / 2];
        round_to_words(&floats, scale.recip(), pairs.as_flattened_mut());
        Self { pairs, rows, width, scale }
    }

    /// [`ROWS`] at a time.
    pub fn tiles(&self) -> impl Iterator<Item = &[i16]> {
        self.pairs.as_flattened().chunks(ROWS * self.width.next_multiple_of(2))
    }

    fn row(&self, row: usize) -> &[[i16; 2]] {
        &self.pairs[row * self.width.div_ceil(2)..][..self.width.div_ceil(2)]
    }
}

/// The right side of a product. A panel is the outputs of two vectors.
pub struct Words<V: Vectors> {
    vectors: V,
    /// By panel and then by pair of inputs: that pair for each of the panel's outputs.
    weights: Vec<[V::Vector; 2]>,
    pairs: usize,
    /// What one level stands for.
    scale: f32,
}

impl<V: Vectors> Words<V> {
    const PANEL: usize = 2 * V::LANES;

    /// Each row of the matrix is an output.
    pub fn by_output(vectors: V, matrix: &Rounded) -> Self {
        let mut words = Self::zeros(vectors, [matrix.width, matrix.rows], matrix.scale);
        for (nth, panel) in words.panels_mut().enumerate() {
            for (lane, output) in (nth * Self::PANEL..matrix.rows).take(Self::PANEL).enumerate() {
                for (lanes, pair) in panel.chunks_exact_mut(Self::PANEL).zip(matrix.row(output)) {
                    lanes[lane] = *pair;
                }
            }
        }
        words
    }

    /// Each row of the matrix is an input.
    pub fn by_input(vectors: V, matrix: &Rounded) -> Self {
        let mut words = Self::zeros(vectors, [matrix.rows, matrix.width], matrix.scale);
        for (nth, panel) in words.panels_mut().enumerate() {
            let row = |input| &matrix.row(input).as_flattened()[nth * Self::PANEL..];
            for (pair, lanes) in panel.chunks_exact_mut(Self::PANEL).enumerate() {
                for ((lane, &even), &odd) in
                    lanes.iter_mut().zip(row(2 * pair)).zip(row(2 * pair + 1))
                {
                    *lane = [even, odd];
                }
            }
        }
        words
    }

    fn zeros(vectors: V, [inputs, outputs]: [usize; 2], scale: f32) -> Self {
        let pairs = inputs.div_ceil(2);
        let weights = bytemuck::zeroed_vec(outputs.div_ceil(Self::PANEL) * pairs);
        Self { vectors, weights, pairs, scale }
    }

    fn panels_mut(&mut self) -> impl Iterator<Item = &mut [[i16; 2]]> {
        self.weights.chunks_mut(self.pairs).map(bytemuck::cast_slice_mut)
    }

    /// The length of a row of inputs, and that of a row of results, with their padding.
    pub fn strides(&self) -> (usize, usize) {
        (2 * self.pairs, self.weights.len() / self.pairs * Self::PANEL)
    }

    /// [`ROWS`] rows of `levels`, times `scale` and the weights. No sum may pass 31 bits.
    pub fn multiply(&self, levels: &[i16], scale: f32, results: &mut [f32]) {
        let (pairs, stride, scale) = (self.pairs, self.strides().1, scale * self.scale);
        self.vectors.enabled(
            #[inline(always)]
            || {
                let rows: [&[[i16; 2]]; ROWS] =
                    std::array::from_fn(|row| &levels.as_chunks().0[row * pairs..][..pairs]);
                for (at, panel) in self.weights.chunks_exact(pairs).enumerate() {
                    let mut sums = [[V::Vector::zeroed(); 2]; ROWS];
                    for (pair, weights) in panel[..pairs].iter().enumerate() {
                        for (sums, row) in sums.iter_mut().zip(rows) {
                            let levels = bytemuck::cast(row[pair]);
                            for (sum, &weights) in sums.iter_mut().zip(weights) {
                                *sum = self.vectors.add_words(*sum, levels, weights);
                            }
                        }
                    }
                    for (row, sums) in sums.into_iter().enumerate() {
                        let results =
                            &mut results[row * stride + at * Self::PANEL..][..Self::PANEL];
                        for (result, &sum) in results.iter_mut().zip(lanes(&sums)) {
                            *result = sum as f32 * scale;
                        }
                    }
                }
            },
        );
    }
}
