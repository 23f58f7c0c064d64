//! A split network against the whole one in tract.

use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;

use super::*;
use crate::nn::{Precision, values};

/// Without its last step, which would squeeze most values to nothing.
fn ocr_network(role: &str) -> ModelProto {
    let path = format!("{}/target/ocr/PP-OCRv6_{role}_small.onnx", env!("CARGO_MANIFEST_DIR"));
    let mut network =
        onnx().proto_model_for_path(path).expect("the OCR model is missing; run `make target/ocr`");
    network.graph.as_mut().unwrap().node.last_mut().unwrap().op_type = "Identity".into();
    network
}

fn run_in_tract(network: &ModelProto, inputs: Vec<Tensor>) -> Vec<f32> {
    let onnx = onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
    let mut model = onnx.model_for_proto_model(network).unwrap();
    for (nth, input) in inputs.iter().enumerate() {
        model.set_input_fact(nth, f32::fact(input.shape()).into()).unwrap();
    }
    let plan = model.into_optimized().unwrap().into_runnable().unwrap();
    values(&plan.run(inputs.into_iter().map(TValue::from).collect()).unwrap()[0]).unwrap().into()
}

/// Returns how many convolutions were left to tract.
#[track_caller]
fn assert_splits_alike(whole: &ModelProto, width: usize, height: usize) -> usize {
    let (mut picture, mut random) =
        (FeatureMap::zeros(width, height, 3), fastrand::Rng::with_seed(1));
    picture.values.fill_with(|| random.f32() * 2.0 - 1.0);
    let planes = Tensor::from_shape(&[1, 3, height, width], &picture.planes()).unwrap();
    let expected = run_in_tract(whole, vec![planes]);

    let mut rest = whole.clone();
    let trunk = Trunk::split_off(rest.graph.as_mut().unwrap(), Precision::Exact);
    let found = run_in_tract(&rest, trunk.run(picture).unwrap());
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        assert!((found - expected).abs() < 0.005, "{found}, not {expected}");
    }
    rest.graph.unwrap().node.iter().filter(|node| node.op_type.starts_with("Conv")).count()
}

#[test]
fn the_networks_that_read_text_give_the_same_when_split() {
    assert_eq!(assert_splits_alike(&ocr_network("det"), 160, 96), 0);
    assert_eq!(assert_splits_alike(&ocr_network("rec"), 136, 48), 3);
}

#[test]
fn an_unknown_layer_is_left_to_tract_with_all_that_depends_on_it() {
    // The first has a branch beside it, and the second has the outputs of several stages.
    for (nth, least_left) in [(1, 80), (8, 40)] {
        let mut network = ocr_network("det");
        let nodes = network.graph.as_mut().unwrap().node.iter_mut();
        nodes.filter(|node| node.op_type == "Relu").nth(nth).unwrap().op_type = "Tanh".into();
        assert!(assert_splits_alike(&network, 96, 64) >= least_left);
    }
}
