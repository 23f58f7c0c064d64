//! SmolVLM, the vision-language model that needs no server. It sees one picture at a time.

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use serde::Deserialize;
use tokenizers::Tokenizer;
use tract_onnx::prelude::Tensor;

use super::llama::{Llama, LlamaConfig};
use crate::media;
use crate::models::chat::{Reply, Tokens};
use crate::models::encoder::tower::{Merging, Tower};
use crate::models::hub::ModelFiles;
use crate::nn::{Graph, Network, Precision, on_all_cores, values};

/// Attention's memory grows with the square of the prompt, and the model is lost long before this.
const MAX_PROMPT_TOKENS: usize = 2048;

#[derive(Deserialize)]
struct Config {
    /// Squares of this many patches a side become one token.
    scale_factor: usize,
    vision_config: Tower,
    text_config: LlamaConfig,
}

pub struct SmolVlm {
    tower: Tower,
    scale_factor: usize,
    vision: Network,
    connector: Network,
    decoder: Llama,
    tokenizer: Tokenizer,
}

/// A picture as tokens that the decoder can read.
pub struct ImageFeatures(Vec<f32>);

impl SmolVlm {
    /// `precision` is that of the vision tower, which is most of the work.
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self> {
        let Config { scale_factor, vision_config: tower, text_config } =
            files.json("config.json")?;
        let tokenizer = files.tokenizer()?;
        let weights = files.weights()?;
        let build_vision = || -> Result<_> {
            let mut vision = Graph::new(&weights).with_precision(precision);
            // The connector needs every patch in its place.
            let states =
                tower.encode_patches(&mut vision, "model.vision_model", Merging::NONE)?.states;
            let mut connector = Graph::new(&weights);
            let count = (tower.patches_per_side() / scale_factor).pow(2);
            let squares = connector
                .input(&[count.into(), (tower.hidden_size * scale_factor.pow(2)).into()])?;
            let tokens = connector
                .linear_without_bias(squares, "model.connector.modality_projection.proj")?;
            Ok((vision.finish(&[states])?, connector.finish(&[tokens])?))
        };
        let (built, decoder) = rayon::join(build_vision, || Llama::new(text_config, &weights));
        let (vision, connector) = built?;
        Ok(Self { tower, scale_factor, vision, connector, decoder: decoder?, tokenizer })
    }

    pub fn encode_image(&self, picture: &RgbImage) -> Result<ImageFeatures> {
        let side = self.tower.image_size as u32;
        let patches = self.tower.patches(&media::resize(picture, side, side)?)?;
        on_all_cores(|| {
            let states = self.vision.run([patches])?;
            let tokens = self.connector.run([self.gather_squares(values(&states[0])?)?])?;
            Ok(ImageFeatures(values(&tokens[0])?.to_vec()))
        })
    }

    /// Decodes greedily, so the same picture and prompt always give the same reply.
    pub fn answer(
        &self,
        features: &ImageFeatures,
        prompt: &str,
        max_tokens: usize,
    ) -> Result<Reply> {
        let mut embedded = self.conversation(features, prompt)?;
        let input = embedded.len() / self.decoder.config.hidden_size;
        let limit = MAX_PROMPT_TOKENS.min(self.decoder.config.max_position_embeddings);
        ensure!(
            input <= limit,
            "the prompt is {input} tokens long, and the embedded VLM takes {limit}; shorten it"
        );
        let end = self.special("<end_of_utterance>")?;
        let mut cache = self.decoder.empty_cache()?;
        let mut ids = Vec::new();
        while ids.len() < max_tokens && ids.last() != Some(&end) {
            let logits = on_all_cores(|| self.decoder.read(&embedded, &mut cache))?;
            let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
            let best = best.context("the decoder gave no output")? as u32;
            ids.push(best);
            embedded = self.decoder.embed(&[best])?;
        }
        Ok(Reply {
            text: self
                .tokenizer
                .decode(&ids, true)
                .map_err(anyhow::Error::from_boxed)?
                .trim()
                .to_owned(),
            tokens: Tokens { input: input as u64, cached: 0, output: ids.len() as u64 },
            is_truncated: ids.last() != Some(&end),
        })
    }

    /// The model's chat template for one user message, embedded.
    fn conversation(&self, features: &ImageFeatures, prompt: &str) -> Result<Vec<f32>> {
        let around = vec![self.special("<fake_token_around_image>")?];
        let before = [
            vec![self.special("<|im_start|>")?],
            self.text("User:")?,
            around.clone(),
            vec![self.special("<global-img>")?],
        ];
        let after = [
            around,
            self.text(prompt)?,
            vec![self.special("<end_of_utterance>")?],
            self.text("\nAssistant:")?,
        ];
        Ok([
            self.decoder.embed(&before.concat())?,
            features.0.clone(),
            self.decoder.embed(&after.concat())?,
        ]
        .concat())
    }

    /// The pixel shuffle: each square of patches becomes one row, read row by row.
    fn gather_squares(&self, states: &[f32]) -> Result<Tensor> {
        let (factor, width) = (self.scale_factor, self.tower.hidden_size);
        let side = self.tower.patches_per_side() / factor;
        Tensor::from_shape(&[side, factor, side, factor * width], states)?
            .permute_axes(&[0, 2, 1, 3])?
            .into_shape(&[side * side, factor * factor * width])
    }

    fn text(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode(text, false)
            .map_err(anyhow::Error::from_boxed)?
            .get_ids()
            .to_vec())
    }

    fn special(&self, token: &str) -> Result<u32> {
        self.tokenizer
            .token_to_id(token)
            .with_context(|| format!("the VLM is not a SmolVLM: it has no {token} token"))
    }
}
