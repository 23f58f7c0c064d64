//! The networks against `transformers`, on the same pixels and text. These download the real models.

use std::path::Path;

use image::RgbImage;
use serde_json::Value;

use super::*;
use crate::base::Events;
use crate::base::vector::dot;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/reference");

fn reference() -> Value {
    serde_json::from_slice(&std::fs::read(Path::new(FOLDER).join("reference.json")).unwrap())
        .unwrap()
}

fn picture(side: u32) -> RgbImage {
    image::open(format!("{FOLDER}/circle-{side}.png")).unwrap().into_rgb8()
}

fn files(name: &str) -> ModelFiles {
    ModelFiles::locate(name, &Events::default()).unwrap()
}

#[track_caller]
fn assert_close(vector: &[f32], expected: &Value, least: f32) {
    let cosine = dot(vector, &serde_json::from_value::<Vec<f32>>(expected.clone()).unwrap());
    println!("cosine {cosine}");
    assert!(cosine >= least, "the cosine is {cosine}");
}

/// Each with what `transformers` gives.
fn encoders() -> [(Encoder, Value); 2] {
    [DEFAULT_ENCODER, FORMER_ENCODER]
        .map(|name| (Encoder::open(files(name)).unwrap(), reference()["encoders"][name].clone()))
}

#[test]
fn picture_embeddings_match_transformers() {
    for (encoder, expected) in encoders() {
        for (fidelity, least) in
            [(Fidelity::Exact, 0.9999), (Fidelity::Normal, 0.92), (Fidelity::Low, 0.8)]
        {
            let vector = encoder.picture_encoder(fidelity).unwrap().embed(&picture(224)).unwrap();
            assert_close(&vector, &expected["picture"], least);
        }
    }
}

#[test]
fn text_embeddings_match_transformers() {
    for (encoder, expected) in encoders() {
        for (fidelity, least) in [(Fidelity::Exact, 0.9999), (Fidelity::Normal, 0.98)] {
            let encoder = encoder.text_encoder(fidelity).unwrap();
            for expected in expected["texts"].as_array().unwrap() {
                let embedding = encoder.embed(expected["text"].as_str().unwrap()).unwrap();
                assert_close(&embedding.pooled, &expected["pooled"], least);
                assert_close(&embedding.tokens[0], &expected["first_token"], least);
                assert_eq!(embedding.dropped_tokens, 0);
            }
            assert_eq!(encoder.embed(&["dog"; 70].join(" ")).unwrap().dropped_tokens, 7);
        }
    }
}

#[test]
fn sentence_embeddings_match_transformers() {
    let encoder = MultilingualEncoder::load(&files(MULTILINGUAL_ENCODER)).unwrap();
    for expected in reference()["sentences"].as_array().unwrap() {
        let vectors = encoder.embed(&[expected["text"].as_str().unwrap()]).unwrap();
        assert_close(&vectors[0], &expected["pooled"], 0.99);
    }
    let [long, cut] = [600, 126].map(|words| vec!["dog"; words].join(" "));
    let vectors = encoder.embed(&[&long, &cut]).unwrap();
    assert_eq!(vectors[0], vectors[1]);
}

#[test]
fn other_sizes_and_onnx_exports_match_transformers() {
    for name in ["siglip-other-size", "siglip-two-files", "clip-one-file"] {
        let files = files(&format!("{FOLDER}/../encoders/{name}"));
        let expected: Value = files.json("expected.json").unwrap();
        let encoder = Encoder::open(files).unwrap();
        let side = encoder.picture_side();
        let picture = image::imageops::crop_imm(&picture(224), 60, 40, side, side).to_image();
        let vector = encoder.picture_encoder(Fidelity::Exact).unwrap().embed(&picture).unwrap();
        assert_eq!(vector.len(), expected["picture"].as_array().unwrap().len());
        assert_close(&vector, &expected["picture"], 0.9999);
        let text = encoder.text_encoder(Fidelity::Exact).unwrap().embed("A red circle").unwrap();
        assert_close(&text.pooled, &expected["text"], 0.9999);
    }
}
