//! A linear layer in int8, alone or as an operator for tract, whose own int8 path is too slow.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use tract_onnx::prelude::{TDim, Tensor, tvec};

use super::kernels::int8::Int8Layer;
use super::operator::Operator;
use super::tensor::{edit, values};
use super::weights::Weights;

type Quantise = Box<dyn FnOnce() -> Int8Layer + Send>;

/// A layer whose weights are quantised when they are first needed.
#[derive(Clone)]
pub struct LazyLayer {
    outputs: usize,
    layer: Arc<LazyLock<Int8Layer, Quantise>>,
}

/// The layer `name`, with its bias if it has one.
pub fn int8_layer(weights: &Weights, name: &str, inputs: usize) -> Result<Int8Layer> {
    let bias = format!("{name}.bias");
    let bias = weights.has(&bias).then(|| weights.tensor(&bias)).transpose()?;
    Ok(prepare(weights, name, bias, inputs)?.1())
}

/// Gives the number of its outputs, and the work of quantising its weights.
fn prepare(
    weights: &Weights,
    name: &str,
    bias: Option<Tensor>,
    inputs: usize,
) -> Result<(usize, Quantise)> {
    let matrix = weights.matrix(&format!("{name}.weight"))?;
    let [outputs, own_inputs] = matrix.shape();
    let bias = bias.as_ref().map(values).transpose()?.map_or(vec![0.0; outputs], Vec::from);
    ensure!(
        own_inputs == inputs && bias.len() == outputs,
        "the weights {name} do not have the size that config.json gives them"
    );
    Ok((outputs, Box::new(move || Int8Layer::new(inputs, bias, |row| matrix.row(row)))))
}

impl LazyLayer {
    pub fn new(weights: &Weights, name: &str, bias: Option<Tensor>, inputs: usize) -> Result<Self> {
        let (outputs, quantise) = prepare(weights, name, bias, inputs)?;
        Ok(Self { outputs, layer: Arc::new(LazyLock::new(quantise)) })
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn quantise(&self) {
        LazyLock::force(&self.layer);
    }

    /// For an input of so many tokens.
    pub fn alone(self, count: TDim) -> Operator {
        operator(count, self.outputs, move |tokens, results| self.layer.apply(tokens, results))
    }

    pub fn followed_by(self, activate: fn(&mut [f32]), next: Self, count: TDim) -> Operator {
        operator(count, next.outputs, move |tokens, results| {
            self.layer.apply_with((activate, &next.layer), tokens, results)
        })
    }
}

fn operator(
    count: TDim,
    outputs: usize,
    apply: impl Fn(&[f32], &mut [f32]) -> Result<()> + Send + Sync + 'static,
) -> Operator {
    Operator::new("Int8Linear", vec![tvec![count, outputs.into()]], move |inputs| {
        let mut results = Tensor::zero::<f32>(&[inputs[0].shape()[0], outputs])?;
        edit(&mut results, |results| apply(values(&inputs[0])?, results))??;
        Ok(tvec![results])
    })
}
