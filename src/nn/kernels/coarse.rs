//! Vectors in four bits a number, for going through millions of them.

use rten_simd::ops::{BitOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use crate::base::vector::{add, dot, vectorised};

/// As many as the widest vector holds.
const LANES: usize = 16;
const NIBBLES: usize = 8;
/// The numbers in one word of each lane.
const BLOCK: usize = LANES * NIBBLES;
/// What the top nibble of a word counts in.
const UNIT: f32 = (1 << 28) as f32;
const LARGEST_LEVEL: f32 = 7.5;

/// Each vector is kept as its difference from their mean, which is small and has few outliers.
///
/// A word is read by shifting it left a nibble at a time and taking all of it as the number. That
/// needs no mask, and each nibble is chosen to make up for the lower ones that come along.
pub struct CoarseVectors {
    mean: Vec<f32>,
    scales: Vec<f32>,
    words: Vec<[i32; LANES]>,
}

impl CoarseVectors {
    pub fn new(count: usize, dimensions: usize, vector: impl Fn(usize) -> Vec<f32>) -> Self {
        let mut mean = vec![0.0; dimensions];
        (0..count).for_each(|row| add(&mut mean, &vector(row)));
        mean.iter_mut().for_each(|sum| *sum /= count.max(1) as f32);
        let mut words = Vec::with_capacity(count * dimensions.div_ceil(BLOCK));
        let encode = |row: usize| {
            let mut rest = vector(row);
            rest.iter_mut().zip(&mean).for_each(|(own, mean)| *own -= mean);
            let largest = rest.iter().fold(1e-9, |largest, own| own.abs().max(largest));
            rest.resize(dimensions.next_multiple_of(BLOCK), 0.0);
            words.extend(rest.as_chunks().0.iter().map(|own| pack(own, LARGEST_LEVEL / largest)));
            largest / LARGEST_LEVEL / UNIT
        };
        let scales = (0..count).map(encode).collect();
        Self { mean, scales, words }
    }

    /// Roughly the product of `query` with each vector.
    pub fn products(&self, query: &[f32]) -> Vec<f32> {
        let mut padded = query.to_vec();
        padded.resize(self.mean.len().next_multiple_of(BLOCK), 0.0);
        Products { vectors: self, query: padded.as_chunks().0, base: dot(query, &self.mean) }
            .dispatch()
    }
}

fn pack(values: &[f32; BLOCK], factor: f32) -> [i32; LANES] {
    let mut words = [0_i32; LANES];
    vectorised(
        #[inline(always)]
        || {
            for values in values.as_chunks::<LANES>().0.iter().rev() {
                for (word, value) in words.iter_mut().zip(values) {
                    let lower = (word.cast_unsigned() >> 4).cast_signed();
                    let level = (value * factor - lower as f32 / UNIT).round_ties_even();
                    *word = (level.clamp(-8.0, 7.0) as i32) << 28 | lower;
                }
            }
        },
    );
    words
}

struct Products<'a> {
    vectors: &'a CoarseVectors,
    query: &'a [[f32; BLOCK]],
    /// The query's product with the mean.
    base: f32,
}

impl SimdOp for Products<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Vec<f32> {
        let (floats, integers) = (isa.f32(), isa.i32());
        let CoarseVectors { scales, words, .. } = self.vectors;
        let mut products = Vec::with_capacity(scales.len());
        for (blocks, scale) in words.chunks(self.query.len()).zip(scales) {
            let mut sums = [floats.zero(); 4];
            for (block, query) in blocks.iter().zip(self.query) {
                for lane in (0..LANES).step_by(floats.len()) {
                    let mut word = integers.load(&block[lane..]);
                    for nibble in 0..NIBBLES {
                        let weights = floats.load(&query[nibble * LANES + lane..]);
                        let sum = &mut sums[nibble % 4];
                        *sum = floats.mul_add(integers.to_float(word), weights, *sum);
                        word = integers.shift_left::<4>(word);
                    }
                }
            }
            let sum = floats.add(floats.add(sums[0], sums[1]), floats.add(sums[2], sums[3]));
            products.push(self.base + scale * floats.sum(sum));
        }
        products
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::vector::unit;

    #[test]
    fn products_are_near_the_exact_ones_at_any_length() {
        let mut random = fastrand::Rng::with_seed(3);
        for (count, dimensions) in [(1, 768), (200, 768), (50, 384), (20, 200)] {
            let mut vector = || unit((0..dimensions).map(|_| random.f32() - 0.5).collect());
            let (vectors, query): (Vec<_>, _) = ((0..count).map(|_| vector()).collect(), vector());
            let coarse = CoarseVectors::new(count, dimensions, |row| vectors[row].clone());
            let products = coarse.products(&query);
            assert_eq!(products.len(), count);
            for (rough, vector) in products.iter().zip(&vectors) {
                // A quarter of the products' own spread.
                assert!((rough - dot(vector, &query)).abs() < 0.25 / (dimensions as f32).sqrt());
            }
        }
    }
}
