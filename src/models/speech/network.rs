//! Whisper's two networks: an encoder of 30 seconds, and a decoder that reads one token at a time.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tract_onnx::prelude::{TDim, TValue, Tensor};
use tract_onnx::tract_core::ops::change_axes::AxisOp;
use tract_onnx::tract_core::ops::nn::gelu_exact::gelu_exact;

use super::attention;
use crate::nn::{Graph, Network, Precision, Weights, Wire, values};

/// The encoder's positions, one for each 20 ms audio frame.
pub const POSITIONS: usize = 1500;
const EPSILON: f32 = 1e-5;
const TOKENS: &str = "model.decoder.embed_tokens";

#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    pub num_mel_bins: usize,
    pub max_target_positions: usize,
    pub vocab_size: usize,
    pub decoder_layers: usize,
    pub decoder_attention_heads: usize,
    d_model: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
}

pub struct Networks {
    pub config: Config,
    weights: Weights,
    encoder: Network,
    decoder: Network,
}

/// The KV cache of a window's sound and of the tokens read so far, two tensors a layer.
#[derive(Clone)]
pub struct State {
    sound: Vec<TValue>,
    tokens: Vec<Tensor>,
    pub length: usize,
}

pub struct Prediction {
    /// For each token, of coming next.
    pub probabilities: Vec<f32>,
    /// For each position, how much the heads that follow the speech looked at it.
    pub attention: Vec<f32>,
}

impl Networks {
    /// `aligned` lists the heads, as layer and head, whose attention follows the speech.
    pub fn new(config: Config, weights: &Weights, aligned: &[[usize; 2]]) -> Result<Self> {
        let divides = |heads| config.d_model.checked_rem(heads) == Some(0);
        ensure!(
            divides(config.encoder_attention_heads) && divides(config.decoder_attention_heads),
            "its config.json gives a width that the heads do not divide"
        );
        let (encoder, decoder) =
            rayon::join(|| config.encoder(weights), || config.decoder(weights, aligned));
        Ok(Self { encoder: encoder?, decoder: decoder?, config, weights: weights.clone() })
    }

    /// `spectrogram` has two mel frames for each position.
    pub fn encode(&self, spectrogram: &[f32]) -> Result<State> {
        let Config { num_mel_bins: bands, decoder_attention_heads: heads, .. } = self.config;
        let padded = [&vec![0.0; bands], spectrogram, &vec![0.0; bands]].concat();
        let frames = (0..2).flat_map(|parity| (parity..2 * POSITIONS).step_by(2));
        let rows: Vec<&[f32]> = frames.map(|frame| &padded[frame * bands..][..3 * bands]).collect();
        let input = Tensor::from_shape(&[2 * POSITIONS, 3 * bands], &rows.concat())?;
        let sound: Vec<TValue> = self.encoder.run([input])?.into_iter().map(Into::into).collect();
        let empty = Tensor::zero::<f32>(&[heads, 0, self.config.d_model / heads])?;
        Ok(State { tokens: vec![empty; sound.len()], sound, length: 0 })
    }

    pub fn read(&self, token: u32, state: &mut State) -> Result<Prediction> {
        let mut embedded = self.weights.rows(&format!("{TOKENS}.weight"), &[token])?;
        let place =
            self.weights.rows("model.decoder.embed_positions.weight", &[state.length as u32])?;
        embedded.iter_mut().zip(place).for_each(|(value, place)| *value += place);
        let embedded = Tensor::from_shape(&[1, embedded.len()], &embedded)?;
        let own = [embedded].into_iter().chain(state.tokens.drain(..)).map(TValue::from);
        state.tokens = self.decoder.run(own.chain(state.sound.iter().cloned()))?;
        state.length += 1;
        let results = state.tokens.split_off(state.sound.len());
        Ok(Prediction {
            probabilities: values(&results[0])?.to_vec(),
            attention: values(&results[1])?.to_vec(),
        })
    }
}

impl Config {
    /// Its outputs are the keys and values that each layer of the decoder attends to.
    fn encoder(&self, weights: &Weights) -> Result<Network> {
        let mut graph = Graph::new(weights).with_precision(Precision::Int8);
        let mut x = self.embed_sound(&mut graph)?;
        for layer in 0..self.encoder_layers {
            let name = format!("model.encoder.layers.{layer}");
            let normal = graph.layer_norm(x, &format!("{name}.self_attn_layer_norm"), EPSILON)?;
            let attended = self.attend_all(&mut graph, normal, &format!("{name}.self_attn"))?;
            x = graph.add(x, attended)?;
            x = feed_forward(&mut graph, x, &name)?;
        }
        let x = graph.layer_norm(x, "model.encoder.layer_norm", EPSILON)?;
        let mut outputs = Vec::new();
        for layer in 0..self.decoder_layers {
            let name = format!("model.decoder.layers.{layer}.encoder_attn");
            for projected in keys_and_values(&mut graph, x, &name)? {
                outputs.push(self.by_head(&mut graph, projected)?);
            }
        }
        graph.finish(&outputs)
    }

