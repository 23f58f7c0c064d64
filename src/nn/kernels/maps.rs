//! A picture whose channels lie together, and what is done to it between convolutions.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::base::cache::lock;
use crate::base::vector::{add, vectorised};

/// Fewer values than this are not worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 14;

/// A row of `channels` values for each pixel, so it is also a list of tokens.
pub struct FeatureMap {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub values: Vec<f32>,
}

/// The memory of maps that are done with. Fresh pages would cost a fifth of a small network's time.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Vec<f32>>>);

impl Spares {
    /// Its values are stale, and must all be written.
    pub fn map(&self, width: usize, height: usize, channels: usize) -> FeatureMap {
        let length = width * height * channels;
        let mut values = self.best_for(length).unwrap_or_else(|| vec![0.0; length]);
        values.resize(length, 0.0);
        FeatureMap { width, height, channels, values }
    }

    pub fn keep(&self, map: FeatureMap) {
        if map.values.len() >= VALUES_PER_TASK {
            let mut spares = lock(&self.0);
            spares.push(map.values);
            spares.sort_by_key(Vec::capacity);
        }
    }

    /// If none fits, one is given up for the new one, so that they never outnumber the maps in use at once.
    fn best_for(&self, length: usize) -> Option<Vec<f32>> {
        let mut spares = lock(&self.0);
        let last = spares.len().checked_sub(1).filter(|_| length >= VALUES_PER_TASK)?;
        let first_fit = spares.partition_point(|spare| spare.capacity() < length);
        Some(spares.remove(first_fit.min(last))).filter(|spare| spare.capacity() >= length)
    }
}

impl FeatureMap {
    pub fn zeros(width: usize, height: usize, channels: usize) -> Self {
        Self { width, height, channels, values: vec![0.0; width * height * channels] }
    }

    /// Each with its number.
    pub fn rows_mut(&mut self) -> impl ParallelIterator<Item = (usize, &mut [f32])> {
        let length = (self.width * self.channels).max(1);
        self.values.par_chunks_mut(length).with_min_len(VALUES_PER_TASK / length).enumerate()
    }

    /// Channel by channel, as ONNX has them.
    pub fn planes(&self) -> Vec<f32> {
        let plane = |channel| self.values.iter().skip(channel).step_by(self.channels);
        let mut planes = Vec::with_capacity(self.values.len());
        (0..self.channels).for_each(|channel| planes.extend(plane(channel)));
        planes
    }

    /// A map of one pixel.
    pub fn mean(&self) -> Self {
        let sum_of = |row: &[f32]| {
            let mut sum = vec![0.0; self.channels];
            row.chunks_exact(self.channels).for_each(|pixel| add(&mut sum, pixel));
            sum
        };
        let rows = self.values.par_chunks((self.width * self.channels).max(1));
        let mut mean = Self::zeros(1, 1, self.channels);
        rows.map(sum_of).collect::<Vec<_>>().iter().for_each(|sum| add(&mut mean.values, sum));
        mean.values.iter_mut().for_each(|sum| *sum /= (self.width * self.height) as f32);
        mean
    }

    /// Value by value, with a map of the same size or with one pixel for all.
    pub fn combine(&mut self, other: &Self, how: impl Fn(f32, f32) -> f32 + Sync) -> Result<()> {
        let is_one_pixel = other.values.len() == other.channels;
        ensure!(
            self.channels == other.channels && (is_one_pixel || self.has_size_of(other)),
            "the model's layers do not fit together"
        );
        let (length, step) = match is_one_pixel {
            true => (other.channels, 0),
            false => (other.width * other.channels, other.width * other.channels),
        };
        self.rows_mut().for_each(|(y, row)| {
            let others = &other.values[y * step..][..length];
            vectorised(
                #[inline(always)]
                || {
                    for part in row.chunks_exact_mut(length) {
                        part.iter_mut().zip(others).for_each(|(own, &new)| *own = how(*own, new));
                    }
                },
            );
        });
        Ok(())
    }

    /// The channels of all the maps, pixel by pixel.
    pub fn concatenate(maps: &[&Self], spares: &Spares) -> Result<Self> {
        let is_alike = |map: &&Self| map.has_size_of(maps[0]);
        ensure!(maps.iter().all(is_alike), "the model's layers do not fit together");
        let (width, channels) = (maps[0].width, maps.iter().map(|map| map.channels).sum());
        let mut all = spares.map(width, maps[0].height, channels);
        all.rows_mut().for_each(|(y, row)| {
            let mut rest = row;
            for own in (0..width).flat_map(|x| maps.iter().map(move |map| map.pixel(x, y))) {
                let (part, later) = std::mem::take(&mut rest).split_at_mut(own.len());
                part.copy_from_slice(own);
                rest = later;
            }
        });
        Ok(all)
    }

    /// Each pixel becomes a square of its copies.
    pub fn enlarge(&self, side: usize, spares: &Spares) -> Self {
        self.spread(side, self.channels, 0, spares)
    }

    /// Each pixel becomes a square, among whose pixels its channels are dealt out, row by row.
    pub fn unfold(&self, side: usize, spares: &Spares) -> Self {
        let channels = self.channels / (side * side);
        self.spread(side, channels, channels, spares)
    }

    /// `step` is how far each pixel of a square begins after the one before, in their source.
    fn spread(&self, side: usize, channels: usize, step: usize, spares: &Spares) -> Self {
        let mut larger = spares.map(self.width * side, self.height * side, channels);
        larger.rows_mut().for_each(|(y, row)| {
            for (x, square) in row.chunks_exact_mut(side * channels).enumerate() {
                let source = &self.pixel(x, y / side)[y % side * side * step..];
                for (nth, pixel) in square.chunks_exact_mut(channels).enumerate() {
                    pixel.copy_from_slice(&source[nth * step..][..channels]);
                }
            }
        });
        larger
    }

    fn pixel(&self, x: usize, y: usize) -> &[f32] {
        &self.values[(y * self.width + x) * self.channels..][..self.channels]
    }

    fn has_size_of(&self, other: &Self) -> bool {
        (self.width, self.height) == (other.width, other.height)
    }
}
