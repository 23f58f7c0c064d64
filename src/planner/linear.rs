//! A linear classifier over sparse features.

use half::f16;
use serde::{Deserialize, Serialize};

pub struct Features {
    /// Each with its place, which is below `width`.
    pub values: Vec<(usize, f32)>,
    pub width: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Linear {
    pub classes: Vec<String>,
    /// Half floats: for each feature, one for each class.
    pub weights: Vec<[u8; 2]>,
}

impl Linear {
    /// In the order of `classes`.
    pub fn probabilities(&self, features: &Features) -> Vec<f32> {
        let count = self.classes.len();
        debug_assert_eq!(self.weights.len(), features.width * count);
        let mut logits = vec![0.0; count];
        for &(place, value) in &features.values {
            for (logit, &weight) in logits.iter_mut().zip(&self.weights[place * count..]) {
                *logit += value * f16::from_le_bytes(weight).to_f32();
            }
        }
        softmax(logits)
    }

    /// The classes with their probabilities, likeliest first.
    pub fn ranked(&self, features: &Features) -> Vec<(String, f32)> {
        let mut ranked =
            Vec::from_iter(self.classes.iter().cloned().zip(self.probabilities(features)));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

pub fn softmax(mut logits: Vec<f32>) -> Vec<f32> {
    use rten_simd::SimdOp;
    rten_vecmath::Softmax::new_mut(&mut logits).dispatch();
    logits
}
