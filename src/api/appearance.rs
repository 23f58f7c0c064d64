//! Scoring, comparing and choosing single frames by what they look like.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use super::frames::frames_in;
use super::search::queries;
use super::values::rounded;
use crate::base::logistic;
use crate::query::{self, Embedding, Frame, Span, central_frames, diverse_frames, score_frame};

const MAX_CHOSEN: usize = 128;

pub fn score_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    // The frames may also stand in second place, where a range would start.
    let given = [args.get("frames"), args.get("start")]
        .into_iter()
        .find(|value| value.is_array() || value.is_object());
    let frames = given.map(frames_in).transpose()?.unwrap_or_default();
    let range = if given.is_some() { Span::ALL } else { args.range()?.into() };
    call.rows_by_video(&frames, |call, footage, frames| {
        let (layout, queries) = (footage.layout()?, queries(call, footage, args, "query")?);
        let scores = match given {
            Some(_) => (frames.iter().zip(call.models.embedder.frames(footage, frames, call)?))
                .map(|(frame, seen)| score_frame(&queries, frame.time, &seen.pooled))
                .collect(),
            None => footage.score_samples(&queries, range)?,
        };
        let rows = scores.into_iter().map(|frame| {
            json!({
                "time": frame.time, "shot_id": layout.shot_at(frame.time), "score": rounded(frame.score),
                "probability": rounded(logistic::probability(frame.log_odds)),
            })
        });
        Ok(rows.collect())
    })
}

pub fn similarity(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let footage = call.footage()?;
    let these = queries(call, footage, args, "frame")?;
    Ok(rounded(query::similarity(&these, &queries(call, footage, args, "other")?)).into())
}

pub fn cluster_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (frames, count) = (frames_in(args.get("frames"))?, args.count("k", MAX_CHOSEN)?);
    Ok(json!(central_frames(&frames, &embed(call, &frames)?, count)))
}

pub fn select_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, count) = (call.footage()?.layout()?, args.count("k", MAX_CHOSEN)?);
    let frames = match args.get("frames") {
        Value::Null => layout.embedded_frames(0..layout.shots.len()),
        frames => frames_in(frames)?,
    };
    ensure!(
        frames.len() * count <= 2_000_000,
        "choosing {count} of {} frames is past the limit; give fewer `frames`",
        frames.len()
    );
    let (queries, embedded) =
        (queries(call, call.footage()?, args, "query")?, embed(call, &frames)?);
    Ok(json!(diverse_frames(&frames, &embedded, &queries, count)))
}

pub fn find_moments(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    call.footage()?.check_pictures()?;
    let (count, queries) =
        (args.count("k", usize::MAX)?, queries(call, call.footage()?, args, "query")?);
    let moments = call.footage()?.moments(&queries, count, &call.models.embedder, call)?;
    let rows = moments.into_iter().map(|moment| {
        json!({
            "start": moment.span.start, "end": moment.span.end, "time": moment.time,
            "score": rounded(moment.score), "probability": rounded(moment.probability),
        })
    });
    Ok(rows.collect())
}

fn embed(call: &mut Call<'_>, frames: &[Frame]) -> Result<Vec<Arc<Embedding>>> {
    call.models.embedder.frames(call.footage()?, frames, call)
}
