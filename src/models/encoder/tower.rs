//! SigLIP's transformer, which is its text tower, its vision tower and SmolVLM's.

use anyhow::{Result, ensure};
use image::RgbImage;
use serde::Deserialize;
use tract_onnx::prelude::Tensor;
use tract_onnx::tract_core::internal::DimLike;

use crate::nn::{Graph, Merging, Tokens, Wire, gelu};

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

    /// Adds an input for [`Self::patches`] and returns the patches' states.
    pub fn encode_patches(
        &self,
        graph: &mut Graph<'_>,
        name: &str,
        merging: Merging,
    ) -> Result<Tokens> {
        let (count, width) = (self.patches_per_side().pow(2), self.patch_size.pow(2) * 3);
        let patches = graph.input(&[count.into(), width.into()])?;
        let tensor =
            |part| graph.weights.tensor(&format!("{name}.embeddings.patch_embedding.{part}"));
        let kernel = tensor("weight")?
            .permute_axes(&[0, 2, 3, 1])?
            .into_shape(&[self.hidden_size, width])?;
        let embedded = graph.affine(patches, kernel, tensor("bias")?)?;
        let Tokens { states, sizes } = self.encode(graph, embedded, name, merging)?;
        let states =
            graph.layer_norm(states, &format!("{name}.post_layernorm"), self.layer_norm_eps)?;
        Ok(Tokens { states, sizes })
    }

    /// Adds positions to embedded tokens and runs the layers.
    pub fn encode(
        &self,
        graph: &mut Graph<'_>,
        embedded: Wire,
        name: &str,
        merging: Merging,
    ) -> Result<Tokens> {
        let positions = graph.weight(&format!("{name}.embeddings.position_embedding.weight"))?;
        let (count, heads) = (graph.shape(embedded)?[0].to_usize()?, self.num_attention_heads);
        ensure!(
            heads > 0 && self.hidden_size.is_multiple_of(heads),
            "the model's config.json has {heads} heads for a width of {}",
            self.hidden_size
        );
        let mut tokens = Tokens { states: graph.add(embedded, positions)?, sizes: None };
        for layer in 0..self.num_hidden_layers {
            let part = |part: &str| format!("{name}.encoder.layers.{layer}.{part}");
            let normal =
                graph.layer_norm(tokens.states, &part("layer_norm1"), self.layer_norm_eps)?;
            let mut project = |kind| graph.linear(normal, &part(&format!("self_attn.{kind}_proj")));
            let (query, key, value) = (project("q")?, project("k")?, project("v")?);
            let attended = graph.full_attention(heads, [query, key, value], tokens.sizes)?;
            let attended = graph.linear(attended, &part("self_attn.out_proj"))?;
            tokens.states = graph.add(tokens.states, attended)?;
            let depth = (layer + 1) as f32 / self.num_hidden_layers as f32;
            tokens = graph.merge(tokens, key, heads, merging.tokens_left(count, depth))?;
            tokens.states =
                self.feed_forward(graph, tokens.states, &part("layer_norm2"), &part("mlp"))?;
        }
        Ok(tokens)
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
        let narrow =
            graph.perceptron(normal, [&format!("{name}.fc1"), &format!("{name}.fc2")], gelu)?;
        graph.add(x, narrow)
    }
}
