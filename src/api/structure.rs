//! Shots, scenes, clusters and motion.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::args::{Args, whole};
use super::call::Call;
use super::values::rounded;
use crate::query::transcript::cues_within;
use crate::query::{Footage, Layout, Scene, Shot};

const MAX_MOTION_STEPS: usize = 200_000;

impl Footage {
    /// What `get_video_info` returns.
    pub fn info(&self) -> Result<Value> {
        let summary = self.summary()?;
        Ok(json!({
            "duration": summary.duration,
            "fps": (summary.fps * 1e3).round() / 1e3,
            "width": summary.width,
            "height": summary.height,
            "n_shots": summary.shots,
            "n_scenes": summary.scenes,
            "n_clusters": summary.clusters,
            "has_audio": summary.has_audio,
            "subtitle_source": self.subtitle_source(),
        }))
    }
}

pub fn get_video_info(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let mut info = call.footage()?.info()?;
    if let Some(name) = &call.trace.video {
        info["video"] = name.as_str().into();
    }
    Ok(info)
}

pub fn get_shots(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    Ok(call
        .footage()?
        .layout()?
        .shots_within(args.range()?.into())
        .iter()
        .map(shot_value)
        .collect())
}

pub fn get_transitions(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    Ok(json!(call.footage()?.transitions(args.range()?.into(), call)?))
}

pub fn get_scenes(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let layout = call.footage()?.layout()?;
    Ok((0..layout.scenes.len()).map(|id| scene_value(&layout.scene(id))).collect())
}

pub fn get_clusters(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let rows = call.footage()?.layout()?.clusters().into_iter().enumerate().map(|(id, cluster)| {
        json!({
            "cluster_id": id,
            "scene_ids": cluster.scenes,
            "duration": cluster.duration,
            "keyframes": cluster.keyframes,
        })
    });
    Ok(rows.collect())
}

pub fn get_shot_detail(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage()?.layout()?;
    let shot = layout.describe_shots([shot_id(&layout, args)?]).remove(0);
    let mut detail = shot_value(&shot);
    detail["frames"] = json!(layout.embedded_frames(shot.id..shot.id + 1));
    detail["subtitles"] = json!(cues_within(call.footage()?.cues()?, shot.span));
    Ok(detail)
}

pub fn get_motion(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let layout = call.footage()?.layout()?;
    let steps = layout.motion(args.range()?.into(), args.positive("step")?);
    ensure!(
        steps.len() <= MAX_MOTION_STEPS,
        "that is past the limit of {MAX_MOTION_STEPS} steps; use a larger `step`"
    );
    Ok(steps.map(|(time, motion)| json!({"time": time, "motion": rounded(motion)})).collect())
}

pub(super) fn shot_value(shot: &Shot) -> Value {
    json!({
        "shot_id": shot.id,
        "scene_id": shot.scene,
        "start": shot.span.start,
        "end": shot.span.end,
        "duration": shot.span.duration(),
        "keyframe": shot.keyframe,
        "motion": rounded(shot.motion),
    })
}

pub(super) fn scene_value(scene: &Scene) -> Value {
    json!({
        "scene_id": scene.id,
        "cluster_id": scene.cluster,
        "start": scene.span.start,
        "end": scene.span.end,
        "duration": scene.span.duration(),
        "shot_ids": scene.shots.clone().collect::<Vec<_>>(),
        "keyframe": scene.keyframe,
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
