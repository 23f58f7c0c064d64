//! One row of a list of runs, and whether its answer was right.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde_json::json;

use super::item::Item;
use super::outcome::Outcome;
use super::trace::Trace;
use super::widgets::file_name;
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
    pub name: String,
    question: String,
    pub verdict: Verdict,
    /// Or the error.
    answer: String,
    expected: Option<String>,
}

impl Line {
    pub fn of(item: &Item, trace: Option<&Trace<'_>>) -> Self {
        if let Some(scored) = &item.scored {
            let outcome = Outcome::of_score(scored);
            return Self {
                name: scored.row.id.clone(),
                question: scored.question.clone(),
                verdict: Verdict::of(scored),
                answer: outcome.in_short(),
                expected: outcome.expected_in_short(),
            };
        }
        let outcome = trace.map(|trace| Outcome::of_run(trace, None));
        let has_failed = outcome.as_ref().is_none_or(|outcome| outcome.error.is_some());
        let path = item.recording.as_ref().map(|path| path.to_string_lossy()).unwrap_or_default();
        Self {
            name: file_name(&path).to_owned(),
            question: trace.map(Trace::title).unwrap_or_default(),
            verdict: if has_failed { Verdict::Failed } else { Verdict::Unscored },
            answer: outcome.map_or_else(|| "cannot be read".to_owned(), |own| own.in_short()),
            expected: None,
        }
    }

    /// `key` names the row in the page's address, and `used` are the functions that its run called.
    pub fn render(
        &self,
        key: &str,
        types: &[String],
        used: &BTreeSet<String>,
        body: &Markup,
    ) -> Markup {
        let tags = json!({"verdict": self.verdict.tags(), "type": types, "function": used});
        html! {
            details.row.(self.verdict.tags()[0]) data-run=(key) data-tags=(tags) {
                summary {
                    span.sign role="img" aria-label=(self.verdict.tags()[0]) {}
                    span.question {
                        span data-words dir="auto" { (abbreviate(&self.question, 240)) } " "
                        small data-words { (abbreviate(&self.name, 80)) @for kind in types.iter().take(4) { " · " (abbreviate(kind, 40)) } }
                    } " "
                    span.given {
                        span data-words dir="auto" { (abbreviate(&self.answer, 120)) }
                        @if let Some(expected) = self.expected.as_ref().filter(|_| self.verdict != Verdict::Right) {
                            " " small { "expected " bdi data-words { (abbreviate(expected, 120)) } }
                        }
                    }
                }
                div.opened {
                    a.permalink href={ "#run=" (key) } { "Link to this run" }
                    (body)
                }
            }
        }
    }
}
