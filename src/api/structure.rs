//! Shots, scenes, clusters and motion.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Call;
use super::args::{Args, whole};
use super::footage::{Footage, Layout, cluster_count};
use super::values::{Frame, Span, rounded};
use crate::base::clock;

const MAX_MOTION_STEPS: f64 = 200_000.0;

impl Footage {
    /// What `get_video_info` returns.
    pub fn info(&self) -> Result<Value> {
        let (index, metadata) = (self.index(), self.index().metadata());
        let (timeline, scenes) = (index.timeline()?, index.scenes()?);
        let duration = timeline.duration();
        let frames = if metadata.has_pictures() { timeline.frame_count() } else { 0 };
        Ok(json!({
            "duration": duration,
            "fps": (frames as f64 / duration * 1e3).round() / 1e3,
            "width": metadata.facts.width,
            "height": metadata.facts.height,
            "n_shots": index.shots()?.len(),
            "n_scenes": scenes.len(),
            "n_clusters": cluster_count(scenes),
            "has_audio": metadata.facts.has_audio,
            "subtitle_source": self.subtitle_source(),
        }))
    }

    /// `[start, end, scene_id, cluster_id]` for each shot: the whole hierarchy in little room.
    pub fn outline(&self) -> Result<Vec<(f64, f64, usize, u32)>> {
        if !self.index().metadata().has_pictures() {
            return Ok(Vec::new());
        }
        let layout = self.layout()?;
        let row = |shot| {
            let (span, scene) = (layout.shot_span(shot), layout.scene_of(shot));
            (span.start, span.end, scene, layout.scenes[scene].cluster)
        };
        Ok((0..layout.shots.len()).map(row).collect())
    }
}

pub fn get_video_info(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    call.footage.info()
}

pub fn get_shots(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let (layout, range) = (call.footage.layout()?, Span::from(args.range()?));
    let scale = MotionScale::of(&layout);
    let shots = (0..layout.shots.len()).filter(|&id| layout.shot_span(id).overlaps(range));
    Ok(shots.map(|id| shot(&layout, &scale, id)).collect())
}

pub fn get_scenes(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    Ok((0..layout.scenes.len()).map(|id| scene(&layout, id)).collect())
}

pub fn get_clusters(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let cluster = |(id, scenes): (usize, Vec<usize>)| {
        let duration =
            scenes.iter().map(|&scene| layout.span_of(layout.shots_of(scene)).duration()).sum();
        let keyframes: Vec<Frame> =
            scenes.iter().map(|&scene| layout.scene_keyframe(scene)).collect();
        json!({"cluster_id": id, "scene_ids": scenes, "duration": clock::tidy(duration), "keyframes": keyframes})
    };
    Ok(layout.clusters().into_iter().enumerate().map(cluster).collect())
}

pub fn get_shot_detail(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let id = shot_id(&layout, args)?;
    let mut cues = call.footage.cues()?;
    cues.retain(|cue| layout.shot_span(id).overlaps((cue.start, cue.end).into()));
    let mut detail = shot(&layout, &MotionScale::of(&layout), id);
    detail["frames"] = layout
        .samples_of(id..id + 1)
        .map(|sample| json!(Frame::at(layout.sample_time(sample))))
        .collect();
    detail["subtitles"] = json!(cues);
    Ok(detail)
}

pub fn get_motion(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage.layout()?;
    let (range, step) =
        (Span::from(args.range()?).clamp_to(layout.whole()), args.positive("step")?);
    let steps = clock::tidy(range.duration() / step).ceil();
    ensure!(
        steps <= MAX_MOTION_STEPS,
        "that is past the limit of {MAX_MOTION_STEPS} steps; use a larger `step`"
    );
    let scale = MotionScale::of(&layout);
    let point = |nth: usize| {
        let time = |nth: usize| clock::tidy(range.start + nth as f64 * step).min(range.end);
        let (start, end) = (time(nth), time(nth + 1));
        let energy = layout.timeline.energy(layout.timeline.frames_between(start, end));
        json!({"time": start, "motion": scale.motion(energy as f64 / (end - start).max(1e-6))})
    };
    Ok((0..steps as usize).map(point).collect())
}

/// Maps bytes a second onto 0 to 1, against the cost of a whole picture of the same video.
pub(super) struct MotionScale {
    halfway: f64,
}

impl MotionScale {
    /// Motion is 0.5 where change costs as much as this many new pictures a second.
    const KEYFRAMES_AT_HALF: f64 = 4.0;

    pub fn of(layout: &Layout<'_>) -> Self {
        Self { halfway: layout.timeline.mean_keyframe_bytes().max(1.0) * Self::KEYFRAMES_AT_HALF }
    }

    fn motion(&self, energy_rate: f64) -> f64 {
        rounded(energy_rate / (energy_rate + self.halfway))
    }
}

pub(super) fn shot(layout: &Layout<'_>, scale: &MotionScale, id: usize) -> Value {
    let span = layout.shot_span(id);
    json!({
        "shot_id": id,
        "scene_id": layout.scene_of(id),
        "start": span.start,
        "end": span.end,
        "duration": span.duration(),
        "keyframe": layout.shot_keyframe(id),
        "motion": scale.motion(layout.shots[id].energy_rate.into()),
    })
}

pub(super) fn scene(layout: &Layout<'_>, id: usize) -> Value {
    let span = layout.span_of(layout.shots_of(id));
    json!({
        "scene_id": id,
        "cluster_id": layout.scenes[id].cluster,
        "start": span.start,
        "end": span.end,
        "duration": span.duration(),
        "shot_ids": layout.shots_of(id).collect::<Vec<_>>(),
        "keyframe": layout.scene_keyframe(id),
    })
}

/// The `shot_id` argument, for which a shot or a hit will do.
pub(super) fn shot_id(layout: &Layout<'_>, args: &Args<'_>) -> Result<usize> {
    let expected = format!("a shot's id, from 0 to {}", layout.shots.len() - 1);
    args.read("shot_id", &expected, |value| id_in(value, "shot_id", layout.shots.len()))
}

pub(super) fn id_in(value: &Value, field: &str, count: usize) -> Option<usize> {
    whole(value.get(field).unwrap_or(value)).filter(|&id| id < count)
}
