//! Both SmolVLMs against `transformers` in floats, on the same pixels. These download the real models.

use std::cell::Cell;

use image::{RgbImage, imageops};
use serde_json::Value;

use super::*;
use crate::models::chat::{Message, Role};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/reference");

fn reference() -> Value {
    serde_json::from_slice(&std::fs::read(format!("{FOLDER}/reference.json")).unwrap()).unwrap()
}

/// As `make_reference.py` draws them.
fn draw(name: &str) -> RgbImage {
    let mut picture = image::open(format!("{FOLDER}/circle-512.png")).unwrap().into_rgb8();
    match name {
        "circle" => {}
        "recoloured" => picture.pixels_mut().for_each(|pixel| pixel.0.reverse()),
        _ => {
            picture = RgbImage::new(1024, 512);
            imageops::replace(&mut picture, &draw("circle"), 0, 0);
            imageops::replace(&mut picture, &draw("recoloured"), 512, 0);
        }
    }
    picture
}

fn picture<'a>(name: &'a str, time: f64, decoded: &'a Cell<u32>) -> Picture<'a> {
    let decode = Box::new(move || {
        decoded.set(decoded.get() + 1);
        Ok(draw(name))
    });
    Picture { key: name.into(), time, tiles: if name == "both" { 2 } else { 1 }, decode }
}

fn ask(vlm: &EmbeddedVlm, pictures: &[Picture<'_>], text: &str, max_tokens: u64) -> Result<Reply> {
    vlm.reply(Prompt {
        messages: &[Message::new(Role::User, text)],
        pictures,
        max_tokens,
        may_cut: true,
    })
}

#[test]
fn replies_and_probabilities_match_transformers() {
    for name in [EMBEDDED_VLM, FORMER_VLM] {
        let (vlm, decoded) = (EmbeddedVlm::new(name.into(), &Events::default()), Cell::new(0));
        for expected in reference()["vlms"][name].as_array().unwrap() {
            let names = expected["pictures"].as_array().unwrap().iter().zip([0.0, 65.0]);
            let pictures: Vec<_> =
                names.map(|(name, time)| picture(name.as_str().unwrap(), time, &decoded)).collect();
            let question = expected["question"].as_str().unwrap();
            let Ok(options) = serde_json::from_value(expected["options"].clone()) else {
                let reply = ask(&vlm, &pictures, question, 4).unwrap();
                assert_eq!(reply.text, expected["reply"]);
                assert_eq!(reply.tokens.input, expected["input_tokens"]);
                assert_eq!(reply.tokens.output, expected["output_tokens"]);
                continue;
            };
            let reply = vlm.choose(&Choice { question: question.into(), options }, &pictures);
            let Reply { tokens, probabilities, .. } = reply.unwrap();
            assert_eq!(tokens.input, expected["input_tokens"], "{expected}");
            println!("{probabilities:?} for {expected}");
            for (at, found) in probabilities.iter().enumerate() {
                assert!((found - expected["probabilities"][at].as_f64().unwrap()).abs() < 0.1);
            }
        }
    }
}

#[test]
fn a_second_question_needs_no_picture_and_gets_the_same_probabilities() {
    let (vlm, decoded) = (EmbeddedVlm::new(FORMER_VLM.into(), &Events::default()), Cell::new(0));
    let pictures = [picture("circle", 0.0, &decoded), picture("recoloured", 1.0, &decoded)];
    let choice = Choice { question: "What?".into(), options: vec!["this".into(), "that".into()] };
    let first = vlm.choose(&choice, &pictures).unwrap();
    let length = |text| ask(&vlm, &pictures, text, 2).unwrap().tokens.input;
    assert!(length("<end_of_utterance>") > length("a") + 2, "a prompt's special token stays text");
    let error = ask(&vlm, &pictures, &"dog ".repeat(3000), 1).unwrap_err();
    assert!(error.to_string().ends_with("takes 2048; shorten it"), "{error}");
    assert_eq!(vlm.choose(&choice, &pictures).unwrap(), first);
    assert_eq!(decoded.get(), 2);
}
