//! The multilingual MiniLM, a BERT that gives a sentence and its translations nearly one vector.

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;
use tract_onnx::prelude::Tensor;

use crate::base::{Logistic, vector};
use crate::models::hub::ModelFiles;
use crate::models::tokenizer::QuickTokenizer;
use crate::nn::{Graph, Network, Precision, Weights, values};

pub const MULTILINGUAL_ENCODER: &str =
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// The length that it was trained on.
const MAX_TOKENS: usize = 128;

#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

pub struct MultilingualEncoder {
    network: Network,
    tokenizer: QuickTokenizer,
    /// Four fifths of the file is the token table, which is read row by row.
    weights: Weights,
}

impl MultilingualEncoder {
    /// From the cosine of a query and a passage to whether the passage is what was meant.
    pub const CALIBRATION: Logistic = Logistic { midpoint: 0.55, slope: 12.0 };
    /// The best of some dozens of unrelated passages has about this cosine.
    pub const RELATED: f32 = 0.35;

    pub fn load(files: &ModelFiles) -> Result<Self> {
        let (config, weights) = (files.json("config.json")?, files.weights()?);
        let (network, tokenizer) =
            rayon::join(|| network(&config, &weights), || QuickTokenizer::load(files));
        Ok(Self { network: network?, tokenizer: tokenizer?, weights })
    }

    /// For each text, the mean of its tokens' states as a unit vector.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.tokenizer.encode(texts)?.into_par_iter().map(|ids| self.embed_tokens(ids)).collect()
    }

    fn embed_tokens(&self, mut ids: Vec<u32>) -> Result<Vec<f32>> {
        ids.drain(ids.len().min(MAX_TOKENS).saturating_sub(1)..ids.len().saturating_sub(1));
        let rows =
            |table, ids: &[u32]| self.weights.rows(&format!("embeddings.{table}.weight"), ids);
        let mut embedded = rows("word_embeddings", &ids)?;
        let places = Vec::from_iter(0..ids.len() as u32);
        vector::add(&mut embedded, &rows("position_embeddings", &places)?);
        let segment = rows("token_type_embeddings", &[0])?;
        embedded.chunks_mut(segment.len()).for_each(|token| vector::add(token, &segment));
        let input = Tensor::from_shape(&[ids.len(), segment.len()], &embedded)?;
        Ok(vector::centre(values(&self.network.run([input])?[0])?.chunks(segment.len())))
    }
}

fn network(config: &Config, weights: &Weights) -> Result<Network> {
    let mut graph = Graph::new(weights).with_precision(Precision::Int8);
    let embedded = graph.input(&[graph.symbol("tokens"), config.hidden_size.into()])?;
    let mut states = graph.layer_norm(embedded, "embeddings.LayerNorm", config.layer_norm_eps)?;
    for layer in 0..config.num_hidden_layers {
        let part = |part: &str| format!("encoder.layer.{layer}.{part}");
        // BERT normalises after each residual connection.
        let output = |graph: &mut Graph<'_>, x, residual, name: &str| {
            let projected = graph.linear(x, &part(&format!("{name}.dense")))?;
            let sum = graph.add(projected, residual)?;
            graph.layer_norm(sum, &part(&format!("{name}.LayerNorm")), config.layer_norm_eps)
        };
        let mut project = |kind| graph.linear(states, &part(&format!("attention.self.{kind}")));
        let inputs = [project("query")?, project("key")?, project("value")?];
        let attended = graph.full_attention(config.num_attention_heads, inputs, None)?;
        states = output(&mut graph, attended, states, "attention.output")?;
        let wide = graph.linear(states, &part("intermediate.dense"))?;
        let active = graph.gelu(wide)?;
        states = output(&mut graph, active, states, "output")?;
    }
    graph.finish(&[states])
}
