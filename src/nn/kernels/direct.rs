//! A convolution in floats that reads the map where it lies.
//!
//! A narrow layer has so few products for each value that gathering and packing windows for a matrix
//! product would take as long as multiplying them.

use std::borrow::Cow;
use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::maps::FeatureMap;
use super::windows::Window;

/// As many as the widest vector holds.
const LANES: usize = 16;

pub struct Filters {
    /// For each value of a window, its weight in every output. A row is as long as `bias`.
    weights: Vec<f32>,
    /// With zeros after it, to fill a vector.
    bias: Vec<f32>,
    outputs: usize,
    /// Each output reads only its own channel, so `weights` has a row for each pixel of a window.
    is_depthwise: bool,
}

impl Filters {
    /// `row(n)` gives the `length` weights of output `n`.
    pub fn new(length: usize, mut bias: Vec<f32>, row: impl Fn(usize) -> Vec<f32>) -> Self {
        let outputs = bias.len();
        bias.resize(outputs.next_multiple_of(LANES), 0.0);
        let mut weights = vec![0.0; length * bias.len()];
        for output in 0..outputs {
            let places = weights[output..].iter_mut().step_by(bias.len());
            places.zip(row(output)).for_each(|(place, weight)| *place = weight);
        }
        Self { weights, bias, outputs, is_depthwise: false }
    }

    /// `row(n)` gives the `area` weights of channel `n`.
    pub fn depthwise(area: usize, bias: Vec<f32>, row: impl Fn(usize) -> Vec<f32>) -> Self {
        Self { is_depthwise: true, ..Self::new(area, bias, row) }
    }

    /// Fills row `y` of the output.
    pub fn apply(&self, window: Window, input: &FeatureMap, y: usize, sums: &mut [f32]) {
        Row { filters: self, window, input, y, sums }.dispatch();
    }
}

struct Row<'a> {
    filters: &'a Filters,
    window: Window,
    input: &'a FeatureMap,
    y: usize,
    sums: &'a mut [f32],
}

impl SimdOp for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        // The sums of three vectors a pixel fill the registers, of which AVX2 has half as many.
        match isa.f32().len() {
            8 => self.fill::<I, 4>(isa),
            _ => self.fill::<I, 8>(isa),
        }
    }
}

