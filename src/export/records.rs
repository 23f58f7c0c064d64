//! CSV and JSON: every field of every row, with its frames and timecodes.

use anyhow::Result;
use serde_json::{Map, Value};

use super::listing::{Excerpt, Listing, Sort};
use crate::base::Events;

pub fn json(listing: &Listing, events: &Events) -> Result<String> {
    let rows: Vec<Map<_, _>> = records(listing, events).into_iter().map(Map::from_iter).collect();
    Ok(serde_json::to_string_pretty(&rows)? + "\n")
}

pub fn csv(listing: &Listing, events: &Events) -> Result<String> {
    let rows = records(listing, events);
    let mut columns: Vec<&str> = Vec::new();
    for (key, _) in rows.iter().flatten() {
        if !columns.contains(&key.as_str()) {
            columns.push(key);
        }
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(if rows.is_empty() { &["start", "end"] } else { &columns[..] })?;
    for row in &rows {
        let value = |column: &&str| row.iter().find(|(key, _)| key == column).map(|(_, own)| own);
        table.write_record(
            columns.iter().map(|column| value(column).map(cell).unwrap_or_default()),
        )?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

/// A spreadsheet would run a text that begins as a formula does. After an apostrophe it stays text.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn records(listing: &Listing, events: &Events) -> Vec<Vec<(String, Value)>> {
    let has_spans = listing.sort != Sort::Numbers;
    if has_spans {
        listing.tell_caveats(events);
    }
    let record = |Excerpt { source, span, fields, .. }: &Excerpt| {
        let (mut fields, frames) = (fields.clone(), source.frames_of(*span));
        if has_spans && source.has_pictures && !frames.is_empty() {
            let edges = [("start", frames.start), ("end", frames.end)];
            let number =
                |(edge, frame)| (format!("{edge}_frame"), Value::from(frame - source.frames.start));
            let label =
                |(edge, frame)| (format!("{edge}_timecode"), source.counting.label(frame).into());
            fields.extend(edges.map(number).into_iter().chain(edges.map(label)));
        }
        fields
    };
    listing.rows.iter().map(record).collect()
}
