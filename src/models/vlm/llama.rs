//! A Llama decoder with a KV cache: the language half of SmolVLM.
//!
//! Its weights are in bytes and its states in floats. With the states in int8 too, its probabilities
//! are off by a tenth, even with outliers spread by a rotation.
//!
//! It calls the kernels itself: a graph would be slow to build, and would copy the cache at each token.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::config::LlamaConfig;
use crate::base::cache::Lazy;
use crate::base::vector::{add, dot};
use crate::nn::{
    BlockLayer, BlockLayers, KeysAndValues, Weights, causal_attention, gated_silu, on_all_cores,
    rms_norm, values,
};

const PREFIX: &str = "model.text_model";
const HEAD: &str = "lm_head.weight";
/// Their states stay in the processor's cache while the weights pass through it.
const TOKENS_AT_ONCE: usize = 192;

pub struct Llama {
    pub config: LlamaConfig,
    weights: Weights,
    linears: BlockLayers,
    layers: Vec<Layer>,
    last_gain: Vec<f32>,
    /// Only writing needs the logits of all tokens.
    head: Lazy<BlockLayer>,
}

struct Layer {
    attention_gain: Vec<f32>,
    queries_keys_values: BlockLayer,
    attention_output: BlockLayer,
    perceptron_gain: Vec<f32>,
    gates_and_up: BlockLayer,
    down: BlockLayer,
}

/// The keys and values of the tokens read so far, by layer and by group of heads.
pub struct KvCache {
    length: usize,
    head_dim: usize,
    layers: Vec<Vec<KeysAndValues>>,
}

impl KvCache {
    pub fn length(&self) -> usize {
        self.length
    }

    /// Forgets all but the first `length` tokens, and gives their memory back.
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
        for KeysAndValues { keys, values } in self.layers.iter_mut().flatten() {
            for rows in [keys, values] {
                rows.truncate(self.length * self.head_dim);
                rows.shrink_to_fit();
            }
        }
    }
}

impl Llama {
    pub fn new(config: LlamaConfig, weights: &Weights) -> Result<Self> {
        let (heads, groups) = (config.num_attention_heads, config.num_key_value_heads);
        ensure!(
            groups > 0 && heads.is_multiple_of(groups) && config.head_dim.is_multiple_of(2),
            "the model's config.json has {heads} heads of {} values in {groups} groups",
            config.head_dim
        );
        let linears = BlockLayers::of(weights)?;
        let layer =
            |layer| Layer::new(&config, weights, &linears, &format!("{PREFIX}.layers.{layer}"));
        Ok(Self {
            layers: (0..config.num_hidden_layers)
                .into_par_iter()
                .map(layer)
                .collect::<Result<_>>()?,
            last_gain: config.gain(weights, &format!("{PREFIX}.norm"))?,
            head: Lazy::default(),
            weights: weights.clone(),
            linears,
            config,
        })
    }

    pub fn embed(&self, ids: &[u32]) -> Result<Vec<f32>> {
        self.weights.rows(&format!("{PREFIX}.embed_tokens.weight"), ids)
    }

    pub fn empty_cache(&self) -> KvCache {
        let layer = vec![KeysAndValues::default(); self.config.num_key_value_heads];
        KvCache {
            length: 0,
            head_dim: self.config.head_dim,
            layers: vec![layer; self.layers.len()],
        }
    }

    /// Reads embedded tokens, and returns the state from which the next one is told.
    pub fn read(&self, embedded: &[f32], cache: &mut KvCache) -> Result<Vec<f32>> {
        let width = self.config.hidden_size;
        let mut last = Vec::new();
        for tokens in embedded.chunks(TOKENS_AT_ONCE * width) {
            let (mut states, count) = (tokens.to_vec(), tokens.len() / width);
            let turns: Vec<_> = (0..count).map(|at| self.config.turns(cache.length + at)).collect();
            on_all_cores(|| {
                for (layer, groups) in self.layers.iter().zip(&mut cache.layers) {
                    layer.attend(&self.config, &mut states, &turns, groups)?;
                    layer.feed_forward(&self.config, &mut states);
                }
                anyhow::Ok(())
            })?;
            cache.length += count;
            last = states.split_off(states.len() - width);
        }
        Ok(rms_norm(&last, &self.last_gain, self.config.rms_norm_eps))
    }

    pub fn logits(&self, state: &[f32]) -> Result<Vec<f32>> {
        let head = self.head.get_or_make(|| {
            let [tokens, _] = self.weights.matrix(HEAD)?.shape();
            self.linears.linear(state.len(), &[(HEAD.into(), tokens)])
        })?;
        Ok(head.apply(state))
    }

