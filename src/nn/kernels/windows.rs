//! Sliding windows over a picture whose channels lie together, for convolution and pooling.

use rayon::prelude::*;

use super::rows::vectorised;

/// A row of `channels` values for each pixel, so it is also a list of tokens.
pub struct FeatureMap {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub values: Vec<f32>,
}

/// A square of an odd `size`, centred on every `stride`th pixel each way.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub size: usize,
    pub stride: usize,
}

impl Window {
    /// Zeros, with a pixel for each place of the window.
    pub fn output(self, input: &FeatureMap, channels: usize) -> FeatureMap {
        let (width, height) =
            (input.width.div_ceil(self.stride), input.height.div_ceil(self.stride));
        FeatureMap { width, height, channels, values: vec![0.0; width * height * channels] }
    }

    /// Appends what the window covers at one pixel of the output, row by row. Outside are zeros.
    pub fn gather(self, input: &FeatureMap, pixel: usize, patch: &mut Vec<f32>) {
        let (across, reach) = (input.width.div_ceil(self.stride), self.size / 2);
        let (x, y) = (pixel % across * self.stride, pixel / across * self.stride);
        let (left, right) = (x.saturating_sub(reach), (x + reach + 1).min(input.width));
        for row in y..y + self.size {
            let end = patch.len() + self.size * input.channels;
            if let Some(row) = row.checked_sub(reach).filter(|&row| row < input.height) {
                patch.resize(patch.len() + (left + reach - x) * input.channels, 0.0);
                let offset = |x: usize| (row * input.width + x) * input.channels;
                patch.extend_from_slice(&input.values[offset(left)..offset(right)]);
            }
            patch.resize(end, 0.0);
        }
    }

    /// For values that are not negative, as after a ReLU.
    pub fn max_pool(self, input: &FeatureMap) -> FeatureMap {
        let mut output = self.output(input, input.channels);
        let pixels = output.values.par_chunks_mut(input.channels).with_min_len(1024).enumerate();
        pixels.for_each_init(Vec::new, |patch, (pixel, largest)| {
            patch.clear();
            self.gather(input, pixel, patch);
            vectorised(
                #[inline(always)]
                || {
                    for values in patch.chunks(input.channels) {
                        largest
                            .iter_mut()
                            .zip(values)
                            .for_each(|(most, new)| *most = most.max(*new));
                    }
                },
            );
        });
        output
    }
}
