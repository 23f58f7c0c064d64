//! The multilingual MiniLM, a BERT that gives a sentence and its translations nearly one vector.

use anyhow::Result;
use rayon::prelude::*;

use crate::base::{Logistic, vector};
use crate::models::bert::Bert;
use crate::models::hub::ModelFiles;
use crate::models::patience;
use crate::models::tokenizer::QuickTokenizer;

pub const MULTILINGUAL_ENCODER: &str =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// The length that it was trained on.
const MAX_TOKENS: usize = 128;

pub struct MultilingualEncoder {
    bert: Bert,
    tokenizer: QuickTokenizer,
}

impl MultilingualEncoder {
    /// From the cosine of a query and a passage to whether the passage is what was meant.
    pub const CALIBRATION: Logistic = Logistic { midpoint: 0.55, slope: 12.0 };
    /// The best of some dozens of unrelated passages has about this cosine.
    pub const RELATED: f32 = 0.35;

    pub fn load(files: &ModelFiles) -> Result<Self> {
        let (bert, tokenizer) =
            patience::join(|| Bert::load(files, ""), || QuickTokenizer::load(files));
        Ok(Self { bert: bert?, tokenizer: tokenizer? })
    }

    /// For each text, the mean of its tokens' states as a unit vector.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.tokenizer.encode(texts)?.into_par_iter().map(|ids| self.embed_tokens(ids)).collect()
    }

    fn embed_tokens(&self, mut ids: Vec<u32>) -> Result<Vec<f32>> {
        ids.drain(ids.len().min(MAX_TOKENS).saturating_sub(1)..ids.len().saturating_sub(1));
        let states = self.bert.states(&ids, &vec![0; ids.len()])?;
        Ok(vector::centre(states.chunks(self.bert.width)))
    }
}
