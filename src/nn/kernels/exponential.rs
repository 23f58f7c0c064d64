//! GELU and softmax, which are most of a transformer's time outside its products.
//!
//! They need no exponential that overflows properly, and one that does not takes half the instructions.

use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};

use super::rows::WHOLE;

/// Two to the power of `x`, within a ten-millionth, for an `x` that is first kept to ±100.
#[inline(always)]
fn exp2<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    /// Fitted by least squares between -0.5 and 0.5, the highest power first.
    const POLYNOMIAL: [f32; 6] =
        [0.001_326_697, 0.009_675_46, 0.055_507_426, 0.240_221_22, 0.693_146_94, 1.000_000_1];
    let (floats, integers) = (isa.f32(), isa.i32());
    let x = floats.clamp(x, floats.splat(-100.0), floats.splat(100.0));
    let whole = floats.add(x, floats.splat(WHOLE));
    let fraction = floats.sub(x, floats.sub(whole, floats.splat(WHOLE)));
    let mut power = floats.splat(POLYNOMIAL[0]);
    for &coefficient in &POLYNOMIAL[1..] {
        power = floats.mul_add(power, fraction, floats.splat(coefficient));
    }
    let exponent = integers.shift_left::<23>(whole.reinterpret_cast());
    integers.add(power.reinterpret_cast(), exponent).reinterpret_cast()
}

/// The tanh approximation.
pub fn gelu(values: &mut [f32]) {
    values.par_chunks_mut(1 << 16).for_each(|values| Gelu.map_mut(values));
}

struct Gelu;

impl SimdUnaryOp<f32> for Gelu {
    /// Half of one plus a tanh is a sigmoid of twice its argument.
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        use std::f32::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2};
        const SLOPE: f32 = -FRAC_2_SQRT_PI * SQRT_2 * LOG2_E;
        let floats = isa.f32();
        let (bend, slope) = (floats.splat(0.044_715 * SLOPE), floats.splat(SLOPE));
        let exponent = floats.mul(x, floats.mul_add(floats.mul(x, x), bend, slope));
        floats.div(x, floats.add(floats.one(), exp2(isa, exponent)))
    }
}

/// Replaces each score by two to the power of it and its bias, less the largest of those. Gives their
/// sum, by which they are still to be divided. The length must be a multiple of 16.
pub(super) fn softmax_weights(scores: &mut [f32], bias: &[f32]) -> f32 {
    SoftmaxWeights { scores, bias }.dispatch()
}

struct SoftmaxWeights<'a> {
    scores: &'a mut [f32],
    bias: &'a [f32],
}

impl SimdOp for SoftmaxWeights<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let floats = isa.f32();
        let (lanes, mut largest) = (floats.len(), floats.splat(f32::MIN));
        for (scores, bias) in self.scores.chunks_exact_mut(lanes).zip(self.bias.chunks_exact(lanes))
        {
            let biased = floats.add(floats.load(scores), floats.load(bias));
            floats.store(biased, scores);
            largest = floats.max(largest, biased);
        }
        let larger = |a: f32, b: f32| if b > a { b } else { a };
        let (largest, mut sum) = (floats.fold_splat(largest, f32::MIN, larger), floats.zero());
        for scores in self.scores.chunks_exact_mut(lanes) {
            let weights = exp2(isa, floats.sub(floats.load(scores), largest));
            floats.store(weights, scores);
            sum = floats.add(sum, weights);
        }
        floats.sum(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_follows_its_formula_however_large_the_value() {
        let inputs = Vec::from_iter((-900..900).map(|at| at as f32 / 100.0).chain([-3e4, 3e4]));
        let mut found = inputs.clone();
        gelu(&mut found);
        for (x, found) in inputs.into_iter().map(f64::from).zip(found) {
            let inner = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044_715 * x.powi(3));
            assert!(
                (f64::from(found) - x * (1.0 + inner.tanh()) / 2.0).abs() < 2e-6,
                "{x}: {found}"
            );
        }
    }
}
