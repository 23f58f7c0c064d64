//! From the odds of single frames to the probability of a hit.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::appearance::FrameScore;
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
pub(super) struct Evidence {
    first_sample: usize,
    frames: Vec<FrameScore>,
}

impl Evidence {
    pub fn gather(footage: &Footage, queries: &[Arc<Embedding>], range: Span) -> Result<Self> {
        // A range between two samples is judged by the nearer, whose surroundings are needed too.
        let (layout, wider) = (footage.layout()?, widened(range, 2.0 * SURROUNDINGS));
        let mut samples = layout.samples_within(0..layout.samples.len(), wider);
        samples = samples.start.saturating_sub(1)..(samples.end + 1).min(layout.samples.len());
        Ok(Self { first_sample: samples.start, frames: footage.score_run(queries, samples)? })
    }

    /// That the query is seen in a run of samples. One frame is enough, so a brief event loses nothing.
    pub fn probability(&self, samples: Range<usize>) -> f32 {
        let own =
            samples.filter_map(|sample| self.frames.get(sample.checked_sub(self.first_sample)?));
        let Some(best) = own.max_by(|a, b| a.log_odds.total_cmp(&b.log_odds)) else { return 0.0 };
        let near = widened((best.time, best.time).into(), SURROUNDINGS);
        let around = &self.frames[self.frames.partition_point(|frame| frame.time < near.start)
            ..self.frames.partition_point(|frame| frame.time <= near.end)];
        let mean = around.iter().map(|frame| frame.log_odds).sum::<f32>() / around.len() as f32;
        // A poor frame gains nothing from lying beside a good one.
        let agreement = (1.0 - (best.log_odds - mean).abs() / GAP).max(0.0);
        logistic::probability(best.log_odds + SUPPORT * agreement)
    }
}

fn widened(span: Span, seconds: f64) -> Span {
    Span { start: span.start - seconds, end: span.end + seconds }
}
