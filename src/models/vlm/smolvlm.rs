//! SmolVLM, the vision-language model that needs no server: its prompt, and how its reply is read.

use anyhow::{Context, Result, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use tokenizers::Tokenizer;

use super::config::LlamaConfig;
use super::llama::{KvCache, Llama};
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
    #[serde(deserialize_with = "vision_tower")]
    vision_config: Tower,
    text_config: LlamaConfig,
}

/// What the file leaves out has Idefics3's default, which is not always SigLIP's.
fn vision_tower<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tower, D::Error> {
    let mut written = Map::deserialize(deserializer)?;
    for (name, value) in [("hidden_size", 1152), ("num_attention_heads", 16), ("patch_size", 32)] {
        written.entry(name).or_insert(value.into());
    }
    Tower::deserialize(Value::Object(written)).map_err(D::Error::custom)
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
            let tokens = Tokens { input, output: ids.len() as u64, ..Tokens::default() };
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
            let tokens = Tokens { input: cache.length() as u64, output: 1, ..Tokens::default() };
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
        let mut parts = vec![self.mark("<|im_start|>")?, words("User:")?];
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
                    embedded.extend(self.opening(&place)?);
                    embedded.extend_from_slice(&self.vision.features(tile)?);
                }
                let line_end = if row == rows.len() { "\n\n" } else { "\n" };
                embedded.extend(self.decoder.embed(&self.text(line_end)?)?);
            }
        }
        embedded.extend(self.opening("<global-img>")?);
        embedded.extend_from_slice(&self.vision.features(&whole)?);
        embedded.extend(self.mark(AROUND_PICTURES)?);
        Ok(embedded)
    }

    /// What stands before a picture or a tile.
    fn opening(&self, place: &str) -> Result<Vec<f32>> {
        let ids = [vec![self.special(AROUND_PICTURES)?], token_or_text(&self.tokenizer, place)?];
        self.decoder.embed(&ids.concat())
    }

    fn mark(&self, token: &str) -> Result<Vec<f32>> {
        self.decoder.embed(&[self.special(token)?])
    }

    fn text(&self, text: &str) -> Result<Vec<u32>> {
        encode(&self.tokenizer, text)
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

fn encode(tokenizer: &Tokenizer, text: &str) -> Result<Vec<u32>> {
    Ok(tokenizer.encode(text, false).map_err(anyhow::Error::from_boxed)?.get_ids().to_vec())
}

/// The first SmolVLM has no tokens for a picture's places, and was trained on them spelt out.
fn token_or_text(tokenizer: &Tokenizer, place: &str) -> Result<Vec<u32>> {
    tokenizer.token_to_id(place).map_or_else(|| encode(tokenizer, place), |id| Ok(vec![id]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_place_that_has_no_token_is_spelt_out() {
        let vocabulary = json!({"<": 0, "global": 1, "-": 2, "img": 3, ">": 4, "<row_1_col_1>": 5});
        let model = json!({"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"});
        let file = json!({"model": model, "pre_tokenizer": {"type": "Whitespace"}});
        let tokenizer: Tokenizer = file.to_string().parse().unwrap();
        assert_eq!(token_or_text(&tokenizer, "<global-img>").unwrap(), [0, 1, 2, 3, 4]);
        assert_eq!(token_or_text(&tokenizer, "<row_1_col_1>").unwrap(), [5]);
    }

    #[test]
    fn a_vision_tower_has_the_defaults_of_idefics3() {
        let tower = vision_tower(json!({"patch_size": 14})).unwrap();
        assert_eq!(
            (tower.hidden_size, tower.num_attention_heads, tower.patch_size),
            (1152, 16, 14)
        );
    }
}
