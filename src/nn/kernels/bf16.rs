//! A linear layer whose weights are kept in bf16, and whose products are taken in floats.
//!
//! A bf16 is the upper half of a float, so two share 32 bits and are widened in registers.

use half::bf16;
use rayon::prelude::*;
use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

/// As many as the widest vector holds.
const PAIRS: usize = 16;
/// The outputs that are computed together.
const PANEL: usize = 2 * PAIRS;
/// Their sums, two vectors a token, fit the sixteen registers of AVX2.
const TOKENS_AT_ONCE: usize = 6;

pub struct Bf16Layer {
    inputs: usize,
    outputs: usize,
    /// By panel and then by input. The low halves are the first outputs of the panel.
    weights: Vec<[i32; PAIRS]>,
}

impl Bf16Layer {
    /// `row(n)` gives the weights of output `n`.
    pub fn new(inputs: usize, outputs: usize, row: impl Fn(usize) -> Vec<f32> + Sync) -> Self {
        let mut weights = vec![[0; PAIRS]; outputs.div_ceil(PANEL) * inputs];
        let row = |output| if output < outputs { row(output) } else { vec![0.0; inputs] };
        let bits = |value| i32::from(bf16::from_f32(value).to_bits());
        weights.par_chunks_mut(inputs).enumerate().for_each(|(panel, weights)| {
            for pair in 0..PAIRS {
                let [lows, highs] = [pair, PAIRS + pair].map(|at| row(panel * PANEL + at));
                for ((pairs, low), high) in weights.iter_mut().zip(lows).zip(highs) {
                    pairs[pair] = bits(high) << 16 | bits(low);
                }
            }
        });
        Self { inputs, outputs, weights }
    }

    /// A token's results do not depend on the tokens that it comes with.
    pub fn apply(&self, tokens: &[f32]) -> Vec<f32> {
        match tokens.len() == self.inputs {
            true => self.apply_in_groups::<1>(tokens),
            false => self.apply_in_groups::<TOKENS_AT_ONCE>(tokens),
        }
    }

    fn apply_in_groups<const GROUP: usize>(&self, tokens: &[f32]) -> Vec<f32> {
        let (inputs, count) = (self.inputs, tokens.len() / self.inputs);
        let mut groups = vec![[0.0; GROUP]; count.div_ceil(GROUP) * inputs];
        for (at, token) in tokens.chunks(inputs).enumerate() {
            for (group, &value) in groups[at / GROUP * inputs..].iter_mut().zip(token) {
                group[at % GROUP] = value;
            }
        }
        let multiply = |panel| {
            let sums = groups.chunks(inputs).flat_map(|group| Product { panel, group }.dispatch());
            sums.collect::<Vec<[f32; PANEL]>>()
        };
        let panels: Vec<_> = self.weights.par_chunks(inputs).map(multiply).collect();
        let mut results = Vec::with_capacity(count * self.outputs + PANEL);
        for token in 0..count {
            panels.iter().for_each(|panel| results.extend_from_slice(&panel[token]));
            results.truncate((token + 1) * self.outputs);
        }
        results
    }
}

struct Product<'a, const GROUP: usize> {
    panel: &'a [[i32; PAIRS]],
    /// By input, the value of each token.
    group: &'a [[f32; GROUP]],
}

impl<const GROUP: usize> SimdOp for Product<'_, GROUP> {
    type Output = [[f32; PANEL]; GROUP];

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        let (floats, integers) = (isa.f32(), isa.i32());
        let mut results = [[0.0; PANEL]; GROUP];
        for lane in (0..PAIRS).step_by(floats.len()) {
            let mut sums = [[floats.zero(); 2]; GROUP];
            for (pairs, values) in self.panel.iter().zip(self.group) {
                let pairs = integers.load(&pairs[lane..]);
                let lows = integers.shift_left::<16>(pairs).reinterpret_cast();
                let highs = integers.and(pairs, integers.splat(-1 << 16)).reinterpret_cast();
                for token in 0..GROUP {
                    let (value, [low, high]) = (floats.splat(values[token]), sums[token]);
                    sums[token] =
                        [floats.mul_add(lows, value, low), floats.mul_add(highs, value, high)];
                }
            }
            for token in 0..GROUP {
                floats.store(sums[token][0], &mut results[token][lane..]);
                floats.store(sums[token][1], &mut results[token][PAIRS + lane..]);
            }
        }
        results
    }
}
