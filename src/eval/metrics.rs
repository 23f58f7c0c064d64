//! Scoring one answer. A failed or missing one scores as an empty one does, and never as right.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::question::{Expected, Question};
use super::row::{Row, Verdict};
use super::spans::{self, Span};
use crate::api::option_letters;
use crate::text::numbers;

pub type Scores = Vec<(&'static str, f64)>;

pub fn score(question: &Question, row: &Row) -> Scores {
    // A note with no answer says that the thing is not there: no spans, no items and a count of 0.
    let is_countable =
        matches!(question.truth.answer, Expected::Spans | Expected::List(_) | Expected::Count(_));
    let none = Value::Array(Vec::new());
    let answer = match &row.answer {
        _ if row.error.is_some() => &Value::Null,
        Value::Null if row.note.is_some() && is_countable => &none,
        answer => answer,
    };
    let is_answered = !answer.is_null();
    let mut scores = match &question.truth.answer {
        Expected::Withheld => Vec::new(),
        Expected::Choice(right) => {
            let letters = option_letters(answer, &question.options);
            let is_right = letters.iter().any(|letter| right.contains(letter));
            vec![("accuracy", (is_answered && is_right).into())]
        }
        Expected::Count(right) => {
            let numbers = numbers_in(answer);
            let is_exact = !numbers.is_empty() && numbers.iter().all(|number| number == right);
            vec![
                ("count_exact", is_exact.into()),
                ("count_error", (numbers.first().unwrap_or(&0.0) - right).abs()),
            ]
        }
        Expected::Text(right) => {
            let is_right = row.verdict.as_ref().map_or_else(
                || simplify(&text_of(answer)) == simplify(right),
                |verdict| verdict.matched > 0,
            );
            vec![("open_accuracy", (is_answered && is_right).into())]
        }
        Expected::List(right) => {
            enumeration(&items_in(answer), right, row.verdict.as_ref(), is_answered)
        }
        Expected::Spans => question
            .truth
            .spans
            .as_ref()
            .map(|truth| grounding(row, truth, is_answered))
            .unwrap_or_default(),
    };
    if let Some(truth) =
        question.truth.spans.as_ref().filter(|_| question.truth.answer != Expected::Spans)
    {
        scores.push((
            "evidence_iou",
            if is_answered { spans::set_iou(&row.evidence, truth) } else { 0.0 },
        ));
    }
    scores
}

fn enumeration(
    given: &[String],
    right: &[String],
    verdict: Option<&Verdict>,
    is_answered: bool,
) -> Scores {
    let set = |items: &[String]| items.iter().map(|item| simplify(item)).collect::<BTreeSet<_>>();
    let (given, right) = (set(given), set(right));
    let exact = Verdict {
        matched: given.intersection(&right).count(),
        given: given.len(),
        expected: right.len(),
    };
    let Verdict { matched, given, expected } = verdict.unwrap_or(&exact);
    let is_rightly_empty = is_answered && given + expected == 0;
    let share = |part: usize, whole: usize| {
        if whole > 0 { part as f64 / whole as f64 } else { is_rightly_empty.into() }
    };
    vec![
        ("list_precision", share(*matched, *given)),
        ("list_recall", share(*matched, *expected)),
        ("list_f1", share(2 * matched, given + expected)),
    ]
}

fn grounding(row: &Row, truth: &[Span], is_answered: bool) -> Scores {
    let ranked = if is_answered { ranked_spans(row) } else { Vec::new() };
    let predicted: Vec<Span> = ranked.iter().map(|&(span, _)| span).collect();
    let if_answered = |score: f64| if is_answered { score } else { 0.0 };
    let mut scores = vec![
        ("iou", if_answered(spans::set_iou(&predicted, truth))),
        ("span_f1", if_answered(spans::f1(&predicted, truth))),
    ];
    // Ranking means nothing where the right answer is that it never happens.
    if !truth.is_empty() {
        let first = predicted.first().map_or(0.0, |&first| {
            truth.iter().map(|&span| spans::iou(first, span)).fold(0.0, f64::max)
        });
        let precision_at =
            |percent: u8| spans::average_precision(&ranked, truth, f64::from(percent) / 100.0);
        scores.extend(
            [("r1@0.3", 0.3), ("r1@0.5", 0.5), ("r1@0.7", 0.7)]
                .map(|(name, least)| (name, f64::from(first >= least))),
        );
        let mean = (50..=95).step_by(5).map(precision_at).sum::<f64>() / 10.0;
        scores.extend([
            ("miou", first),
            ("map", mean),
            ("map@0.5", precision_at(50)),
            ("map@0.75", precision_at(75)),
        ]);
    }
    scores
}

/// The answer's spans, with the score that a third number or a field gives. If the answer holds
/// none, or the evidence is the same spans in another order, the evidence ranks them.
fn ranked_spans(row: &Row) -> Vec<(Span, f64)> {
    let read = |item: &Value| {
        let field = |at: usize, name: &str| item.get(at).or(item.get(name))?.as_f64();
        Some(([field(0, "start")?, field(1, "end")?], field(2, "score").unwrap_or(0.0)))
            .filter(|([start, end], _)| start <= end)
    };
    let listed = || row.answer.as_array()?.iter().map(read).collect::<Option<Vec<_>>>();
    let evidence: Vec<(Span, f64)> = row.evidence.iter().map(|&span| (span, 0.0)).collect();
    let answered = listed().or_else(|| Some(vec![read(&row.answer)?]));
    answered
        .filter(|spans| {
            spans.len() != evidence.len() || !spans.iter().all(|span| evidence.contains(span))
        })
        .unwrap_or(evidence)
}

pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The numbers that an answer is or holds. A list of instances stands for its length.
pub fn numbers_in(answer: &Value) -> Vec<f64> {
    match answer {
        Value::Array(instances) if !instances.iter().any(Value::is_number) => {
            vec![instances.len() as f64]
        }
        Value::Number(number) => number.as_f64().into_iter().collect(),
        Value::Array(items) => items.iter().flat_map(numbers_in).collect(),
        other => numbers::numbers_in(&text_of(other)),
    }
}

pub fn items_in(answer: &Value) -> Vec<String> {
    // The comma of "1,000" parts nothing.
    static ITEM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\b[0-9]{1,3}(?:,[0-9]{3})+\b|[^,;\n→、])+").expect("a valid pattern")
    });
    let items: Vec<String> = match answer {
        Value::Array(items) => items.iter().map(text_of).collect(),
        text => ITEM
            .find_iter(&text_of(text).replace("->", "→"))
            .map(|item| item.as_str().to_owned())
            .collect(),
    };
    items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

