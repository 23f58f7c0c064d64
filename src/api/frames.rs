//! Choosing frames and clips. Nothing here decodes anything.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Call;
use super::args::{Args, one_or_many};
use super::structure::{id_in, shot_id};
use super::values::{Frame, Span};
use crate::media::Region;

pub(super) const MAX_FRAMES: usize = 10_000;
/// How many frames stand for a clip.
const CLIP_FRAMES: usize = 8;
/// The most of a long shot that `zoom` takes around a time.
const PIECE_SECONDS: f64 = 30.0;

pub fn get_frame_at(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let time = args.number("time")?;
    Ok(json!(Frame::at(clamp(call, (time, time).into())?.start)))
}

pub fn get_frames(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let count = args.count("n", MAX_FRAMES)?;
    Ok(json!(clamp(call, required_range(args)?)?.frames(count)))
}

pub fn get_clip(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let span = clamp(call, required_range(args)?)?;
    Ok(json!({"kind": "clip", "start": span.start, "end": span.end}))
}

pub fn get_overview(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, count) = (call.footage.layout()?, args.count("n", MAX_FRAMES)?);
    let reach = layout.whole().duration() / count as f64 / 2.0;
    // Where a part has no keyframe of its own, as inside a long shot, its middle serves.
    let representative = |middle: Frame| {
        let shots = layout.shot_at(middle.time - reach)..=layout.shot_at(middle.time + reach);
        let distance = |frame: &Frame| (frame.time - middle.time).abs();
        let keyframes =
            shots.map(|shot| layout.shot_keyframe(shot)).filter(|frame| distance(frame) < reach);
        keyframes.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(middle)
    };
    Ok(layout
        .whole()
        .frames(count)
        .into_iter()
        .map(|middle| json!(representative(middle)))
        .collect())
}

pub fn sample(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let ids = |field: &str, count: usize| match args.get("ids") {
        Value::Null => Ok((0..count).collect::<Vec<_>>()),
        _ => {
            let expected = format!(
                "an array of ids from 0 to {} (for a number of frames, use the option `n`)",
                count - 1
            );
            let read =
                |ids: &Value| ids.as_array()?.iter().map(|id| id_in(id, field, count)).collect();
            args.read("ids", &expected, read)
        }
    };
    let frames: Vec<Frame> = match args.text("level")?.trim_end_matches('s') {
        "shot" => ids("shot_id", layout.shots.len())?
            .into_iter()
            .map(|id| layout.shot_keyframe(id))
            .collect(),
        "scene" => ids("scene_id", layout.scenes.len())?
            .into_iter()
            .map(|id| layout.scene_keyframe(id))
            .collect(),
        "cluster" => {
            let clusters = layout.clusters();
            let each = if args.get("ids").is_null() { 1 } else { usize::MAX };
            let scenes = ids("cluster_id", clusters.len())?
                .into_iter()
                .flat_map(|id| clusters[id].iter().take(each));
            scenes.take(MAX_FRAMES + 1).map(|&scene| layout.scene_keyframe(scene)).collect()
        }
        _ => return Err(args.mismatch("level", "\"shots\", \"scenes\" or \"clusters\"")),
    };
    let count = if args.get("n").is_null() {
        frames.len()
    } else {
        args.count("n", usize::MAX)?.min(frames.len())
    };
    ensure!(
        count <= MAX_FRAMES,
        "that is past the limit of {MAX_FRAMES} frames; give `ids` or `n`"
    );
    Ok((0..count).map(|part| json!(frames[(2 * part + 1) * frames.len() / (2 * count)])).collect())
}

pub fn sample_shot(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    Ok(json!(layout.shot_span(shot_id(&layout, args)?).frames(args.count("n", MAX_FRAMES)?)))
}

