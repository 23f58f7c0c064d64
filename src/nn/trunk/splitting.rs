//! Which nodes of an ONNX graph become layers of a trunk. Any that is in doubt is left to tract.

use std::collections::{BTreeMap, HashSet};
use std::f32::consts::SQRT_2;

use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{GraphProto, NodeProto, TypeProto, ValueInfoProto, type_proto};

use super::nodes::{Nodes, drop_identities, number, numbers, window, word};
use super::{Layer, Step, Trunk};
use crate::nn::convolution::{Convolution, Then};
use crate::nn::graph::Precision;
use crate::nn::kernels::windows::Window;
use crate::nn::tensor::values;

/// In a narrower layer, int8 saves little time and loses more of the picture.
const FEWEST_INPUTS_IN_INT8: usize = 192;

impl Trunk {
    /// Takes what it can from a graph whose input is a picture. The graph then takes the trunk's outputs.
    pub fn split_off(graph: &mut GraphProto, precision: Precision) -> Self {
        drop_identities(graph);
        let nodes = Nodes::of(graph);
        let picture = graph.input.iter().find(|input| !nodes.is_constant(&input.name));
        let mut maps: BTreeMap<String, usize> =
            picture.map(|input| (input.name.clone(), 0)).into_iter().collect();
        let (mut steps, mut taken) = (Vec::new(), HashSet::new());
        for node in &graph.node {
            let mut run = Run { nodes: &nodes, precision, members: vec![node] };
            let Some(step) = run.step(&maps) else { continue };
            steps.push(step);
            taken.extend(run.members.iter().map(|member| member.output.clone()));
            maps.insert(run.last().output[0].clone(), steps.len());
        }

        graph.node.retain(|node| !taken.contains(&node.output));
        let read = graph.node.iter().flat_map(|node| &node.input);
        let read: HashSet<String> =
            read.chain(graph.output.iter().map(|output| &output.name)).cloned().collect();
        graph.initializer.retain(|tensor| read.contains(&tensor.name));
        graph.node.retain(|node| {
            node.op_type != "Constant" || node.output.iter().any(|name| read.contains(name))
        });
        maps.retain(|name, _| read.contains(name));
        graph.input = maps.keys().map(|name| input_of_floats(name)).collect();
        Self { steps, outputs: maps.into_values().collect(), spares: Default::default() }
    }
}

fn input_of_floats(name: &str) -> ValueInfoProto {
    let tensor = type_proto::Tensor { elem_type: DataType::Float as i32, shape: None };
    let value = Some(type_proto::Value::TensorType(tensor));
    let r#type = Some(TypeProto { value, ..TypeProto::default() });
    ValueInfoProto { name: name.into(), r#type, ..ValueInfoProto::default() }
}

/// The nodes that make one layer, of which only the last is read by others.
struct Run<'a> {
    nodes: &'a Nodes<'a>,
    precision: Precision,
    members: Vec<&'a NodeProto>,
}

