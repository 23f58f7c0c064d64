//! Finding moments by what they look like.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Call;
use super::args::{Args, one_or_many};
use super::footage::{Footage, Layout};
use super::scoring::{Query, Sample, Scoring, best_match};
use super::structure::{self, MotionScale};
use super::values::{Frame, Span, rounded};
use crate::base::text::{abbreviate, counted};
use crate::index::Vectors;

/// The default of the `window` option, in seconds.
const WINDOW: f64 = 30.0;
const MAX_QUERIES: usize = 64;
const MAX_QUERY_BYTES: usize = 100_000;

pub struct Hit {
    segment: usize,
    pub span: Span,
    pub score: f32,
    pub time: f64,
}

pub fn search_in_shots(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let hits = search(call, args, (0..layout.shots.len()).map(|shot| shot..shot + 1))?;
    let scale = MotionScale::of(&layout);
    Ok(hits.iter().map(|hit| hit.describe(structure::shot(&layout, &scale, hit.segment))).collect())
}

pub fn search_in_scenes(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let hits = search(call, args, (0..layout.scenes.len()).map(|scene| layout.shots_of(scene)))?;
    Ok(hits.iter().map(|hit| hit.describe(structure::scene(&layout, hit.segment))).collect())
}

/// Ranks `segments`, each a run of shots, or the pieces of those that are longer than the window.
fn search(
    call: &mut Call<'_>,
    args: &Args<'_>,
    segments: impl Iterator<Item = Range<usize>>,
) -> Result<Vec<Hit>> {
    let (layout, vectors) = (call.footage.layout()?, call.footage.index().vectors()?);
    let (count, range, window) =
        (args.count("n", usize::MAX)?, Span::from(args.range()?), args.positive("window")?);
    let alpha = args.number_or("alpha", call.scoring.alpha)?;
    ensure!((0.0..=1.0).contains(&alpha), "`alpha` must be from 0 to 1, not {alpha}");
    let scoring = Scoring { alpha, ..call.scoring };
    let queries = queries(call, args, "query")?;

    let search = Search { layout, vectors, queries: &queries, range, window, scoring };
    let mut hits = Vec::new();
    for (segment, shots) in segments.enumerate() {
        call.check_deadline()?;
        hits.extend(search.hits_in(segment, shots));
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(count);
    Ok(hits)
}

/// Every shot, or piece of a long one, in time order, scored as `search_in_shots` does by default.
pub fn score_shots(footage: &Footage, query: &Arc<Query>) -> Result<Vec<Hit>> {
    let (layout, vectors) = (footage.layout()?, footage.index().vectors()?);
    let (range, shots, queries) = (layout.whole(), 0..layout.shots.len(), &[Arc::clone(query)]);
    let search =
        Search { layout, vectors, queries, range, window: WINDOW, scoring: Scoring::default() };
    Ok(shots.flat_map(|shot| search.hits_in(shot, shot..shot + 1)).collect())
}

struct Search<'a> {
    layout: Layout<'a>,
    vectors: Vectors<'a>,
    queries: &'a [Arc<Query>],
    range: Span,
    window: f64,
    scoring: Scoring,
}

impl Search<'_> {
    fn hits_in(&self, segment: usize, shots: Range<usize>) -> impl Iterator<Item = Hit> {
        let layout = &self.layout;
        let pieces = pieces(layout, shots, self.range, self.window);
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
            Some(Hit { segment, span, score: found.score, time })
        })
    }
}

/// A segment's equal pieces that reach into `range`, each with its samples there.
fn pieces(
    layout: &Layout<'_>,
    shots: Range<usize>,
    range: Span,
    window: f64,
) -> Vec<(Span, Range<usize>)> {
    let (span, all) = (layout.span_of(shots.clone()), layout.samples_of(shots));
    if !span.overlaps(range) {
        return Vec::new();
    }
    let count = (span.duration() / window.max(1e-3)).ceil().max(1.0);
    let piece_at = |time: f64| {
        let nth = ((time - span.start) / span.duration() * count).floor().min(count - 1.0);
        Span { start: span.at(nth / count), end: span.at((nth + 1.0) / count) }
    };
    let mut pieces: Vec<(Span, Range<usize>)> = Vec::new();
    for sample in samples_within(layout, all.clone(), range) {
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

pub(super) fn samples_within(
    layout: &Layout<'_>,
    samples: Range<usize>,
    range: Span,
) -> Range<usize> {
    let frames = layout.timeline.frames_between(range.start, range.end);
    let first_from = |frame: usize| {
        layout.samples.partition_point(|&s| (s as usize) < frame).clamp(samples.start, samples.end)
    };
    first_from(frames.start)..first_from(frames.end)
}

impl Hit {
    fn describe(&self, mut segment: Value) -> Value {
        if !self.span.overlaps(Span::from_value(&segment["keyframe"]).unwrap_or(self.span)) {
            segment["keyframe"] = json!(Frame::at(self.time));
        }
        segment["start"] = self.span.start.into();
        segment["end"] = self.span.end.into();
        segment["duration"] = self.span.duration().into();
        segment["score"] = rounded(self.score).into();
        segment["time"] = self.time.into();
        segment
    }
}

/// Embeds an argument that is a text, a frame, or an array of them.
pub(super) fn queries(call: &mut Call<'_>, args: &Args<'_>, name: &str) -> Result<Vec<Arc<Query>>> {
    let items = one_or_many(args.get(name));
    let is_query = |item: &Value| {
        item.as_str().is_some_and(|text| !text.trim().is_empty())
            || Frame::from_value(item).is_some()
    };
    if items.is_empty() || !items.iter().all(is_query) {
        return Err(args.mismatch(name, "some text, a frame, or an array of them"));
    }
    ensure!(
        items.len() <= MAX_QUERIES,
        "`{name}` has {} items, past the limit of {MAX_QUERIES}",
        items.len()
    );
    let frames: Vec<Frame> = items.iter().filter_map(Frame::from_value).collect();
    let mut queries = call.embed_frames(&frames)?;
    let texts: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
    ensure!(
        texts.iter().all(|text| text.len() <= MAX_QUERY_BYTES),
        "`{name}` is past the limit of {MAX_QUERY_BYTES} bytes"
    );
    for (text, (query, dropped)) in texts.iter().zip(call.embed_texts(&texts)?) {
        if dropped > 0 {
            let (text, dropped) = (abbreviate(text, 40), counted(dropped, "token"));
            call.warn(format!(
                "the query {text:?} is too long for the encoder, which ignores its last {dropped}"
            ));
        }
        queries.push(query);
    }
    Ok(queries)
}
