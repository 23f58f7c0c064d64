//! The log-mel spectrogram that Whisper was trained on.

use std::f32::consts::PI;
use std::sync::Arc;

use anyhow::Result;
use realfft::{RealFftPlanner, RealToComplex};

use crate::media::audio::SAMPLE_RATE;

const FFT_SIZE: usize = 400;
const HOP: usize = 160;
const LEAST_POWER: f32 = 1e-10;
/// In powers of ten below the loudest value.
const RANGE: f32 = 8.0;

pub struct Mel {
    fft: Arc<dyn RealToComplex<f32>>,
    taper: Vec<f32>,
    /// For each band, the bins that it weighs and their weights.
    bands: Vec<Vec<(usize, f32)>>,
}

impl Mel {
    pub fn new(band_count: usize) -> Self {
        let hann = |at: usize| (PI * at as f32 / FFT_SIZE as f32).sin().powi(2);
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(FFT_SIZE),
            taper: (0..FFT_SIZE).map(hann).collect(),
            bands: (0..band_count).map(|band| triangle(band, band_count)).collect(),
        }
    }

    /// `frames` rows, one every 10 ms and a value for each band. Silence follows the samples.
    pub fn spectrogram(&self, samples: &[f32], frames: usize) -> Result<Vec<f32>> {
        let (mut frame, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut scratch = self.fft.make_scratch_vec();
        let mut values = vec![LEAST_POWER.log10(); frames * self.bands.len()];
        let heard = (samples.len() + FFT_SIZE / 2).div_ceil(HOP);
        for (nth, row) in values.chunks_mut(self.bands.len()).enumerate().take(heard) {
            for (at, (value, taper)) in frame.iter_mut().zip(&self.taper).enumerate() {
                // A frame is centred on its time, and the start is mirrored.
                let sample = samples.get((nth * HOP + at).abs_diff(FFT_SIZE / 2));
                *value = sample.map_or(0.0, |sample| sample * taper);
            }
            self.fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch)?;
            for (value, band) in row.iter_mut().zip(&self.bands) {
                let power = band.iter().map(|&(bin, weight)| spectrum[bin].norm_sqr() * weight);
                *value = power.sum::<f32>().max(LEAST_POWER).log10();
            }
        }
        let floor = values.iter().copied().fold(f32::MIN, f32::max) - RANGE;
        values.iter_mut().for_each(|value| *value = (value.max(floor) + 4.0) / 4.0);
        Ok(values)
    }
}

/// A filter of unit area on Slaney's scale, which is linear up to 1 kHz and logarithmic above.
fn triangle(band: usize, band_count: usize) -> Vec<(usize, f32)> {
    let (knee, step) = (15.0, 6.4_f32.ln() / 27.0);
    let top = knee + (SAMPLE_RATE as f32 / 2000.0).ln() / step;
    let [low, centre, high] = [band, band + 1, band + 2].map(|edge| {
        let mel = top * edge as f32 / (band_count + 1) as f32;
        1000.0 * if mel < knee { mel / knee } else { ((mel - knee) * step).exp() }
    });
    let weight = |bin: usize| {
        let hertz = (bin * SAMPLE_RATE / FFT_SIZE) as f32;
        let height = ((hertz - low) / (centre - low)).min((high - hertz) / (high - centre));
        (height > 0.0).then(|| (bin, height * 2.0 / (high - low)))
    };
    (0..=FFT_SIZE / 2).filter_map(weight).collect()
}
