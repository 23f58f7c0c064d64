//! What moves, and what it is.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::args::{Args, one_or_many};
use super::call::Call;
use super::frames::frames_in;
use super::values::rounded;
use crate::base::Rect;
use crate::media::Region;
use crate::models::{Detection, Label};
use crate::query::Supervisor;

/// In one call.
const MAX_FRAMES: usize = 2000;
const MAX_BOXES: usize = 200_000;

pub fn get_activity(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (range, region) = (args.range()?.into(), region(args)?);
    let (footage, events) = (call.footage()?, &call.models.events);
    let found = (call as &mut dyn Supervisor).wait(|| footage.activity(range, region, events))?;
    let rows = found.into_iter().map(|event| {
        let span = event.span;
        json!({"start": span.start, "end": span.end, "box": event.region, "score": event.score})
    });
    Ok(rows.collect())
}

pub fn detect_objects(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let frames = frames_in(args.get("frames"))?;
    ensure!(
        frames.len() <= MAX_FRAMES,
        "{} frames are past the limit of {MAX_FRAMES}; `track_objects` covers a stretch of time",
        frames.len()
    );
    let wanted = (!args.get("labels").is_null()).then(|| labels(args)).transpose()?;
    let is_wanted =
        |found: &Detection| wanted.as_ref().is_none_or(|all| all.contains(&found.label));
    call.rows_by_video(&frames, |call, footage, frames| {
        let mut rows = Vec::new();
        for (frame, found) in
            frames.iter().zip(call.models.object_finder.detect(footage, frames, call)?)
        {
            for Detection { label, score, region } in found.into_iter().filter(is_wanted) {
                let (label, score) = (label.name(), rounded(score));
                rows.push(
                    json!({"time": frame.time, "label": label, "score": score, "box": region}),
                );
            }
        }
        Ok(rows)
    })
}

pub fn track_objects(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (labels, range) = (labels(args)?, args.range()?.into());
    let (footage, finder) = (call.footage()?, &call.models.object_finder);
    let things = finder.track(footage, &labels, range, call)?;
    let count: usize = things.iter().map(|thing| thing.boxes.len()).sum();
    ensure!(
        count <= MAX_BOXES,
        "{count} boxes are past the limit of {MAX_BOXES}; give a shorter range"
    );
    let rows = things.into_iter().map(|thing| {
        let boxes = thing.boxes.iter().map(|(time, region)| json!({"time": time, "box": region}));
        json!({
            "id": thing.id, "label": thing.label.name(), "start": thing.span.start, "end": thing.span.end,
            "score": thing.score, "time": thing.time, "boxes": Value::from_iter(boxes),
        })
    });
    Ok(rows.collect())
}

fn labels(args: &Args<'_>) -> Result<Vec<Label>> {
    let names =
        args.read("labels", "a label such as \"person\", or an array of one or more", |value| {
            let names: Option<Vec<&str>> = one_or_many(value).iter().map(Value::as_str).collect();
            names.filter(|names| !names.is_empty())
        })?;
    names.into_iter().map(Label::parse).collect()
}

fn region(args: &Args<'_>) -> Result<Rect> {
    if args.get("box").is_null() {
        return Ok(Rect::WHOLE);
    }
    let values =
        args.read("box", "[x, y, width, height]", |value| <[f64; 4]>::deserialize(value).ok())?;
    Region::try_from(values).map(|_| values.into())
}
