//! Late interaction: how well a run of embedded frames matches a query.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::Logistic;
use crate::base::vector::{self, dot};
use crate::models::Contrast;

/// A keyframe counts as this many other frames.
const KEYFRAME_WEIGHT: f32 = 2.0;
/// A run of frames scores at least this share of its best one, or a brief event would drown in it.
const BEST_FRAME_SHARE: f32 = 0.8;

/// A text or a picture as an encoder sees it.
pub struct Embedding {
    /// These are unit vectors.
    pub pooled: Vec<f32>,
    /// A picture has none.
    pub tokens: Vec<Vec<f32>>,
    /// A picture has none.
    pub contrast: Option<Contrast>,
    pub calibration: Logistic,
}

impl Embedding {
    /// That the frame with this vector shows it.
    pub fn log_odds(&self, frame: &[f32]) -> f32 {
        let score = self.contrast.as_ref().map(|text| text.score(frame));
        self.calibration.log_odds(score.unwrap_or_else(|| dot(&self.pooled, frame)))
    }

    /// The same for many frames. `products` multiplies a vector with each of them, and
    /// `kept` is for what the next query about those frames can use again.
    pub fn log_odds_of_all(
        &self,
        products: impl Fn(&[f32]) -> Vec<f32>,
        kept: &OnceLock<Vec<f32>>,
    ) -> Vec<f32> {
        let scores = self.contrast.as_ref().map(|text| text.scores(&products, kept));
        let scores = scores.unwrap_or_else(|| products(&self.pooled));
        scores.into_iter().map(|score| self.calibration.log_odds(score)).collect()
    }
}

pub struct Sample {
    pub vector: Vec<f32>,
    pub is_keyframe: bool,
}

pub struct Match {
    pub score: f32,
    /// Which of the samples is closest to the query as a whole.
    pub best: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scoring {
    /// MaxSim's share of the score.
    pub alpha: f64,
    /// Follow the paper to the letter, which scores worse with SigLIP: its tokens were not trained
    /// to match pictures.
    pub is_literal: bool,
}

impl Default for Scoring {
    fn default() -> Self {
        Self { alpha: 0.2, is_literal: false }
    }
}

/// The best match among `queries`, each scored as `alpha * MaxSim + (1 - alpha) * global`.
///
/// MaxSim is the weighted mean, over the frames, of each frame's best cosine with a token or with
/// the pooled query. The global score is the pooled query's cosine with the mean frame.
///
/// The paper has no pooled query: its global score is the plain product of the mean token and the
/// mean frame. It also divides MaxSim by the number of frames, not by their weights.
pub fn best_match(
    queries: &[impl AsRef<Embedding>],
    samples: &[Sample],
    scoring: Scoring,
) -> Option<Match> {
    let centre = vector::centre(samples.iter().map(|sample| &sample.vector));
    let weight = |sample: &Sample| if sample.is_keyframe { KEYFRAME_WEIGHT } else { 1.0 };
    let (count, alpha) = (samples.len() as f32, scoring.alpha as f32);
    let score = |query: &Embedding, best_cosine: f32| {
        let is_literal = scoring.is_literal && !query.tokens.is_empty();
        let probes = query.tokens.iter().chain((!is_literal).then_some(&query.pooled));
        let max_sim = |sample: &Sample| {
            probes.clone().map(|probe| dot(probe, &sample.vector)).fold(f32::MIN, f32::max)
        };
        let late: f32 = samples.iter().map(|sample| weight(sample) * max_sim(sample)).sum();
        if is_literal {
            let all_pairs: f32 = samples
                .iter()
                .flat_map(|sample| probes.clone().map(|token| dot(token, &sample.vector)))
                .sum();
            alpha * late / count + (1.0 - alpha) * all_pairs / (count * query.tokens.len() as f32)
        } else {
            let mixed = alpha * late / samples.iter().map(weight).sum::<f32>()
                + (1.0 - alpha) * dot(&query.pooled, &centre);
            if best_cosine > 0.0 { mixed.max(BEST_FRAME_SHARE * best_cosine) } else { mixed }
        }
    };
    let matched = |query: &Embedding| {
        let cosines = samples.iter().map(|sample| dot(&query.pooled, &sample.vector));
        let (best, cosine) = cosines.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Match { score: score(query, cosine), best })
    };
    let matches = queries.iter().filter_map(|query| matched(query.as_ref()));
    matches.max_by(|a, b| a.score.total_cmp(&b.score))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn query(pooled: Vec<f32>, tokens: Vec<Vec<f32>>) -> Arc<Embedding> {
        let calibration = Logistic { midpoint: 0.0, slope: 1.0 };
        Arc::new(Embedding { pooled, tokens, contrast: None, calibration })
    }

    /// The formula with no shortcuts, in double precision.
    fn brute_force(query: &Embedding, samples: &[Sample], alpha: f64) -> f64 {
        let wide = |vector: &[f32]| vector.iter().map(|&x| f64::from(x)).collect::<Vec<_>>();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let cosine = |a: &[f64], b: &[f64]| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
        let (mut late, mut weights, mut mean) = (0.0, 0.0, vec![0.0; query.pooled.len()]);
        for sample in samples {
            let (frame, weight) =
                (wide(&sample.vector), if sample.is_keyframe { 2.0 } else { 1.0 });
            let cosines = query
                .tokens
                .iter()
                .chain([&query.pooled])
                .map(|token| cosine(&wide(token), &frame));
            late += weight * cosines.fold(-1.0, f64::max);
            weights += weight;
            mean.iter_mut().zip(frame).for_each(|(mean, x)| *mean += x / samples.len() as f64);
        }
        let mixed = alpha * late / weights + (1.0 - alpha) * cosine(&wide(&query.pooled), &mean);
        let best = samples
            .iter()
            .map(|sample| cosine(&wide(&query.pooled), &wide(&sample.vector)))
            .fold(-1.0, f64::max);
        if best > 0.0 { mixed.max(0.8 * best) } else { mixed }
    }

    #[test]
    fn the_literal_formula_is_the_papers() {
        let query = query(vec![0.6, 0.8], vec![vec![1.0, 0.0], vec![0.0, -1.0]]);
        let samples = [([0.6, 0.8], true), ([0.0, -1.0], false)]
            .map(|(vector, is_keyframe)| Sample { vector: vector.into(), is_keyframe });
        let (late, global) = ((2.0 * 0.6 + 1.0) / 2.0, 0.5 * 0.3 + 0.5 * 0.1);
        let score =
            best_match(&[query], &samples, Scoring { alpha: 0.7, is_literal: true }).unwrap().score;
        assert!((score - (0.7 * late + 0.3 * global)).abs() < 1e-6);
    }

    #[test]
    fn scores_equal_brute_force() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut unit = || vector::unit((0..37).map(|_| random.f32() - 0.5).collect());
        for round in 0..60 {
            let mut query = || query(unit(), (0..round % 5).map(|_| unit()).collect());
            let queries = [query(), query()];
            let samples: Vec<Sample> =
                (0..=round % 7).map(|at| Sample { vector: unit(), is_keyframe: at == 1 }).collect();
            let alpha = f64::from(round % 11) / 10.0;
            let expected = queries
                .iter()
                .map(|query| brute_force(query, &samples, alpha))
                .fold(-1.0, f64::max);
            assert!(
                (f64::from(
                    best_match(&queries, &samples, Scoring { alpha, is_literal: false })
                        .unwrap()
                        .score
                ) - expected)
                    .abs()
                    < 1e-5
            );
        }
    }
}
