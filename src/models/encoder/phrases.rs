//! Texts as the fixed number of tokens that a text tower takes.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::models::hub::ModelFiles;
use crate::models::tokenizer::QuickTokenizer;

const SETTINGS_FILE: &str = "tokenizer_config.json";

pub struct Phrases {
    tokenizer: QuickTokenizer,
    padding: u32,
    length: usize,
}

pub struct Phrase {
    /// The text's tokens, its end marker, and padding.
    pub ids: Vec<u32>,
    /// The place of the end marker.
    pub end: usize,
    pub dropped: usize,
}

impl Phrases {
    pub fn fetch(files: &ModelFiles) -> Result<()> {
        files.get("tokenizer.json").and_then(|_| files.get(SETTINGS_FILE)).map(drop)
    }

    pub fn load(files: &ModelFiles, length: usize) -> Result<Self> {
        let (tokenizer, settings) =
            (QuickTokenizer::load(files)?, files.json::<Value>(SETTINGS_FILE)?);
        let token = &settings["pad_token"];
        let padding = token.as_str().or(token["content"].as_str());
        let padding =
            padding.and_then(|token| tokenizer.special_token(token)).with_context(|| {
                format!("the {SETTINGS_FILE} of {} names no padding token", files.name())
            })?;
        Ok(Self { tokenizer, padding, length })
    }

    /// CLIP and SigLIP were trained on lower case. SigLIP was also trained without a mask, and
    /// pools the last position, so the padding matters.
    pub fn encode(&self, text: &str) -> Result<Phrase> {
        let mut ids = self.tokenizer.encode(&[&text.to_lowercase()])?.concat();
        ensure!(!ids.is_empty() && self.length > 0, "the encoder's tokenizer gave no tokens");
        let end = ids.len().min(self.length) - 1;
        let dropped = ids.drain(end..ids.len() - 1).len();
        ids.resize(self.length, self.padding);
        Ok(Phrase { ids, end, dropped })
    }
}
