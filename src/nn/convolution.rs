//! A convolution of pictures of any size, for each of which tract would have to plan anew.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::graph::Precision;
use super::kernels::direct::Filters;
use super::kernels::int8::Int8Layer;
use super::kernels::maps::{FeatureMap, Spares};
use super::kernels::rows;
use super::kernels::windows::Window;
use super::tensor::values;
use super::weights::Weights;

/// Their windows and results stay in the cache.
const PIXELS_AT_ONCE: usize = 128;
/// PyTorch's default.
const NORM_EPSILON: f32 = 1e-5;

pub struct Convolution {
    window: Window,
    inputs: usize,
    outputs: usize,
    product: Product,
}

enum Product {
    Exact(Filters),
    /// A matrix product over a few gathered windows at a time.
    Int8(Int8Layer),
}

/// What is done to the sums while they are at hand.
#[derive(Clone, Copy)]
pub enum Then<'a> {
    Nothing,
    Relu,
    Gelu,
    /// A residual connection, and then the ReLU.
    AddAndRelu(&'a FeatureMap),
}

impl Convolution {
    /// The padding is half the window. `norm` names the batch norm that follows it, which is folded in.
    pub fn load(
        weights: &Weights,
        [name, norm]: [&str; 2],
        stride: usize,
        precision: Precision,
    ) -> Result<Self> {
        let kernel = weights.tensor(&format!("{name}.weight"))?;
        let (outputs, inputs, size) = match *kernel.shape() {
            [outputs, inputs, size, across] if size == across && size % 2 == 1 => {
                (outputs, inputs, size)
            }
            _ => bail!("the weights {name} are not those of a square convolution"),
        };
        let vector = |part: &str| -> Result<Vec<f32>> {
            let vector = weights.tensor(&format!("{norm}.{part}"))?;
            ensure!(vector.len() == outputs, "the weights {norm} do not fit {name}");
            Ok(values(&vector)?.into())
        };
        let (mut gains, mut bias) = (vector("weight")?, vector("bias")?);
        let (means, variances) = (vector("running_mean")?, vector("running_var")?);
        for output in 0..outputs {
            gains[output] /= (variances[output] + NORM_EPSILON).sqrt();
            bias[output] -= means[output] * gains[output];
        }

        let (kernel, area) = (values(&kernel)?, size * size);
        let row = |output: usize| {
            let mut row = vec![0.0; area * inputs];
            let planes = kernel[output * area * inputs..].chunks(area).take(inputs);
            for (input, plane) in planes.enumerate() {
                for (place, weight) in plane.iter().enumerate() {
                    row[place * inputs + input] = weight * gains[output];
                }
            }
            row
        };
        Ok(Self::new(Window::centred(size, stride), inputs, bias, precision, row))
    }

    /// `row(n)` gives the weights of output `n`, pixel by pixel of the window.
    pub fn new(
        window: Window,
        inputs: usize,
        bias: Vec<f32>,
        precision: Precision,
        row: impl Fn(usize) -> Vec<f32>,
    ) -> Self {
        let (area, outputs) = (window.area(), bias.len());
        let product = match precision {
            Precision::Int8 => Product::Int8(Int8Layer::new(area * inputs, bias, row)),
            Precision::Exact => Product::Exact(Filters::new(area * inputs, bias, row)),
        };
        Self { window, inputs, outputs, product }
    }

    /// Of each channel alone. `row(n)` gives the weights of channel `n`.
    pub fn depthwise(window: Window, bias: Vec<f32>, row: impl Fn(usize) -> Vec<f32>) -> Self {
        let channels = bias.len();
        let product = Product::Exact(Filters::depthwise(window.area(), bias, row));
        Self { window, inputs: channels, outputs: channels, product }
    }

    pub fn apply(&self, input: &FeatureMap, then: Then<'_>, spares: &Spares) -> Result<FeatureMap> {
        let mut output = self.window.output(input, self.outputs, spares);
        let fits =
            !matches!(then, Then::AddAndRelu(other) if other.values.len() != output.values.len());
        ensure!(
            fits && input.channels == self.inputs,
            "the model's convolutions do not fit together"
        );
        match &self.product {
            Product::Exact(filters) => output.rows_mut().for_each(|(y, sums)| {
                filters.apply(self.window, input, y, sums);
                then.apply(y * sums.len(), sums);
            }),
            Product::Int8(layer) => self.apply_in_int8(layer, input, then, &mut output)?,
        }
        Ok(output)
    }

    fn apply_in_int8(
        &self,
        layer: &Int8Layer,
        input: &FeatureMap,
        then: Then<'_>,
        output: &mut FeatureMap,
    ) -> Result<()> {
        let blocks = output.values.par_chunks_mut(PIXELS_AT_ONCE * self.outputs).enumerate();
        blocks.try_for_each_init(Vec::new, |patches, (block, sums)| {
            let (first, count) = (block * PIXELS_AT_ONCE, sums.len() / self.outputs);
            let windows = if self.window == Window::centred(1, 1) {
                &input.values[first * self.inputs..][..count * self.inputs]
            } else {
                self.window.gather(input, first..first + count, patches);
                &patches[..]
            };
            layer.apply(windows, sums)?;
            then.apply(first * self.outputs, sums);
            Ok(())
        })
    }
}

impl Then<'_> {
    /// `sums` are the output's values from `first` on.
    fn apply(self, first: usize, sums: &mut [f32]) {
        match self {
            Self::Nothing => {}
            Self::Relu => rows::relu(sums),
            Self::Gelu => rows::exact_gelu(sums),
            Self::AddAndRelu(other) => rows::add_and_relu(sums, &other.values[first..]),
        }
    }
}
