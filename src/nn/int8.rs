//! A linear layer in int8, alone or as an operator for tract, whose own int8 path is too slow.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use tract_onnx::prelude::{TDim, Tensor, tvec};
use tract_onnx::tract_core::internal::DimLike;

use super::kernels::int8::Int8Layer;
use super::operator::Operator;
use super::tensor::{edit, values};
use super::weights::Weights;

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
) -> Result<(usize, impl FnOnce() -> Int8Layer + use<>)> {
    let matrix = weights.matrix(&format!("{name}.weight"))?;
    let [outputs, own_inputs] = matrix.shape();
    let bias = bias.as_ref().map(values).transpose()?.map_or(vec![0.0; outputs], Vec::from);
    ensure!(
        own_inputs == inputs && bias.len() == outputs,
        "the weights {name} do not have the size that config.json gives them"
    );
    Ok((outputs, move || Int8Layer::new(inputs, bias, |row| matrix.row(row))))
}

/// The layer `name` as an operator for an input of `shape`, and the work of quantising its weights.
pub fn linear(
    weights: &Weights,
    name: &str,
    bias: Option<Tensor>,
    shape: &[TDim],
) -> Result<(Operator, Box<dyn FnOnce() + Send>)> {
    let (outputs, quantise) = prepare(weights, name, bias, shape[1].to_usize()?)?;
    let layer = Arc::new(LazyLock::new(quantise));
    let unquantised = Arc::clone(&layer);
    let shapes = vec![tvec![shape[0].clone(), outputs.into()]];
    let operator = Operator::new("Int8Linear", shapes, move |inputs| {
        let mut results = Tensor::zero::<f32>(&[inputs[0].shape()[0], outputs])?;
        edit(&mut results, |results| layer.apply(values(&inputs[0])?, results))??;
        Ok(tvec![results])
    });
    Ok((operator, Box::new(move || _ = LazyLock::force(&unquantised))))
}
