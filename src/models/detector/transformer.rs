//! DETR's encoder, decoder and heads: from a picture's features to a class and a box for each query.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use serde::Deserialize;
use tract_onnx::prelude::Tensor;

use crate::nn::{FeatureMap, Graph, Network, Weights, Wire, relu};

const NORM_EPSILON: f32 = 1e-5;
/// The longest wavelength of the positions, over the shortest.
const TEMPERATURE: f32 = 10_000.0;

/// Its part of `config.json`.
#[derive(Deserialize)]
pub struct Sizes {
    d_model: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
}

pub struct Transformer {
    network: Network,
    width: usize,
}

impl Transformer {
    pub fn load(weights: &Weights, sizes: &Sizes) -> Result<Self> {
        let (mut graph, width) = (Graph::new(weights), sizes.d_model);
        let fits = |heads: usize| heads > 0 && width > 0 && width.is_multiple_of(heads);
        ensure!(
            fits(sizes.encoder_attention_heads) && fits(sizes.decoder_attention_heads),
            "the heads in the model's config.json do not divide its width of {width}"
        );
        let projection = weights.tensor("model.input_projection.weight")?;
        let (tokens, channels) = (graph.symbol("tokens"), projection.len() / width);
        let features = graph.input(&[tokens.clone(), channels.into()])?;
        let positions = graph.input(&[tokens, width.into()])?;
        let bias = weights.tensor("model.input_projection.bias")?;
        let mut memory =
            graph.affine(features, projection.into_shape(&[width, channels])?, bias)?;
        for layer in 0..sizes.encoder_layers {
            let name = format!("model.encoder.layers.{layer}");
            let placed = graph.add(memory, positions)?;
            let (inputs, heads) = ([placed, placed, memory], sizes.encoder_attention_heads);
            memory = attend(&mut graph, memory, inputs, heads, &format!("{name}.self_attn"))?;
            memory = feed_forward(&mut graph, memory, &name)?;
        }

        let keys = graph.add(memory, positions)?;
        let queries = weights.tensor("model.query_position_embeddings.weight")?;
        let mut states = graph.constant(Tensor::zero::<f32>(queries.shape())?)?;
        let (queries, heads) = (graph.constant(queries)?, sizes.decoder_attention_heads);
        for layer in 0..sizes.decoder_layers {
            let name = format!("model.decoder.layers.{layer}");
            let placed = graph.add(states, queries)?;
            let inputs = [placed, placed, states];
            states = attend(&mut graph, states, inputs, heads, &format!("{name}.self_attn"))?;
            let inputs = [graph.add(states, queries)?, keys, memory];
            states = attend(&mut graph, states, inputs, heads, &format!("{name}.encoder_attn"))?;
            states = feed_forward(&mut graph, states, &name)?;
        }

        let states = graph.layer_norm(states, "model.decoder.layernorm", NORM_EPSILON)?;
        let logits = graph.linear(states, "class_labels_classifier")?;
        let classes = graph.softmax(logits)?;
        let mut boxes = graph.linear(states, "bbox_predictor.layers.0")?;
        for layer in 1..3 {
            boxes = graph.in_place(boxes, relu)?;
            boxes = graph.linear(boxes, &format!("bbox_predictor.layers.{layer}"))?;
        }
        Ok(Self { network: graph.finish(&[classes, boxes])?, width })
    }

    /// For each query: the probabilities of the classes, and the logits of its box.
    pub fn run(&self, features: &FeatureMap) -> Result<Vec<Tensor>> {
        let count = features.width * features.height;
        self.network.run([
            Tensor::from_shape(&[count, features.channels], &features.values)?,
            Tensor::from_shape(&[count, self.width], &self.positions(features))?,
        ])
    }

    /// Sines and cosines of each token's row, and then of its column.
    fn positions(&self, features: &FeatureMap) -> Vec<f32> {
        let half = self.width / 2;
        let waves = |count: usize| -> Vec<Vec<f32>> {
            let wave = |place: usize, nth: usize| {
                let slowness = TEMPERATURE.powf((nth / 2 * 2) as f32 / half as f32);
                let angle = (place + 1) as f32 / count as f32 * TAU / slowness;
                if nth.is_multiple_of(2) { angle.sin() } else { angle.cos() }
            };
            (0..count).map(|place| (0..half).map(|nth| wave(place, nth)).collect()).collect()
        };
        let (rows, columns) = (waves(features.height), waves(features.width));
        let pairs = rows.iter().flat_map(|row| columns.iter().map(move |column| [row, column]));
        pairs.flatten().flatten().copied().collect()
    }
}

/// With its residual connection from `x`, and the norm after that.
fn attend(
    graph: &mut Graph<'_>,
    x: Wire,
    inputs: [Wire; 3],
    heads: usize,
    name: &str,
) -> Result<Wire> {
    let mut project = |kind: &str, input| graph.linear(input, &format!("{name}.{kind}_proj"));
    let projected = [project("q", inputs[0])?, project("k", inputs[1])?, project("v", inputs[2])?];
    let attended = graph.full_attention(heads, projected, None)?;
    let attended = graph.linear(attended, &format!("{name}.out_proj"))?;
    let sum = graph.add(x, attended)?;
    graph.layer_norm(sum, &format!("{name}_layer_norm"), NORM_EPSILON)
}

fn feed_forward(graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<Wire> {
    let narrow = graph.perceptron(x, [&format!("{name}.fc1"), &format!("{name}.fc2")], relu)?;
    let sum = graph.add(x, narrow)?;
    graph.layer_norm(sum, &format!("{name}.final_layer_norm"), NORM_EPSILON)
}
