//! Means with their 95% intervals, over all questions and by type and duration.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::metrics::{Scores, score};
use super::question::Question;
use super::results::ResultsFolder;
use super::row::Row;
use crate::api::ModelUsage;

/// These are amounts; every other metric is a share from 0 to 1.
pub const AMOUNTS: [&str; 5] = ["count_error", "tokens", "frames", "seconds", "cost"];
const Z: f64 = 1.96;
/// Anthropic's price for writing to its five-minute cache, over that of plain input.
const CACHE_WRITE_SURCHARGE: f64 = 0.25;

/// For a million tokens.
#[derive(Debug, Clone, Copy, Default)]
pub struct Prices {
    pub input: f64,
    pub cached: f64,
    pub output: f64,
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub overall: Group,
    /// Each type's accuracy counted once, which is MLVU's headline.
    #[serde(skip_serializing_if = "Option::is_none")]
    mean_of_types: Option<Estimate>,
    by_type: BTreeMap<String, Group>,
    by_duration: BTreeMap<String, Group>,
}

#[derive(Serialize)]
pub struct Group {
    pub questions: usize,
    /// Ended in an error.
    pub failed: usize,
    /// Ended with no answer.
    missing: usize,
    metrics: BTreeMap<&'static str, Estimate>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
struct Estimate {
    mean: f64,
    /// Null for a single amount, which says nothing of the spread.
    low: Option<f64>,
    high: Option<f64>,
    n: usize,
}

impl Summary {
    /// `prices` are the LLM's and the VLM's.
    pub fn new(
        questions: &[Question],
        results: &ResultsFolder,
        prices: [Option<Prices>; 2],
    ) -> Self {
        let scored = |question: &Question| {
            let row = results.get(&question.id).unwrap_or_default();
            ([score(question, &row), spending(&row, prices)].concat(), row)
        };
        let scored: Vec<(Scores, Row)> = questions.iter().map(scored).collect();
        let grouped = |labels: &dyn Fn(&Question, &Row) -> Vec<String>| {
            let mut groups: BTreeMap<String, Vec<&(Scores, Row)>> = BTreeMap::new();
            for (question, entry) in questions.iter().zip(&scored) {
                labels(question, &entry.1)
                    .into_iter()
                    .for_each(|label| groups.entry(label).or_default().push(entry));
            }
            groups
                .into_iter()
                .map(|(label, members)| (label, Group::new(&members)))
                .collect::<BTreeMap<_, _>>()
        };
        let by_type = grouped(&|question, _| question.types.clone());
        let accuracies: Vec<Estimate> =
            by_type.values().filter_map(|group| group.metrics.get("accuracy").copied()).collect();
        let has_one_type_each = questions.iter().all(|question| question.types.len() <= 1);
        Self {
            overall: Group::new(&scored.iter().collect::<Vec<_>>()),
            mean_of_types: (accuracies.len() > 1 && has_one_type_each)
                .then(|| Estimate::mean_of(&accuracies)),
            by_duration: grouped(&|question, row| {
                question.duration_label(row.duration).into_iter().collect()
            }),
            by_type,
        }
    }
}

fn spending(row: &Row, prices: [Option<Prices>; 2]) -> Scores {
    let usage = [row.usage.llm, row.usage.vlm];
    let cost = |(ModelUsage { tokens, .. }, prices): (&ModelUsage, Prices)| {
        let fresh = tokens.input.saturating_sub(tokens.cached) as f64;
        ((fresh + tokens.cache_writes as f64 * CACHE_WRITE_SURCHARGE) * prices.input
            + tokens.cached as f64 * prices.cached
            + tokens.output as f64 * prices.output)
            / 1e6
    };
    let tokens =
        usage.iter().map(|model| model.tokens.input as f64 + model.tokens.output as f64).sum();
    let mut amounts = vec![
        ("tokens", tokens),
        ("frames", row.usage.frames as f64),
        ("seconds", row.usage.seconds),
    ];
    if prices.iter().any(Option::is_some) {
        amounts.push((
            "cost",
            usage.iter().zip(prices.map(Option::unwrap_or_default)).map(cost).sum(),
        ));
    }
    amounts
}

impl Group {
    fn new(members: &[&(Scores, Row)]) -> Self {
        let mut values: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for &(name, value) in members.iter().flat_map(|(scores, _)| scores) {
            values.entry(name).or_default().push(value);
        }
        let count = |test: fn(&Row) -> bool| members.iter().filter(|(_, row)| test(row)).count();
        Self {
            questions: members.len(),
            failed: count(|row| row.error.is_some()),
            missing: count(|row| row.error.is_none() && row.answer.is_null()),
            metrics: values
                .into_iter()
                .map(|(name, values)| (name, Estimate::new(&values, !AMOUNTS.contains(&name))))
                .collect(),
        }
    }
}

impl Estimate {
    /// Wilson's interval for right-or-wrong scores, which stays honest at 0% and 100%; else the normal one.
    fn new(values: &[f64], is_share: bool) -> Self {
        let n = values.len() as f64;
        let mean = values.iter().sum::<f64>() / n;
        let (centre, reach) =
            if is_share && values.iter().all(|&value| value == 0.0 || value == 1.0) {
                let pull = Z * Z / n;
                (
                    (mean + pull / 2.0) / (1.0 + pull),
                    Z * (mean * (1.0 - mean) / n + pull / (4.0 * n)).sqrt() / (1.0 + pull),
                )
            } else {
                (
                    mean,
                    Z * (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                        / (n - 1.0)
                        / n)
                        .sqrt(),
                )
            };
        let bound = |value: f64| {
            (!value.is_nan()).then(|| value.clamp(0.0, if is_share { 1.0 } else { f64::MAX }))
        };
        Self { mean, low: bound(centre - reach), high: bound(centre + reach), n: values.len() }
    }

