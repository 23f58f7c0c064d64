//! The convolutional layers with which an ONNX network begins, run on our own kernels.
//!
//! tract runs them at half the speed, and has to plan anew for each size of picture. So they are
//! taken out of the file's graph, and tract gets what is left, whatever that is.

mod nodes;
mod splitting;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use tract_onnx::prelude::Tensor;

use super::convolution::{Convolution, Then};
use super::kernels::maps::{FeatureMap, Spares};
use super::kernels::windows::Window;

/// Its maps are numbered: the picture is the first, and each step makes the next.
pub struct Trunk {
    steps: Vec<Step>,
    /// The maps that the rest of the network reads.
    outputs: Vec<usize>,
    spares: Spares,
}

struct Step {
    layer: Layer,
    inputs: Vec<usize>,
}

enum Layer {
    Convolution(Convolution, Then<'static>),
    /// A transposed convolution whose windows do not overlap: each pixel becomes a square.
    Transposed {
        pointwise: Convolution,
        then: Then<'static>,
        side: usize,
    },
    MaxPool(Window),
    Mean,
    HardSigmoid {
        slope: f32,
        offset: f32,
    },
    Add,
    Multiply,
    Concatenate,
    Enlarge(usize),
}

impl Trunk {
    /// The inputs of the rest of the network.
    pub fn run(&self, picture: FeatureMap) -> Result<Vec<Tensor>> {
        let mut maps = vec![Some(picture)];
        for (at, step) in self.steps.iter().enumerate() {
            let is_spent = |map: &usize| {
                let later = self.steps[at + 1..].iter().flat_map(|step| &step.inputs);
                later.chain(&self.outputs).all(|other| other != map)
            };
            let output = step.run(&mut maps, is_spent, &self.spares)?;
            // The picture's memory did not come from the spares.
            let spent = step.inputs.iter().filter(|&&map| map > 0 && is_spent(&map));
            spent.filter_map(|&map| maps[map].take()).for_each(|map| self.spares.keep(map));
            maps.push(Some(output));
        }
        let tensor = |&number: &usize| {
            let map = held(&maps, number)?;
            Tensor::from_shape(&[1, map.channels, map.height, map.width], &map.planes())
        };
        let outputs = self.outputs.iter().map(tensor).collect();
        maps.into_iter().skip(1).flatten().for_each(|map| self.spares.keep(map));
        outputs
    }
}

impl Step {
    /// It may overwrite an input that `is_spent`.
    fn run(
        &self,
        maps: &mut [Option<FeatureMap>],
        is_spent: impl Fn(&usize) -> bool,
        spares: &Spares,
    ) -> Result<FeatureMap> {
        let input = held(maps, self.inputs[0])?;
        Ok(match &self.layer {
            Layer::Convolution(convolution, then) => convolution.apply(input, *then, spares)?,
            Layer::Transposed { pointwise, then, side } => {
                let folded = pointwise.apply(input, *then, spares)?;
                let unfolded = folded.unfold(*side, spares);
                spares.keep(folded);
                unfolded
            }
            Layer::MaxPool(window) => window.max_pool(input, spares),
            Layer::Mean => input.mean(),
            Layer::HardSigmoid { slope, offset } => {
                let values = input.values.iter().map(|x| (x * slope + offset).clamp(0.0, 1.0));
                FeatureMap { values: values.collect(), ..*input }
            }
            Layer::Add => self.combine(maps, is_spent, spares, |a, b| a + b)?,
            Layer::Multiply => self.combine(maps, is_spent, spares, |a, b| a * b)?,
            Layer::Concatenate => {
                let parts = self.inputs.iter().map(|&number| held(maps, number));
                FeatureMap::concatenate(&parts.collect::<Result<Vec<_>>>()?, spares)?
            }
            Layer::Enlarge(side) => input.enlarge(*side, spares),
        })
    }

    /// `how` must not mind the order of its arguments.
    fn combine(
        &self,
        maps: &mut [Option<FeatureMap>],
        is_spent: impl Fn(&usize) -> bool,
        spares: &Spares,
        how: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<FeatureMap> {
        let mut pair = [self.inputs[0], self.inputs[1]];
        pair.sort_by_key(|map| (maps[*map].as_ref().map(|own| own.values.len()), is_spent(map)));
        let [other, changed] = pair;
        let spare = maps[changed].take_if(|_| is_spent(&changed) && changed != other);
        let mut result =
            spare.map_or_else(|| anyhow::Ok(held(maps, changed)?.enlarge(1, spares)), Ok)?;
        result.combine(held(maps, other)?, how)?;
        Ok(result)
    }
}

fn held(maps: &[Option<FeatureMap>], number: usize) -> Result<&FeatureMap> {
    maps[number].as_ref().context("a layer's input was dropped too soon")
}
