//! Listing the index's tracks, and reading any of them.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use crate::index::names;
use crate::query::{Supervisor, rows_within};

/// Fields and the numbers in vectors, in one reply.
const MAX_VALUES: usize = 2_000_000;

pub fn get_tracks(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let tracks = call.footage()?.tracks().into_iter().map(|track| {
        json!({"name": track.name, "shape": track.shape, "rows": track.rows, "model": track.model})
    });
    Ok(tracks.collect())
}

pub fn get_chapters(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let (footage, events) = (call.footage()?, &call.models.events);
    let rows = (call as &mut dyn Supervisor).wait(|| footage.chapters(events))?.to_rows();
    let chapters = rows.into_iter().map(
        |row| json!({"start": row.start, "end": row.end, "title": row.text.unwrap_or_default()}),
    );
    Ok(chapters.collect())
}

pub fn get_track(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (name, range) = (args.text("name")?, args.range()?.into());
    let (footage, events) = (call.footage()?, &call.models.events);
    let is_stored = footage.tracks().iter().any(|track| track.name == name);
    // Stored chapters may have to be built again.
    let table = match is_stored && name != names::CHAPTERS {
        true => footage.track(name, events)?,
        false => (call as &mut dyn Supervisor).wait(|| footage.track(name, events))?,
    };
    let rows = rows_within(&table, range);
    let width: usize = table.columns.iter().map(|column| column.header.width as usize).sum();
    ensure!(
        rows.len() * width <= MAX_VALUES,
        "{} rows of `{name}` are past the limit of {MAX_VALUES} values; give a shorter range",
        rows.len()
    );
    let row = |row| Value::from_iter(table.fields(row).map(|(key, field)| (key, json!(field))));
    Ok(rows.into_iter().map(row).collect())
}
