//! A tensor of floats as a slice.

use anyhow::Result;
use tract_onnx::prelude::Tensor;

pub fn values(tensor: &Tensor) -> Result<&[f32]> {
    tensor.try_as_plain_ram()?.as_slice()
}

pub fn edit<T>(tensor: &mut Tensor, change: impl FnOnce(&mut [f32]) -> T) -> Result<T> {
    Ok(change(tensor.try_as_plain_ram_mut()?.as_slice_mut()?))
}
