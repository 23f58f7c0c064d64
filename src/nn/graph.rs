//! Describing a network to tract, layer by layer, with weights named as the publisher names them.
//!
//! Activations are `[tokens, width]`: there is no batch axis, because pictures run one to a core.

use anyhow::Result;
use rayon::prelude::*;
use tract_linalg::multithread::{Executor, multithread_tract_scope};
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::{Slice, TypedConcat};
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::nn::{Softmax, SoftmaxKind};
use tract_onnx::tract_core::ops::{binary::TypedBinOp, math};

use super::int8::LazyLayer;
use super::operator::Operator;
use super::tensor::edit;
use super::weights::Weights;

/// The output of a layer.
pub type Wire = OutletId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// Floats throughout, on tract's own kernels.
    Exact,
    /// Named linear layers multiply in int8, and attention perhaps in 16 bits. The rest stays in floats.
    Int8,
}

pub struct Graph<'a> {
    model: TypedModel,
    pub(super) precision: Precision,
    /// They are quantised when the graph is finished, so that all cores can share that.
    int8_layers: Vec<LazyLayer>,
    pub weights: &'a Weights,
}

impl<'a> Graph<'a> {
    pub fn new(weights: &'a Weights) -> Self {
        Self {
            model: TypedModel::default(),
            precision: Precision::Exact,
            int8_layers: Vec::new(),
            weights,
        }
    }

    /// For the layers that are added from now on.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// A length that is known only when the network runs.
    pub fn symbol(&self, name: &str) -> TDim {
        self.model.symbols.sym(name).into()
    }

    pub fn input(&mut self, shape: &[TDim]) -> Result<Wire> {
        self.model.add_source(self.next_name(), f32::fact(shape))
    }

    pub fn constant(&mut self, tensor: Tensor) -> Result<Wire> {
        self.model.add_const(self.next_name(), tensor)
    }

    pub fn weight(&mut self, name: &str) -> Result<Wire> {
        self.constant(self.weights.tensor(name)?)
    }

    pub fn shape(&self, x: Wire) -> Result<TVec<TDim>> {
        Ok(self.model.outlet_fact(x)?.shape.to_tvec())
    }

    pub fn add(&mut self, a: Wire, b: Wire) -> Result<Wire> {
        self.broadcast(math::add(), a, b)
    }

    pub fn einsum(&mut self, axes: &str, a: Wire, b: Wire) -> Result<Wire> {
        self.wire(EinSum::new(axes.parse()?, f32::datum_type()), &[a, b])
    }

    /// Multiplies by a matrix in PyTorch's `[out, in]` layout.
    pub fn project(&mut self, x: Wire, matrix: Tensor) -> Result<Wire> {
        let matrix = self.constant(matrix)?;
        self.einsum("ti,oi->to", x, matrix)
    }

    pub fn affine(&mut self, x: Wire, matrix: Tensor, bias: Tensor) -> Result<Wire> {
        let (product, bias) = (self.project(x, matrix)?, self.constant(bias)?);
        self.add(product, bias)
    }

    pub fn linear(&mut self, x: Wire, name: &str) -> Result<Wire> {
        let tensor = |part| self.weights.tensor(&format!("{name}.{part}"));
        match self.precision {
            Precision::Exact => self.affine(x, tensor("weight")?, tensor("bias")?),
            Precision::Int8 => self.int8_linear(x, name, Some(tensor("bias")?)),
        }
    }

    pub fn linear_without_bias(&mut self, x: Wire, name: &str) -> Result<Wire> {
        match self.precision {
            Precision::Exact => self.project(x, self.weights.tensor(&format!("{name}.weight"))?),
            Precision::Int8 => self.int8_linear(x, name, None),
        }
    }