/// Without case, punctuation or a leading article, and with numbers in digits.
fn simplify(text: &str) -> String {
    let lower = numbers::with_digits(text).to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words[usize::from(words.len() > 1 && ["a", "an", "the"].contains(&words[0]))..].join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::eval::question::Truth;

    fn scores(expected: Expected, spans: Option<Vec<Span>>, row: Value) -> Vec<f64> {
        let question = Question { truth: Truth { answer: expected, spans }, ..Question::default() };
        score(&question, &serde_json::from_value(row).unwrap())
            .into_iter()
            .map(|(_, value)| value)
            .collect()
    }

    #[test]
    fn counts_and_lists_are_read_from_words_or_values() {
        assert_eq!(scores(Expected::Count(3.0), None, json!({"answer": "3 times"})), [1.0, 0.0]);
        assert_eq!(scores(Expected::Count(3.0), None, json!({"answer": "3 or 4"})), [0.0, 0.0]);
        assert_eq!(scores(Expected::Count(3.0), None, json!({"answer": [{}, {}]})), [0.0, 1.0]);
        for (count, answer) in
            [(3.0, "Three."), (1000.0, "1,000"), (2.0, "twice, from 1:05"), (0.0, "never")]
        {
            assert_eq!(scores(Expected::Count(count), None, json!({"answer": answer})), [1.0, 0.0]);
        }
        assert_eq!(items_in(&json!("1,000 bees, 2,3")), ["1,000 bees", "2", "3"]);
        let right = Expected::List(items_in(&json!("Bear, pig,\nthe wolf → hare")));
        assert_eq!(
            scores(right, None, json!({"answer": ["A wolf.", "wolf", "cat"]})),
            [0.5, 0.25, 1.0 / 3.0]
        );
    }

    #[test]
    fn a_failure_is_never_right_even_where_nothing_is_the_answer() {
        let failed = json!({"answer": null, "error": "no video"});
        assert_eq!(scores(Expected::Count(0.0), None, failed.clone())[0], 0.0);
        assert_eq!(scores(Expected::Spans, Some(vec![]), failed), [0.0, 0.0]);
        assert_eq!(scores(Expected::Spans, Some(vec![]), json!({"answer": []})), [1.0, 1.0]);
    }

    #[test]
    fn saying_that_a_thing_is_absent_is_right_only_where_it_is() {
        let absent = || json!({"answer": null, "note": "I looked for a dog."});
        assert_eq!(scores(Expected::Spans, Some(vec![]), absent()), [1.0, 1.0]);
        assert_eq!(scores(Expected::Spans, Some(vec![[0.0, 1.0]]), absent())[0], 0.0);
        assert_eq!(scores(Expected::Count(0.0), None, absent()), [1.0, 0.0]);
        assert_eq!(scores(Expected::Count(2.0), None, absent()), [0.0, 2.0]);
        assert_eq!(scores(Expected::Count(0.0), None, json!({"answer": null}))[0], 0.0);
    }

    #[test]
    fn an_open_answer_may_spell_its_numbers_either_way() {
        let score =
            |answer| scores(Expected::Text("two dogs".into()), None, json!({"answer": answer}));
        assert_eq!([score("2 dogs."), score("12 dogs")], [[1.0], [0.0]]);
    }

    #[test]
    fn evidence_ranks_spans_that_are_answered_in_time_order() {
        let row = json!({"answer": [[0, 5], [10, 20]], "evidence": [[10, 20], [0, 5]]});
        assert_eq!(
            scores(Expected::Spans, Some(vec![[10.0, 20.0]]), row)[..6],
            [10.0 / 15.0, 2.0 / 3.0, 1.0, 1.0, 1.0, 1.0]
        );
    }
}
