//! Scoring, comparing and choosing single frames by what they look like.

use std::sync::Arc;

use anyhow::Result;

use super::footage::Footage;
use super::frame::Frame;
use super::layout::Layout;
use super::scoring::Embedding;
use super::span::Span;
use super::subsets::{cluster_centres, diverse_subset};
use crate::base::vector::dot;

/// Even the least relevant frame can be chosen, once the others are all repeats.
const LEAST_RELEVANCE: f64 = 0.05;

/// A run of embedded frames that all match.
pub struct Moment {
    pub span: Span,
    /// The score and the time of its best frame.
    pub score: f32,
    pub time: f64,
}

impl Footage {
    /// The time and the score of each embedded frame in `range`.
    pub fn score_samples(
        &self,
        queries: &[Arc<Embedding>],
        range: Span,
    ) -> Result<Vec<(f64, f32)>> {
        let (layout, vectors) = (self.layout()?, self.index().vectors()?);
        let samples = layout.samples_within(0..layout.samples.len(), range);
        let scored =
            |sample| (layout.sample_time(sample), best_cosine(queries, &vectors.get(sample)));
        Ok(samples.map(scored).collect())
    }

    /// Best first.
    pub fn moments(&self, queries: &[Arc<Embedding>]) -> Result<Vec<Moment>> {
        let (layout, vectors) = (self.layout()?, self.index().vectors()?);
        let scores: Vec<(usize, f32)> = (0..layout.samples.len())
            .map(|sample| (sample, best_cosine(queries, &vectors.get(sample))))
            .collect();
        let best = scores.iter().map(|&(_, score)| score).fold(f32::MIN, f32::max);
        let least = best.min(best * self.calibration().moment_share);
        let matches = |&(_, score): &(usize, f32)| score >= least;
        let moment = |run: &[(usize, f32)]| {
            let &(peak, score) = run.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let [start, end] = [run[0].0, run[0].0 + run.len()].map(|next| boundary(&layout, next));
            Some(Moment { span: Span { start, end }, score, time: layout.sample_time(peak) })
        };
        let runs = scores.chunk_by(|a, b| matches(a) == matches(b)).filter(|run| matches(&run[0]));
        let mut moments: Vec<Moment> = runs.filter_map(moment).collect();
        moments.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(moments)
    }
}

/// Where the sample `next` takes over. One speaks for its shot, as far as halfway to the next of it.
fn boundary(layout: &Layout<'_>, next: usize) -> f64 {
    match layout.samples.get(next).map(|_| layout.shot_of(next)) {
        Some(shot) if layout.shots[shot].first_sample as usize == next => {
            layout.shot_span(shot).start
        }
        Some(_) => Span::from((layout.sample_time(next - 1), layout.sample_time(next))).at(0.5),
        None => layout.whole().end,
    }
}

pub fn best_cosine(queries: &[Arc<Embedding>], vector: &[f32]) -> f32 {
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
