//! Whisper's encoder of 30 seconds.
//!
//! Neighbouring tokens that are alike are merged on the way, as are all those of silence.

use anyhow::Result;
use tract_onnx::prelude::Tensor;

use super::config::{Config, EPSILON, POSITIONS};
use super::decoder::Sound;
use crate::nn::{
    Graph, Memory, Merging, Network, Precision, Tokens, Weights, Wire, exact_gelu, values,
};

/// Merging sooner, or more, costs words in dense speech.
const MERGING: Merging = Merging { left: 0.5, exponent: 1.0 };

pub struct Encoder {
    bands: usize,
    /// Its outputs are the tokens' sizes, and then keys and values for each layer of the decoder.
    network: Network,
}

impl Encoder {
    pub fn new(config: &Config, weights: &Weights) -> Result<Self> {
        let mut graph = Graph::new(weights).with_precision(Precision::Int8);
        let mut tokens = Tokens { states: config.embed_sound(&mut graph)?, sizes: None };
        for layer in 0..config.encoder_layers {
            let name = format!("model.encoder.layers.{layer}");
            let (own, x) = (format!("{name}.self_attn"), tokens.states);
            let normal = graph.layer_norm(x, &format!("{own}_layer_norm"), EPSILON)?;
            let queries = graph.linear(normal, &format!("{own}.q_proj"))?;
            let [keys, values] = keys_and_values(&mut graph, normal, &own)?;
            let heads = config.encoder_attention_heads;
            let mixed = graph.full_attention(heads, [queries, keys, values], tokens.sizes)?;
            let attended = graph.linear(mixed, &format!("{own}.out_proj"))?;
            tokens.states = graph.add(x, attended)?;

            let depth = (layer + 1) as f32 / config.encoder_layers as f32;
            tokens =
                graph.merge_neighbours(tokens, normal, MERGING.tokens_left(POSITIONS, depth))?;
            tokens.states = feed_forward(&mut graph, tokens.states, &name)?;
        }
        let x = graph.layer_norm(tokens.states, "model.encoder.layer_norm", EPSILON)?;
        let mut outputs = vec![graph.sizes_of(tokens)?];
        for layer in 0..config.decoder_layers {
            let name = format!("model.decoder.layers.{layer}.encoder_attn");
            outputs.extend(keys_and_values(&mut graph, x, &name)?);
        }
        Ok(Self { bands: config.num_mel_bins, network: graph.finish(&outputs)? })
    }

    /// `spectrogram` has two mel frames for each position.
    pub fn encode(&self, spectrogram: &[f32]) -> Result<Sound> {
        let bands = self.bands;
        let padded = [&vec![0.0; bands], spectrogram, &vec![0.0; bands]].concat();
        let frames = (0..2).flat_map(|parity| (parity..2 * POSITIONS).step_by(2));
        let rows: Vec<&[f32]> = frames.map(|frame| &padded[frame * bands..][..3 * bands]).collect();
        let input = Tensor::from_shape(&[2 * POSITIONS, 3 * bands], &rows.concat())?;
        let outputs = self.network.run([input])?;
        let remember = |pair: &[Tensor]| {
            let mut memory = Memory::default();
            memory.extend(values(&pair[0])?, values(&pair[1])?);
            Ok(memory)
        };
        let memories = outputs[1..].chunks(2).map(remember).collect::<Result<_>>()?;
        Ok(Sound { memories, sizes: values(&outputs[0])?.to_vec() })
    }
}

impl Config {
    /// The two convolutions, as matrix products. An input row is a frame with its neighbours, and
    /// the even frames come first, because the second convolution is centred on those alone.
    fn embed_sound(&self, graph: &mut Graph<'_>) -> Result<Wire> {
        let convolve = |graph: &mut Graph<'_>, rows, name: &str| {
            let tensor = |part| graph.weights.tensor(&format!("model.encoder.{name}.{part}"));
            let kernel = tensor("weight")?.permute_axes(&[0, 2, 1])?;
            let shape = [self.d_model, kernel.len() / self.d_model];
            let product = graph.affine(rows, kernel.into_shape(&shape)?, tensor("bias")?)?;
            graph.in_place(product, exact_gelu)
        };
        let rows = graph.input(&[(2 * POSITIONS).into(), (3 * self.num_mel_bins).into()])?;
        let frames = convolve(graph, rows, "conv1")?;
        let (even, after) = (
            graph.slice(frames, 0, 0, POSITIONS)?,
            graph.slice(frames, 0, POSITIONS, 2 * POSITIONS)?,
        );
        let padding = graph.constant(Tensor::zero::<f32>(&[1, self.d_model])?)?;
        let before = graph.slice(after, 0, 0, POSITIONS - 1)?;
        let before = graph.concat(0, &[padding, before])?;
        let rows = graph.concat(1, &[before, even, after])?;
        let x = convolve(graph, rows, "conv2")?;
        let positions = graph.weight("model.encoder.embed_positions.weight")?;
        graph.add(x, positions)
    }
}

fn keys_and_values(graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<[Wire; 2]> {
    let keys = graph.linear_without_bias(x, &format!("{name}.k_proj"))?;
    Ok([keys, graph.linear(x, &format!("{name}.v_proj"))?])
}

fn feed_forward(graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<Wire> {
    let normal = graph.layer_norm(x, &format!("{name}.final_layer_norm"), EPSILON)?;
    let narrow =
        graph.perceptron(normal, [&format!("{name}.fc1"), &format!("{name}.fc2")], exact_gelu)?;
    graph.add(x, narrow)
}
