//! A Llama decoder with a KV cache: the language half of SmolVLM.

use anyhow::Result;
use serde::Deserialize;
use tract_onnx::prelude::{TDim, Tensor};

use crate::nn::{Graph, Network, Weights, Wire, values};

const PREFIX: &str = "model.text_model";

#[derive(Debug, Clone, Deserialize)]
pub struct LlamaConfig {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    head_dim: usize,
    rms_norm_eps: f32,
    rope_theta: f32,
}

pub struct Llama {
    pub config: LlamaConfig,
    weights: Weights,
    network: Network,
}

/// The keys and values of the tokens read so far, two tensors a layer.
pub struct KvCache {
    length: usize,
    tensors: Vec<Tensor>,
}

/// What every layer needs to know about where the new tokens stand.
struct Positions {
    cosines: Wire,
    sines: Wire,
    mask: Wire,
    past: TDim,
}

impl Llama {
    pub fn new(config: LlamaConfig, weights: &Weights) -> Result<Self> {
        let mut graph = Graph::new(weights);
        let (new, past) = (graph.symbol("new"), graph.symbol("past"));
        let mut x = graph.input(&[new.clone(), config.hidden_size.into()])?;
        let angles = [new.clone(), 1.into(), config.head_dim.into()];
        let positions = Positions {
            cosines: graph.input(&angles)?,
            sines: graph.input(&angles)?,
            mask: graph.input(&[new.clone(), past.clone() + &new])?,
            past,
        };
        let mut outputs = Vec::new();
        for layer in 0..config.num_hidden_layers {
            let name = format!("{PREFIX}.layers.{layer}");
            x = config.attend(&mut graph, x, &name, &positions, &mut outputs)?;
            x = config.feed_forward(&mut graph, x, &name)?;
        }
        let last = graph.slice(x, 0, new.clone() - 1, new)?;
        let last = graph.rms_norm(last, &format!("{PREFIX}.norm"), config.rms_norm_eps)?;
        outputs.push(graph.linear_without_bias(last, "lm_head")?);
        Ok(Self { network: graph.finish(&outputs)?, config, weights: weights.clone() })
    }

    pub fn embed(&self, ids: &[u32]) -> Result<Vec<f32>> {
        self.weights.rows(&format!("{PREFIX}.embed_tokens.weight"), ids)
    }

    pub fn empty_cache(&self) -> Result<KvCache> {
        let empty =
            Tensor::zero::<f32>(&[0, self.config.num_key_value_heads, self.config.head_dim])?;
        Ok(KvCache { length: 0, tensors: vec![empty; 2 * self.config.num_hidden_layers] })
    }

    /// Reads embedded tokens and returns the logits of the one that follows.
    pub fn read(&self, embedded: &[f32], cache: &mut KvCache) -> Result<Vec<f32>> {
        let LlamaConfig { hidden_size, head_dim, rope_theta, .. } = self.config;
        let new = embedded.len() / hidden_size;
        let (past, total, half) = (cache.length, cache.length + new, head_dim / 2);
        let (mut cosines, mut sines, mut mask) = (Vec::new(), Vec::new(), Vec::new());
        for position in past..total {
            for feature in 0..head_dim {
                let angle =
                    position as f32 / rope_theta.powf((feature % half) as f32 / half as f32);
                cosines.push(angle.cos());
                // The rotation's minus sign is here, so that the graph only swaps halves.
                sines.push(if feature < half { -angle.sin() } else { angle.sin() });
            }
            mask.extend((0..total).map(|seen| if seen <= position { 0.0 } else { -1e9_f32 }));
        }
        let inputs = [
            Tensor::from_shape(&[new, hidden_size], embedded)?,
            Tensor::from_shape(&[new, 1, head_dim], &cosines)?,
            Tensor::from_shape(&[new, 1, head_dim], &sines)?,
            Tensor::from_shape(&[new, total], &mask)?,
        ];
        let mut outputs = self.network.run(inputs.into_iter().chain(cache.tensors.drain(..)))?;
        let logits = outputs.split_off(2 * self.config.num_hidden_layers);
        *cache = KvCache { length: total, tensors: outputs };
        Ok(values(&logits[0])?.to_vec())
    }
}

impl LlamaConfig {
    /// Grouped-query attention. Adds the layer's KV cache as inputs, and its extension to `caches`.
    fn attend(
        &self,
        graph: &mut Graph<'_>,
        x: Wire,
        name: &str,
        positions: &Positions,
        caches: &mut Vec<Wire>,
    ) -> Result<Wire> {
        let (heads, groups, width) =
            (self.num_attention_heads, self.num_key_value_heads, self.head_dim);
        let normal = graph.rms_norm(x, &format!("{name}.input_layernorm"), self.rms_norm_eps)?;
        let mut project = |part, heads| {
            let projected =
                graph.linear_without_bias(normal, &format!("{name}.self_attn.{part}_proj"))?;
            graph.reshape_tokens(projected, &[heads, width])
        };
        let (query, key, value) =
            (project("q", heads)?, project("k", groups)?, project("v", groups)?);
        let (query, key) =
            (self.rotate(graph, query, positions)?, self.rotate(graph, key, positions)?);
        let mut remember = |new| {
            let past = graph.input(&[positions.past.clone(), groups.into(), width.into()])?;
            graph.concat(0, &[past, new])
        };
        let (keys, values) = (remember(key)?, remember(value)?);
        caches.extend([keys, values]);

        let query = graph.scale(query, (width as f32).sqrt().recip())?;
        let query = graph.reshape_tokens(query, &[groups, heads / groups, width])?;
        let scores = graph.einsum("qghd,kgd->ghqk", query, keys)?;
        let scores = graph.add(scores, positions.mask)?;
        let attention = graph.softmax(scores)?;
        let mixed = graph.einsum("ghqk,kgd->qghd", attention, values)?;
        let mixed = graph.reshape_tokens(mixed, &[heads * width])?;
        let attended = graph.linear_without_bias(mixed, &format!("{name}.self_attn.o_proj"))?;
        graph.add(x, attended)
    }

    /// Rotary position embedding.
    fn rotate(&self, graph: &mut Graph<'_>, x: Wire, positions: &Positions) -> Result<Wire> {
        let half = self.head_dim / 2;
        let swapped = [graph.slice(x, 2, half, self.head_dim)?, graph.slice(x, 2, 0, half)?];
        let swapped = graph.concat(2, &swapped)?;
        let (along, across) =
            (graph.multiply(x, positions.cosines)?, graph.multiply(swapped, positions.sines)?);
        graph.add(along, across)
    }

    fn feed_forward(&self, graph: &mut Graph<'_>, x: Wire, name: &str) -> Result<Wire> {
        let normal =
            graph.rms_norm(x, &format!("{name}.post_attention_layernorm"), self.rms_norm_eps)?;
        let gate = graph.linear_without_bias(normal, &format!("{name}.mlp.gate_proj"))?;
        let gate = graph.silu(gate)?;
        let wide = graph.linear_without_bias(normal, &format!("{name}.mlp.up_proj"))?;
        let gated = graph.multiply(gate, wide)?;
        let narrow = graph.linear_without_bias(gated, &format!("{name}.mlp.down_proj"))?;
        graph.add(x, narrow)
    }
}
