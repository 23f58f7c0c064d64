//! Reading answers that were made elsewhere, to score them.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::metrics::text_of;
use super::question::Question;
use super::row::Row;
use super::sets::read_records;
use crate::base::Events;

/// The first prediction for each id. A question that could not be read fails, whatever was predicted.
pub fn predictions_for(questions: &[Question], path: &Path, events: &Events) -> Result<Vec<Row>> {
    let failure = |question: &Question| {
        let fault = question.fault.clone()?;
        events.warn(format!("{fault}; it counts as failed"));
        Some(Row { id: question.id.clone(), error: Some(fault), ..Row::default() })
    };
    let mut ids = HashSet::new();
    let rows = questions.iter().filter_map(failure).chain(read_predictions(path)?);
    Ok(rows.filter(|row| ids.insert(row.id.clone())).collect())
}

/// Lines like those of `results.jsonl`, or QVHighlights' predictions.
fn read_predictions(path: &Path) -> Result<Vec<Row>> {
    let row = |record: Result<Value, String>| {
        let mut record = record.map_err(anyhow::Error::msg)?;
        let id = text_of(record.get("id").or(record.get("qid")).context("it has no `id`")?);
        record["id"] = id.into();
        if let Some(windows) = record.get("pred_relevant_windows").cloned() {
            record["answer"] = windows;
        }
        anyhow::Ok(serde_json::from_value(record)?)
    };
    let numbered = (1..).zip(read_records(path)?);
    numbered
        .map(|(number, record)| {
            row(record)
                .with_context(|| format!("cannot read record {number} of {}", path.display()))
        })
        .collect()
}