    /// Two linear layers, with `activate` between them.
    pub fn perceptron(
        &mut self,
        x: Wire,
        [widen, narrow]: [&str; 2],
        activate: fn(&mut [f32]),
    ) -> Result<Wire> {
        if self.precision == Precision::Exact {
            let wide = self.linear(x, widen)?;
            let active = self.in_place(wide, activate)?;
            return self.linear(active, narrow);
        }
        let (shape, weights) = (self.shape(x)?, self.weights);
        let bias = |name| weights.tensor(&format!("{name}.bias")).map(Some);
        let widen = self.int8_layer(widen, bias(widen)?, shape[1].to_usize()?)?;
        let narrow = self.int8_layer(narrow, bias(narrow)?, widen.outputs())?;
        self.wire(widen.followed_by(activate, narrow, shape[0].clone()), &[x])
    }

    /// Changes the values, and keeps their shape.
    pub fn in_place(
        &mut self,
        x: Wire,
        change: impl Fn(&mut [f32]) + Send + Sync + 'static,
    ) -> Result<Wire> {
        let operator = Operator::new("InPlace", vec![self.shape(x)?], move |mut inputs| {
            let mut x = TValue::into_tensor(inputs.remove(0));
            edit(&mut x, &change)?;
            Ok(tvec![x])
        });
        self.wire(operator, &[x])
    }

    /// Over the last axis.
    pub fn softmax(&mut self, x: Wire) -> Result<Wire> {
        let axes = tvec![self.shape(x)?.len() - 1];
        self.wire(Softmax { axes, quant_output_dt: None, kind: SoftmaxKind::Softmax }, &[x])
    }

    pub fn slice(
        &mut self,
        x: Wire,
        axis: usize,
        start: impl ToDim,
        end: impl ToDim,
    ) -> Result<Wire> {
        self.wire(Slice::new(axis, start, end), &[x])
    }

    pub fn concat(&mut self, axis: usize, parts: &[Wire]) -> Result<Wire> {
        self.wire(TypedConcat::new(axis), parts)
    }

    pub fn finish(mut self, outputs: &[Wire]) -> Result<Network> {
        self.int8_layers.par_iter().for_each(LazyLayer::quantise);
        self.model.select_output_outlets(outputs)?;
        Ok(Network(self.model.into_optimized()?.into_runnable()?))
    }

    fn broadcast(&mut self, op: TypedBinOp, a: Wire, mut b: Wire) -> Result<Wire> {
        while self.shape(b)?.len() < self.shape(a)?.len() {
            b = self.wire(AxisOp::Add(0), &[b])?;
        }
        self.wire(op, &[a, b])
    }

    fn int8_linear(&mut self, x: Wire, name: &str, bias: Option<Tensor>) -> Result<Wire> {
        let shape = self.shape(x)?;
        let layer = self.int8_layer(name, bias, shape[1].to_usize()?)?;
        self.wire(layer.alone(shape[0].clone()), &[x])
    }

    fn int8_layer(&mut self, name: &str, bias: Option<Tensor>, inputs: usize) -> Result<LazyLayer> {
        let layer = LazyLayer::new(self.weights, name, bias, inputs)?;
        self.int8_layers.push(layer.clone());
        Ok(layer)
    }

    pub fn wire(&mut self, op: impl Into<Box<dyn TypedOp>>, inputs: &[Wire]) -> Result<Wire> {
        Ok(self.model.wire_node(self.next_name(), op, inputs)?[0])
    }

    fn next_name(&self) -> String {
        format!("n{}", self.model.nodes.len())
    }
}

/// An optimised network, which any number of threads may run at once.
pub struct Network(Arc<TypedRunnableModel>);

impl Network {
    pub fn run(&self, inputs: impl IntoIterator<Item = impl Into<TValue>>) -> Result<Vec<Tensor>> {
        let outputs = self.0.run(inputs.into_iter().map(Into::into).collect())?;
        Ok(outputs.into_iter().map(IntoTensor::into_tensor).collect())
    }
}

/// Spreads the matrix products of `work` over all cores, for a single input that someone waits on.
///
/// It runs inside the pool, where handing work to the other threads is cheap. It must not take a
/// lock there, since a thread that waits takes up other work.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| multithread_tract_scope(Executor::RayonGlobal, work))
}
