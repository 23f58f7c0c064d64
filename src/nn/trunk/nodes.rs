//! Looking things up in an ONNX graph.

use std::collections::HashMap;

use tract_onnx::data_resolver::FopenDataResolver;
use tract_onnx::pb::{GraphProto, NodeProto, TensorProto};
use tract_onnx::prelude::Tensor;
use tract_onnx::tensor::load_tensor;

use crate::nn::kernels::windows::{Slide, Window};
use crate::nn::tensor::values;

pub struct Nodes<'a> {
    graph: &'a GraphProto,
    constants: HashMap<&'a str, &'a TensorProto>,
    readers: HashMap<&'a str, Vec<&'a NodeProto>>,
}

impl<'a> Nodes<'a> {
    pub fn of(graph: &'a GraphProto) -> Self {
        let mut constants: HashMap<_, _> =
            graph.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect();
        let mut readers: HashMap<_, Vec<_>> = HashMap::new();
        for node in &graph.node {
            if let ("Constant", [output], Ok(tensor)) =
                (node.op_type.as_str(), &node.output[..], node.get_attr::<&TensorProto>("value"))
            {
                constants.insert(output, tensor);
            }
            node.input.iter().for_each(|name| readers.entry(name.as_str()).or_default().push(node));
        }
        Self { graph, constants, readers }
    }

    pub fn is_constant(&self, name: &str) -> bool {
        self.constants.contains_key(name)
    }

    /// A node's input, if it is a constant of floats.
    pub fn constant(&self, node: &NodeProto, input: usize) -> Option<Tensor> {
        let stored = self.constants.get(node.input.get(input)?.as_str())?;
        load_tensor(&FopenDataResolver, stored, None).ok().filter(|tensor| values(tensor).is_ok())
    }

    /// The nodes that read a node's result, unless it is an output of the graph.
    pub fn readers_of(&self, node: &NodeProto) -> Option<&[&'a NodeProto]> {
        let [name] = &node.output[..] else { return None };
        let is_output = self.graph.output.iter().any(|output| output.name == *name);
        self.readers.get(name.as_str()).filter(|_| !is_output).map(Vec::as_slice)
    }

    /// The only reader of a node's result, if it is of this kind.
    pub fn follower(&self, node: &NodeProto, kind: &str) -> Option<&'a NodeProto> {
        match self.readers_of(node)? {
            [only] if only.op_type == kind && only.output.len() == 1 => Some(only),
            _ => None,
        }
    }

    /// Whether a node's second input is this number.
    pub fn has_operand(&self, node: &NodeProto, number: f32) -> bool {
        let is_number = |own: &[f32]| matches!(own, [only] if (only - number).abs() < 1e-6);
        self.constant(node, 1).is_some_and(|tensor| values(&tensor).is_ok_and(is_number))
    }
}

/// Exporters write hundreds of these, which would hide one layer from the next.
pub fn drop_identities(graph: &mut GraphProto) {
    let mut sources: HashMap<String, String> = HashMap::new();
    let outputs: Vec<&str> = graph.output.iter().map(|output| output.name.as_str()).collect();
    graph.node.retain_mut(|node| {
        for name in &mut node.input {
            sources.get(name).into_iter().for_each(|source| name.clone_from(source));
        }
        match (node.op_type.as_str(), &node.input[..], &node.output[..]) {
            ("Identity", [source], [name]) if !outputs.contains(&name.as_str()) => {
                sources.insert(name.clone(), source.clone());
                false
            }
            _ => true,
        }
    });
}

/// A list among a node's attributes, or `usual` if it is left out.
pub fn numbers<const N: usize>(
    node: &NodeProto,
    name: &str,
    usual: [usize; N],
) -> Option<[usize; N]> {
    node.get_attr_opt_vec(name).ok()?.map_or(Some(usual), |list| list.try_into().ok())
}

pub fn number(node: &NodeProto, name: &str, usual: i64) -> Option<i64> {
    Some(node.get_attr_opt(name).ok()?.unwrap_or(usual))
}

pub fn word<'a>(node: &'a NodeProto, name: &str) -> Option<&'a str> {
    node.get_attr_opt(name).ok()?
}

/// That of a convolution or a pooling of this size, if it has no gaps and always covers some pixel.
pub fn window(node: &NodeProto, size: [usize; 2]) -> Option<Window> {
    let strides = numbers(node, "strides", [1; 2])?;
    let pads = match word(node, "auto_pad") {
        None | Some("NOTSET") => numbers(node, "pads", [0; 4])?,
        Some("SAME_UPPER") if strides == [1; 2] => {
            let [height, width] = size.map(|side| side.saturating_sub(1));
            [height / 2, width / 2, height.div_ceil(2), width.div_ceil(2)]
        }
        _ => return None,
    };
    let slide = |axis: usize| {
        let (size, stride, before, after) = (size[axis], strides[axis], pads[axis], pads[axis + 2]);
        (stride > 0 && before.max(after) < size).then_some(Slide { size, stride, before, after })
    };
    let is_plain =
        numbers(node, "dilations", [1; 2])? == [1; 2] && number(node, "ceil_mode", 0)? == 0;
    is_plain.then_some(Window { down: slide(0)?, across: slide(1)? })
}
