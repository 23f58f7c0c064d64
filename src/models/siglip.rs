//! SigLIP: pictures and phrases as vectors in one space.

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use serde::Deserialize;
use tokenizers::Tokenizer;
use tract_onnx::prelude::Tensor;

use super::graph::{Graph, Network, on_all_cores, values};
use super::hub::ModelFiles;
use super::tower::Tower;
use super::weights::{WEIGHTS_FILE, Weights};
use crate::base::{Fingerprint, vector};

pub const DEFAULT_ENCODER: &str = "google/siglip-base-patch16-224";

/// Ends a text, and pads it.
const END_TOKEN: &str = "</s>";

#[derive(Deserialize)]
struct Config {
    model_type: String,
    #[serde(default)]
    text_config: Tower,
    #[serde(default)]
    vision_config: Tower,
}

/// A SigLIP model on disk. Its towers are costly to prepare, so each is built on request.
pub struct Encoder {
    files: ModelFiles,
    config: Config,
    weights: Weights,
    fingerprint: Fingerprint,
}

impl Encoder {
    pub fn open(files: ModelFiles) -> Result<Self> {
        let config: Config = files.json("config.json")?;
        ensure!(
            config.model_type == "siglip",
            "the encoder {} is a {} model; use a SigLIP model, such as {DEFAULT_ENCODER}",
            files.name(),
            config.model_type
        );
        // Fetched along with the weights, so that an index built online can be searched offline.
        files.get("tokenizer.json")?;
        let path = files.get(WEIGHTS_FILE)?;
        Ok(Self {
            files,
            config,
            weights: Weights::open(&path)?,
            fingerprint: Fingerprint::of_file(&path)?,
        })
    }

    pub fn name(&self) -> &str {
        self.files.name()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub fn dimensions(&self) -> usize {
        self.config.vision_config.hidden_size
    }

    /// Pictures are stretched to a square of this side.
    pub fn picture_side(&self) -> u32 {
        self.config.vision_config.image_size as u32
    }

    pub fn picture_encoder(&self) -> Result<PictureEncoder> {
        let tower = self.config.vision_config.clone();
        let mut graph = Graph::new(&self.weights);
        let states = tower.see(&mut graph, "vision_model")?;

        // One learnt query attends to the patches, and so pools them.
        let head = |part| format!("vision_model.head.{part}");
        let width = tower.hidden_size;
        let probe =
            graph.constant(self.weights.tensor(&head("probe"))?.into_shape(&[1, width])?)?;
        let matrices = self.weights.tensor(&head("attention.in_proj_weight"))?;
        let biases = self.weights.tensor(&head("attention.in_proj_bias"))?;
        let mut project = |x, third: usize| {
            let (start, end) = (third * width, (third + 1) * width);
            graph.affine(x, matrices.slice(0, start, end)?, biases.slice(0, start, end)?)
        };
        let (query, key, value) = (project(probe, 0)?, project(states, 1)?, project(states, 2)?);
        let pooled = tower.attend(&mut graph, query, key, value)?;
        let pooled = graph.linear(pooled, &head("attention.out_proj"))?;
        let pooled = tower.feed_forward(&mut graph, pooled, &head("layernorm"), &head("mlp"))?;
        Ok(PictureEncoder { network: graph.finish(&[pooled])?, tower })
    }

    pub fn text_encoder(&self) -> Result<TextEncoder> {
        let tower = &self.config.text_config;
        let build = || {
            let mut graph = Graph::new(&self.weights);
            let tokens =
                graph.input(&[tower.max_position_embeddings.into(), tower.hidden_size.into()])?;
            let states = tower.encode(&mut graph, tokens, "text_model")?;
            let states =
                graph.layer_norm(states, "text_model.final_layer_norm", tower.layer_norm_eps)?;
            let projected = graph.linear(states, "text_model.head")?;
            graph.finish(&[projected])
        };
        let (network, tokenizer) = rayon::join(build, || self.files.tokenizer());
        let tokenizer = tokenizer?;
        let end = tokenizer
            .token_to_id(END_TOKEN)
            .with_context(|| format!("the tokenizer of {} is not SigLIP's", self.name()))?;
        Ok(TextEncoder {
            network: network?,
            tokenizer,
            end,
            tower: tower.clone(),
            weights: self.weights.clone(),
        })
    }
}

pub struct PictureEncoder {
    tower: Tower,
    network: Network,
}

impl PictureEncoder {
    /// A unit vector, computed on the calling thread.
    pub fn embed(&self, picture: &RgbImage) -> Result<Vec<f32>> {
        let outputs = self.network.run([self.tower.patches(picture)?])?;
        Ok(vector::unit(values(&outputs[0])?.to_vec()))
    }
}

pub struct TextEncoder {
    tower: Tower,
    weights: Weights,
    network: Network,
    tokenizer: Tokenizer,
    end: u32,
}

/// Unit vectors for a text.
pub struct TextEmbedding {
    /// For the whole text, as the model was trained.
    pub pooled: Vec<f32>,
    /// For each token, through the same projection.
    pub tokens: Vec<Vec<f32>>,
    /// Tokens past the model's length, which had no effect.
    pub dropped_tokens: usize,
}

impl TextEncoder {
    pub fn embed(&self, text: &str) -> Result<TextEmbedding> {
        let (length, width) = (self.tower.max_position_embeddings, self.tower.hidden_size);
        let encoding = self.tokenizer.encode(text, false).map_err(anyhow::Error::from_boxed)?;
        let kept = encoding.len().min(length.saturating_sub(1));
        // The model pools the last position and was trained without a mask: the padding matters.
        let mut ids = encoding.get_ids()[..kept].to_vec();
        ids.resize(length, self.end);
        let embedded = self.weights.rows("text_model.embeddings.token_embedding.weight", &ids)?;
        let input = Tensor::from_shape(&[length, width], &embedded)?;
        let outputs = on_all_cores(|| self.network.run([input]))?;
        let states = values(&outputs[0])?;
        let mut states =
            states.chunks(states.len() / length).map(|state| vector::unit(state.to_vec()));
        let pooled = states.next_back().context("the text tower gave no output")?;
        Ok(TextEmbedding {
            pooled,
            tokens: states.take(kept).collect(),
            dropped_tokens: encoding.len() - kept,
        })
    }
}