    /// The groups are independent, so their intervals add in squares.
    fn mean_of(groups: &[Self]) -> Self {
        let count = groups.len() as f64;
        let mean = groups.iter().map(|group| group.mean).sum::<f64>() / count;
        let reach = |side: fn(&Self) -> Option<f64>| {
            groups
                .iter()
                .map(|group| Some((side(group)? - group.mean).powi(2)))
                .sum::<Option<f64>>()
                .map(|sum| sum.sqrt() / count)
        };
        let (low, high) = (
            reach(|group| group.low).map(|reach| mean - reach),
            reach(|group| group.high).map(|reach| mean + reach),
        );
        Self { mean, low, high, n: groups.iter().map(|group| group.n).sum() }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let show = |value: f64| match name {
            "cost" => format!("{value:.5}"),
            _ if AMOUNTS.contains(&name) => format!("{value:.2}"),
            _ => format!("{:.2}%", value * 100.0),
        };
        let interval =
            self.low.zip(self.high).map(|(low, high)| format!("{} to {}, ", show(low), show(high)));
        writeln!(
            f,
            "  {name:<15} {:>9}  ({}n = {})",
            show(self.mean),
            interval.unwrap_or_default(),
            self.n
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections = vec![("all".to_owned(), &self.overall)];
        for (heading, groups) in [("type", &self.by_type), ("duration", &self.by_duration)] {
            sections.extend(
                groups
                    .iter()
                    .filter(|_| groups.len() > 1)
                    .map(|(label, group)| (format!("{heading} {label}"), group)),
            );
        }
        for (nth, (label, Group { questions, failed, missing, metrics })) in
            sections.into_iter().enumerate()
        {
            writeln!(
                f,
                "{label}: {questions} asked, {failed} failed, {missing} without an answer"
            )?;
            let (amounts, shares): (Vec<_>, Vec<_>) =
                metrics.iter().partition(|(name, _)| AMOUNTS[1..].contains(name));
            shares.iter().try_for_each(|(name, estimate)| estimate.write(f, name))?;
            if nth == 0 {
                self.mean_of_types
                    .iter()
                    .try_for_each(|estimate| estimate.write(f, "mean_of_types"))?;
                amounts.iter().try_for_each(|(name, estimate)| estimate.write(f, name))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_the_textbook_ones() {
        let bounds = |estimate: Estimate| {
            [estimate.low, estimate.high]
                .map(|bound| bound.map(|bound| (bound * 1e3).round() / 1e3))
        };
        assert_eq!(
            bounds(Estimate::new(&[[1.0; 8], [0.0; 8]].concat()[..10], true)),
            [Some(0.49), Some(0.943)]
        );
        assert_eq!(bounds(Estimate::new(&[1.0; 10], true)), [Some(0.722), Some(1.0)]);
        assert_eq!(bounds(Estimate::new(&[2.0, 4.0, 6.0], false)), [Some(1.737), Some(6.263)]);
        assert_eq!(bounds(Estimate::new(&[2.0], false)), [None, None]);
    }
}
