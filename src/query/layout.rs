//! How a video's shots, scenes and embedded frames lie along its timeline.

use std::ops::Range;

use super::frame::Frame;
use super::span::Span;
use crate::index::{Scene, Shot};
use crate::media::Timeline;

/// The index's structure, with each segment's end worked out from the next one's start.
pub struct Layout<'a> {
    pub timeline: Timeline<'a>,
    pub shots: &'a [Shot],
    pub scenes: &'a [Scene],
    pub samples: &'a [u32],
}

impl Layout<'_> {
    pub fn whole(&self) -> Span {
        Span { start: 0.0, end: self.timeline.duration() }
    }

    pub fn cluster_count(&self) -> usize {
        cluster_count(self.scenes)
    }

    pub fn span_of(&self, shots: Range<usize>) -> Span {
        let start_of = |id: usize| {
            self.shots.get(id).map_or(self.timeline.duration(), |shot| {
                self.timeline.time_of(shot.first_frame as usize)
            })
        };
        Span { start: start_of(shots.start), end: start_of(shots.end) }
    }

    pub fn shot_span(&self, shot: usize) -> Span {
        self.span_of(shot..shot + 1)
    }

    pub fn samples_of(&self, shots: Range<usize>) -> Range<usize> {
        let first_of = |id: usize| {
            self.shots.get(id).map_or(self.samples.len(), |shot| shot.first_sample as usize)
        };
        first_of(shots.start)..first_of(shots.end)
    }

    /// Those of `samples` that lie in `range`.
    pub fn samples_within(&self, samples: Range<usize>, range: Span) -> Range<usize> {
        let frames = self.timeline.frames_between(range.start, range.end);
        let first_from = |frame: usize| {
            self.samples
                .partition_point(|&s| (s as usize) < frame)
                .clamp(samples.start, samples.end)
        };
        first_from(frames.start)..first_from(frames.end)
    }

    pub fn shots_of(&self, scene: usize) -> Range<usize> {
        self.scenes[scene].first_shot as usize
            ..self.scenes.get(scene + 1).map_or(self.shots.len(), |next| next.first_shot as usize)
    }

    pub fn scene_of(&self, shot: usize) -> usize {
        self.scenes.partition_point(|scene| scene.first_shot as usize <= shot) - 1
    }

    pub fn shot_at(&self, time: f64) -> usize {
        let frame = self.timeline.frame_at(time);
        self.shots.partition_point(|shot| shot.first_frame as usize <= frame) - 1
    }

    pub fn shot_of(&self, sample: usize) -> usize {
        self.shots.partition_point(|shot| shot.first_sample as usize <= sample) - 1
    }

    pub fn sample_time(&self, sample: usize) -> f64 {
        self.timeline.time_of(self.samples[sample] as usize)
    }

    pub fn shot_keyframe(&self, shot: usize) -> Frame {
        Frame::at(self.sample_time(self.shots[shot].key_sample as usize))
    }

    pub fn scene_keyframe(&self, scene: usize) -> Frame {
        self.shot_keyframe(self.scenes[scene].key_shot as usize)
    }

    /// Each cluster's scenes.
    pub fn cluster_scenes(&self) -> Vec<Vec<usize>> {
        let mut clusters = vec![Vec::new(); self.cluster_count()];
        for (id, scene) in self.scenes.iter().enumerate() {
            clusters[scene.cluster as usize].push(id);
        }
        clusters
    }
}

pub(super) fn cluster_count(scenes: &[Scene]) -> usize {
    scenes.iter().map(|scene| scene.cluster as usize + 1).max().unwrap_or(0)
}
