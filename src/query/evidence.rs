//! From the odds of single frames to the probability of a hit.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::footage::Footage;
use super::scoring::Embedding;
use super::span::Span;
use crate::base::logistic;

/// A frame is supported by those within so many seconds of it.
const SURROUNDINGS: f64 = 30.0;
/// They add this to its log odds if their mean equals its own, and nothing if it is `GAP` away.
const SUPPORT: f32 = 2.0;
const GAP: f32 = 4.0;

/// How well the embedded frames in and around a range match.
pub(super) struct Evidence<'a> {
    pub first_sample: usize,
    pub times: Cow<'a, [f64]>,
    pub log_odds: Vec<f32>,
}

impl Evidence<'_> {
    pub fn gather(footage: &Footage, queries: &[Arc<Embedding>], range: Span) -> Result<Self> {
        // A range between two samples is judged by the nearer, whose surroundings are needed too.
        let (layout, wider) = (footage.layout()?, widened(range, 2.0 * SURROUNDINGS));
        let mut samples = layout.samples_within(0..layout.samples.len(), wider);
        samples = samples.start.saturating_sub(1)..(samples.end + 1).min(layout.samples.len());
        let (first_sample, frames) = (samples.start, footage.score_run(queries, samples)?);
        let times = frames.iter().map(|frame| frame.time).collect();
        Ok(Self { first_sample, times, log_odds: frames.iter().map(|own| own.log_odds).collect() })
    }

    /// That the query is seen in a run of samples. One frame is enough, so a brief event loses nothing.
    pub fn probability(&self, samples: Range<usize>) -> f32 {
        let own = samples.filter_map(|sample| sample.checked_sub(self.first_sample));
        let own = own.filter(|&at| at < self.log_odds.len());
        let Some(best) = own.max_by(|&a, &b| self.log_odds[a].total_cmp(&self.log_odds[b])) else {
            return 0.0;
        };
        let near = widened((self.times[best], self.times[best]).into(), SURROUNDINGS);
        let around = &self.log_odds[self.times.partition_point(|&time| time < near.start)
            ..self.times.partition_point(|&time| time <= near.end)];
        let mean = around.iter().sum::<f32>() / around.len() as f32;
        // A poor frame gains nothing from lying beside a good one.
        let agreement = (1.0 - (self.log_odds[best] - mean).abs() / GAP).max(0.0);
        logistic::probability(self.log_odds[best] + SUPPORT * agreement)
    }
}

fn widened(span: Span, seconds: f64) -> Span {
    Span { start: span.start - seconds, end: span.end + seconds }
}
