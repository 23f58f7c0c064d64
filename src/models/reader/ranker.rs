//! A multilingual cross-encoder, which reads a question and a passage together.

use anyhow::Result;
use rayon::prelude::*;

use super::pair::{Linear, pair};
use crate::models::bert::Bert;
use crate::models::hub::ModelFiles;
use crate::models::patience;
use crate::models::tokenizer::QuickTokenizer;

pub const RANKER: &str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1";

pub struct Ranker {
    bert: Bert,
    tokenizer: QuickTokenizer,
    hidden: Linear,
    output: Linear,
}

impl Ranker {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let weights = files.weights()?;
        let (bert, tokenizer) =
            patience::join(|| Bert::load(files, "roberta."), || QuickTokenizer::load(files));
        Ok(Self {
            bert: bert?,
            tokenizer: tokenizer?,
            hidden: Linear::load(&weights, "classifier.dense")?,
            output: Linear::load(&weights, "classifier.out_proj")?,
        })
    }

    /// For each passage, the log odds that it answers. They run from about -10 to 10.
    pub fn rank(&self, question: &str, passages: &[&str]) -> Result<Vec<f32>> {
        let ids = self.tokenizer.encode(&[&[question], passages].concat())?;
        let score = |passage: &Vec<u32>| {
            let (ids, _) = pair(&ids[0], passage);
            let states = self.bert.states(&ids, &vec![0; ids.len()])?;
            let hidden = self.hidden.apply(&states[..self.bert.width]);
            Ok(self.output.apply(&Vec::from_iter(hidden.into_iter().map(f32::tanh)))[0])
        };
        ids[1..].par_iter().map(score).collect()
    }
}
