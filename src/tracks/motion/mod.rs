//! Telling what moves before a still camera from noise, light, a clock and the camera's own motion,
//! in the thumbnails of one chunk. Several producers ask.

mod cells;
mod changes;
mod difference;
mod flicker;
mod light;
mod sample;

use std::ops::Range;

pub use self::cells::Cells;
pub use self::changes::{Change, join_cuts, join_motion, join_views};
pub use self::difference::Difference;
pub use self::sample::Sample;
use super::pictures::FrameThumbnail;
use crate::base::Rect;
use crate::media::{Thumbnail, Timeline};

/// The seconds between the pictures that are compared.
const SPACING: f64 = 0.25;
/// A picture is compared with one up to this many samples back, so that slow motion adds up and
/// slow light does not.
const MEMORY: usize = 8;
/// A shadow comes before a thing, and the exposure recovers after it, within so many samples.
const MARGIN: usize = 3;
/// The seconds in which a thing that hides the view comes into it, or leaves it.
const PASSING: f64 = 1.5;
/// The mean levels by which the light may drift before a picture looks different.
const LITTLE_LIGHT: usize = 8;

/// The pictures of a chunk and its context, a few each second.
pub struct Motion<'a> {
    timeline: &'a Timeline<'a>,
    samples: Vec<Sample<'a>>,
    /// Those that lie in the chunk.
    own: Range<usize>,
    flicker: Cells,
}

impl<'a> Motion<'a> {
    pub fn new(
        timeline: &'a Timeline<'a>,
        thumbnails: &'a [FrameThumbnail],
        frames: Range<usize>,
    ) -> Self {
        let sample = |&FrameThumbnail { frame, ref thumbnail }: &'a FrameThumbnail| Sample {
            frame,
            time: timeline.time_of(frame),
            thumbnail,
        };
        let mut samples: Vec<Sample<'a>> = thumbnails.iter().map(sample).collect();
        samples.dedup_by_key(|sample| (sample.time / SPACING) as u64);
        let first_from = |frame: usize| samples.partition_point(|sample| sample.frame < frame);
        let own = first_from(frames.start)..first_from(frames.end);
        Self { flicker: flicker::flicker(&samples), timeline, samples, own }
    }

    pub fn samples(&self) -> &[Sample<'a>] {
        &self.samples[self.own.clone()]
    }

    /// The cells in which something has come, gone or moved.
    pub fn moved(&self, before: &Thumbnail, after: &Thumbnail) -> Cells {
        Difference::new(before, after).cells().without(&self.flicker).things()
    }

    /// Whether two pictures differ only by noise, a clock and a little light.
    pub fn is_unchanged(&self, before: &Thumbnail, after: &Thumbnail) -> bool {
        let is_lit_alike = |a: &[u8], b: &[u8]| {
            let levels: usize = a.iter().zip(b).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
            levels <= a.len() * LITTLE_LIGHT
        };
        is_lit_alike(&before.luma, &after.luma)
            && is_lit_alike(&before.chroma, &after.chroma)
            && Difference::new(before, after).cells().without(&self.flicker) == Cells::NONE
    }

    /// In time order.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes = join_views(self.steps());
        for change in changes.iter_mut().filter(|change| change.is_of_view()) {
            // A view that is soon back was only hidden, by something close to the lens.
            let is_brief = change.end > change.start
                && change.end - change.start < self::changes::SHORTEST_VIEW;
            let (before, after) =
                (self.picture_at(change.start - PASSING), self.picture_at(change.end + PASSING));
            if is_brief
                && !Difference::new(before, after).is_another_view()
                && self.moved(before, after) == Cells::NONE
            {
                change.region = Some(Rect::WHOLE);
            }
        }
        join_motion(changes)
    }

    /// A frame for each stretch of motion in which none of `chosen` lies: the fit one that shows most
    /// that is new, among those at hand if any is.
    pub fn frames_of_unseen(
        &self,
        chosen: &[usize],
        is_fit: impl Fn(usize) -> bool,
        is_at_hand: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let frame_of = |change: &Change| {
            let holds =
                |time: f64| (change.start..change.end).contains(&time) || time == change.start;
            let is_seen = chosen.iter().any(|&frame| holds(self.timeline.time_of(frame)));
            if is_seen || change.is_of_view() {
                return None;
            }
            let within =
                self.samples().iter().filter(|sample| holds(sample.time) && is_fit(sample.frame));
            let best = within.max_by_key(|sample| {
                (is_at_hand(sample.frame), self.moved(&change.before, sample.thumbnail).count())
            });
            best.map(|sample| sample.frame)
        };
        self.changes().iter().filter_map(frame_of).collect()
    }

    /// The last sample by then, or else the first. There must be one.
    fn picture_at(&self, time: f64) -> &Thumbnail {
        let later = self.samples.partition_point(|sample| sample.time <= time);
        self.samples[later.saturating_sub(1)].thumbnail
    }

    /// A change for each sample that differs from the picture as it last was.
    fn steps(&self) -> Vec<Change> {
        let picture = |at: usize| self.samples[at].thumbnail;
        let (mut steps, mut view_since, mut rest_since) = (Vec::new(), 0, 0);
        for at in 1..self.own.end {
            let oldest = at.saturating_sub(MEMORY);
            let view = Difference::new(picture(oldest.max(view_since)), picture(at));
            let moved = match view.is_another_view() {
                true => None,
                false => Some(self.moved(picture(oldest.max(rest_since)), picture(at))),
            };
            if moved == Some(Cells::NONE) {
                continue;
            }
            if self.own.contains(&at) {
                steps.push(Change {
                    start: self.samples[at].time,
                    end: self.samples[at].time,
                    region: moved.and_then(|cells| cells.bounds()),
                    share: moved.map_or(1.0, |cells| cells.share()),
                    before: picture(at.saturating_sub(MARGIN).max(rest_since)).clone(),
                    after: picture((at + MARGIN).min(self.samples.len() - 1)).clone(),
                    flicker: self.flicker,
                });
            }
            rest_since = at;
            view_since = if moved.is_none() { at } else { view_since };
        }
        steps
    }
}
