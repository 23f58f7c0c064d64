//! An English RoBERTa that marks the words of a passage which answer a question, or says that none do.

use std::ops::Range;

use anyhow::{Error, Result};
use tokenizers::Tokenizer;

use super::pair::{Linear, pair};
use crate::models::bert::Bert;
use crate::models::hub::ModelFiles;
use crate::models::patience;

pub const EXTRACTOR: &str = "deepset/tinyroberta-squad2";

const MAX_ANSWER_TOKENS: usize = 30;

pub struct Extractor {
    bert: Bert,
    tokenizer: Tokenizer,
    /// Scores each token as an answer's first and as its last.
    head: Linear,
}

pub struct Extract {
    /// In the passage.
    pub bytes: Range<usize>,
    /// How far these words outscore there being no answer. It runs from about -20 to 20.
    pub margin: f32,
}

impl Extractor {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let head = Linear::load(&files.weights()?, "qa_outputs")?;
        let (bert, tokenizer) =
            patience::join(|| Bert::load(files, "roberta."), || files.tokenizer());
        Ok(Self { bert: bert?, tokenizer: tokenizer?, head })
    }

    /// Whether a word in lower case has a token to itself, as common words and names do and slips do not.
    pub fn knows(&self, word: &str) -> bool {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        let spellings = [format!("Ġ{word}"), format!("Ġ{}{rest}", first.to_uppercase())];
        spellings.iter().any(|token| self.tokenizer.token_to_id(token).is_some())
    }

    /// The likeliest words. There are none only in an empty passage.
    pub fn extract(&self, question: &str, passage: &str) -> Result<Option<Extract>> {
        let encode = |text| self.tokenizer.encode(text, true).map_err(Error::from_boxed);
        let encoded = encode(passage)?;
        let (ids, opening) = pair(encode(question)?.get_ids(), encoded.get_ids());
        let states = self.bert.states(&ids, &vec![0; ids.len()])?;
        let scores: Vec<_> =
            states.chunks(self.bert.width).map(|own| self.head.apply(own)).collect();
        let (no_answer, closing) = (scores[0][0] + scores[0][1], ids.len() - 1);
        let runs = (opening + 1..closing).flat_map(|first| {
            (first..closing.min(first + MAX_ANSWER_TOKENS)).map(move |last| (first, last))
        });
        let offset = |token: usize| encoded.get_offsets()[token - opening];
        let extracts = runs.map(|(first, last)| Extract {
            bytes: offset(first).0..offset(last).1,
            margin: scores[first][0] + scores[last][1] - no_answer,
        });
        let has_words = |extract: &Extract| {
            passage
                .get(extract.bytes.clone())
                .is_some_and(|text| text.contains(char::is_alphanumeric))
        };
        Ok(extracts.filter(has_words).max_by(|a, b| a.margin.total_cmp(&b.margin)))
    }
}
