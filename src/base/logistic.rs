//! Platt scaling: from a score to a probability.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Logistic {
    /// The score at which the odds are even.
    pub midpoint: f32,
    /// What a score higher by one adds to the log odds.
    pub slope: f32,
}

impl Logistic {
    pub fn log_odds(self, score: f32) -> f32 {
        self.slope * (score - self.midpoint)
    }

    pub fn probability(self, score: f32) -> f32 {
        probability(self.log_odds(score))
    }
}

pub fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
