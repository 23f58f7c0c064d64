//! How the light, or the camera's exposure, has changed between two pictures of one view.

/// Every so many levels are enough to fit two numbers. It shares no factor with a row's length.
const STRIDE: usize = 5;
const ROUNDS: usize = 3;
/// A variance that holds the gain at 1 where the picture is too plain to tell it.
const PRIOR: f32 = 9.0;

/// What becomes of a level.
#[derive(Debug, Clone, Copy)]
pub struct Light {
    gain: f32,
    offset: f32,
}

impl Light {
    /// Least trimmed squares, so that what has moved in less than half of the plane has no say.
    /// A shift past `most` levels is another picture, and is not explained away.
    pub fn between(before: &[u8], after: &[u8], most: f32) -> Self {
        let pairs = before.iter().zip(after).step_by(STRIDE);
        let pairs: Vec<(f32, f32)> = pairs.map(|(&a, &b)| (a.into(), b.into())).collect();
        let shift = median(pairs.iter().map(|(a, b)| b - a));
        if shift.abs() > most {
            return Self { gain: 1.0, offset: 0.0 };
        }
        (0..ROUNDS).fold(Self { gain: 1.0, offset: shift }, |light, _| light.refined(&pairs))
    }

    pub fn apply(self, level: f32) -> f32 {
        (self.gain * level + self.offset).clamp(0.0, 255.0)
    }

    fn refined(self, pairs: &[(f32, f32)]) -> Self {
        let error = |&(a, b): &(f32, f32)| (b - self.apply(a)).abs();
        let limit = 2.0 * median(pairs.iter().map(error)) + 1.0;
        let inliers: Vec<(f32, f32)> =
            pairs.iter().copied().filter(|pair| error(pair) <= limit).collect();
        let mean = |term: &dyn Fn(f32, f32) -> f32| {
            inliers.iter().map(|&(a, b)| term(a, b)).sum::<f32>() / inliers.len().max(1) as f32
        };
        let (before, after) = (mean(&|a, _| a), mean(&|_, b| b));
        let variance = mean(&|a, _| (a - before) * (a - before));
        let covariance = mean(&|a, b| (a - before) * (b - after));
        let gain = ((covariance + PRIOR) / (variance + PRIOR)).clamp(0.4, 2.5);
        Self { gain, offset: after - gain * before }
    }
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by(count / 2, f32::total_cmp).1,
    }
}
