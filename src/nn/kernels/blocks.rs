//! A linear layer whose weights are kept in bytes, and whose products are taken in floats or nearly so.
//!
//! Each run of 32 weights has its own scale, so an outlier spoils few others. Writing a token reads
//! every weight once, and takes as long as that.

use rayon::prelude::*;
use rten_simd::ops::{BitOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use super::block_layout::{Block, PANEL, RUN};
use super::integer::{self, Kernels};
use super::rows::WHOLE;
use crate::base::stash::Stashed;

/// Their sums, two vectors a token, fit the sixteen registers of AVX2.
const TOKENS_AT_ONCE: usize = 6;

pub struct BlockLayer {
    pub inputs: usize,
    pub outputs: usize,
    /// By panel and then by run.
    pub blocks: Stashed<Block>,
}

/// `row(n)` gives the weights of output `n`.
pub fn quantise(
    inputs: usize,
    outputs: usize,
    row: impl Fn(usize) -> Vec<f32> + Sync,
) -> Vec<Block> {
    let runs = inputs.div_ceil(RUN);
    let mut blocks: Vec<Block> = bytemuck::zeroed_vec(outputs.div_ceil(PANEL) * runs);
    blocks.par_chunks_mut(runs).enumerate().for_each(|(panel, blocks)| {
        for (lane, output) in (panel * PANEL..outputs).take(PANEL).enumerate() {
            let mut row = row(output);
            row.resize(runs * RUN, 0.0);
            for (block, run) in blocks.iter_mut().zip(row.as_chunks::<RUN>().0) {
                let largest = run.iter().map(|own| own.abs().to_bits()).max().unwrap_or(0);
                let scale = (f32::from_bits(largest) / 127.0).max(f32::MIN_POSITIVE);
                let levels = run.map(|own| (own / scale + WHOLE).to_bits() as u8);
                block.scales[lane] = scale;
                for (words, four) in block.words.iter_mut().zip(levels.as_chunks().0) {
                    words[lane] = i32::from_le_bytes(*four);
                }
            }
        }
    });
    blocks
}

impl BlockLayer {
    pub fn apply(&self, tokens: &[f32]) -> Vec<f32> {
        // One token waits for memory, whatever the arithmetic.
        self.apply_with(integer::fastest().filter(|_| tokens.len() > self.inputs), tokens)
    }

    pub(super) fn apply_with(&self, kernels: Option<&dyn Kernels>, tokens: &[f32]) -> Vec<f32> {
        if let Some(kernels) = kernels {
            return self.by_token(&kernels.blocks(&self.blocks, tokens, self.inputs), tokens);
        }
        let (count, runs) = (tokens.len() / self.inputs, self.inputs.div_ceil(RUN));
        let panels = self.blocks.par_chunks(runs);
        if count == 1 {
            let mut token = tokens.to_vec();
            token.resize(runs * RUN, 0.0);
            let sums = panels.map(|panel| OneToken { panel, token: &token }.dispatch());
            let mut results = sums.collect::<Vec<_>>().into_flattened();
            results.truncate(self.outputs);
            return results;
        }
        let length = runs * RUN;
        let mut groups = vec![[0.0; TOKENS_AT_ONCE]; count.div_ceil(TOKENS_AT_ONCE) * length];
        for (at, token) in tokens.chunks(self.inputs).enumerate() {
            for (group, &value) in groups[at / TOKENS_AT_ONCE * length..].iter_mut().zip(token) {
                group[at % TOKENS_AT_ONCE] = value;
            }
        }
        let multiply = |panel| ManyTokens { panel, groups: &groups }.dispatch();
        self.by_token(&panels.map(multiply).collect::<Vec<_>>(), tokens)
    }

    fn by_token(&self, panels: &[Vec<[f32; PANEL]>], tokens: &[f32]) -> Vec<f32> {
        let count = tokens.len() / self.inputs;
        let mut results = Vec::with_capacity(count * self.outputs + PANEL);
        for token in 0..count {
            panels.iter().for_each(|panel| results.extend_from_slice(&panel[token]));
            results.truncate((token + 1) * self.outputs);
        }
        results
    }
}

/// The weights of four inputs, for the outputs from `lane` on.
#[inline(always)]
fn widen<I: Isa>(isa: I, block: &Block, word: usize, lane: usize) -> [I::F32; 4] {
    let (floats, integers) = (isa.f32(), isa.i32());
    let (word, scale) =
        (integers.load(&block.words[word][lane..]), floats.load(&block.scales[lane..]));
    let on_top = [
        integers.shift_left::<24>(word),
        integers.shift_left::<16>(word),
        integers.shift_left::<8>(word),
        word,
    ];
    let mut weights = [floats.zero(); 4];
    for (weight, byte) in weights.iter_mut().zip(on_top) {
        *weight = floats.mul(integers.to_float(integers.shift_right::<24>(byte)), scale);
    }
    weights
}

struct OneToken<'a> {
    panel: &'a [Block],
    token: &'a [f32],
}

