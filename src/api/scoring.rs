//! Late interaction: how well a run of embedded frames matches a query.

use crate::base::vector::{self, dot};

/// A keyframe counts as this many other frames.
const KEYFRAME_WEIGHT: f32 = 2.0;

/// Unit vectors for a text or a picture.
pub struct Query {
    pub pooled: Vec<f32>,
    /// A picture has none.
    pub tokens: Vec<Vec<f32>>,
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

/// The best match among `queries`, each scored as `alpha * MaxSim + (1 - alpha) * global`.
///
/// MaxSim is the weighted mean, over the frames, of each frame's best cosine with a token or with
/// the pooled query. The global score is the pooled query's cosine with the mean frame. The paper
/// has no pooled query and takes the tokens' mean instead, which SigLIP was not trained for.
pub fn best_match(queries: &[impl AsRef<Query>], samples: &[Sample], alpha: f32) -> Option<Match> {
    let centre = vector::centre(samples.iter().map(|sample| &sample.vector));
    let weight = |sample: &Sample| if sample.is_keyframe { KEYFRAME_WEIGHT } else { 1.0 };
    let total_weight: f32 = samples.iter().map(weight).sum();
    let score = |query: &Query| {
        let max_sim = |sample: &Sample| {
            let cosines = query.tokens.iter().map(|token| dot(token, &sample.vector));
            cosines.fold(dot(&query.pooled, &sample.vector), f32::max)
        };
        let late = samples.iter().map(|sample| weight(sample) * max_sim(sample)).sum::<f32>()
            / total_weight;
        alpha * late + (1.0 - alpha) * dot(&query.pooled, &centre)
    };
    let scored = queries.iter().map(|query| (query.as_ref(), score(query.as_ref())));
    let (query, score) = scored.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let cosines = samples.iter().map(|sample| dot(&query.pooled, &sample.vector));
    let (best, _) = cosines.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Match { score, best })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// The formula with no shortcuts, in double precision.
    fn brute_force(query: &Query, samples: &[Sample], alpha: f64) -> f64 {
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
        alpha * late / weights + (1.0 - alpha) * cosine(&wide(&query.pooled), &mean)
    }

    #[test]
    fn scores_equal_brute_force() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut unit = || vector::unit((0..37).map(|_| random.f32() - 0.5).collect());
        for round in 0..60 {
            let mut query = || {
                Arc::new(Query { pooled: unit(), tokens: (0..round % 5).map(|_| unit()).collect() })
            };
            let queries = [query(), query()];
            let samples: Vec<Sample> =
                (0..=round % 7).map(|at| Sample { vector: unit(), is_keyframe: at == 1 }).collect();
            let alpha = f64::from(round % 11) / 10.0;
            let expected = queries
                .iter()
                .map(|query| brute_force(query, &samples, alpha))
                .fold(-1.0, f64::max);
            assert!(
                (f64::from(best_match(&queries, &samples, alpha as f32).unwrap().score) - expected)
                    .abs()
                    < 1e-5
            );
        }
    }
}
