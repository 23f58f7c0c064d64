//! When something happens: a closer look where the index points, and the windows that stand out.

mod windows;

use std::sync::Arc;

use anyhow::Result;

use self::windows::{Point, Windows};
use super::appearance::{FrameScore, score_frame};
use super::embedder::Embedder;
use super::footage::Footage;
use super::frame::Frame;
use super::layout::Layout;
use super::scoring::Embedding;
use super::span::Span;
use super::supervisor::Supervisor;
use crate::base::logistic;

/// The most frames that one query adds to the index's. They lie on whole seconds plus a half, so that
/// queries share them.
const CLOSER_LOOKS: usize = 48;
/// They reach this many seconds from an embedded frame, which is as far as the next may be.
const REACH: f64 = 8.0;
/// A frame whose log odds are this far below the best frame's is no part of any moment.
const DEPTH: f32 = 4.0;

pub struct Moment {
    pub span: Span,
    /// These three are its best frame's.
    pub time: f64,
    pub score: f32,
    pub probability: f32,
}

impl Footage {
    /// Up to `count`, best first. They do not overlap. Without the video, the index's frames decide.
    pub fn moments(
        &self,
        queries: &[Arc<Embedding>],
        count: usize,
        embedder: &Embedder,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Moment>> {
        let (layout, mut curve) = (self.layout()?, self.score_samples(queries, Span::ALL)?);
        if self.video_path().is_some() {
            let frames = closer_looks(&curve, layout.whole());
            let seen = frames.iter().zip(embedder.frames(self, &frames, supervisor)?);
            curve.extend(seen.map(|(frame, seen)| score_frame(queries, frame.time, &seen.pooled)));
            curve.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        let mut moments = Vec::new();
        for window in Windows::new(&points(&curve, &layout), DEPTH.into()).take(count) {
            supervisor.go_on()?;
            let best = curve[window.points].iter().max_by(|a, b| a.log_odds.total_cmp(&b.log_odds));
            moments.extend(best.map(|best| Moment {
                span: window.span,
                time: best.time,
                score: best.score,
                probability: logistic::probability(best.log_odds),
            }));
        }
        Ok(moments)
    }
}

/// A frame a second around the embedded frames that match best, but none beside one of those.
fn closer_looks(samples: &[FrameScore], whole: Span) -> Vec<Frame> {
    let mut ranked: Vec<&FrameScore> = samples.iter().collect();
    ranked.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    let is_new = |time: f64| {
        let next = samples.partition_point(|sample| sample.time < time - 0.25);
        samples.get(next).is_none_or(|sample| sample.time > time + 0.25)
    };
    let mut frames = Vec::new();
    for sample in ranked.iter().take_while(|sample| sample.log_odds > ranked[0].log_odds - DEPTH) {
        let near = Span { start: sample.time - REACH, end: sample.time + REACH }.clamp_to(whole);
        for time in (near.start as usize..near.end.round() as usize).map(|at| at as f64 + 0.5) {
            if frames.len() == CLOSER_LOOKS {
                return frames;
            }
            if is_new(time) && !frames.contains(&Frame::at(time)) {
                frames.push(Frame::at(time));
            }
        }
    }
    frames
}

/// A frame speaks for its shot, as far as halfway to the next frame of it.
fn points(curve: &[FrameScore], layout: &Layout<'_>) -> Vec<Point> {
    let boundary = |next: usize| match (next.checked_sub(1), curve.get(next)) {
        (None, _) => layout.whole().start,
        (_, None) => layout.whole().end,
        (Some(last), Some(next)) => match layout.shot_at(next.time) {
            shot if shot != layout.shot_at(curve[last].time) => layout.shot_span(shot).start,
            _ => Span { start: curve[last].time, end: next.time }.at(0.5),
        },
    };
    let point = |(at, frame): (usize, &FrameScore)| Point {
        span: Span { start: boundary(at), end: boundary(at + 1) },
        value: frame.log_odds.into(),
    };
    curve.iter().enumerate().map(point).collect()
}
