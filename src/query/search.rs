//! Finding moments by what they look like.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::evidence::Evidence;
use super::footage::Footage;
use super::layout::Layout;
use super::scoring::{Embedding, Sample, Scoring, best_match};
use super::span::Span;
use super::supervisor::Supervisor;
use crate::index::Vectors;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segments {
    Shots,
    Scenes,
}

#[derive(Debug, Clone, Copy)]
pub struct SearchOptions {
    pub segments: Segments,
    pub count: usize,
    /// Only the embedded frames in it count.
    pub range: Span,
    /// A segment of more seconds than this is searched in equal pieces.
    pub window: f64,
    pub scoring: Scoring,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            segments: Segments::Shots,
            count: usize::MAX,
            range: Span::ALL,
            window: 30.0,
            scoring: Scoring::default(),
        }
    }
}

pub struct Hit {
    /// The id of the shot or scene.
    pub segment: usize,
    /// The segment's, or its piece's.
    pub span: Span,
    pub score: f32,
    /// That it shows what is sought.
    pub probability: f32,
    /// That of the best frame.
    pub time: f64,
}

impl Footage {
    /// The segments that best match any of `queries`, best first.
    pub fn search(
        &self,
        queries: &[Arc<Embedding>],
        options: SearchOptions,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Hit>> {
        let SearchOptions { segments, count, range, window, scoring } = options;
        let (layout, vectors) = (self.layout()?, self.index().vectors()?);
        let runs: Vec<Range<usize>> = match segments {
            Segments::Shots => (0..layout.shots.len()).map(|shot| shot..shot + 1).collect(),
            Segments::Scenes => (0..layout.scenes.len()).map(|id| layout.shots_of(id)).collect(),
        };
        let evidence = Evidence::gather(self, queries, range)?;
        let events = &self.events_in_long_shots(window)?;
        let search = Search { layout, vectors, queries, events, evidence, range, window, scoring };
        let mut hits = Vec::new();
        for (segment, shots) in runs.into_iter().enumerate() {
            supervisor.go_on()?;
            hits.extend(search.hits_in(segment, shots));
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(count);
        Ok(hits)
    }

    /// The samples of each hit that a search of shots gives with the default options, in time order.
    pub(super) fn searched_pieces(&self) -> Result<Vec<Range<usize>>> {
        let (layout, window) = (self.layout()?, SearchOptions::default().window);
        let events = self.events_in_long_shots(window)?;
        let of_shot = |shot| pieces(&layout, shot..shot + 1, &events, Span::ALL, window);
        Ok((0..layout.shots.len()).flat_map(of_shot).map(|(_, samples)| samples).collect())
    }
}

struct Search<'a> {
    layout: Layout<'a>,
    vectors: Vectors<'a>,
    queries: &'a [Arc<Embedding>],
    events: &'a [Span],
    evidence: Evidence<'a>,
    range: Span,
    window: f64,
    scoring: Scoring,
}

impl Search<'_> {
    fn hits_in(&self, segment: usize, shots: Range<usize>) -> impl Iterator<Item = Hit> {
        let layout = &self.layout;
        let pieces = pieces(layout, shots, self.events, self.range, self.window);
        pieces.into_iter().filter_map(move |(span, samples)| {
            let sample = |sample: usize| Sample {
                vector: self.vectors.get(sample),
                is_keyframe: layout.shots[layout.shot_of(sample)].key_sample as usize == sample,
            };
            let found = best_match(
                self.queries,
                &samples.clone().map(sample).collect::<Vec<_>>(),
                self.scoring,
            )?;
            let time = layout.sample_time(samples.start + found.best);
            let searched = self.range.clamp_to(span);
            let is_inside = (searched.start..=searched.end).contains(&time);
            let time = if is_inside { time } else { searched.at(0.5) };
            let probability = self.evidence.probability(samples);
            Some(Hit { segment, span, score: found.score, probability, time })
        })
    }
}

/// A segment's pieces that reach into `range`, each with its samples there. It is cut at the edges
/// of `events`, and what is still longer than `window` into equal parts.
fn pieces(
    layout: &Layout<'_>,
    shots: Range<usize>,
    events: &[Span],
    range: Span,
    window: f64,
) -> Vec<(Span, Range<usize>)> {
    let (span, all) = (layout.span_of(shots.clone()), layout.samples_of(shots));
    if !span.overlaps(range) {
        return Vec::new();
    }
    let piece_at = |time: f64| {
        let span = span.part_at(time, events);
        let count = (span.duration() / window.max(1e-3)).ceil().max(1.0);
        let nth = ((time - span.start) / span.duration() * count).floor().min(count - 1.0);
        Span { start: span.at(nth / count), end: span.at((nth + 1.0) / count) }
    };
    let mut pieces: Vec<(Span, Range<usize>)> = Vec::new();
    for sample in layout.samples_within(all.clone(), range) {
        let piece = piece_at(layout.sample_time(sample));
        match pieces.last_mut() {
            Some((last, samples)) if *last == piece => samples.end = sample + 1,
            _ => pieces.push((piece, sample..sample + 1)),
        }
    }
    // A narrow range can fall between two samples; the nearer one then speaks for it.
    if pieces.is_empty() {
        let middle = range.clamp_to(span).at(0.5);
        let distance = |sample: usize| (layout.sample_time(sample) - middle).abs();
        let nearest = all.min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        pieces.extend(nearest.map(|sample| (piece_at(middle), sample..sample + 1)));
    }
    pieces
}
