//! Probe's own format: `id, video, type, question`, and optionally `options, subject, answer, spans`.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Value, json};

use super::record::Record;
use super::source::Source;
use crate::api::option_letters;
use crate::eval::labels::label_key;
use crate::eval::metrics::items_in;
use crate::eval::question::{Expected, Question};
use crate::text::numbers::{numbers_in, with_digits};

pub fn read(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    question.id = record.optional_text("id").unwrap_or_else(|| question.id.clone());
    question.types = record.texts("type")?;
    let name = record.text("video")?;
    question.video = Some(source.videos.join(&name))
        .filter(|path| path.exists())
        .unwrap_or_else(|| source.videos.join(name.replace('\\', "/")));
    question.text = record.text("question")?;
    question.options = options_in(record)?;
    question.subject = record.optional_text("subject");
    question.truth.spans = record.spans("spans")?;
    let is_of_type = |names: &[&str]| {
        question.types.iter().any(|kind| names.contains(&label_key(kind).as_str()))
    };
    question.truth.answer = match &record.nested("answer") {
        None if question.truth.spans.is_some() && question.options.is_empty() => Expected::Spans,
        None => Expected::Withheld,
        Some(answer) if !question.options.is_empty() => {
            let letters = option_letters(answer, &question.options);
            ensure!(
                !letters.is_empty(),
                "the answer {answer} is neither an option's letter nor its text"
            );
            Expected::Choice(letters)
        }
        Some(answer) if answer.is_array() || is_of_type(&["list", "enumeration"]) => {
            Expected::List(items_in(answer))
        }
        Some(Value::String(text))
            if is_of_type(&["count", "counting"])
                && text.trim().starts_with(|c: char| c.is_ascii_digit()) =>
        {
            Expected::Count(count_in(text).with_context(|| {
                format!("the count {text:?} is not plainly a whole number; write only its digits")
            })?)
        }
        Some(Value::String(text))
            if is_of_type(&["count", "counting"]) && count_in(&with_digits(text)).is_some() =>
        {
            Expected::Count(numbers_in(text).first().copied().unwrap_or_default())
        }
        Some(_) => match record.number("answer") {
            Ok(Some(count)) if count.fract() == 0.0 && count >= 0.0 => Expected::Count(count),
            _ => Expected::Text(record.text("answer")?),
        },
    };
    Ok(())
}

/// An array, or a column for each: `A`, `Option A` or `Option 1`, and so on.
fn options_in(record: &Record<'_>) -> Result<Vec<String>> {
    if let Some(options) = record.nested("options") {
        ensure!(
            options.is_array(),
            "`options` must be an array such as [\"red\", \"blue\"], or else columns named A, B and so on"
        );
        return Record(&json!({"options": options})).texts("options");
    }
    let column = |(letter, number): (char, u32)| {
        let names = [format!("{letter}"), format!("option_{letter}"), format!("option_{number}")];
        names.iter().find_map(|name| record.optional_text(name))
    };
    let mut options: Vec<_> = ('a'..='z').zip(1..).map(column).collect();
    while options.pop_if(|option| option.is_none()).is_some() {}
    options.into_iter().collect::<Option<_>>().context("an option before its last is empty")
}

/// A whole number as any locale writes it: `1,740`, `1.740`, `1 740` or `2,0`. But `1.000` may be one.
fn count_in(text: &str) -> Option<f64> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]+|[0-9]{1,3}(?:[,.'’\s][0-9]{3})+)(?:[,.]00?)?(?:\s+\pL.*)?$")
            .expect("a valid pattern")
    });
    let number = COUNT.captures(text.trim())?.get(1)?.as_str();
    let is_ambiguous = number.split_once('.').is_some_and(|(_, rest)| rest == "000");
    number.replace(|c: char| !c.is_ascii_digit(), "").parse().ok().filter(|_| !is_ambiguous)
}
