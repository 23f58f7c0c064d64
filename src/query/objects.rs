//! The things in frames, and things followed through time.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::footage::Footage;
use super::frame::Frame;
use super::span::Span;
use super::supervisor::Supervisor;
use super::tracks::rows_within;
use crate::base::cache::Lru;
use crate::base::{Events, Rect};
use crate::index::{Row, Table, names};
use crate::models::{Detection, Detector, Label, Resolution};
use crate::tracks::{Look, objects_in};

const CACHED_FRAMES: usize = 4096;
/// Each takes up to 200 MB while it runs, and its layers spread over the cores anyway.
const FRAMES_AT_ONCE: usize = 2;
/// A range of up to so many seconds, and this share of the video, is not worth a whole track.
const SHORT_RANGE: (f64, f64) = (60.0, 0.25);
const LOOKS_A_SECOND: f64 = 3.0;

/// One thing, for as long as it stays in view in one shot.
#[derive(Debug, Clone, PartialEq)]
pub struct TrackedObject {
    pub id: u32,
    pub label: Label,
    pub span: Span,
    /// Its best, and when that was.
    pub score: f64,
    pub time: f64,
    /// Where it is from each time on.
    pub boxes: Vec<(f64, Rect)>,
}

/// Loads the detector on first use, and remembers what it found.
pub struct ObjectFinder {
    detector: Lru<Arc<Detector>>,
    found: Lru<Vec<Detection>>,
    events: Events,
}

impl ObjectFinder {
    pub fn new(events: &Events) -> Self {
        Self { detector: Lru::new(1), found: Lru::new(CACHED_FRAMES), events: events.clone() }
    }

    /// For each frame, the things that are sure enough to count, best first. Their boxes are in
    /// fractions of what the frame shows.
    pub fn detect(
        &self,
        footage: &Footage,
        frames: &[Frame],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Vec<Detection>>> {
        let mut found = self.candidates(footage, frames, Resolution::High, supervisor)?;
        found.iter_mut().for_each(|all| all.retain(|one| one.score >= Detection::SURE));
        Ok(found)
    }

    /// The things of these kinds in order of appearance, each as far as it is seen in `range`.
    /// An index without the track gains it, unless the range is short.
    pub fn track(
        &self,
        footage: &Footage,
        labels: &[Label],
        range: Span,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<TrackedObject>> {
        let whole = footage.layout()?.whole();
        let is_stored = footage.tracks().iter().any(|track| track.name == names::OBJECTS);
        let inside = range.clamp_to(whole);
        let is_short = inside.duration() <= SHORT_RANGE.0.min(SHORT_RANGE.1 * whole.end);
        let table = match is_short && !is_stored {
            true => self.follow(footage, inside, supervisor)?,
            false => supervisor.wait(|| footage.track(names::OBJECTS, &self.events))?,
        };
        Ok(things_in(rows_within(&table, range).into_iter().map(|at| table.row(at)), labels, range))
    }

    /// Rows as the track has them, for one stretch.
    fn follow(
        &self,
        footage: &Footage,
        span: Span,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Table> {
        let layout = footage.layout()?;
        // A moment gets a look too, which must hold for a while if what it finds is to count.
        let end = span.end.max(span.start + 1.0).min(layout.whole().end);
        let count = ((end - span.start) * LOOKS_A_SECOND).ceil() as u32;
        let frame = |nth: u32| Frame::at(span.start + f64::from(nth) / LOOKS_A_SECOND);
        let frames: Vec<Frame> = (0..count).map(frame).collect();
        let shot = |at: usize| layout.shot_at(frames[at].time);
        let look = |(at, found): (usize, _)| Look {
            time: frames[at].time,
            follows_cut: shot(at.saturating_sub(1)) != shot(at),
            found,
        };
        let found = self.candidates(footage, &frames, Resolution::Low, supervisor)?;
        objects_in(&found.into_iter().enumerate().map(look).collect::<Vec<_>>(), end)
    }

    fn candidates(
        &self,
        footage: &Footage,
        frames: &[Frame],
        resolution: Resolution,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Vec<Detection>>> {
        footage.check_video()?;
        let (name, mut found) = (footage.detector(), Vec::new());
        let open = || Detector::open(name, &self.events).map(Arc::new);
        for frames in frames.chunks(FRAMES_AT_ONCE) {
            supervisor.go_on()?;
            found.extend(supervisor.wait(|| {
                let detector = self.detector.get_or_make(name.to_owned(), open)?;
                let key =
                    |frame| Ok(format!("{name} {resolution:?} {}", footage.picture_key(frame)?));
                let keys: Vec<String> = frames.iter().map(key).collect::<Result<_>>()?;
                let mut found: Vec<_> = keys.iter().map(|key| self.found.get(key)).collect();
                // One by one, so that the decoder need not go back.
                let mut new = Vec::new();
                for ((frame, key), slot) in frames.iter().zip(keys).zip(&mut found) {
                    if slot.is_none() {
                        let size = |width, height| resolution.size_for(width, height);
                        new.push((footage.scaled_picture(frame, size)?, key, slot));
                    }
                }
                new.into_par_iter().try_for_each(|(picture, key, slot)| {
                    *slot = Some(self.found.insert(key, detector.detect(&picture)?));
                    anyhow::Ok(())
                })?;
                anyhow::Ok(found.into_iter().flatten())
            })?);
        }
        Ok(found)
    }
}

fn things_in(rows: impl Iterator<Item = Row>, labels: &[Label], range: Span) -> Vec<TrackedObject> {
    let mut things: BTreeMap<u32, TrackedObject> = BTreeMap::new();
    for row in rows {
        let label = labels.iter().find(|label| row.label.as_deref() == Some(label.name()));
        let (Some(&label), Some(id), Some(score), Some(region)) =
            (label, row.id, row.score, row.region)
        else {
            continue;
        };
        let span = Span { start: row.start, end: row.end }.clamp_to(range);
        let first =
            || TrackedObject { id, label, span, score, time: span.start, boxes: Vec::new() };
        let thing = things.entry(id).or_insert_with(first);
        if score > thing.score {
            (thing.score, thing.time) = (score, span.start);
        }
        thing.span.end = span.end;
        thing.boxes.push((span.start, region.into()));
    }
    things.into_values().collect()
}