pub fn zoom(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let target = args.read(
        "target",
        "a shot, scene, hit, cue, frame, time or [start, end]",
        Span::from_value,
    )?;
    let context = args.read("context", "a number of seconds, 0 or more", |value| {
        value.as_f64().filter(|&s| s >= 0.0)
    })?;
    let (layout, count) = (call.footage.layout()?, args.count("n", MAX_FRAMES)?);
    let is_moment = target.start == target.end;
    let best_time =
        args.get("target")["time"].as_f64().filter(|_| args.get("target").get("score").is_some());
    let span = match best_time.or(is_moment.then_some(target.start)) {
        Some(time) if count == 1 => (time, time).into(),
        _ if is_moment && context == 0.0 => {
            let time = clamp(call, target)?.start;
            let around =
                Span { start: time - PIECE_SECONDS / 2.0, end: time + PIECE_SECONDS / 2.0 };
            around.clamp_to(layout.shot_span(layout.shot_at(time)))
        }
        _ => Span { start: target.start - context, end: target.end + context },
    };
    Ok(json!(clamp(call, span)?.frames(count)))
}

pub fn crop(_: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let values =
        args.read("box", "[x, y, width, height]", |value| <[f64; 4]>::deserialize(value).ok())?;
    let region = Region::try_from(values)?;
    map_frames(args, |frame| Frame {
        crop: Some(frame.crop.map_or(region, |outer| region.within(outer))),
        ..frame
    })
}

pub fn with_progress_bar(_: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let highlights = args.spans("highlights")?;
    ensure!(
        highlights.len() <= Frame::MAX_HIGHLIGHTS,
        "that is past the limit of {} highlights",
        Frame::MAX_HIGHLIGHTS
    );
    map_frames(args, |frame| Frame { bar: Some(highlights.clone()), ..frame })
}

pub fn tile(_: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let tiles = frames_in(args.get("frames"))?;
    ensure!(
        (1..=Frame::MAX_TILES).contains(&tiles.len()),
        "a sheet takes 1 to {} frames, not {}",
        Frame::MAX_TILES,
        tiles.len()
    );
    ensure!(tiles.iter().all(|tile| tile.tiles.is_empty()), "a sheet cannot hold another");
    let first = Frame::at(tiles[0].time);
    Ok(json!(Frame { tiles, ..first }))
}

/// Changes each of the `frames` argument's frames. One frame gives one frame, not an array.
fn map_frames(args: &Args<'_>, change: impl Fn(Frame) -> Frame) -> Result<Value> {
    match Frame::from_value(args.get("frames")) {
        Some(frame) => Ok(json!(change(frame))),
        None => Ok(frames_in(args.get("frames"))?
            .into_iter()
            .map(|frame| json!(change(frame)))
            .collect()),
    }
}

/// The frames in a frame, a clip, or arrays of them.
pub fn frames_in(value: &Value) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    for item in one_or_many(value) {
        match (Frame::from_value(item), Span::from_value(item)) {
            (Some(frame), _) => frames.push(frame),
            (_, Some(span)) if item["kind"] == "clip" => frames.extend(span.frames(CLIP_FRAMES)),
            _ if item.is_array() => frames.extend(frames_in(item)?),
            _ => bail!(
                "expected frames or a clip, not {}; get frames with zoom(hit) or get_frame_at(time)",
                super::args::describe(item)
            ),
        }
        ensure!(frames.len() <= MAX_FRAMES, "that is past the limit of {MAX_FRAMES} frames");
    }
    Ok(frames)
}

fn required_range(args: &Args<'_>) -> Result<Span> {
    args.number("start").and(args.number("end")).and(args.range()).map(Span::from)
}

/// The part inside the video. If there is none, the nearest end is probably not what was meant.
fn clamp(call: &mut Call<'_>, span: Span) -> Result<Span> {
    let whole = call.footage.layout()?.whole();
    let clamped = span.clamp_to(whole);
    if span.start > whole.end || span.end < 0.0 {
        call.warn(format!(
            "{} s is outside the video (0 to {} s), so {} s is used",
            span.start, whole.end, clamped.start
        ));
    }
    Ok(clamped)
}
