//! Both models against `transformers`. These download the real ones.

use serde::Deserialize;

use super::*;
use crate::base::Events;
use crate::models::ModelFiles;

#[derive(Deserialize)]
struct Case {
    question: String,
    passage: String,
    rank: f32,
    words: String,
    margin: f32,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../../fixtures/reference/answers.json")).unwrap()
}

fn files(name: &str) -> ModelFiles {
    ModelFiles::locate(name, &Events::default()).unwrap()
}

#[test]
fn ranks_match_transformers() {
    let ranker = Ranker::load(&files(RANKER)).unwrap();
    for Case { question, passage, rank, .. } in cases() {
        let own = ranker.rank(&question, &[&passage]).unwrap()[0];
        println!("{own} for {rank}");
        assert!((own - rank).abs() < 0.7, "{question}: {own}, not {rank}");
    }
    // What is past the model's length is left out.
    let long = "Wort ".repeat(2000);
    assert!(ranker.rank(&long, &[&long, ""]).unwrap().iter().all(|rank| rank.is_finite()));
}

#[test]
fn answers_match_transformers() {
    let extractor = Extractor::load(&files(EXTRACTOR)).unwrap();
    for Case { question, passage, words, margin, .. } in cases() {
        let own = extractor.extract(&question, &passage).unwrap().unwrap();
        println!("{} for {margin}", own.margin);
        assert!((own.margin - margin).abs() < 2.0, "{question}: {}, not {margin}", own.margin);
        assert!(margin < 0.0 || passage[own.bytes] == words, "{question}");
    }
    assert!(extractor.extract("Who?", "").unwrap().is_none());
    assert!(extractor.knows("jersey") && !extractor.knows("jersy"));
}
