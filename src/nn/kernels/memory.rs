//! Attention for one new token. It reads every key and value once, so they are kept in bf16.

use super::rows::softmax;
use crate::base::vector::vectorised;

const LANES: usize = 16;

/// A row of each for every token, with the heads side by side.
#[derive(Clone, Default)]
pub struct Memory {
    keys: Vec<u16>,
    values: Vec<u16>,
}

impl Memory {
    pub fn extend(&mut self, keys: &[f32], values: &[f32]) {
        let rounded = |value: &f32| (value.to_bits().wrapping_add(1 << 15) >> 16) as u16;
        self.keys.extend(keys.iter().map(rounded));
        self.values.extend(values.iter().map(rounded));
    }

    /// Gives the mixed values, and each head's attention over the tokens. `biases` are added to the
    /// first tokens' scores.
    pub fn attend(&self, query: &[f32], heads: usize, biases: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let (width, part) = (query.len(), query.len() / heads);
        let (count, scale) = (self.keys.len() / width, (part as f32).sqrt().recip());
        let (mut attention, mut mixed) = (vec![0.0; heads * count], vec![0.0; width]);
        vectorised(
            #[inline(always)]
            || {
                for (token, keys) in self.keys.chunks(width).enumerate() {
                    let bias = biases.get(token).copied().unwrap_or(0.0);
                    for (head, (key, query)) in
                        keys.chunks(part).zip(query.chunks(part)).enumerate()
                    {
                        attention[head * count + token] = dot(key, query) * scale + bias;
                    }
                }
            },
        );
        attention.chunks_mut(count).for_each(softmax);
        vectorised(
            #[inline(always)]
            || {
                for (token, values) in self.values.chunks(width).enumerate() {
                    for (head, (value, mixed)) in
                        values.chunks(part).zip(mixed.chunks_mut(part)).enumerate()
                    {
                        add_share(mixed, value, attention[head * count + token]);
                    }
                }
            },
        );
        (mixed, attention)
    }
}

#[inline(always)]
fn widened(value: u16) -> f32 {
    f32::from_bits(u32::from(value) << 16)
}

#[inline(always)]
fn dot(key: &[u16], query: &[f32]) -> f32 {
    let ((keys, key_rest), (queries, query_rest)) =
        (key.as_chunks::<LANES>(), query.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (key, query) in keys.iter().zip(queries) {
        for lane in 0..LANES {
            sums[lane] += widened(key[lane]) * query[lane];
        }
    }
    // In halves, as vector instructions add.
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    key_rest.iter().zip(query_rest).fold(sums[0], |sum, (&key, query)| sum + widened(key) * query)
}

#[inline(always)]
fn add_share(sums: &mut [f32], values: &[u16], share: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += share * widened(value));
}
