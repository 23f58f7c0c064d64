//! Listing, searching and reading the text on screen.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use super::frames::frames_in;
use super::values::rounded;
use crate::base::text::abbreviate;
use crate::index::Row;
use crate::query::{ScreenText, Supervisor};
use crate::text::phrase;

pub fn get_screen_text(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let range = args.range()?.into();
    Ok(screen_text(call)?.lines_within(range).map(value_of).collect())
}

pub fn search_screen_text(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let pattern = args.text("pattern")?;
    // A bad pattern should not cost a reading of the video to discover.
    phrase::compile(pattern)?;
    let screen = screen_text(call)?;
    let (lines, is_forgiven) = screen.search(pattern, call)?;
    if is_forgiven {
        call.warn(format!(
            "{:?} was not read on screen; these lines differ by a letter or a space, which may be misread",
            abbreviate(pattern, 60)
        ));
    }
    let row = |line| {
        let mut value = value_of(line);
        value["exact"] = (!is_forgiven).into();
        value
    };
    Ok(lines.into_iter().map(row).collect())
}

pub fn read_text(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let frames = frames_in(args.get("frames"))?;
    call.rows_by_video(&frames, |call, footage, frames| {
        let rows = call.models.text_reader.read(footage, frames, call)?.into_iter().map(|line| {
            json!({"time": line.time, "text": line.text, "box": line.region, "score": rounded(line.score)})
        });
        Ok(rows.collect())
    })
}

fn screen_text(call: &mut Call<'_>) -> Result<Arc<ScreenText>> {
    let (footage, events) = (call.footage()?, &call.models.events);
    match footage.has_screen_text() {
        true => footage.screen_text(events),
        false => (call as &mut dyn Supervisor).wait(|| footage.screen_text(events)),
    }
}

fn value_of(line: &Row) -> Value {
    let mut value =
        json!({"start": line.start, "end": line.end, "text": line.text, "box": line.region});
    if let Some(label) = &line.label {
        value["label"] = label.as_str().into();
    }
    value
}
