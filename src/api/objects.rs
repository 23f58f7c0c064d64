//! What moves, and what it is.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use crate::base::Rect;
use crate::media::Region;
use crate::query::Supervisor;

pub fn get_activity(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (range, region) = (args.range()?.into(), region(args)?);
    let (footage, events) = (call.footage, &call.models.events);
    let found = (call as &mut dyn Supervisor).wait(|| footage.activity(range, region, events))?;
    let rows = found.into_iter().map(|event| {
        let span = event.span;
        json!({"start": span.start, "end": span.end, "box": event.region, "score": event.score})
    });
    Ok(rows.collect())
}

fn region(args: &Args<'_>) -> Result<Rect> {
    if args.get("box").is_null() {
        return Ok(Rect::WHOLE);
    }
    let values =
        args.read("box", "[x, y, width, height]", |value| <[f64; 4]>::deserialize(value).ok())?;
    Region::try_from(values).map(|_| values.into())
}
