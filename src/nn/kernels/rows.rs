//! Operations on one token at a time.

use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{
    Gelu, Normalize, NormalizeOptions, Silu, Softmax, Sum, SumSquare, SumSquareSub,
};

use crate::base::vector::vectorised;

/// Fewer rows than this are not worth handing to another thread.
const ROWS_PER_TASK: usize = 32;

/// A float this large has no fraction, so adding to it rounds, and leaves the integer in the low
/// bits. Unlike a cast, that compiles to vector instructions.
pub(super) const WHOLE: f32 = (3 << 22) as f32;

pub fn layer_norm(rows: &mut [f32], gain: &[f32], bias: &[f32], epsilon: f32) {
    let width = gain.len();
    rows.par_chunks_mut(width).with_min_len(ROWS_PER_TASK).for_each(|row| {
        let mean = Sum::new(row).dispatch() / width as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + epsilon).sqrt().recip(),
            element_scale: Some(gain),
            bias: 0.0,
            element_bias: Some(bias),
        };
        Normalize::new_mut(row, options).dispatch();
    });
}

pub fn rms_norm(rows: &[f32], gain: &[f32], epsilon: f32) -> Vec<f32> {
    let mut rows = rows.to_vec();
    for row in rows.chunks_mut(gain.len()) {
        let mean_square = SumSquare::new(row).dispatch() / gain.len() as f32;
        let options = NormalizeOptions {
            scale: (mean_square + epsilon).sqrt().recip(),
            element_scale: Some(gain),
            ..NormalizeOptions::default()
        };
        Normalize::new_mut(row, options).dispatch();
    }
    rows
}

/// Each row is `width` gates and then as many values. Gives the values times their gates' SiLU.
pub fn gated_silu(rows: &[f32], width: usize) -> Vec<f32> {
    let mut results = vec![0.0; rows.len() / 2];
    let pairs = results.par_chunks_mut(width).zip(rows.par_chunks(2 * width));
    pairs.with_min_len(ROWS_PER_TASK).for_each(|(results, row)| {
        let (gates, values) = row.split_at(width);
        results.copy_from_slice(gates);
        Silu {}.map_mut(results);
        vectorised(
            #[inline(always)]
            || results.iter_mut().zip(values).for_each(|(result, value)| *result *= value),
        );
    });
    results
}

pub fn exact_gelu(values: &mut [f32]) {
    values.par_chunks_mut(1 << 16).for_each(|values| Gelu {}.map_mut(values));
}

pub fn softmax(values: &mut [f32]) {
    Softmax::new_mut(values).dispatch();
}

pub fn relu(values: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value = value.max(0.0)),
    );
}

pub fn add_and_relu(values: &mut [f32], others: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            values
                .iter_mut()
                .zip(others)
                .for_each(|(value, other)| *value = (*value + other).max(0.0))
        },
    );
}

pub(super) fn round_to_words(values: &[f32], factor: f32, words: &mut [i16]) {
    vectorised(
        #[inline(always)]
        || {
            words
                .iter_mut()
                .zip(values)
                .for_each(|(word, value)| *word = (value * factor + WHOLE).to_bits() as i16)
        },
    );
}