    /// The logits of only these tokens.
    pub fn logits_of(&self, state: &[f32], ids: &[u32]) -> Result<Vec<f32>> {
        Ok(self.weights.rows(HEAD, ids)?.chunks(state.len()).map(|row| dot(row, state)).collect())
    }
}

impl LlamaConfig {
    fn gain(&self, weights: &Weights, name: &str) -> Result<Vec<f32>> {
        let gain = values(&weights.tensor(&format!("{name}.weight"))?)?.to_vec();
        ensure!(
            gain.len() == self.hidden_size,
            "the weights {name} do not have the size that config.json gives them"
        );
        Ok(gain)
    }

    /// Rotary position embedding: the sine and cosine by which each pair of a head's values turns.
    fn turns(&self, position: usize) -> Vec<(f32, f32)> {
        let pairs = self.head_dim / 2;
        let angle = |pair| position as f32 / self.rope_theta.powf(pair as f32 / pairs as f32);
        (0..pairs).map(|pair| angle(pair).sin_cos()).collect()
    }
}

impl Layer {
    fn new(
        config: &LlamaConfig,
        weights: &Weights,
        linears: &BlockLayers,
        name: &str,
    ) -> Result<Self> {
        let LlamaConfig { hidden_size: width, intermediate_size: wide, head_dim, .. } = *config;
        let (queries, keys) =
            (config.num_attention_heads * head_dim, config.num_key_value_heads * head_dim);
        let linear = |inputs, parts: &[(&str, usize)]| {
            let named =
                parts.iter().map(|(part, rows)| (format!("{name}.{part}_proj.weight"), *rows));
            linears.linear(inputs, &named.collect::<Vec<_>>())
        };
        let attention = [("self_attn.q", queries), ("self_attn.k", keys), ("self_attn.v", keys)];
        Ok(Self {
            attention_gain: config.gain(weights, &format!("{name}.input_layernorm"))?,
            queries_keys_values: linear(width, &attention)?,
            attention_output: linear(queries, &[("self_attn.o", width)])?,
            perceptron_gain: config.gain(weights, &format!("{name}.post_attention_layernorm"))?,
            gates_and_up: linear(width, &[("mlp.gate", wide), ("mlp.up", wide)])?,
            down: linear(wide, &[("mlp.down", width)])?,
        })
    }

    /// Grouped-query attention. It adds the tokens' keys and values to `groups`.
    fn attend(
        &self,
        config: &LlamaConfig,
        states: &mut [f32],
        turns: &[Vec<(f32, f32)>],
        groups: &mut [KeysAndValues],
    ) -> Result<()> {
        let (count, width) = (turns.len(), config.head_dim);
        let normal = rms_norm(states, &self.attention_gain, config.rms_norm_eps);
        let mut projected = self.queries_keys_values.apply(&normal);
        let (row, shared) = (projected.len() / count, groups.len() * width);
        let mut queries = Vec::with_capacity(count * (row - 2 * shared));
        for (token, turns) in projected.chunks_mut(row).zip(turns) {
            let (turned, values) = token.split_at_mut(row - shared);
            turned.chunks_mut(width).for_each(|head| turn(head, turns));
            let (own_queries, keys) = turned.split_at(row - 2 * shared);
            queries.extend_from_slice(own_queries);
            for (at, group) in groups.iter_mut().enumerate() {
                group.keys.extend_from_slice(&keys[at * width..][..width]);
                group.values.extend_from_slice(&values[at * width..][..width]);
            }
        }
        let mixed = causal_attention(&queries, count, width, groups)?;
        add(states, &self.attention_output.apply(&mixed));
        Ok(())
    }

    fn feed_forward(&self, config: &LlamaConfig, states: &mut [f32]) {
        let normal = rms_norm(states, &self.perceptron_gain, config.rms_norm_eps);
        let gated = gated_silu(&self.gates_and_up.apply(&normal), config.intermediate_size);
        add(states, &self.down.apply(&gated));
    }
}

fn turn(head: &mut [f32], turns: &[(f32, f32)]) {
    let (firsts, seconds) = head.split_at_mut(turns.len());
    for ((first, second), (sine, cosine)) in firsts.iter_mut().zip(seconds).zip(turns) {
        (*first, *second) = (*first * cosine - *second * sine, *second * cosine + *first * sine);
    }
}
