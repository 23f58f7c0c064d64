//! The layers of a [`Graph`] that are one fused kernel each: layer norm, attention and token merging.

use anyhow::Result;
use tract_onnx::prelude::{Tensor, tvec};
use tract_onnx::tract_core::internal::DimLike;

use super::graph::{Graph, Precision, Wire};
use super::kernels::attention::Attention;
use super::kernels::{merging, rows};
use super::operator::Operator;
use super::tensor::{edit, values};

/// Tokens, and how many patches each one stands for once some have been merged.
#[derive(Clone, Copy)]
pub struct Tokens {
    pub states: Wire,
    pub sizes: Option<Wire>,
}

/// A schedule of token merging: how the tokens are thinned out, layer by layer.
#[derive(Clone, Copy)]
pub struct Merging {
    /// The share of them that comes out of the last layer.
    pub left: f32,
    /// At 1 every layer merges as many; above, the early layers merge more.
    pub exponent: f32,
}

impl Merging {
    pub const NONE: Self = Self { left: 1.0, exponent: 1.0 };

    /// `depth` is the share of the layers that lies behind.
    pub fn tokens_left(self, count: usize, depth: f32) -> usize {
        let share = self.left + (1.0 - self.left) * (1.0 - depth).powf(self.exponent);
        (count as f32 * share).round() as usize
    }
}

impl Graph<'_> {
    pub fn layer_norm(&mut self, x: Wire, name: &str, epsilon: f32) -> Result<Wire> {
        let vector = |part| -> Result<Vec<f32>> {
            Ok(values(&self.weights.tensor(&format!("{name}.{part}"))?)?.into())
        };
        let (gain, bias) = (vector("weight")?, vector("bias")?);
        self.in_place(x, move |x| rows::layer_norm(x, &gain, &bias, epsilon))
    }

    /// Attention in which every query sees every key. The inputs are not yet split into heads.
    pub fn full_attention(
        &mut self,
        heads: usize,
        [queries, keys, values_wire]: [Wire; 3],
        sizes: Option<Wire>,
    ) -> Result<Wire> {
        let may_round = self.precision == Precision::Int8;
        let operator = Operator::new("Attention", vec![self.shape(queries)?], move |inputs| {
            let attention = Attention {
                heads,
                width: inputs[0].shape()[1],
                queries: values(&inputs[0])?,
                keys: values(&inputs[1])?,
                values: values(&inputs[2])?,
                sizes: inputs.get(3).map(|sizes| values(sizes)).transpose()?,
            };
            let mut results = Tensor::zero::<f32>(inputs[0].shape())?;
            edit(&mut results, |results| attention.apply(may_round, results))??;
            Ok(tvec![results])
        });
        self.wire(operator, &[&[queries, keys, values_wire], sizes.as_slice()].concat())
    }

    /// Merges the tokens whose `keys` are most alike, so that `left` are left, or half of them.
    pub fn merge(
        &mut self,
        tokens: Tokens,
        keys: Wire,
        heads: usize,
        left: usize,
    ) -> Result<Tokens> {
        let left = left.max(self.shape(tokens.states)?[0].to_usize()?.div_ceil(2));
        let choose = move |keys: &[f32], sizes: &[f32], merged| {
            merging::destinations(keys, sizes, heads, merged)
        };
        self.merge_by(tokens, keys, left, choose)
    }

    /// Merges the neighbours whose `looks` are most alike. The `left` that are left keep their order.
    pub fn merge_neighbours(&mut self, tokens: Tokens, looks: Wire, left: usize) -> Result<Tokens> {
        self.merge_by(tokens, looks, left, merging::destinations_in_order)
    }

    pub fn sizes_of(&mut self, tokens: Tokens) -> Result<Wire> {
        let count = self.shape(tokens.states)?[0].to_usize()?;
        tokens
            .sizes
            .map_or_else(|| self.constant(Tensor::from_shape(&[count], &vec![1_f32; count])?), Ok)
    }

    fn merge_by(
        &mut self,
        tokens: Tokens,
        keys: Wire,
        left: usize,
        choose: impl Fn(&[f32], &[f32], usize) -> Vec<usize> + Send + Sync + 'static,
    ) -> Result<Tokens> {
        let shape = self.shape(tokens.states)?;
        let (count, width) = (shape[0].to_usize()?, shape[1].to_usize()?);
        if left >= count {
            return Ok(tokens);
        }
        let sizes = self.sizes_of(tokens)?;
        let shapes = vec![tvec![left.into(), width.into()], tvec![left.into()]];
        let operator = Operator::new("MergeTokens", shapes, move |inputs| {
            let rows = choose(values(&inputs[2])?, values(&inputs[1])?, count - left);
            let (mut states, mut sizes) = (vec![0.0; left * width], vec![0.0; left]);
            let before = (values(&inputs[0])?, values(&inputs[1])?);
            merging::merge(&rows, before, (&mut states, &mut sizes));
            let states = Tensor::from_shape(&[left, width], &states)?;
            Ok(tvec![states, Tensor::from_shape(&[left], &sizes)?])
        });
        let states = self.wire(operator, &[tokens.states, sizes, keys])?;
        Ok(Tokens { states, sizes: Some(Wire::new(states.node, 1)) })
    }
}
