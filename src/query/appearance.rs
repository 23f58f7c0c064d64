//! Scoring, comparing and choosing single frames by what they look like.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::footage::Footage;
use super::frame::Frame;
use super::scoring::Embedding;
use super::span::Span;
use super::subsets::{cluster_centres, diverse_subset};
use crate::base::vector::dot;

/// Even the least relevant frame can be chosen, once the others are all repeats.
const LEAST_RELEVANCE: f64 = 0.05;

/// How well a frame matches the best of some queries.
pub struct FrameScore {
    pub time: f64,
    /// A cosine.
    pub score: f32,
    pub log_odds: f32,
}

impl Footage {
    /// Each embedded frame in `range`.
    pub fn score_samples(
        &self,
        queries: &[Arc<Embedding>],
        range: Span,
    ) -> Result<Vec<FrameScore>> {
        let layout = self.layout()?;
        self.score_run(queries, layout.samples_within(0..layout.samples.len(), range))
    }

    pub(super) fn score_run(
        &self,
        queries: &[Arc<Embedding>],
        samples: Range<usize>,
    ) -> Result<Vec<FrameScore>> {
        let (layout, vectors) = (self.layout()?, self.index().vectors()?);
        let scored =
            |sample| score_frame(queries, layout.sample_time(sample), &vectors.get(sample));
        Ok(samples.map(scored).collect())
    }
}

pub fn score_frame(queries: &[Arc<Embedding>], time: f64, vector: &[f32]) -> FrameScore {
    let log_odds = queries.iter().map(|query| query.log_odds(vector)).fold(f32::MIN, f32::max);
    FrameScore { time, score: best_cosine(queries, vector), log_odds }
}

fn best_cosine(queries: &[Arc<Embedding>], vector: &[f32]) -> f32 {
    queries.iter().map(|query| dot(&query.pooled, vector)).fold(f32::MIN, f32::max)
}

/// The cosine of the closest pair.
pub fn similarity(these: &[Arc<Embedding>], those: &[Arc<Embedding>]) -> f32 {
    these.iter().map(|this| best_cosine(those, &this.pooled)).fold(f32::MIN, f32::max)
}

/// The central frames of `count` clusters, in time order. `embedded` has each frame's vector.
pub fn central_frames(frames: &[Frame], embedded: &[Arc<Embedding>], count: usize) -> Vec<Frame> {
    in_time_order(frames, &cluster_centres(&pooled(embedded), count))
}

/// `count` frames that match `queries` and differ from each other, in time order.
pub fn diverse_frames(
    frames: &[Frame],
    embedded: &[Arc<Embedding>],
    queries: &[Arc<Embedding>],
    count: usize,
) -> Vec<Frame> {
    let scores: Vec<f64> =
        embedded.iter().map(|frame| best_cosine(queries, &frame.pooled).into()).collect();
    let (low, high) = scores
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &score| (low.min(score), high.max(score)));
    let relevance: Vec<f64> = scores
        .iter()
        .map(|score| ((score - low) / (high - low).max(1e-9)).max(LEAST_RELEVANCE))
        .collect();
    in_time_order(frames, &diverse_subset(&pooled(embedded), &relevance, count))
}

fn pooled(embedded: &[Arc<Embedding>]) -> Vec<&[f32]> {
    embedded.iter().map(|frame| &frame.pooled[..]).collect()
}

fn in_time_order(frames: &[Frame], chosen: &[usize]) -> Vec<Frame> {
    let mut chosen: Vec<Frame> = chosen.iter().map(|&at| frames[at].clone()).collect();
    chosen.sort_by(|a, b| a.time.total_cmp(&b.time));
    chosen
}
