//! Probe's own format: `id, video, type, question`, and optionally `options, subject, answer, spans`.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Place, Record};
use crate::api::option_letter;
use crate::eval::metrics::items_in;
use crate::eval::question::{Expected, Question};

pub fn read(record: &Record<'_>, place: &Place<'_>, question: &mut Question) -> Result<()> {
    question.id = record.optional_text("id").unwrap_or_else(|| question.id.clone());
    question.types = record.texts("type")?;
    question.video = place.videos.join(record.text("video")?);
    question.text = record.text("question")?;
    ensure!(
        record.get("options").is_none_or(Value::is_array),
        "`options` must be an array; write the questions as JSON Lines"
    );
    question.options = record.texts("options")?;
    question.subject = record.optional_text("subject");
    question.truth.spans = record.spans("spans")?;
    let asks_for_list = question
        .types
        .iter()
        .any(|kind| ["list", "enumeration"].contains(&kind.to_lowercase().as_str()));
    question.truth.answer = match record.get("answer") {
        None if question.truth.spans.is_some() && question.options.is_empty() => Expected::Spans,
        None => Expected::Withheld,
        Some(answer) if !question.options.is_empty() => {
            let letter = option_letter(answer, &question.options);
            Expected::Choice(vec![letter.with_context(|| {
                format!("the answer {answer} is neither an option's letter nor its text")
            })?])
        }
        Some(answer) if answer.is_array() || asks_for_list => Expected::List(items_in(answer)),
        Some(_) => match record.number("answer") {
            Ok(Some(count)) if count.fract() == 0.0 && count >= 0.0 => Expected::Count(count),
            _ => Expected::Text(record.text("answer")?),
        },
    };
    Ok(())
}
