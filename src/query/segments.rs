//! Shots, scenes, clusters and motion, described.

use std::ops::Range;

use anyhow::Result;

use super::footage::Footage;
use super::frame::Frame;
use super::layout::{Layout, cluster_count};
use super::span::Span;
use super::supervisor::Supervisor;
use crate::base::clock;
use crate::index::{Transition, names};

/// Motion is 0.5 where change costs as much as this many new pictures a second.
const KEYFRAMES_AT_HALF: f64 = 4.0;

/// A file of sound alone has no size, frames or segments.
pub struct Summary {
    pub duration: f64,
    /// The mean.
    pub fps: f64,
    pub width: u32,
    pub height: u32,
    pub shots: usize,
    pub scenes: usize,
    pub clusters: usize,
    pub has_audio: bool,
}

pub struct Shot {
    pub id: usize,
    pub scene: usize,
    pub span: Span,
    pub keyframe: Frame,
    /// From 0 to 1.
    pub motion: f64,
}

pub struct Scene {
    pub id: usize,
    pub cluster: u32,
    pub span: Span,
    pub shots: Range<usize>,
    pub keyframe: Frame,
}

pub struct Cluster {
    pub scenes: Vec<usize>,
    pub duration: f64,
    pub keyframes: Vec<Frame>,
}

impl Footage {
    pub fn summary(&self) -> Result<Summary> {
        let (index, facts) = (self.index(), &self.index().metadata().facts);
        let (timeline, scenes) = (index.timeline()?, index.scenes()?);
        Ok(Summary {
            duration: timeline.duration(),
            fps: if self.has_pictures() { timeline.frame_rate() } else { 0.0 },
            width: facts.width,
            height: facts.height,
            shots: index.shots()?.len(),
            scenes: scenes.len(),
            clusters: cluster_count(scenes),
            has_audio: facts.has_audio,
        })
    }

    /// The one between each two shots, where it overlaps `range`.
    pub fn transitions(
        &self,
        range: Span,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Transition>> {
        self.check_pictures()?;
        let (index, shots) = (self.index(), self.index().table(names::SHOTS)?);
        if index.listed(names::SHOTS).is_some_and(|track| track.header.recipe.version < 2) {
            supervisor.warn(format!(
                "this index knows only cuts; `probe index {} --drop shots` finds dissolves, fades and wipes too",
                index.path().display()
            ));
        }
        let all = (1..shots.rows).map(|row| Transition::before(shots, row));
        Ok(all.filter(|own| range.overlaps((own.start, own.end).into())).collect())
    }

    /// Each shot's start, end, scene and cluster: the whole hierarchy in few bytes.
    pub fn outline(&self) -> Result<Vec<(f64, f64, usize, u32)>> {
        if !self.has_pictures() {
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

impl Layout<'_> {
    pub fn shots_within(&self, range: Span) -> Vec<Shot> {
        self.describe_shots((0..self.shots.len()).filter(|&id| self.shot_span(id).overlaps(range)))
    }

    /// Several at once, because the scale of motion takes a pass over the whole timeline.
    pub fn describe_shots(&self, ids: impl IntoIterator<Item = usize>) -> Vec<Shot> {
        let motion = self.motion_scale();
        let shot = |id: usize| Shot {
            id,
            scene: self.scene_of(id),
            span: self.shot_span(id),
            keyframe: self.shot_keyframe(id),
            motion: motion(self.shots[id].energy_rate.into()),
        };
        ids.into_iter().map(shot).collect()
    }

    pub fn scene(&self, id: usize) -> Scene {
        Scene {
            id,
            cluster: self.scenes[id].cluster,
            span: self.span_of(self.shots_of(id)),
            shots: self.shots_of(id),
            keyframe: self.scene_keyframe(id),
        }
    }

    /// In the order of their ids.
    pub fn clusters(&self) -> Vec<Cluster> {
        let duration = |&scene: &usize| self.span_of(self.shots_of(scene)).duration();
        let cluster = |scenes: Vec<usize>| Cluster {
            duration: clock::tidy(scenes.iter().map(duration).sum()),
            keyframes: scenes.iter().map(|&scene| self.scene_keyframe(scene)).collect(),
            scenes,
        };
        self.cluster_scenes().into_iter().map(cluster).collect()
    }

    /// The start of each `step` seconds of `range`, and the motion in them.
    pub fn motion(&self, range: Span, step: f64) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let (range, motion) = (range.clamp_to(self.whole()), self.motion_scale());
        let time = move |nth: usize| clock::tidy(range.start + nth as f64 * step).min(range.end);
        (0..clock::tidy(range.duration() / step).ceil() as usize).map(move |nth| {
            let (start, end) = (time(nth), time(nth + 1));
            let energy = self.timeline.energy(self.timeline.frames_between(start, end));
            (start, motion(energy as f64 / (end - start).max(1e-6)))
        })
    }

    /// Maps bytes a second onto 0 to 1, against the cost of a whole picture of the same video.
    fn motion_scale(&self) -> impl Fn(f64) -> f64 + use<> {
        let halfway = self.timeline.mean_keyframe_bytes().max(1.0) * KEYFRAMES_AT_HALF;
        move |energy_rate| energy_rate / (energy_rate + halfway)
    }
}
