//! An answer's value as a person reads it: an option with its text, and spans as times that play.

use maud::{Markup, html};
use serde_json::Value;

use super::widgets::{MAX_TEXT, of_video, text_of, time_link, times};
use crate::api::{Citation, video_of};
use crate::base::text::{abbreviate, clip};
use crate::query::Span;

const MAX_PIECES: usize = 600;
/// A span may end this far past the video, since people and models round.
const SLACK_SECONDS: f64 = 1.0;

/// What tells `[3, 5]` the span from `[3, 5]` the two numbers.
#[derive(Clone, Default)]
pub struct Reading<'a> {
    pub options: &'a [String],
    pub evidence: Vec<Citation>,
    /// The video's.
    pub duration: Option<f64>,
    /// The question's right answer is spans.
    pub wants_spans: bool,
}

enum Piece {
    Text(String),
    /// With its video, in a folder.
    Span(Span, Option<String>),
}

impl Reading<'_> {
    pub fn text(&self, value: &Value) -> String {
        let Some(pieces) = self.with_spans(value) else { return self.without_spans(value) };
        let spell = |piece: Piece| match piece {
            Piece::Text(text) => text,
            Piece::Span(span, _) => times(span),
        };
        pieces.into_iter().take(MAX_PIECES).map(spell).collect()
    }

    pub fn paragraph(&self, value: &Value) -> Markup {
        let Some(pieces) = self.with_spans(value) else {
            let text = self.without_spans(value);
            return html! { p.value.long[text.len() > 60] dir="auto" { (clip(&text, MAX_TEXT)) } };
        };
        html! {
            p.value.long title=(abbreviate(&value.to_string(), 500)) {
                @for piece in pieces.iter().take(MAX_PIECES) {
                    @match piece {
                        Piece::Text(text) => (clip(text, MAX_TEXT)),
                        Piece::Span(span, video) => (of_video(video.as_deref(), time_link(*span))),
                    }
                }
                @if pieces.len() > MAX_PIECES { "…" }
            }
        }
    }

    fn without_spans(&self, value: &Value) -> String {
        if self.wants_spans && value.as_array().is_some_and(Vec::is_empty) {
            return "never".to_owned();
        }
        let text = text_of(value);
        match ('A'..='Z').zip(self.options).find(|(letter, _)| text == letter.to_string()) {
            Some((letter, option)) => format!("{letter}. {option}"),
            None => text,
        }
    }

    /// `None` if the value holds no span.
    fn with_spans(&self, value: &Value) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.add(value, false, &mut pieces);
        pieces.iter().any(|piece| matches!(piece, Piece::Span(..))).then_some(pieces)
    }

    fn add(&self, value: &Value, is_among_spans: bool, pieces: &mut Vec<Piece>) {
        let cited = |span: Span| self.evidence.iter().find(|cited| cited.span() == span);
        if let Some(span) = self.span_in(value).filter(|&span| {
            value.is_object() || is_among_spans || self.wants_spans || cited(span).is_some()
        }) {
            let video = video_of(value).or_else(|| cited(span)?.video());
            pieces.push(Piece::Span(span, video.map(str::to_owned)));
            let remarks = besides_times(value);
            if !remarks.is_empty() {
                pieces.push(Piece::Text(format!(" ({})", remarks.join(", "))));
            }
            return;
        }
        match value {
            Value::Array(items) if items.iter().any(|item| item.is_array() || item.is_object()) => {
                let are_spans = items.iter().all(|item| self.span_in(item).is_some());
                for (nth, item) in items.iter().enumerate() {
                    pieces.extend((nth > 0).then(|| Piece::Text(", ".into())));
                    self.add(item, are_spans, pieces);
                }
            }
            Value::Object(fields) if !fields.is_empty() => {
                for (nth, (name, field)) in fields.iter().enumerate() {
                    pieces
                        .push(Piece::Text(format!("{}{name}: ", if nth > 0 { "\n" } else { "" })));
                    self.add(field, false, pieces);
                }
            }
            other => pieces.push(Piece::Text(text_of(other))),
        }
    }

    /// From `[start, end]`, `[start, end, score]` or anything with times, if it lies in the video.
    fn span_in(&self, value: &Value) -> Option<Span> {
        let span: Span = match value {
            Value::Array(items) => match &items[..] {
                [start, end] => (start.as_f64()?, end.as_f64()?).into(),
                [start, end, score] if self.wants_spans || score.as_f64()?.abs() <= 1.0 => {
                    (start.as_f64()?, end.as_f64()?).into()
                }
                _ => return None,
            },
            Value::Object(_) => Span::from_value(value)?,
            _ => return None,
        };
        let last = self.duration.filter(|_| !self.wants_spans).unwrap_or(f64::MAX) + SLACK_SECONDS;
        (0.0 <= span.start && span.start <= span.end && span.end <= last).then_some(span)
    }
}

/// The rest of what a span's value says.
fn besides_times(value: &Value) -> Vec<String> {
    let Value::Object(fields) = value else { return Vec::from_iter(value.get(2).map(text_of)) };
    let first_of =
        |names: [&'static str; 2]| names.into_iter().find(|&own| fields.contains_key(own));
    let edges = [first_of(["start", "time"]), first_of(["end", "stop"])];
    let others = fields.iter().filter(|(name, _)| !edges.contains(&Some(name.as_str())));
    others.map(|(name, field)| format!("{name}: {}", text_of(field))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spans_read_as_times_and_other_numbers_stay_numbers() {
        let reading = Reading {
            evidence: vec![Citation::Span([9.0, 12.0])],
            duration: Some(90.0),
            ..Reading::default()
        };
        for (value, expected) in [
            (json!([[3, 6.2], [65, 70]]), "0:03 – 0:06.2, 1:05 – 1:10"),
            (json!([[3, 6, 0.9]]), "0:03 – 0:06 (0.9)"),
            (json!([{"start": 3, "end": 6, "label": "cat"}]), "0:03 – 0:06 (label: cat)"),
            (json!({"time": 5, "colour": "red"}), "0:05 (colour: red)"),
            (json!({"count": 1, "when": [[3, 6]]}), "count: 1\nwhen: 0:03 – 0:06"),
            (json!([9, 12]), "0:09 – 0:12"),
            (json!([3, 5]), "[3,5]"),
            (json!([[3, 5], [4, 2]]), "[[3,5],[4,2]]"),
            (json!([[1914, 1918]]), "[[1914,1918]]"),
            (json!([[1, 2, 3]]), "[[1,2,3]]"),
            (json!([]), "[]"),
        ] {
            assert_eq!(reading.text(&value), expected);
        }
        let grounding = Reading { wants_spans: true, ..reading };
        assert_eq!(
            [json!([3, 5]), json!([])].map(|own| grounding.text(&own)),
            ["0:03 – 0:05", "never"]
        );
    }
}
