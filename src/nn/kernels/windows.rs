//! Sliding windows over a feature map, for convolution and pooling.

use std::ops::Range;

use rayon::prelude::*;

use super::maps::{FeatureMap, Spares};
use crate::base::vector::vectorised;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub down: Slide,
    pub across: Slide,
}

/// A window's way along one side of a map, which is padded `before` and `after`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slide {
    pub size: usize,
    pub stride: usize,
    pub before: usize,
    pub after: usize,
}

impl Slide {
    fn places(self, length: usize) -> usize {
        (length + self.before + self.after + self.stride).saturating_sub(self.size) / self.stride
    }

    /// The places at which the window needs no padding.
    #[inline(always)]
    pub(super) fn wholly_inside(self, length: usize) -> Range<usize> {
        self.before.div_ceil(self.stride)..Self { after: 0, ..self }.places(length)
    }

    /// Which of the window's taps lie inside the map, and where the first of those does.
    #[inline(always)]
    fn inside(self, place: usize, length: usize) -> (Range<usize>, usize) {
        let start = place * self.stride;
        let taps = self.before.saturating_sub(start)..self.size.min(length + self.before - start);
        (taps, start.saturating_sub(self.before))
    }
}

impl Window {
    /// A square of an odd `size`, centred on every `stride`th pixel each way.
    pub const fn centred(size: usize, stride: usize) -> Self {
        let slide = Slide { size, stride, before: size / 2, after: size / 2 };
        Self { down: slide, across: slide }
    }

    pub fn area(self) -> usize {
        self.down.size * self.across.size
    }

    /// A map to fill, with a pixel for each place of the window.
    pub fn output(self, input: &FeatureMap, channels: usize, spares: &Spares) -> FeatureMap {
        spares.map(self.across.places(input.width), self.down.places(input.height), channels)
    }

    /// What the window covers at some pixels of the output, row by row. Outside are zeros.
    pub fn gather(self, input: &FeatureMap, pixels: Range<usize>, patches: &mut Vec<f32>) {
        let (width, length) = (self.across.places(input.width), self.area() * input.channels);
        patches.resize(pixels.len() * length, 0.0);
        for (pixel, patch) in pixels.zip(patches.chunks_mut(length)) {
            let covered = self.covered(input, pixel % width, pixel / width);
            if covered.clone().map(|(_, values)| values.len()).sum::<usize>() < length {
                patch.fill(0.0);
            }
            covered.for_each(|(at, values)| patch[at..][..values.len()].copy_from_slice(values));
        }
    }

    pub fn max_pool(self, input: &FeatureMap, spares: &Spares) -> FeatureMap {
        let mut output = self.output(input, input.channels, spares);
        output.rows_mut().for_each(|(y, row)| {
            vectorised(
                #[inline(always)]
                || {
                    row.fill(f32::MIN);
                    for (x, largest) in row.chunks_exact_mut(input.channels).enumerate() {
                        for (_, values) in self.covered(input, x, y) {
                            for pixel in values.chunks_exact(input.channels) {
                                for (most, &new) in largest.iter_mut().zip(pixel) {
                                    *most = if new > *most { new } else { *most };
                                }
                            }
                        }
                    }
                },
            );
        });
        output
    }

    /// Each row of the map's values under the window, with its place in a gathered patch.
    #[inline(always)]
    fn covered(
        self,
        input: &FeatureMap,
        x: usize,
        y: usize,
    ) -> impl Iterator<Item = (usize, &[f32])> + Clone {
        self.covered_ranges(input, x, y).map(|(place, range)| (place, &input.values[range]))
    }

    #[inline(always)]
    pub(super) fn covered_ranges(
        self,
        input: &FeatureMap,
        x: usize,
        y: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + Clone {
        let (columns, left) = self.across.inside(x, input.width);
        let (rows, top) = self.down.inside(y, input.height);
        (0..rows.len()).map(move |nth| {
            let tap = (rows.start + nth) * self.across.size + columns.start;
            let start = ((top + nth) * input.width + left) * input.channels;
            (tap * input.channels, start..start + columns.len() * input.channels)
        })
    }
}
