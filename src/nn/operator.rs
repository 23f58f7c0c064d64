//! A function of ours as a node in a tract graph.

use std::fmt;

use tract_onnx::tract_core::internal::*;

type Compute = dyn Fn(TVec<TValue>) -> TractResult<TVec<Tensor>> + Send + Sync;

/// Opaque to tract's optimiser, which therefore leaves the shapes of its outputs as they are given.
#[derive(Clone)]
pub struct Operator {
    name: &'static str,
    shapes: Vec<TVec<TDim>>,
    compute: Arc<Compute>,
}

impl Operator {
    pub fn new(
        name: &'static str,
        shapes: Vec<TVec<TDim>>,
        compute: impl Fn(TVec<TValue>) -> TractResult<TVec<Tensor>> + Send + Sync + 'static,
    ) -> Self {
        Self { name, shapes, compute: Arc::new(compute) }
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Operator {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.compute, &other.compute)
    }
}

impl Eq for Operator {}

impl Op for Operator {
    fn name(&self) -> StaticName {
        self.name.into()
    }

    op_as_typed_op!();
}

impl EvalOp for Operator {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        Ok((self.compute)(inputs)?.into_iter().map(TValue::from).collect())
    }
}

impl TypedOp for Operator {
    fn output_facts(&self, _: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(self.shapes.iter().map(|shape| f32::fact(&**shape)).collect())
    }

    as_op!();
}
