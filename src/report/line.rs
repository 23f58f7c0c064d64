//! One row of a list of runs, and whether its answer was right.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::item::Item;
use super::run::spelled;
use super::trace::Trace;
use super::widgets::{file_name, times};
use crate::base::text::abbreviate;
use crate::eval::Scored;

/// The metric that decides each kind of question, and the least score that counts as right.
pub const DECIDING: [(&str, f64); 5] = [
    ("accuracy", 1.0),
    ("count_exact", 1.0),
    ("open_accuracy", 1.0),
    ("list_f1", 1.0),
    ("iou", 0.5),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Wrong,
    /// With an error, where the right answer is known.
    WrongByFailing,
    Failed,
    Unscored,
}

impl Verdict {
    pub fn of(scored: &Scored) -> Self {
        let is_right =
            DECIDING.iter().find_map(|&(name, least)| Some(*scored.scores.get(name)? >= least));
        match (is_right, scored.row.error.is_some()) {
            (Some(_), true) => Self::WrongByFailing,
            (None, true) => Self::Failed,
            (Some(true), false) => Self::Right,
            (Some(false), false) => Self::Wrong,
            (None, false) => Self::Unscored,
        }
    }

    /// The filters that it passes. The first is its name.
    pub fn tags(self) -> &'static [&'static str] {
        match self {
            Self::Right => &["right"],
            Self::Wrong => &["wrong"],
            Self::WrongByFailing => &["failed", "wrong"],
            Self::Failed => &["failed"],
            Self::Unscored => &["unscored"],
        }
    }
}

/// What a closed row shows.
pub struct Line {
    name: String,
    question: String,
    pub verdict: Verdict,
    /// Or the error.
    answer: String,
    expected: Option<String>,
}

impl Line {
    pub fn of(item: &Item, trace: Option<&Trace<'_>>) -> Self {
        let no_answer = || "no answer".to_owned();
        if let Some(scored @ Scored { row, options, .. }) = &item.scored {
            let is_spans = scored.expected.is_null() && scored.expected_spans.is_some();
            let answer = match Vec::deserialize(&row.answer) {
                Ok(spans) if is_spans => Some(listed(&spans)),
                _ => (!row.answer.is_null()).then(|| spelled(&row.answer, options)),
            };
            return Self {
                name: row.id.clone(),
                question: scored.question.clone(),
                verdict: Verdict::of(scored),
                answer: row.error.as_deref().map(first_line).or(answer).unwrap_or_else(no_answer),
                expected: match &scored.expected {
                    Value::Null => scored.expected_spans.as_deref().map(listed),
                    expected => Some(spelled(expected, options)),
                },
            };
        }
        let error = trace.map_or(Some("cannot be read"), |trace| trace.error);
        let answer =
            trace.and_then(|trace| Some(spelled(&trace.answer?.value, &trace.task.options)));
        let path = item.recording.as_ref().map(|path| path.to_string_lossy()).unwrap_or_default();
        Self {
            name: file_name(&path).to_owned(),
            question: trace.map(Trace::title).unwrap_or_default(),
            verdict: if error.is_some() { Verdict::Failed } else { Verdict::Unscored },
            answer: error.map(first_line).or(answer).unwrap_or_else(no_answer),
            expected: None,
        }
    }

    pub fn render(&self, types: &[String], used: &BTreeSet<String>, body: &Markup) -> Markup {
        let tags = json!({"verdict": self.verdict.tags(), "type": types, "function": used});
        html! {
            details.row.(self.verdict.tags()[0]) data-tags=(tags) {
                summary data-words {
                    span.sign role="img" aria-label=(self.verdict.tags()[0]) {}
                    span.question {
                        span dir="auto" { (abbreviate(&self.question, 240)) } " "
                        small { (abbreviate(&self.name, 80)) @for kind in types.iter().take(4) { " · " (abbreviate(kind, 40)) } }
                    } " "
                    span.given {
                        span dir="auto" { (abbreviate(&self.answer, 120)) }
                        @if let Some(expected) = self.expected.as_ref().filter(|_| self.verdict != Verdict::Right) {
                            " " small { "expected " bdi { (abbreviate(expected, 120)) } }
                        }
                    }
                }
                div.opened { (body) }
            }
        }
    }
}

fn first_line(error: &str) -> String {
    error.lines().next().unwrap_or_default().to_owned()
}

fn listed(spans: &[[f64; 2]]) -> String {
    let each = spans.iter().take(20).map(|&[start, end]| times((start, end).into()));
    each.reduce(|list, span| format!("{list}, {span}")).unwrap_or_else(|| "never".to_owned())
}
