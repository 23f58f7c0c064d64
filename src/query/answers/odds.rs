//! From what the models make of a passage to probabilities.

use crate::base::logistic;

pub struct Signs {
    /// The ranker's log odds.
    pub rank: f32,
    /// The extractor's, if it knows the language of both the question and the passage.
    pub margin: Option<f32>,
    /// The share of the question's stems that the passage has.
    pub shared: f32,
    /// Of the question and the line.
    pub cosine: f32,
}

impl Signs {
    /// That the line answers the question. The weights are rounded from a logistic regression on
    /// a hundred model-labelled questions, and lowered a little.
    pub fn probability(&self) -> f32 {
        let Self { rank, margin, shared, cosine } = *self;
        logistic::probability(match margin {
            Some(margin) => 0.22 * margin + 0.5 * rank + 1.5 * shared + 1.5 * cosine + 0.8,
            None => 0.8 * rank + 2.0 * cosine + 0.6,
        })
    }

    /// That the line is about what the question names, whether or not it answers.
    pub fn relevance(&self) -> f32 {
        logistic::probability(0.5 * self.rank + 8.0 * self.cosine - 2.0)
    }
}
