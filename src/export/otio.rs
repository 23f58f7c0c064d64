//! An OpenTimelineIO timeline, in which the rows follow one another as clips.

use std::ops::Range;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::listing::{Excerpt, Listing, one_line};
use super::source::Source;
use super::timecode::Counting;
use crate::base::Events;
use crate::base::text::escaped_for_url;

pub fn write(listing: &Listing, events: &Events) -> Result<String> {
    let cuts = listing.cuts(events);
    let track = |kind: &str, name: &str, is_on_it: fn(&Source) -> bool| {
        let children =
            cuts.iter().map(|cut| if is_on_it(&cut.source) { clip(cut) } else { gap(cut) });
        let is_needed =
            cuts.iter().any(|cut| is_on_it(&cut.source)) || (cuts.is_empty() && kind == "Video");
        is_needed.then(|| {
            item("Track.1", name, json!({"kind": kind, "children": Value::from_iter(children)}))
        })
    };
    let tracks =
        [track("Video", "V1", |own| own.has_pictures), track("Audio", "A1", |own| own.has_sound)];
    let counting = cuts.first().map_or(Counting::at(25.0), |cut| cut.source.counting);
    let timeline = json!({
        "OTIO_SCHEMA": "Timeline.1",
        "name": listing.title,
        "metadata": {},
        "global_start_time": time(counting.frame_of([1, 0, 0, 0]), counting),
        "tracks": item("Stack.1", "tracks", json!({"children": Value::from_iter(tracks.into_iter().flatten())})),
    });
    Ok(serde_json::to_string_pretty(&timeline)? + "\n")
}

/// It is of the first version of the schema, which every release reads.
fn clip(Excerpt { source, span, text, fields }: &Excerpt) -> Value {
    let path = escaped_for_url(source.path.as_os_str().as_encoded_bytes());
    let clip = json!({
        "source_range": range(source.frames_of(*span), source.counting),
        "metadata": {"probe": Map::from_iter(fields.iter().cloned())},
        "media_reference": {
            "OTIO_SCHEMA": "ExternalReference.1",
            "name": source.file_name(),
            "metadata": {},
            "target_url": format!("file://{path}"),
            "available_range": range(source.frames.clone(), source.counting),
        },
    });
    item("Clip.1", &one_line(text), clip)
}

fn gap(Excerpt { source, span, .. }: &Excerpt) -> Value {
    let frames = source.frames_of(*span);
    item("Gap.1", "", json!({"source_range": range(0..frames.end - frames.start, source.counting)}))
}

/// With the fields that all items have, where `own` lacks them.
fn item(schema: &str, name: &str, mut own: Value) -> Value {
    let usual = [
        ("OTIO_SCHEMA", json!(schema)),
        ("name", json!(name)),
        ("metadata", json!({})),
        ("source_range", Value::Null),
        ("effects", json!([])),
        ("markers", json!([])),
    ];
    for (key, value) in usual {
        if own.get(key).is_none() {
            own[key] = value;
        }
    }
    own
}

fn range(frames: Range<u64>, counting: Counting) -> Value {
    let (start, duration) =
        (time(frames.start, counting), time(frames.end - frames.start, counting));
    json!({"OTIO_SCHEMA": "TimeRange.1", "start_time": start, "duration": duration})
}

fn time(frame: u64, counting: Counting) -> Value {
    json!({"OTIO_SCHEMA": "RationalTime.1", "rate": counting.rate, "value": frame as f64})
}
