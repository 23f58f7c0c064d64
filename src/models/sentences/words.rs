//! Each word's state inside the multilingual MiniLM.

use anyhow::Result;
use rayon::prelude::*;

use crate::base::vector;
use crate::models::bert::Bert;
use crate::models::hub::ModelFiles;
use crate::models::patience;
use crate::models::tokenizer::QuickTokenizer;

/// The last three layers blend the words into the sentence's topic, and lose its grammar.
const LAYERS: usize = 9;
/// The model has 512 positions, two of them for its markers.
const MAX_TOKENS: usize = 510;

pub struct WordEncoder {
    bert: Bert,
    tokenizer: QuickTokenizer,
}

impl WordEncoder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let (bert, tokenizer) =
            patience::join(|| Bert::load_layers(files, "", LAYERS), || QuickTokenizer::load(files));
        Ok(Self { bert: bert?, tokenizer: tokenizer? })
    }

    /// For each sentence, a unit vector for each of its words.
    pub fn encode(&self, sentences: &[&[&str]]) -> Result<Vec<Vec<Vec<f32>>>> {
        let lower = Vec::from_iter(sentences.concat().into_iter().map(str::to_lowercase));
        let mut marked =
            self.tokenizer.encode(&Vec::from_iter(lower.iter().map(String::as_str)))?.into_iter();
        let sentences = Vec::from_iter(
            sentences.iter().map(|words| Vec::from_iter(marked.by_ref().take(words.len()))),
        );
        sentences.par_iter().map(|words| self.encode_words(words)).collect()
    }

    /// `words` holds each word's ids between the model's markers.
    fn encode_words(&self, words: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let Some([opening, .., closing]) = words.first().map(Vec::as_slice) else {
            return Ok(Vec::new());
        };
        let most = MAX_TOKENS / words.len();
        let pieces = Vec::from_iter(
            words.iter().map(|ids| &ids[1..ids.len() - 1]).map(|ids| &ids[..ids.len().min(most)]),
        );
        let ids = [&[*opening], &pieces.concat()[..], &[*closing]].concat();
        let states = self.bert.states(&ids, &vec![0; ids.len()])?;
        let mut tokens = states.chunks(self.bert.width).skip(1);
        let word = |ids: &&[u32]| {
            let mut state = vector::centre(tokens.by_ref().take(ids.len()));
            // A word may have no token, such as one of invisible characters.
            state.resize(self.bert.width, 0.0);
            state
        };
        Ok(pieces.iter().map(word).collect())
    }
}
