//! Scoring, comparing and choosing single frames by what they look like.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Call;
use super::args::Args;
use super::frames::frames_in;
use super::scoring::Query;
use super::search::{queries, samples_within};
use super::subsets::{cluster_centres, diverse_subset};
use super::values::{Frame, Span, rounded};
use crate::base::vector::dot;

const MAX_CHOSEN: usize = 128;
/// Even the least relevant frame can be chosen, once the others are all repeats.
const LEAST_RELEVANCE: f64 = 0.05;

pub fn score_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    // The frames may also stand in second place, where a range would start.
    let given = [args.get("frames"), args.get("start")]
        .into_iter()
        .find(|value| value.is_array() || value.is_object());
    let frames = given.map(frames_in).transpose()?;
    let range = if frames.is_some() { layout.whole() } else { args.range()?.into() };
    let queries = queries(call, args, "query")?;
    let scored = |time: f64, vector: &[f32]| json!({"time": time, "shot_id": layout.shot_at(time), "score": rounded(best_cosine(&queries, vector))});
    match frames {
        Some(frames) => Ok(frames
            .iter()
            .zip(call.embed_frames(&frames)?)
            .map(|(frame, seen)| scored(frame.time, &seen.pooled))
            .collect()),
        None => {
            let (vectors, samples) = (
                call.footage.index().vectors()?,
                samples_within(&layout, 0..layout.samples.len(), range),
            );
            Ok(samples
                .map(|sample| scored(layout.sample_time(sample), &vectors.get(sample)))
                .collect())
        }
    }
}

pub fn similarity(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (these, those) = (queries(call, args, "frame")?, queries(call, args, "other")?);
    Ok(rounded(these.iter().map(|this| best_cosine(&those, &this.pooled)).fold(f32::MIN, f32::max))
        .into())
}

pub fn cluster_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (frames, count) = (frames_in(args.get("frames"))?, args.count("k", MAX_CHOSEN)?);
    let embedded = call.embed_frames(&frames)?;
    Ok(in_time_order(&frames, &cluster_centres(&pooled(&embedded), count)))
}

pub fn select_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, count) = (call.footage.layout()?, args.count("k", MAX_CHOSEN)?);
    let frames = match args.get("frames") {
        Value::Null => {
            (0..layout.samples.len()).map(|sample| Frame::at(layout.sample_time(sample))).collect()
        }
        frames => frames_in(frames)?,
    };
    ensure!(
        frames.len() * count <= 2_000_000,
        "choosing {count} of {} frames is past the limit; give fewer `frames`",
        frames.len()
    );
    let (queries, embedded) = (queries(call, args, "query")?, call.embed_frames(&frames)?);
    let scores: Vec<f64> =
        embedded.iter().map(|frame| best_cosine(&queries, &frame.pooled).into()).collect();
    let (low, high) = scores
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &score| (low.min(score), high.max(score)));
    let relevance: Vec<f64> = scores
        .iter()
        .map(|score| ((score - low) / (high - low).max(1e-9)).max(LEAST_RELEVANCE))
        .collect();
    Ok(in_time_order(&frames, &diverse_subset(&pooled(&embedded), &relevance, count)))
}

pub fn find_moments(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, vectors) = (call.footage.layout()?, call.footage.index().vectors()?);
    let (count, queries) = (args.count("k", usize::MAX)?, queries(call, args, "query")?);
    let scores: Vec<(usize, f32)> = (0..layout.samples.len())
        .map(|sample| (sample, best_cosine(&queries, &vectors.get(sample))))
        .collect();
    let best = scores.iter().map(|&(_, score)| score).fold(f32::MIN, f32::max);
    let share = call.footage.calibration().moment_share;
    let matches = |&(_, score): &(usize, f32)| score >= best.min(best * share);
    // A frame speaks for its shot, as far as halfway to the next frame of it.
    let boundary = |next: usize| match layout.samples.get(next).map(|_| layout.shot_of(next)) {
        Some(shot) if layout.shots[shot].first_sample as usize == next => {
            layout.shot_span(shot).start
        }
        Some(_) => Span::from((layout.sample_time(next - 1), layout.sample_time(next))).at(0.5),
        None => layout.whole().end,
    };
    let runs = scores.chunk_by(|a, b| matches(a) == matches(b)).filter(|run| matches(&run[0]));
    let mut moments: Vec<_> = runs
        .filter_map(|run| Some((run, *run.iter().max_by(|a, b| a.1.total_cmp(&b.1))?)))
        .collect();
    moments.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let describe = |&(run, (peak, score)): &(&[(usize, f32)], (usize, f32))| json!({"start": boundary(run[0].0), "end": boundary(run[0].0 + run.len()), "score": rounded(score), "time": layout.sample_time(peak)});
    Ok(moments.iter().take(count).map(describe).collect())
}

fn best_cosine(queries: &[Arc<Query>], vector: &[f32]) -> f32 {
    queries.iter().map(|query| dot(&query.pooled, vector)).fold(f32::MIN, f32::max)
}

fn pooled(embedded: &[Arc<Query>]) -> Vec<&[f32]> {
    embedded.iter().map(|frame| &frame.pooled[..]).collect()
}

fn in_time_order(frames: &[Frame], chosen: &[usize]) -> Value {
    let mut chosen: Vec<&Frame> = chosen.iter().map(|&at| &frames[at]).collect();
    chosen.sort_by(|a, b| a.time.total_cmp(&b.time));
    json!(chosen)
}
