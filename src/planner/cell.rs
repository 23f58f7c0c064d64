//! Writing the cell.

use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::plans::{Plan, Plans};
use super::reading::{Place, Reading};
use super::times::Stated;

/// Another kind is tried while the answer's confidence is below this share of that kind's weight.
const GOOD_ENOUGH: f32 = 0.7;

/// What the plan depends on, besides the question.
pub struct Situation<'a> {
    pub has_pictures: bool,
    pub options: &'a [String],
    /// What to look for, if the user names it outright.
    pub subject: Option<&'a str>,
}

pub fn write(reading: &Reading, situation: &Situation<'_>) -> Result<String> {
    let plans = Plans::built_in()?;
    let has_options = !situation.options.is_empty();
    let mut kinds = reading.kinds.clone();
    for (kind, _) in kinds.iter_mut().filter(|_| has_options) {
        if let Some(other) = &plans.get(kind)?.by_options {
            kind.clone_from(other);
        }
    }
    let attempts = plans.attempts(&kinds, situation.has_pictures)?;
    let first = attempts[0].plan;
    let part = part(reading, first);
    let mut steps = format!("let best = {}; // {}\n", first.call, first.asks);
    for attempt in &attempts[1..] {
        let (Plan { call, asks, .. }, weight) = (attempt.plan, attempt.weight);
        let doubt = GOOD_ENOUGH * weight;
        writeln!(
            steps,
            "if best.confidence < {doubt:.2} {{ best = better_answer(best, {call}, {weight:.2}); }} // {asks}"
        )?;
    }
    if has_options {
        steps.push_str("best = answer_with_option(question, options, best);\n");
    }
    let (opening, confidence) = match &part {
        None => {
            steps = steps.replace(", part.start, part.end", "").replace("part.start, part.end", "");
            (String::new(), "best.confidence")
        }
        Some(call) if has_options => (format!("let part = {call};\n"), "best.confidence"),
        Some(call) => (
            format!(
                "let part = {call};\nif part.note != () {{ final_answer((), [], 0, part.note); }}\n"
            ),
            "best.confidence * part.confidence",
        ),
    };
    let body = format!(
        "{opening}{steps}final_answer(best.answer, best.evidence, {confidence}, best.note);\n"
    );
    Ok(declarations(&body, reading, situation) + body.as_str())
}

/// The call that finds the part of the video which the question is about.
fn part(reading: &Reading, plan: &Plan) -> Option<String> {
    let (place, what) = match &reading.place {
        Place::Anywhere => return None,
        Place::Stated(stated) => {
            let range = match *stated {
                Stated::After(time) if plan.scans => format!("[{time:?}, ()]"),
                Stated::At(time) | Stated::After(time) => format!("{time:?}"),
                Stated::Between(start, end) => format!("[{start:?}, {end:?}]"),
                Stated::Last(seconds) => format!("[{:?}, ()]", -seconds),
                Stated::BeforeTheEnd(seconds) => format!("{:?}", -seconds),
            };
            ("time", range)
        }
        Place::Part(place) => (place.as_str(), "()".to_owned()),
        // In "the first speaker" or "the first line", it is the words that are counted.
        Place::Instance(_) if plan.uses("words") || plan.uses("things") => return None,
        Place::Instance(place) => (place.as_str(), "subject".to_owned()),
        Place::Anchored(place, anchor) => {
            let is_exact = plan.quotes || anchor.starts_with(|c: char| !c.is_alphanumeric());
            let anchor = if is_exact { anchor.clone() } else { reading.glossary.render(anchor) };
            (place.as_str(), literal(anchor))
        }
    };
    Some(match (what.as_str(), plan.reach) {
        ("()", 0) => format!("find_part(\"{place}\")"),
        (_, 0) => format!("find_part(\"{place}\", {what})"),
        (_, reach) => format!("find_part(\"{place}\", {what}, {reach})"),
    })
}

/// The variables that `body` uses.
fn declarations(body: &str, reading: &Reading, situation: &Situation<'_>) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*"|//.*|\w+"#).expect("a valid pattern"));
    let english = |text: &str| reading.glossary.render(&unquoted(text));
    let longest = reading.subjects.iter().max_by_key(|subject| subject.len()).map(String::as_str);
    let subject = situation.subject.or(reading.subjects.first().map(String::as_str));
    let asked = reading.glossary.render(&reading.asked);
    // Where the tagger missed one of the things, the clause that sets them side by side has both.
    let things = match asked.split([',', ':', '?']).find(|clause| clause.contains(" or ")) {
        Some(clause)
            if reading.subjects.len() < 2 && !subject.is_some_and(|own| own.contains(" or ")) =>
        {
            vec![unquoted(clause)]
        }
        _ => reading.subjects.iter().map(|subject| english(subject)).collect(),
    };
    let variables = [
        ("asked", Value::from(asked)),
        ("words", reading.asked.as_str().into()),
        ("subject", subject.map(english).into()),
        (
            "sought",
            english(situation.subject.or(reading.description.as_deref()).unwrap_or(&reading.asked))
                .into(),
        ),
        ("phrase", unquoted(situation.subject.or(longest).unwrap_or(&reading.asked)).into()),
        ("things", things.into()),
        ("phrases", reading.subjects.iter().map(|subject| unquoted(subject)).collect()),
    ];
    let is_used = |name: &str| NAME.find_iter(body).any(|found| found.as_str() == name);
    let used = variables.into_iter().filter(|(name, _)| is_used(name));
    used.map(|(name, value)| format!("let {name} = {};\n", literal(value))).collect()
}

fn unquoted(text: &str) -> String {
    let text = text.replace(['"', '“', '”', '„', '«', '»'], "");
    text.trim_matches([' ', '\'', '‘', '’']).to_owned()
}

/// Rhai reads JSON's strings and arrays, but for two escapes.
fn literal(value: impl Into<Value>) -> String {
    match value.into() {
        Value::Null => "()".to_owned(),
        Value::String(text) => Value::from(text.replace(char::is_control, " ")).to_string(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.into_iter().map(literal)).join(", "))
        }
        other => other.to_string(),
    }
}