impl<'a> Run<'a> {
    fn last(&self) -> &'a NodeProto {
        self.members[self.members.len() - 1]
    }

    fn step(&mut self, maps: &BTreeMap<String, usize>) -> Option<Step> {
        let node = self.last();
        let inputs: Vec<usize> =
            node.input.iter().map_while(|name| maps.get(name)).copied().collect();
        if inputs.is_empty() || node.output.len() != 1 {
            return None;
        }
        let has_only_maps = inputs.len() == node.input.len();
        let layer = match node.op_type.as_str() {
            "Conv" => self.convolution()?,
            "ConvTranspose" => self.transposed_convolution()?,
            "MaxPool" => Layer::MaxPool(window(node, numbers(node, "kernel_shape", [0; 2])?)?),
            "GlobalAveragePool" => Layer::Mean,
            "ReduceMean"
                if numbers(node, "axes", [0; 2])? == [2, 3]
                    && number(node, "keepdims", 1)? == 1 =>
            {
                Layer::Mean
            }
            "HardSigmoid" => Layer::HardSigmoid {
                slope: node.get_attr_opt("alpha").ok()?.unwrap_or(0.2),
                offset: node.get_attr_opt("beta").ok()?.unwrap_or(0.5),
            },
            "Add" if inputs.len() == 2 => Layer::Add,
            "Mul" if inputs.len() == 2 => Layer::Multiply,
            "Concat" if has_only_maps && number(node, "axis", 0)? == 1 => Layer::Concatenate,
            "Resize" => self.enlargement()?,
            _ => return None,
        };
        Some(Step { layer, inputs })
    }

    fn convolution(&mut self) -> Option<Layer> {
        let node = self.last();
        let kernel = self.nodes.constant(node, 1).filter(|kernel| kernel.len() > 0)?;
        let &[outputs, inputs, height, width] = kernel.shape() else { return None };
        let (window, bias) = (window(node, [height, width])?, self.bias(outputs)?);
        let convolution = match usize::try_from(number(node, "group", 1)?).ok()? {
            1 => {
                let rows = kernel.permute_axes(&[0, 2, 3, 1]).ok()?;
                self.product(window, inputs, bias, values(&rows).ok()?)
            }
            groups if groups == outputs && inputs == 1 => {
                let rows = Vec::from_iter(values(&kernel).ok()?.chunks(window.area()));
                Convolution::depthwise(window, bias, |channel| rows[channel].into())
            }
            _ => return None,
        };
        Some(Layer::Convolution(convolution, self.activation()))
    }

    fn transposed_convolution(&mut self) -> Option<Layer> {
        let node = self.last();
        let kernel = self.nodes.constant(node, 1).filter(|kernel| kernel.len() > 0)?;
        let &[inputs, outputs, side, _] = kernel.shape() else { return None };
        let Window { down, across } = window(node, [side, kernel.shape()[3]])?;
        let is_plain = down == across
            && (down.stride, down.before, down.after) == (side, 0, 0)
            && number(node, "group", 1)? == 1
            && node.attribute.iter().all(|own| !own.name.starts_with("output_"));
        let bias = self.bias(outputs).filter(|_| is_plain)?.repeat(side * side);
        let rows = kernel.permute_axes(&[2, 3, 1, 0]).ok()?;
        let pointwise = self.product(Window::centred(1, 1), inputs, bias, values(&rows).ok()?);
        Some(Layer::Transposed { pointwise, then: self.activation(), side })
    }

    fn enlargement(&self) -> Option<Layer> {
        let node = self.last();
        let modes = ["mode", "coordinate_transformation_mode", "nearest_mode"];
        let copies_pixels =
            modes.map(|name| word(node, name)) == ["nearest", "asymmetric", "floor"].map(Some);
        match *values(&self.nodes.constant(node, 2)?).ok()? {
            [1.0, 1.0, down, across] if down == across && down >= 1.0 && down.fract() == 0.0 => {
                copies_pixels.then_some(Layer::Enlarge(down as usize))
            }
            _ => None,
        }
    }

    /// `rows` has the weights of one output after another.
    fn product(&self, window: Window, inputs: usize, bias: Vec<f32>, rows: &[f32]) -> Convolution {
        let is_wide = window.area() == 1 && inputs >= FEWEST_INPUTS_IN_INT8;
        let precision = if is_wide { self.precision } else { Precision::Exact };
        let length = window.area() * inputs;
        let row = |output: usize| rows[output * length..][..length].into();
        Convolution::new(window, inputs, bias, precision, row)
    }

    /// A convolution's own, or else the one that the next node adds.
    fn bias(&mut self, outputs: usize) -> Option<Vec<f32>> {
        let node = self.last();
        if node.input.len() > 2 {
            let own = self.nodes.constant(node, 2).filter(|own| own.shape() == [outputs])?;
            return Some(values(&own).ok()?.into());
        }
        let added = self.nodes.follower(node, "Add").and_then(|sum| {
            let bias = self.nodes.constant(sum, 1)?;
            (bias.shape() == [1, outputs, 1, 1]).then_some((sum, bias))
        });
        let Some((sum, bias)) = added else { return Some(vec![0.0; outputs]) };
        self.members.push(sum);
        Some(values(&bias).ok()?.into())
    }

    fn activation(&mut self) -> Then<'static> {
        let (then, members) = match (self.nodes.follower(self.last(), "Relu"), self.gelu()) {
            (Some(relu), _) => (Then::Relu, vec![relu]),
            (_, Some(members)) => (Then::Gelu, members),
            _ => (Then::Nothing, Vec::new()),
        };
        self.members.extend(members);
        then
    }

    /// The nodes of `x * (erf(x / sqrt(2)) + 1) * 0.5`, if that is all that follows.
    fn gelu(&self) -> Option<Vec<&'a NodeProto>> {
        let nodes = self.nodes;
        let &[quotient, product] = nodes.readers_of(self.last())? else { return None };
        let erf = nodes.follower(quotient, "Erf")?;
        let sum = nodes.follower(erf, "Add")?;
        let half = nodes.follower(product, "Mul")?;
        let is_gelu = quotient.op_type == "Div"
            && nodes.has_operand(quotient, SQRT_2)
            && nodes.has_operand(sum, 1.0)
            && std::ptr::eq(nodes.follower(sum, "Mul")?, product)
            && nodes.has_operand(half, 0.5);
        is_gelu.then(|| vec![quotient, erf, sum, product, half])
    }
}