impl SimdOp for OneToken<'_> {
    type Output = [f32; PANEL];

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> [f32; PANEL] {
        let floats = isa.f32();
        // No vector is narrower than four.
        let (vectors, mut sums) = (PANEL / floats.len(), [floats.zero(); PANEL / 4]);
        for (block, run) in self.panel.iter().zip(self.token.as_chunks::<RUN>().0) {
            for (word, four) in run.as_chunks::<4>().0.iter().enumerate() {
                for (nth, sum) in sums[..vectors].iter_mut().enumerate() {
                    for (weight, &value) in
                        widen(isa, block, word, nth * floats.len()).into_iter().zip(four)
                    {
                        *sum = floats.mul_add(weight, floats.splat(value), *sum);
                    }
                }
            }
        }
        let mut results = [0.0; PANEL];
        for (&sum, results) in sums.iter().zip(results.chunks_mut(floats.len())) {
            floats.store(sum, results);
        }
        results
    }
}

struct ManyTokens<'a> {
    panel: &'a [Block],
    /// By group and then by input, the value of each token.
    groups: &'a [[f32; TOKENS_AT_ONCE]],
}

impl SimdOp for ManyTokens<'_> {
    type Output = Vec<[f32; PANEL]>;

    /// Some weights at a time are widened into the first cache, for all the tokens.
    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        const BLOCKS_AT_ONCE: usize = 4;
        let (floats, length) = (isa.f32(), self.panel.len() * RUN);
        let mut results = vec![[0.0; PANEL]; self.groups.len() / length * TOKENS_AT_ONCE];
        let mut widened = [[floats.zero(); 2]; BLOCKS_AT_ONCE * RUN];
        for (nth, blocks) in self.panel.chunks(BLOCKS_AT_ONCE).enumerate() {
            for lane in (0..PANEL).step_by(2 * floats.len()) {
                let lanes = [lane, lane + floats.len()];
                for (at, four) in
                    widened[..blocks.len() * RUN].as_chunks_mut::<4>().0.iter_mut().enumerate()
                {
                    let (block, word) = (&blocks[at / (RUN / 4)], at % (RUN / 4));
                    let (lows, highs) =
                        (widen(isa, block, word, lanes[0]), widen(isa, block, word, lanes[1]));
                    for input in 0..4 {
                        four[input] = [lows[input], highs[input]];
                    }
                }
                for (group, results) in
                    self.groups.chunks(length).zip(results.as_chunks_mut::<TOKENS_AT_ONCE>().0)
                {
                    let mut sums = [[floats.zero(); 2]; TOKENS_AT_ONCE];
                    for (sum, result) in sums.iter_mut().zip(&*results) {
                        *sum = [floats.load(&result[lanes[0]..]), floats.load(&result[lanes[1]..])];
                    }
                    for (weights, values) in
                        widened.iter().zip(&group[nth * BLOCKS_AT_ONCE * RUN..])
                    {
                        for ([low, high], &value) in sums.iter_mut().zip(values) {
                            *low = floats.mul_add(weights[0], floats.splat(value), *low);
                            *high = floats.mul_add(weights[1], floats.splat(value), *high);
                        }
                    }
                    for (sum, result) in sums.iter().zip(results) {
                        floats.store(sum[0], &mut result[lanes[0]..]);
                        floats.store(sum[1], &mut result[lanes[1]..]);
                    }
                }
            }
        }
        results
    }
}
