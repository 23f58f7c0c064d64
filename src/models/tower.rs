//! SigLIP's transformer, which is its text tower, its vision tower and SmolVLM's eyes.

use anyhow::{Result, ensure};
use image::RgbImage;
use serde::Deserialize;
use tract_onnx::prelude::Tensor;

use super::graph::{Graph, Wire};

/// A tower's part of `config.json`, which leaves out whatever equals the base model's value.
#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Tower {
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub layer_norm_eps: f32,
    pub image_size: usize,
    pub patch_size: usize,
    pub max_position_embeddings: usize,
}

impl Default for Tower {
    fn default() -> Self {
        Self {
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            layer_norm_eps: 1e-6,
            image_size: 224,
            patch_size: 16,
            max_position_embeddings: 64,
        }
    }
}

impl Tower {
    pub fn patches_per_side(&self) -> usize {
        self.image_size / self.patch_size
    }

    /// The picture as one row of values in -1..1 for each patch. The patch convolution's windows
    /// do not overlap, so on these rows it is a plain matrix product.
    pub fn patches(&self, picture: &RgbImage) -> Result<Tensor> {
        let (side, size) = (self.patches_per_side(), self.patch_size);
        ensure!(
            picture.dimensions() == (self.image_size as u32, self.image_size as u32),
            "the picture has the wrong size"
        );
        let mut values = Vec::with_capacity(picture.len());
        for patch in 0..side * side {
            let (left, top) = (patch % side * size, patch / side * size);
            for y in top..top + size {
                let row = &picture.as_raw()[(y * self.image_size + left) * 3..][..size * 3];
                values.extend(row.iter().map(|&value| f32::from(value) / 127.5 - 1.0));
            }
        }
        Tensor::from_shape(&[side * side, size * size * 3], &values)
    }

    /// Adds an input for [`Self::patches`] and returns one state for each patch.
    pub fn see(&self, graph: &mut Graph<'_>, name: &str) -> Result<Wire> {
        let (count, width) = (self.patches_per_side().pow(2), self.patch_size.pow(2) * 3);
        let patches = graph.input(&[count.into(), width.into()])?;
        let tensor =
            |part| graph.weights.tensor(&format!("{name}.embeddings.patch_embedding.{part}"));
        let kernel = tensor("weight")?
            .permute_axes(&[0, 2, 3, 1])?
            .into_shape(&[self.hidden_size, width])?;
        let embedded = graph.affine(patches, kernel, tensor("bias")?)?;
        let states = self.encode(graph, embedded, name)?;
        graph.layer_norm(states, &format!("{name}.post_layernorm"), self.layer_norm_eps)
    }

    /// Adds positions to embedded tokens and runs the layers.
    pub fn encode(&self, graph: &mut Graph<'_>, tokens: Wire, name: &str) -> Result<Wire> {
        let positions = graph.weight(&format!("{name}.embeddings.position_embedding.weight"))?;
        let mut x = graph.add(tokens, positions)?;
        for layer in 0..self.num_hidden_layers {
            let name = format!("{name}.encoder.layers.{layer}");
            let normal =
                graph.layer_norm(x, &format!("{name}.layer_norm1"), self.layer_norm_eps)?;
            let mut project = |part| graph.linear(normal, &format!("{name}.self_attn.{part}_proj"));
            let (query, key, value) = (project("q")?, project("k")?, project("v")?);
            let attended = self.attend(graph, query, key, value)?;
            let attended = graph.linear(attended, &format!("{name}.self_attn.out_proj"))?;
            x = graph.add(x, attended)?;
            x = self.feed_forward(
                graph,
                x,
                &format!("{name}.layer_norm2"),
                &format!("{name}.mlp"),
            )?;
        }
        Ok(x)
    }

    pub fn attend(
        &self,
        graph: &mut Graph<'_>,
        query: Wire,
        key: Wire,
        value: Wire,
    ) -> Result<Wire> {
        let heads = [self.num_attention_heads, self.hidden_size / self.num_attention_heads.max(1)];
        let query = graph.scale(query, (heads[1] as f32).sqrt().recip())?;
        let mut split = |x| graph.reshape_tokens(x, &heads);
        let (query, key, value) = (split(query)?, split(key)?, split(value)?);
        let scores = graph.einsum("qhd,khd->hqk", query, key)?;
        let attention = graph.softmax(scores)?;
        let mixed = graph.einsum("hqk,khd->qhd", attention, value)?;
        graph.reshape_tokens(mixed, &[self.hidden_size])
    }

    /// The perceptron with its norm and its residual connection.
    pub fn feed_forward(
        &self,
        graph: &mut Graph<'_>,
        x: Wire,
        norm: &str,
        name: &str,
    ) -> Result<Wire> {
        let normal = graph.layer_norm(x, norm, self.layer_norm_eps)?;
        let wide = graph.linear(normal, &format!("{name}.fc1"))?;
        let active = graph.gelu(wide)?;
        let narrow = graph.linear(active, &format!("{name}.fc2"))?;
        graph.add(x, narrow)
    }
}
