//! What a question came to, beside what was expected. It is known from a run, or from a score alone.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::answer::Reading;
use super::trace::Trace;
use super::widgets::{MAX_TEXT, text_of, time_link};
use crate::api::{Answer, Citation};
use crate::base::text::{abbreviate, clip};
use crate::eval::Scored;
use crate::query::Span;

pub const MAX_SPANS: usize = 200;

pub struct Outcome<'a> {
    /// Null if there is none.
    value: &'a Value,
    confidence: Option<f64>,
    note: Option<&'a str>,
    pub error: Option<&'a str>,
    scored: Option<&'a Scored>,
    reading: Reading<'a>,
}

impl<'a> Outcome<'a> {
    pub fn of_run(trace: &'a Trace<'_>, scored: Option<&'a Scored>) -> Self {
        Self {
            value: trace.answer.map_or(&Value::Null, |answer| &answer.value),
            confidence: trace.answer.and_then(|answer| answer.confidence),
            note: trace.answer.and_then(|answer| answer.note.as_deref()),
            error: trace.error,
            scored,
            reading: Reading {
                options: &trace.task.options,
                evidence: trace.evidence().to_vec(),
                duration: (!trace.start.is_in_folder()).then(|| trace.duration()),
                wants_spans: scored.is_some_and(wants_spans),
            },
        }
    }

    pub fn of_score(scored: &'a Scored) -> Self {
        let row = &scored.row;
        Self {
            value: &row.answer,
            confidence: row.confidence,
            note: row.note.as_deref(),
            error: row.error.as_deref(),
            scored: Some(scored),
            reading: Reading {
                options: &scored.options,
                evidence: row.evidence.iter().copied().map(Citation::Span).collect(),
                duration: row.duration,
                wants_spans: wants_spans(scored),
            },
        }
    }

    /// The error, the answer or why there is none, for a closed row.
    pub fn in_short(&self) -> String {
        match (self.error, self.value, self.note) {
            (Some(error), ..) => error.lines().next().unwrap_or_default().to_owned(),
            (None, Value::Null, Some(note)) => format!("not found: {note}"),
            (None, Value::Null, None) => "no answer".to_owned(),
            (None, value, _) => self.reading.text(value),
        }
    }

    pub fn expected_in_short(&self) -> Option<String> {
        let scored = self.scored?;
        match &scored.expected {
            Value::Null => Some(self.reading.text(&json!(scored.expected_spans.as_ref()?))),
            expected => Some(self.reading.text(expected)),
        }
    }

    pub fn expected_spans(&self) -> impl Iterator<Item = Span> {
        let spans =
            self.scored.into_iter().flat_map(|scored| scored.expected_spans.iter().flatten());
        spans.map(|&[start, end]| Span { start, end })
    }

    /// `remark` goes under the answer.
    pub fn card(&self, remark: &Markup, evidence: Option<Markup>) -> Markup {
        html! {
            section.outcome.card {
                div.answer { (self.answer()) (remark) }
                @if let Some(scored) = self.scored.filter(|scored| !scored.scores.is_empty()) {
                    div.truth { (self.truth(scored)) }
                }
                @if let Some(evidence) = evidence { div.evidence { h2 { "Evidence" } (evidence) } }
            }
        }
    }

    fn answer(&self) -> Markup {
        let (is_given, chosen) = (!self.value.is_null(), text_of(self.value));
        html! {
            h2 { "Answer" }
            @if is_given {
                (self.reading.paragraph(self.value))
            } @else {
                p.value.none { @if self.note.is_some() { "Not found" } @else { "None was given" } }
            }
            @if let Some(note) = self.note { p.note dir="auto" { (clip(note, MAX_TEXT)) } }
            @if let Some(confidence) = self.confidence.filter(|_| is_given) {
                p.more.confidence {
                    @if let Some(doubt) = Answer::doubt(confidence) { (doubt) ". " }
                    "Confidence " (format!("{confidence:.2}"))
                }
            }
            @if let Some(error) = self.error { pre.error { (clip(error, MAX_TEXT)) } }
            @if !self.reading.options.is_empty() {
                ol.options {
                    @for (letter, option) in ('A'..='Z').zip(self.reading.options) {
                        li.chosen[chosen == letter.to_string()] { b { (letter) } span dir="auto" { (abbreviate(option, 500)) } }
                    }
                }
            }
        }
    }

    fn truth(&self, scored: &Scored) -> Markup {
        html! {
            h2 { "Expected" }
            @if wants_spans(scored) {
                (self.reading.paragraph(&json!(scored.expected_spans)))
            } @else {
                @if !scored.expected.is_null() { (self.reading.paragraph(&scored.expected)) }
                div.times { @for span in self.expected_spans().take(MAX_SPANS) { (time_link(span)) } }
            }
            p.scores {
                @for (name, score) in scored.scores.iter().take(20) {
                    span.chip { (abbreviate(name, 40)) " " (format!("{score:.2}")) }
                }
            }
        }
    }
}

fn wants_spans(scored: &Scored) -> bool {
    scored.expected.is_null() && scored.expected_spans.is_some()
}
