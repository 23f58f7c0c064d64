//! Choosing frames by their times. Nothing here decodes anything.

use std::ops::Range;

use super::frame::Frame;
use super::layout::Layout;
use super::span::Span;
use super::supervisor::Supervisor;

/// The most of a long shot that a zoom takes around a time.
const PIECE_SECONDS: f64 = 30.0;

pub struct Zoom {
    pub target: Span,
    /// What a single frame should show, such as a hit's best.
    pub best_time: Option<f64>,
    /// Seconds on either side. With none, a moment means its shot.
    pub context: f64,
    pub count: usize,
}

impl Layout<'_> {
    /// The part inside the video. If there is none, the nearest end is probably not what was meant.
    pub fn clamp(&self, span: Span, supervisor: &mut dyn Supervisor) -> Span {
        let whole = self.whole();
        let clamped = span.clamp_to(whole);
        if span.start > whole.end || span.end < 0.0 {
            supervisor.warn(format!(
                "{} s is outside the video (0 to {} s), so {} s is used",
                span.start, whole.end, clamped.start
            ));
        }
        clamped
    }

    /// Those of a run of shots that the index has vectors for.
    pub fn embedded_frames(&self, shots: Range<usize>) -> Vec<Frame> {
        self.samples_of(shots).map(|sample| Frame::at(self.sample_time(sample))).collect()
    }

    /// A keyframe for each of `count` equal parts of the video.
    pub fn overview(&self, count: usize) -> Vec<Frame> {
        let reach = self.whole().duration() / count as f64 / 2.0;
        // Where a part has no keyframe of its own, as inside a long shot, its middle serves.
        let representative = |middle: Frame| {
            let shots = self.shot_at(middle.time - reach)..=self.shot_at(middle.time + reach);
            let distance = |frame: &Frame| (frame.time - middle.time).abs();
            let keyframes =
                shots.map(|shot| self.shot_keyframe(shot)).filter(|frame| distance(frame) < reach);
            keyframes.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(middle)
        };
        self.whole().frames(count).into_iter().map(representative).collect()
    }

    /// The keyframes of up to `each` scenes of each of these clusters.
    pub fn cluster_keyframes(&self, ids: Vec<usize>, each: usize) -> impl Iterator<Item = Frame> {
        let clusters = self.cluster_scenes();
        let scenes =
            ids.into_iter().flat_map(move |id| clusters[id].clone().into_iter().take(each));
        scenes.map(|scene| self.scene_keyframe(scene))
    }

    pub fn zoom(&self, zoom: Zoom, supervisor: &mut dyn Supervisor) -> Vec<Frame> {
        let Zoom { target, best_time, context, count } = zoom;
        let is_moment = target.start == target.end;
        let span = match best_time.or(is_moment.then_some(target.start)) {
            Some(time) if count == 1 => (time, time).into(),
            _ if is_moment && context == 0.0 => {
                let time = self.clamp(target, supervisor).start;
                let around =
                    Span { start: time - PIECE_SECONDS / 2.0, end: time + PIECE_SECONDS / 2.0 };
                around.clamp_to(self.shot_span(self.shot_at(time)))
            }
            _ => Span { start: target.start - context, end: target.end + context },
        };
        self.clamp(span, supervisor).frames(count)
    }
}

/// The middle frames of `count` equal parts, or all if there are no more than that.
pub fn thin_out(frames: &[Frame], count: usize) -> Vec<&Frame> {
    let count = count.min(frames.len());
    (0..count).map(|part| &frames[(2 * part + 1) * frames.len() / (2 * count)]).collect()
}
