//! Choosing frames and clips.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::args::{Args, one_or_many};
use super::call::Call;
use super::naming::video_of;
use super::structure::{id_in, shot_id};
use crate::media::Region;
use crate::query::{Frame, Span, Zoom, thin_out};

pub(super) const MAX_FRAMES: usize = 10_000;
/// How many frames stand for a clip.
const CLIP_FRAMES: usize = 8;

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
    Ok(json!(call.footage()?.layout()?.overview(args.count("n", MAX_FRAMES)?)))
}

pub fn sample(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage()?.layout()?;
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
            let each = if args.get("ids").is_null() { 1 } else { usize::MAX };
            let ids = ids("cluster_id", layout.cluster_count())?;
            layout.cluster_keyframes(ids, each).take(MAX_FRAMES + 1).collect()
        }
        _ => return Err(args.mismatch("level", "\"shots\", \"scenes\" or \"clusters\"")),
    };
    let count = if args.get("n").is_null() { usize::MAX } else { args.count("n", usize::MAX)? };
    let frames = thin_out(&frames, count);
    ensure!(
        frames.len() <= MAX_FRAMES,
        "that is past the limit of {MAX_FRAMES} frames; give `ids` or `n`"
    );
    Ok(json!(frames))
}

pub fn sample_shot(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage()?.layout()?;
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
    let (layout, count) = (call.footage()?.layout()?, args.count("n", MAX_FRAMES)?);
    let best_time =
        args.get("target")["time"].as_f64().filter(|_| args.get("target").get("score").is_some());
    Ok(json!(layout.zoom(Zoom { target, best_time, context, count }, call)))
}

pub fn crop(_: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let values =
        args.read("box", "[x, y, width, height]", |value| <[f64; 4]>::deserialize(value).ok())?;
    let region = Region::try_from(values)?;
    map_frames(args, |frame| frame.cropped(region))
}

pub fn with_progress_bar(_: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let spans = args.spans("highlights")?.into_iter();
    let highlights: Vec<[f64; 2]> = spans.map(|(span, _)| [span.start, span.end]).collect();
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
    let first = Frame { video: tiles[0].video.clone(), ..Frame::at(tiles[0].time) };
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
            (_, Some(span)) if item["kind"] == "clip" => {
                let named = |frame| Frame { video: video_of(item).map(str::to_owned), ..frame };
                frames.extend(span.frames(CLIP_FRAMES).into_iter().map(named))
            }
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

fn clamp(call: &mut Call<'_>, span: Span) -> Result<Span> {
    Ok(call.footage()?.layout()?.clamp(span, call))
}
