//! Searching shots and scenes, the subtitles by meaning, and everything at once.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::args::{Args, one_or_many};
use super::call::Call;
use super::structure::{scene_value, shot_value};
use super::transcript::with_transcript;
use super::values::rounded;
use crate::query::{
    Embedding, Footage, Frame, Hit, Kind, LibraryHit, Limit, Scoring, SearchOptions, Segments,
    Sought, Span, search_passages,
};

const MAX_QUERIES: usize = 64;
const MAX_QUERY_BYTES: usize = 100_000;

pub fn search_all(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (query, in_all) = (text_query(args)?, args.count("n", usize::MAX)?);
    let ways = "\"picture\", \"subtitles\" or \"text\"";
    let by = args.read("by", ways, |value| Option::<Kind>::deserialize(value).ok())?;
    let per_video = match args.get("per_video") {
        Value::Null => in_all,
        _ => args.count("per_video", usize::MAX)?,
    };
    let (videos, models, limit) = (call.videos, call.models, Limit { in_all, per_video });
    let hits =
        videos.search(Sought::Text(query, by), limit, &models.embedder, &models.events, call)?;
    let row = |hit: LibraryHit| {
        let mut row = json!({
            "start": hit.span.start, "end": hit.span.end, "time": hit.time, "by": hit.kind,
            "score": rounded(hit.score), "probability": rounded(hit.probability),
        });
        if let Some(text) = hit.text {
            row["text"] = text.into();
        }
        if let Some(is_exact) = hit.is_exact {
            row["exact"] = is_exact.into();
        }
        if let Some(folder) = videos.folder() {
            row["video"] = folder.name_of(hit.entry).into();
        }
        row
    };
    Ok(hits.into_iter().map(row).collect())
}

pub fn search_in_shots(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, hits) = (call.footage()?.layout()?, search(call, args, Segments::Shots)?);
    let shots = layout.describe_shots(hits.iter().map(|hit| hit.segment));
    Ok(hits.iter().zip(shots).map(|(hit, shot)| hit_value(hit, shot_value(&shot))).collect())
}

pub fn search_in_scenes(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, hits) = (call.footage()?.layout()?, search(call, args, Segments::Scenes)?);
    Ok(hits.iter().map(|hit| hit_value(hit, scene_value(&layout.scene(hit.segment)))).collect())
}

pub fn search_in_subtitles(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (footage, embedder) = (call.footage()?, &call.models.embedder);
    with_transcript(footage, args, |transcript| {
        let (query, count) = (text_query(args)?, args.count("n", usize::MAX)?);
        let passages = search_passages(transcript.cues(), query, count, embedder, call)?;
        let rows = passages.into_iter().map(|passage| {
            let Span { start, end } = passage.span;
            json!({"start": start, "end": end, "text": passage.text, "score": rounded(passage.score)})
        });
        Ok(rows.collect())
    })
}

fn text_query<'a>(args: &'a Args<'_>) -> Result<&'a str> {
    let query = args.text("query")?;
    ensure!(
        !query.trim().is_empty() && query.len() <= MAX_QUERY_BYTES,
        "`query` must have from 1 to {MAX_QUERY_BYTES} bytes"
    );
    Ok(query)
}

fn search(call: &mut Call<'_>, args: &Args<'_>, segments: Segments) -> Result<Vec<Hit>> {
    let (count, range, window) =
        (args.count("n", usize::MAX)?, Span::from(args.range()?), args.positive("window")?);
    let alpha = args.number_or("alpha", call.scoring.alpha)?;
    ensure!((0.0..=1.0).contains(&alpha), "`alpha` must be from 0 to 1, not {alpha}");
    let scoring = Scoring { alpha, ..call.scoring };
    let queries = queries(call, call.footage()?, args, "query")?;
    call.footage()?.search(
        &queries,
        SearchOptions { segments, count, range, window, scoring },
        call,
    )
}

/// The segment's map, narrowed to the hit.
fn hit_value(hit: &Hit, mut segment: Value) -> Value {
    if !hit.span.overlaps(Span::from_value(&segment["keyframe"]).unwrap_or(hit.span)) {
        segment["keyframe"] = json!(Frame::at(hit.time));
    }
    segment["start"] = hit.span.start.into();
    segment["end"] = hit.span.end.into();
    segment["duration"] = hit.span.duration().into();
    segment["score"] = rounded(hit.score).into();
    segment["probability"] = rounded(hit.probability).into();
    segment["time"] = hit.time.into();
    segment
}

/// Embeds an argument that is a text, a frame, or an array of them, for comparing with `footage`.
pub(super) fn queries(
    call: &mut Call<'_>,
    footage: &Footage,
    args: &Args<'_>,
    name: &str,
) -> Result<Vec<Arc<Embedding>>> {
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
    let embedder = &call.models.embedder;
    // A damaged index should not cost a download to discover.
    footage.check_pictures()?;
    footage.index().vectors()?;
    let frames: Vec<Frame> = items.iter().filter_map(Frame::from_value).collect();
    let mut queries = Vec::new();
    for frames in frames.chunk_by(|a, b| a.video == b.video) {
        let named = frames[0].video.as_deref().map(|name| call.videos.footage(Some(name)));
        let named = named.transpose()?;
        queries.extend(embedder.frames_for(
            footage,
            named.as_deref().unwrap_or(footage),
            frames,
            call,
        )?);
    }
    let texts: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
    ensure!(
        texts.iter().all(|text| text.len() <= MAX_QUERY_BYTES),
        "`{name}` is past the limit of {MAX_QUERY_BYTES} bytes"
    );
    queries.extend(embedder.texts(&footage.encoder()?, &texts, call)?);
    Ok(queries)
}