impl Row<'_> {
    #[inline(always)]
    fn fill<I: Isa, const PIXELS: usize>(&mut self, isa: I) {
        let width = self.sums.len() / self.filters.outputs;
        let Range { start, end } = self.window.across.wholly_inside(self.input.width);
        let mut x = 0;
        while x < width {
            if x >= start && x + PIXELS <= end {
                self.fill_pixels::<I, PIXELS>(isa, x);
                x += PIXELS;
            } else {
                self.fill_pixels::<I, 1>(isa, x);
                x += 1;
            }
        }
    }

    #[inline(always)]
    fn fill_pixels<I: Isa, const PIXELS: usize>(&mut self, isa: I, x: usize) {
        let (outputs, lanes) = (self.filters.outputs, isa.f32().len());
        for first in (0..outputs).step_by(3 * lanes) {
            match (outputs - first).div_ceil(lanes) {
                1 => self.fill_tile::<I, PIXELS, 1>(isa, x, first),
                2 => self.fill_tile::<I, PIXELS, 2>(isa, x, first),
                _ => self.fill_tile::<I, PIXELS, 3>(isa, x, first),
            }
        }
    }

    /// The pixels from `x` on must all have the same taps inside the map.
    #[inline(always)]
    fn fill_tile<I: Isa, const PIXELS: usize, const VECTORS: usize>(
        &mut self,
        isa: I,
        x: usize,
        first: usize,
    ) {
        let (floats, outputs) = (isa.f32(), self.filters.outputs);
        let sums: [[I::F32; VECTORS]; PIXELS] = match self.filters.is_depthwise {
            true => self.sums_of_own_channels(isa, x, first),
            false => self.sums_of_all_channels(isa, x, first),
        };
        let pixels = self.sums[x * outputs..].chunks_exact_mut(outputs);
        for (pixel, sums) in pixels.zip(sums) {
            for (nth, sum) in sums.into_iter().enumerate() {
                let rest = &mut pixel[first + nth * floats.len()..];
                if rest.len() >= floats.len() {
                    floats.store(sum, rest);
                } else {
                    let mask = floats.first_n_mask(rest.len());
                    // SAFETY: the mask leaves out the lanes past the end of `rest`.
                    unsafe { floats.store_ptr_mask(sum, rest.as_mut_ptr(), mask) };
                }
            }
        }
    }

    #[inline(always)]
    fn sums_of_all_channels<I: Isa, const PIXELS: usize, const VECTORS: usize>(
        &self,
        isa: I,
        x: usize,
        first: usize,
    ) -> [[I::F32; VECTORS]; PIXELS] {
        let (Filters { weights, bias, .. }, floats) = (self.filters, isa.f32());
        let (step, map) = (self.window.across.stride * self.input.channels, &self.input.values);
        let mut sums = [floats.load_many::<VECTORS>(&bias[first..]); PIXELS];
        for (place, values) in self.window.covered_ranges(self.input, x, self.y) {
            let mut pixels = [&map[values.clone()]; PIXELS];
            for (nth, pixel) in pixels.iter_mut().enumerate() {
                *pixel = &map[values.start + nth * step..][..values.len()];
            }
            let rows = weights[place * bias.len()..].chunks_exact(bias.len());
            for (at, row) in (0..values.len()).zip(rows) {
                let weights = floats.load_many::<VECTORS>(&row[first..]);
                for (sums, pixel) in sums.iter_mut().zip(pixels) {
                    let value = floats.splat(pixel[at]);
                    for (sum, &weights) in sums.iter_mut().zip(&weights) {
                        *sum = floats.mul_add(value, weights, *sum);
                    }
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn sums_of_own_channels<I: Isa, const PIXELS: usize, const VECTORS: usize>(
        &self,
        isa: I,
        x: usize,
        first: usize,
    ) -> [[I::F32; VECTORS]; PIXELS] {
        let (Filters { weights, bias, .. }, floats) = (self.filters, isa.f32());
        let (channels, map) = (self.input.channels, &self.input.values);
        let step = self.window.across.stride * channels;
        let mut sums = [floats.load_many::<VECTORS>(&bias[first..]); PIXELS];
        for (place, values) in self.window.covered_ranges(self.input, x, self.y) {
            // The last vector may reach into the next pixel, which the map's last one lacks.
            let length = values.len() - channels + (PIXELS - 1) * step + VECTORS * floats.len();
            let pixels = at_least(length, &map[values.start + first..]);
            let rows = weights[place / channels * bias.len()..].chunks_exact(bias.len());
            for (at, row) in (0..values.len()).step_by(channels).zip(rows) {
                let weights = floats.load_many::<VECTORS>(&row[first..]);
                for (nth, sums) in sums.iter_mut().enumerate() {
                    let values = floats.load_many::<VECTORS>(&pixels[at + nth * step..]);
                    for ((sum, &weights), values) in sums.iter_mut().zip(&weights).zip(values) {
                        *sum = floats.mul_add(values, weights, *sum);
                    }
                }
            }
        }
        sums
    }
}

/// The values, with zeros after them if they are fewer than `length`.
#[inline(always)]
fn at_least(length: usize, values: &[f32]) -> Cow<'_, [f32]> {
    match length.checked_sub(values.len()) {
        None | Some(0) => values.into(),
        Some(lacking) => [values, &vec![0.0; lacking]].concat().into(),
    }
}

#[cfg(test)]
mod tests {
    use rten_simd::isa::GenericIsa;

    use super::*;
    use crate::nn::kernels::maps::Spares;

    /// Row `y` by each kind of vector that this processor has.
    fn rows_by_each(
        filters: &Filters,
        window: Window,
        input: &FeatureMap,
        y: usize,
        length: usize,
    ) -> Vec<Vec<f32>> {
        let by = |work: &dyn Fn(Row<'_>)| {
            let mut sums = vec![f32::NAN; length];
            work(Row { filters, window, input, y, sums: &mut sums });
            sums
        };
        let all = vec![by(&|row| row.dispatch()), by(&|row| row.eval(GenericIsa::new()))];
        #[cfg(target_arch = "x86_64")]
        let all = [
            all,
            Vec::from_iter(rten_simd::isa::Avx2Isa::new().map(|isa| by(&|row| row.eval(isa)))),
        ]
        .concat();
        all
    }

    #[test]
    fn each_sum_is_that_of_its_window_up_to_the_edges_at_any_width() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |count| Vec::from_iter((0..count).map(|_| random.f32() - 0.5));
        for (size, stride, channels, outputs) in
            [(1, 1, 5, 70), (3, 2, 3, 24), (3, 1, 7, 7), (7, 2, 50, 50)]
        {
            let (window, is_depthwise) = (Window::centred(size, stride), channels == outputs);
            let input =
                FeatureMap { width: 37, height: 4, channels, values: noise(37 * 4 * channels) };
            let (length, bias) = (window.area() * channels, noise(outputs));
            let weights = noise(outputs * length);
            let row = |output: usize| &weights[output * length..][..length];
            let read_by = |output: usize| {
                (0..length).filter(move |at| !is_depthwise || at % channels == output)
            };
            let own = |output| read_by(output).map(|at| row(output)[at]).collect();
            let filters = match is_depthwise {
                true => Filters::depthwise(window.area(), bias.clone(), own),
                false => Filters::new(length, bias.clone(), own),
            };
            let FeatureMap { width, height, .. } =
                window.output(&input, outputs, &Spares::default());
            for y in 0..height {
                let mut patches = Vec::new();
                window.gather(&input, y * width..(y + 1) * width, &mut patches);
                for found in rows_by_each(&filters, window, &input, y, width * outputs) {
                    for (at, found) in found.into_iter().enumerate() {
                        let (patch, output) = (&patches[at / outputs * length..], at % outputs);
                        let sum: f32 =
                            read_by(output).map(|tap| patch[tap] * row(output)[tap]).sum();
                        assert!(
                            (found - sum - bias[output]).abs() < 1e-4,
                            "{size}: value {at} of row {y}"
                        );
                    }
                }
            }
        }
    }
}
