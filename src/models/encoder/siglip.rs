//! SigLIP and SigLIP 2, of any fixed size, from their publisher's safetensors.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tract_onnx::prelude::Tensor;

use super::calibration::Calibration;
use super::names::DEFAULT_ENCODER;
use super::tower::Tower;
use super::towers::{Facts, Fidelity, PictureTower, TextTower, Towers};
use crate::models::hub::ModelFiles;
use crate::nn::{Graph, Merging, Precision, Weights, on_all_cores, values};

#[derive(Deserialize)]
struct Config {
    model_type: String,
    #[serde(default)]
    text_config: Tower,
    #[serde(default)]
    vision_config: Tower,
}

pub struct Siglip {
    config: Config,
    weights: Weights,
}

impl Siglip {
    pub(super) fn open(files: &ModelFiles) -> Result<(Facts, Box<dyn Towers>)> {
        let config: Config = files.json("config.json")?;
        ensure!(
            config.model_type == "siglip",
            "the encoder {} is a {} model; use a SigLIP model, such as {DEFAULT_ENCODER}, \
             or a folder with CLIP or SigLIP exported to ONNX",
            files.name(),
            config.model_type
        );
        let weights = files.weights()?;
        let facts = Facts {
            fingerprint: weights.fingerprint()?,
            picture_side: config.vision_config.image_size as u32,
            text_length: config.text_config.max_position_embeddings,
            calibration: Calibration::of_files(files)?,
        };
        Ok((facts, Box::new(Self { config, weights })))
    }

    fn graph(&self, fidelity: Fidelity) -> Graph<'_> {
        let precision =
            if fidelity == Fidelity::Exact { Precision::Exact } else { Precision::Int8 };
        Graph::new(&self.weights).with_precision(precision)
    }
}

impl Towers for Siglip {
    fn pictures(&self, fidelity: Fidelity) -> Result<PictureTower> {
        let tower = self.config.vision_config.clone();
        let mut graph = self.graph(fidelity);
        let merging = match fidelity {
            Fidelity::Low => Merging { left: 0.15, exponent: 2.0 },
            Fidelity::Normal => Merging { left: 0.35, exponent: 1.0 },
            Fidelity::Exact => Merging::NONE,
        };
        let patches = tower.encode_patches(&mut graph, "vision_model", merging)?;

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
        let inputs = [project(probe, 0)?, project(patches.states, 1)?, project(patches.states, 2)?];
        let pooled = graph.full_attention(tower.num_attention_heads, inputs, patches.sizes)?;
        // For one token floats cost little, and an error here is not averaged away.
        let mut graph = graph.with_precision(Precision::Exact);
        let pooled = graph.linear(pooled, &head("attention.out_proj"))?;
        let pooled = tower.feed_forward(&mut graph, pooled, &head("layernorm"), &head("mlp"))?;
        let network = graph.finish(&[pooled])?;
        Ok(Box::new(move |picture| Ok(values(&network.run([tower.patches(picture)?])?[0])?.into())))
    }

    fn text(&self, fidelity: Fidelity) -> Result<TextTower> {
        let (tower, weights) = (&self.config.text_config, self.weights.clone());
        let (length, width) = (tower.max_position_embeddings, tower.hidden_size);
        let mut graph = self.graph(fidelity);
        let tokens = graph.input(&[length.into(), width.into()])?;
        let states = tower.encode(&mut graph, tokens, "text_model", Merging::NONE)?.states;
        let states =
            graph.layer_norm(states, "text_model.final_layer_norm", tower.layer_norm_eps)?;
        let projected = graph.linear(states, "text_model.head")?;
        let network = graph.finish(&[projected])?;
        Ok(Box::new(move |phrase| {
            let embedded =
                weights.rows("text_model.embeddings.token_embedding.weight", &phrase.ids)?;
            let input = Tensor::from_shape(&[length, width], &embedded)?;
            let outputs = on_all_cores(|| network.run([input]))?;
            let states = values(&outputs[0])?;
            let mut states = states.chunks(states.len() / length).map(Vec::from);
            Ok((states.next_back().unwrap_or_default(), states.take(phrase.end).collect()))
        }))
    }
}
