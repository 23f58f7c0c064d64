//! BERT's encoder, which the models of text share.

use anyhow::Result;
use serde::Deserialize;
use tract_onnx::prelude::Tensor;

use super::hub::ModelFiles;
use crate::base::vector;
use crate::nn::{Graph, Network, Precision, Weights, gelu, values};

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    pub width: usize,
    network: Network,
    /// Most of the file is the token table, which is read row by row.
    weights: Weights,
    prefix: &'static str,
    first_place: u32,
}

impl Bert {
    /// `prefix` opens the name of each weight, as `roberta.` does in a model with a head.
    pub fn load(files: &ModelFiles, prefix: &'static str) -> Result<Self> {
        Self::load_layers(files, prefix, usize::MAX)
    }

    /// The same without the layers after the first `layers`.
    pub fn load_layers(files: &ModelFiles, prefix: &'static str, layers: usize) -> Result<Self> {
        let (mut config, weights): (Config, _) = (files.json("config.json")?, files.weights()?);
        config.num_hidden_layers = config.num_hidden_layers.min(layers);
        let network = network(&config, &weights, prefix)?;
        // RoBERTa keeps its first two positions for padding.
        let first_place = if config.model_type.ends_with("roberta") { 2 } else { 0 };
        Ok(Self { width: config.hidden_size, network, weights, prefix, first_place })
    }

    /// The last layer's state of each token, one after another. `types` gives each token's segment.
    pub fn states(&self, ids: &[u32], types: &[u32]) -> Result<Vec<f32>> {
        let rows = |table, ids: &[u32]| {
            self.weights.rows(&format!("{}embeddings.{table}.weight", self.prefix), ids)
        };
        let mut embedded = rows("word_embeddings", ids)?;
        let places = Vec::from_iter((self.first_place..).take(ids.len()));
        vector::add(&mut embedded, &rows("position_embeddings", &places)?);
        vector::add(&mut embedded, &rows("token_type_embeddings", types)?);
        let input = Tensor::from_shape(&[ids.len(), self.width], &embedded)?;
        Ok(values(&self.network.run([input])?[0])?.to_vec())
    }
}

fn network(config: &Config, weights: &Weights, prefix: &str) -> Result<Network> {
    let mut graph = Graph::new(weights).with_precision(Precision::Int8);
    let embedded = graph.input(&[graph.symbol("tokens"), config.hidden_size.into()])?;
    let first_norm = format!("{prefix}embeddings.LayerNorm");
    let mut states = graph.layer_norm(embedded, &first_norm, config.layer_norm_eps)?;
    for layer in 0..config.num_hidden_layers {
        let part = |part: &str| format!("{prefix}encoder.layer.{layer}.{part}");
        // BERT normalises after each residual connection.
        let add_to = |graph: &mut Graph<'_>, residual, x, name: &str| {
            let sum = graph.add(x, residual)?;
            graph.layer_norm(sum, &part(&format!("{name}.LayerNorm")), config.layer_norm_eps)
        };
        let mut project = |kind| graph.linear(states, &part(&format!("attention.self.{kind}")));
        let inputs = [project("query")?, project("key")?, project("value")?];
        let attended = graph.full_attention(config.num_attention_heads, inputs, None)?;
        let attended = graph.linear(attended, &part("attention.output.dense"))?;
        states = add_to(&mut graph, states, attended, "attention.output")?;
        let fed =
            graph.perceptron(states, [&part("intermediate.dense"), &part("output.dense")], gelu)?;
        states = add_to(&mut graph, states, fed, "output")?;
    }
    graph.finish(&[states])
}
