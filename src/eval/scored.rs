//! `scores.jsonl`, which lets a report show each question without the question set.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::metrics::score;
use super::question::{Expected, Question};
use super::results::ResultsFolder;
use super::row::Row;

/// A line of `scores.jsonl`: a question, its result and its scores.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scored {
    pub question: String,
    /// From the folder.
    pub video: Option<String>,
    pub options: Vec<String>,
    pub types: Vec<String>,
    /// Null if it is withheld, or if the spans are the answer.
    pub expected: Value,
    pub expected_spans: Option<Vec<[f64; 2]>>,
    pub scores: BTreeMap<String, f64>,
    #[serde(flatten)]
    pub row: Row,
}

pub fn write_scores(questions: &[Question], results: &ResultsFolder) -> Result<()> {
    let folder = results.path.canonicalize()?;
    let line = |question: &Question| {
        let video = question.video.canonicalize().or_else(|_| std::path::absolute(&question.video));
        let video = video.ok().and_then(|video| pathdiff::diff_paths(video, &folder));
        let row = Row { id: question.id.clone(), ..results.get(&question.id).unwrap_or_default() };
        let scored = Scored {
            question: question.text.clone(),
            video: video.map(|path| path.display().to_string()),
            options: question.options.clone(),
            types: question.types.clone(),
            expected: expected(&question.truth.answer),
            expected_spans: question.truth.spans.clone(),
            scores: score(question, &row)
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
            row,
        };
        Ok(serde_json::to_string(&scored)? + "\n")
    };
    results.write("scores.jsonl", &questions.iter().map(line).collect::<Result<String>>()?)
}

fn expected(answer: &Expected) -> Value {
    match answer {
        Expected::Choice(letters) => {
            json!(letters.iter().map(char::to_string).collect::<Vec<_>>().join(" or "))
        }
        Expected::Count(count) => json!(count),
        Expected::List(items) => json!(items),
        Expected::Text(text) => json!(text),
        Expected::Spans | Expected::Withheld => Value::Null,
    }
}
