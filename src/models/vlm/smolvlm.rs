//! SmolVLM, the vision-language model that needs no server: its prompt, and how its reply is read.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::llama::{KvCache, Llama, LlamaConfig};
use super::prefixes::Prefixes;
use super::vision::Vision;
use crate::models::chat::{Choice, Picture, Reply, Tokens};
use crate::models::encoder::tower::Tower;
use crate::models::hub::ModelFiles;

/// Attention's work grows with the square of the prompt, and the model is lost long before this.
const MAX_TEXT_TOKENS: usize = 2048;
const AROUND_PICTURES: &str = "<fake_token_around_image>";
const END_OF_TURN: &str = "<end_of_utterance>";

#[derive(Deserialize)]
struct Config {
    scale_factor: usize,
    vision_config: Tower,
    text_config: LlamaConfig,
}

pub struct SmolVlm {
    vision: Vision,
    decoder: Llama,
    tokenizer: Tokenizer,
    prefixes: Prefixes,
}

impl SmolVlm {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let Config { scale_factor, vision_config, text_config } = files.json("config.json")?;
        let (tokenizer, weights) = (files.tokenizer()?, files.weights()?);
        Ok(Self {
            vision: Vision::new(vision_config, scale_factor, &weights)?,
            decoder: Llama::new(text_config, &weights)?,
            tokenizer,
            prefixes: Prefixes::default(),
        })
    }

    /// Decodes greedily, so the same pictures and prompt always give the same reply.
    pub fn answer(&self, pictures: &[Picture<'_>], text: &str, max_tokens: usize) -> Result<Reply> {
        let end = self.special(END_OF_TURN)?;
        self.after_prompt(pictures, text, "", |mut state, cache| {
            let (input, mut ids) = (cache.length() as u64, Vec::new());
            loop {
                let logits = self.decoder.logits(&state)?;
                let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                let best = best.context("the decoder gave no output")? as u32;
                ids.push(best);
                if best == end || ids.len() >= max_tokens {
                    break;
                }
                state = self.decoder.read(&self.decoder.embed(&[best])?, cache)?;
            }
            let text = self.tokenizer.decode(&ids, true).map_err(anyhow::Error::from_boxed)?;
            let tokens = Tokens { input, cached: 0, output: ids.len() as u64 };
            Ok(Reply::new(text.trim(), tokens, ids.last() != Some(&end)))
        })
    }

    /// Reads how likely each of the choice's answers is as the reply's next token.
    pub fn choose(&self, pictures: &[Picture<'_>], choice: &Choice) -> Result<Reply> {
        // It was taught to put this before a letter.
        let opening = if choice.is_yes_or_no() { "" } else { " Answer:" };
        self.after_prompt(pictures, &choice.prompt(), opening, |state, cache| {
            let mut weights = Vec::new();
            for answer in choice.answers() {
                let mut spellings = vec![self.word(&answer)?];
                if choice.is_yes_or_no() {
                    spellings.push(self.word(&answer.to_lowercase())?);
                }
                let logits = self.decoder.logits_of(&state, &spellings)?;
                weights.push(logits.into_iter().map(|logit| f64::from(logit).exp()).sum());
            }
            let tokens = Tokens { input: cache.length() as u64, cached: 0, output: 1 };
            Ok(choice.weighed(&weights, tokens))
        })
    }

    /// Reads one user message and the `opening` of the reply, and lets `go_on` continue from there.
    ///
    /// The pictures are always read apart from the text, so a cached prefix changes no result.
    fn after_prompt(
        &self,
        pictures: &[Picture<'_>],
        text: &str,
        opening: &str,
        go_on: impl FnOnce(Vec<f32>, &mut KvCache) -> Result<Reply>,
    ) -> Result<Reply> {
        let text = self.text(text)?;
        let limit = MAX_TEXT_TOKENS.min(self.decoder.config.max_position_embeddings);
        ensure!(
            text.len() <= limit,
            "the prompt is {} tokens long, and the embedded VLM takes {limit}; shorten it",
            text.len()
        );
        let turn = self.text(&format!("\nAssistant:{opening}"))?;
        let rest = self.decoder.embed(&[text, vec![self.special(END_OF_TURN)?], turn].concat())?;

        let parts = pictures.iter().map(|picture| (&picture.key, picture.time, picture.tiles));
        let key = format!("{:?}", parts.collect::<Vec<_>>());
        let mut cache = self.prefixes.take(&key).map_or_else(|| self.look(pictures), Ok)?;
        let length = cache.length();
        let reply = go_on(self.decoder.read(&rest, &mut cache)?, &mut cache)?;
        cache.truncate(length);
        self.prefixes.keep(key, cache);
        Ok(reply)
    }

    /// The model's chat template, up to the end of the pictures.
    fn look(&self, pictures: &[Picture<'_>]) -> Result<KvCache> {
        let words = |text: &str| self.decoder.embed(&self.text(text)?);
        let mut parts = vec![self.marks(&["<|im_start|>"])?, words("User:")?];
        if let [picture] = pictures {
            parts.push(self.picture(picture)?);
        } else {
            for picture in pictures {
                let seconds = picture.time as u64;
                parts.push(words(&format!(
                    "\nFrame from {:02}:{:02}:",
                    seconds / 60,
                    seconds % 60
                ))?);
                parts.push(self.picture(picture)?);
            }
            // Before a word, two line ends are two tokens.
            parts.push(words("\n")?.repeat(2));
        }
        let mut cache = self.decoder.empty_cache();
        self.decoder.read(&parts.concat(), &mut cache)?;
        Ok(cache)
    }

    /// The picture's tiles, if it is to have any, and then all of it.
    fn picture(&self, picture: &Picture<'_>) -> Result<Vec<f32>> {
        let (whole, mut embedded) = ((picture.decode)()?, Vec::new());
        if picture.tiles > 1 {
            let rows = self.vision.tiles(&whole, picture.tiles)?;
            for (row, tiles) in (1..).zip(&rows) {
                for (column, tile) in (1..).zip(tiles) {
                    let place = format!("<row_{row}_col_{column}>");
                    embedded.extend(self.marks(&[AROUND_PICTURES, &place])?);
                    embedded.extend_from_slice(&self.vision.features(tile)?);
                }
                let line_end = if row == rows.len() { "\n\n" } else { "\n" };
                embedded.extend(self.decoder.embed(&self.text(line_end)?)?);
            }
        }
        embedded.extend(self.marks(&[AROUND_PICTURES, "<global-img>"])?);
        embedded.extend_from_slice(&self.vision.features(&whole)?);
        embedded.extend(self.marks(&[AROUND_PICTURES])?);
        Ok(embedded)
    }

    fn marks(&self, tokens: &[&str]) -> Result<Vec<f32>> {
        let ids: Vec<u32> =
            tokens.iter().map(|token| self.special(token)).collect::<Result<_>>()?;
        self.decoder.embed(&ids)
    }

    fn text(&self, text: &str) -> Result<Vec<u32>> {
        let encoded = self.tokenizer.encode(text, false).map_err(anyhow::Error::from_boxed)?;
        Ok(encoded.get_ids().to_vec())
    }

    /// The token that begins `word` after a space.
    fn word(&self, word: &str) -> Result<u32> {
        self.text(&format!(" {word}"))?.first().copied().context("the VLM's tokenizer drops words")
    }

    fn special(&self, token: &str) -> Result<u32> {
        self.tokenizer
            .token_to_id(token)
            .with_context(|| format!("the VLM is not a SmolVLM: it has no {token} token"))
    }
}