    /// The two convolutions, as matrix products. An input row is a frame with its neighbours, and
    /// the even frames come first, because the second convolution is centred on those alone.
    fn embed_sound(&self, graph: &mut Graph<'_>) -> Result<Wire> {
        let convolve = |graph: &mut Graph<'_>, rows, name: &str| {
            let tensor = |part| graph.weights.tensor(&format!("model.encoder.{name}.{part}"));
            let kernel = tensor("weight")?.permute_axes(&[0, 2, 1])?;
            let shape = [self.d_model, kernel.len() / self.d_model];
            let product = graph.affine(rows, kernel.into_shape(&shape)?, tensor("bias")?)?;
            graph.wire(gelu_exact(), &[product])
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

    fn attend_all(&self, graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<Wire> {
        let queries = graph.linear(x, &format!("{name}.q_proj"))?;
        let [keys, values] = keys_and_values(graph, x, name)?;
        let mixed =
            graph.full_attention(self.encoder_attention_heads, [queries, keys, values], None)?;
        graph.linear(mixed, &format!("{name}.out_proj"))
    }

    fn decoder(&self, weights: &Weights, aligned: &[[usize; 2]]) -> Result<Network> {
        let mut graph = Graph::new(weights).with_precision(Precision::Int8);
        let mut x = graph.input(&[1.into(), self.d_model.into()])?;
        let (heads, past) = (self.decoder_attention_heads, graph.symbol("past"));
        let mut caches = |length: TDim| -> Result<Vec<Wire>> {
            let shape = [heads.into(), length, (self.d_model / heads).into()];
            (0..2 * self.decoder_layers).map(|_| graph.input(&shape)).collect()
        };
        let (mut tokens, sound) = (caches(past)?, caches(POSITIONS.into())?);
        let mut looks = graph.constant(Tensor::zero::<f32>(&[1, 1, POSITIONS])?)?;
        for (layer, (tokens, sound)) in tokens.chunks_mut(2).zip(sound.chunks(2)).enumerate() {
            let name = format!("model.decoder.layers.{layer}");
            let (own, cross) = (format!("{name}.self_attn"), format!("{name}.encoder_attn"));
            let normal = graph.layer_norm(x, &format!("{own}_layer_norm"), EPSILON)?;
            for (cache, new) in tokens.iter_mut().zip(keys_and_values(&mut graph, normal, &own)?) {
                let new = self.by_head(&mut graph, new)?;
                *cache = graph.concat(1, &[*cache, new])?;
            }
            let (attended, _) = self.attend_one(&mut graph, normal, tokens, &own)?;
            x = graph.add(x, attended)?;

            let normal = graph.layer_norm(x, &format!("{cross}_layer_norm"), EPSILON)?;
            let (attended, attention) = self.attend_one(&mut graph, normal, sound, &cross)?;
            for &[_, head] in aligned.iter().filter(|[at, head]| *at == layer && *head < heads) {
                let look = graph.slice(attention, 0, head, head + 1)?;
                looks = graph.add(looks, look)?;
            }
            x = graph.add(x, attended)?;
            x = feed_forward(&mut graph, x, &name)?;
        }
        let x = graph.layer_norm(x, "model.decoder.layer_norm", EPSILON)?;
        let logits = graph.linear_without_bias(x, TOKENS)?;
        tokens.extend([graph.softmax(logits)?, looks]);
        graph.finish(&tokens)
    }

    /// What one token takes from `memory`, which is keys and values, and its attention over them.
    fn attend_one(
        &self,
        graph: &mut Graph<'_>,
        x: Wire,
        memory: &[Wire],
        name: &str,
    ) -> Result<(Wire, Wire)> {
        let query = graph.linear(x, &format!("{name}.q_proj"))?;
        let query = self.by_head(graph, query)?;
        let (mixed, attention) = attention::attend(graph, query, memory[0], memory[1])?;
        let mixed = graph.wire(AxisOp::Move(0, 1), &[mixed])?;
        let mixed = graph.reshape_tokens(mixed, &[self.d_model])?;
        Ok((graph.linear(mixed, &format!("{name}.out_proj"))?, attention))
    }

    /// From `[tokens, width]` to `[heads, tokens, a head's width]`.
    fn by_head(&self, graph: &mut Graph<'_>, x: Wire) -> Result<Wire> {
        let heads = self.decoder_attention_heads;
        let split = graph.reshape_tokens(x, &[heads, self.d_model / heads])?;
        graph.wire(AxisOp::Move(1, 0), &[split])
    }
}

fn keys_and_values(graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<[Wire; 2]> {
    let keys = graph.linear_without_bias(x, &format!("{name}.k_proj"))?;
    Ok([keys, graph.linear(x, &format!("{name}.v_proj"))?])
}

fn feed_forward(graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<Wire> {
    let normal = graph.layer_norm(x, &format!("{name}.final_layer_norm"), EPSILON)?;
    let wide = graph.linear(normal, &format!("{name}.fc1"))?;
    let active = graph.wire(gelu_exact(), &[wide])?;
    let narrow = graph.linear(active, &format!("{name}.fc2"))?;
    graph.add(x, narrow)
}
