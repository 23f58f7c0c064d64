//! Whisper's decoder, which reads one token at a time.
//!
//! It calls the kernels itself, since a graph would copy its caches at each token.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::config::{Config, EPSILON};
use crate::base::vector::add;
use crate::nn::{Int8Layer, Memory, Weights, exact_gelu, int8_layer, layer_norm, softmax, values};

const TOKENS: &str = "model.decoder.embed_tokens";

pub struct Decoder {
    /// In tokens.
    pub max_length: usize,
    weights: Weights,
    heads: usize,
    layers: Vec<Layer>,
    last_norm: Norm,
    logits: Int8Layer,
}

struct Layer {
    own: Attention,
    own_keys: Int8Layer,
    own_values: Int8Layer,
    cross: Attention,
    /// The heads whose attention follows the speech.
    aligned: Vec<usize>,
    perceptron_norm: Norm,
    perceptron: [Int8Layer; 2],
}

struct Attention {
    norm: Norm,
    queries: Int8Layer,
    output: Int8Layer,
}

/// Its gain and its bias.
struct Norm([Vec<f32>; 2]);

/// What the encoder made of a window.
pub struct Sound {
    /// For each layer.
    pub memories: Vec<Memory>,
    /// How many positions each of its tokens stands for, in order.
    pub sizes: Vec<f32>,
}

/// A window's sound, and the keys and values of the tokens read so far.
#[derive(Clone)]
pub struct State {
    sound: Arc<Sound>,
    log_sizes: Vec<f32>,
    tokens: Vec<Memory>,
    pub length: usize,
}

pub struct Prediction {
    /// For each token, of coming next.
    pub probabilities: Vec<f32>,
    /// For each position, how much the heads that follow the speech looked at it.
    pub attention: Vec<f32>,
}

impl State {
    pub fn new(sound: Sound) -> Self {
        let log_sizes = sound.sizes.iter().map(|size| size.ln()).collect();
        let tokens = vec![Memory::default(); sound.memories.len()];
        Self { sound: sound.into(), log_sizes, tokens, length: 0 }
    }
}

impl Decoder {
    /// `aligned` lists the heads, as layer and head, whose attention follows the speech.
    pub fn new(config: &Config, weights: &Weights, aligned: &[[usize; 2]]) -> Result<Self> {
        let (heads, width) = (config.decoder_attention_heads, config.d_model);
        let layer = |layer: usize| {
            let name = |part: &str| format!("model.decoder.layers.{layer}.{part}");
            let linear = |part: &str, inputs| int8_layer(weights, &name(part), inputs);
            let attention = |kind: &str| {
                anyhow::Ok(Attention {
                    norm: Norm::load(weights, &name(&format!("{kind}_layer_norm")))?,
                    queries: linear(&format!("{kind}.q_proj"), width)?,
                    output: linear(&format!("{kind}.out_proj"), width)?,
                })
            };
            let (widen, own) =
                (linear("fc1", width)?, aligned.iter().filter(|own| own[0] == layer));
            Ok(Layer {
                own: attention("self_attn")?,
                own_keys: linear("self_attn.k_proj", width)?,
                own_values: linear("self_attn.v_proj", width)?,
                cross: attention("encoder_attn")?,
                aligned: own.map(|own| own[1]).filter(|&head| head < heads).collect(),
                perceptron_norm: Norm::load(weights, &name("final_layer_norm"))?,
                perceptron: {
                    let narrow = linear("fc2", widen.outputs())?;
                    [widen, narrow]
                },
            })
        };
        let (layers, logits) = rayon::join(
            || (0..config.decoder_layers).into_par_iter().map(layer).collect::<Result<_>>(),
            || int8_layer(weights, TOKENS, width),
        );
        let last_norm = Norm::load(weights, "model.decoder.layer_norm")?;
        Ok(Self {
            max_length: config.max_target_positions,
            weights: weights.clone(),
            heads,
            layers: layers?,
            last_norm,
            logits: logits?,
        })
    }

    pub fn predict(&self, token: u32, state: &mut State) -> Result<Prediction> {
        let (last, looks) = self.read(token, state)?;
        let mut probabilities = self.logits.of_one(&self.last_norm.of(&last))?;
        softmax(&mut probabilities);
        let spread = |(look, &size): (f32, &f32)| std::iter::repeat_n(look / size, size as usize);
        let attention = looks.into_iter().zip(&state.sound.sizes).flat_map(spread).collect();
        Ok(Prediction { probabilities, attention })
    }

    /// Gives the token's last state, and the aligned heads' attention over the sound's tokens.
    pub fn read(&self, token: u32, state: &mut State) -> Result<(Vec<f32>, Vec<f32>)> {
        let mut x = self.weights.rows(&format!("{TOKENS}.weight"), &[token])?;
        let place = [state.length as u32];
        add(&mut x, &self.weights.rows("model.decoder.embed_positions.weight", &place)?);
        let mut looks = vec![0.0; state.log_sizes.len()];
        for ((layer, tokens), sound) in
            self.layers.iter().zip(&mut state.tokens).zip(&state.sound.memories)
        {
            let normal = layer.own.norm.of(&x);
            tokens.extend(&layer.own_keys.of_one(&normal)?, &layer.own_values.of_one(&normal)?);
            let (mixed, _) = tokens.attend(&layer.own.queries.of_one(&normal)?, self.heads, &[]);
            add(&mut x, &layer.own.output.of_one(&mixed)?);

            let query = layer.cross.queries.of_one(&layer.cross.norm.of(&x))?;
            let (mixed, attention) = sound.attend(&query, self.heads, &state.log_sizes);
            add(&mut x, &layer.cross.output.of_one(&mixed)?);
            for &head in &layer.aligned {
                add(&mut looks, &attention[head * state.log_sizes.len()..]);
            }

            let mut wide = layer.perceptron[0].of_one(&layer.perceptron_norm.of(&x))?;
            exact_gelu(&mut wide);
            add(&mut x, &layer.perceptron[1].of_one(&wide)?);
        }
        state.length += 1;
        Ok((x, looks))
    }
}

impl Norm {
    fn load(weights: &Weights, name: &str) -> Result<Self> {
        let part = |part| anyhow::Ok(values(&weights.tensor(&format!("{name}.{part}"))?)?.to_vec());
        Ok(Self([part("weight")?, part("bias")?]))
    }

    fn of(&self, state: &[f32]) -> Vec<f32> {
        let mut normal = state.to_vec();
        layer_norm(&mut normal, &self.0[0], &self.0[1], EPSILON);
        normal
    }
}
