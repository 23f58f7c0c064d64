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
