//! What the two models share: how a question and a passage are joined, and the layers of a head.

use anyhow::Result;

use crate::base::vector::dot;
use crate::nn::{Weights, values};

/// Both models take 512 tokens in all.
const MAX_QUESTION_TOKENS: usize = 96;
const MAX_PASSAGE_TOKENS: usize = 384;

/// As RoBERTa joins two texts, each of which comes with its markers: `<s> A </s> </s> B </s>`.
/// Also gives the place of the passage's opening marker.
pub fn pair(question: &[u32], passage: &[u32]) -> (Vec<u32>, usize) {
    let closing = &question[question.len() - 1..];
    let question = &question[..(question.len() - 1).min(MAX_QUESTION_TOKENS)];
    let passage = &passage[1..(passage.len() - 1).min(MAX_PASSAGE_TOKENS)];
    ([question, closing, closing, passage, closing].concat(), question.len() + 1)
}

/// A layer of a model's head, which is too small to need a graph.
pub struct Linear {
    matrix: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub fn load(weights: &Weights, name: &str) -> Result<Self> {
        let part = |part| anyhow::Ok(values(&weights.tensor(&format!("{name}.{part}"))?)?.to_vec());
        Ok(Self { matrix: part("weight")?, bias: part("bias")? })
    }

    pub fn apply(&self, state: &[f32]) -> Vec<f32> {
        let rows = self.matrix.chunks(state.len()).zip(&self.bias);
        rows.map(|(row, bias)| dot(row, state) + bias).collect()
    }
}
