//! Question sets and predictions, as far as their scores.

use std::collections::HashSet;

use super::seeds;
use crate::eval::{self, AMOUNTS};

pub fn seeds() -> Vec<Vec<u8>> {
    seeds::written_for("questions")
}

pub fn check(input: &[u8]) -> bool {
    // The content tells every format but Charades-STA's.
    let name = if input.windows(2).any(|pair| pair == b"##") { "set.txt" } else { "set.csv" };
    seeds::in_file(name, input, |path| {
        let Ok(questions) = eval::load(path, None) else { return false };
        let ids: HashSet<&String> = questions.iter().map(|question| &question.id).collect();
        assert_eq!(ids.len(), questions.len(), "results are kept by id");

        // A file with `id` and `answer` is also one of predictions.
        let rows = eval::predictions_for(&questions, path, &Default::default()).unwrap_or_default();
        for question in &questions {
            for row in rows.iter().rev().take(3).chain([&Default::default()]) {
                for (name, value) in eval::score(question, row) {
                    let most = if AMOUNTS.contains(&name) { f64::MAX } else { 1.0 + 1e-9 };
                    assert!((0.0..=most).contains(&value), "{name} is {value} for {question:?}");
                }
            }
        }
        questions.iter().any(|question| question.fault.is_none())
    })
}
