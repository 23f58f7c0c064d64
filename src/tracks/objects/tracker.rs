//! Following things from look to look, in the manner of ByteTrack (Zhang et al. 2022): confident
//! detections are matched first and may begin a track; faint ones only carry a track on.
//!
//! Looks are far apart, so a small thing may not overlap its last box. Boxes are therefore widened
//! before they are compared, as in buffered IoU (Yang et al. 2023).

use super::looks::Look;
use super::naming;
use super::sighting::Sighting;
use crate::index::Row;
use crate::models::{Detection, Label};

const CONFIDENT: f32 = 0.7;
/// The seconds for which a thing that is not seen is still expected.
const PATIENCE: f64 = 2.0;
/// The same for a lifeless thing that stood still, and may only be hidden.
const PATIENCE_AT_REST: f64 = 120.0;
/// The seconds in one place that tell standing still from a slow way out of the picture.
const REST: f64 = 1.5;
/// The IoU of a box with one in the same place.
const SAME_PLACE: f64 = 0.7;
/// The weight of the latest step in a thing's velocity.
const AGILITY: f64 = 0.6;

/// One round of matching.
struct Round {
    is_confident: bool,
    /// Of a box's size, on each side.
    buffer: f64,
    least_iou: f64,
    /// The detector may change its mind about what a thing is.
    may_relabel: bool,
}

const ROUNDS: [Round; 5] = [
    Round { is_confident: true, buffer: 0.3, least_iou: 0.3, may_relabel: false },
    Round { is_confident: true, buffer: 0.3, least_iou: 0.35, may_relabel: true },
    Round { is_confident: true, buffer: 1.0, least_iou: 0.2, may_relabel: false },
    Round { is_confident: false, buffer: 0.3, least_iou: 0.4, may_relabel: false },
    Round { is_confident: false, buffer: 0.3, least_iou: 0.4, may_relabel: true },
];

#[derive(Debug)]
pub struct Thing {
    pub label: Label,
    pub sightings: Vec<Sighting>,
}

impl Thing {
    pub fn rows(&self, id: u32) -> impl Iterator<Item = Row> {
        self.sightings.iter().map(move |&Sighting { start, end, detection }| Row {
            label: Some(self.label.name().to_owned()),
            score: Some((f64::from(detection.score) * 1e4).round() / 1e4),
            region: Some(detection.region.into()),
            id: Some(id),
            ..Row::span(start, end)
        })
    }
}

/// In order of first appearance. `end` is when the last look stops holding.
pub fn follow(looks: &[Look], end: f64) -> Vec<Thing> {
    let (mut open, mut closed): (Vec<Track>, Vec<Track>) = Default::default();
    for (at, look) in looks.iter().enumerate() {
        closed
            .extend(open.extract_if(.., |track| look.follows_cut || !track.is_expected(look.time)));
        let (start, end) = (look.time, looks.get(at + 1).map_or(end, |next| next.time));
        let mut left: Vec<Option<Sighting>> =
            look.found.iter().map(|&detection| Some(Sighting { start, end, detection })).collect();
        for round in &ROUNDS {
            associate(&mut open, &mut left, round);
        }
        let new = left.into_iter().flatten().filter(|new| new.detection.score >= CONFIDENT);
        open.extend(new.map(|first| Track {
            earlier: Vec::new(),
            last: first,
            velocity: [0.0; 2],
        }));
    }
    let thing = |track: Track| {
        let sightings = [track.earlier, vec![track.last]].concat();
        Some(Thing { label: naming::label_of(&sightings, end)?, sightings })
    };
    let mut things: Vec<Thing> = closed.into_iter().chain(open).filter_map(thing).collect();
    things.sort_by(|a, b| {
        a.sightings[0].start.total_cmp(&b.sightings[0].start).then(a.label.cmp(&b.label))
    });
    things
}

/// Gives sightings to tracks, the best pairs first.
fn associate(tracks: &mut [Track], sightings: &mut [Option<Sighting>], round: &Round) {
    let mut pairs = Vec::new();
    for (at, sighting) in sightings.iter().enumerate() {
        let is_due = |new: &Sighting| (new.detection.score >= CONFIDENT) == round.is_confident;
        let Some(sighting) = sighting.filter(is_due) else { continue };
        let affinities = tracks.iter().map(|track| track.affinity(&sighting, round)).enumerate();
        pairs.extend(affinities.filter_map(|(track, affinity)| Some((affinity?, track, at))));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, track, at) in pairs {
        if let Some(sighting) = sightings[at].take_if(|new| tracks[track].last.start < new.start) {
            tracks[track].extend(sighting);
        }
    }
}

struct Track {
    earlier: Vec<Sighting>,
    last: Sighting,
    /// Of its middle, in pictures a second.
    velocity: [f64; 2],
}

impl Track {
    fn is_expected(&self, time: f64) -> bool {
        let Detection { label, region, .. } = self.last.detection;
        let was_there = |seen: &&Sighting| seen.detection.region.iou(region) >= SAME_PLACE;
        let mut stay = self.earlier.iter().chain([&self.last]).rev().take_while(was_there);
        let is_at_rest = !label.is_alive() && stay.any(|seen| self.last.end - seen.start >= REST);
        time - self.last.end <= if is_at_rest { PATIENCE_AT_REST } else { PATIENCE }
    }

    /// How well the sighting would continue this track, if it could.
    fn affinity(&self, new: &Sighting, round: &Round) -> Option<f64> {
        let (known, seen) = (self.last.detection, new.detection);
        let unseen = new.start - self.last.end;
        let is_same_kind = known.label == seen.label;
        if unseen > PATIENCE {
            let iou = known.region.iou(seen.region);
            return (is_same_kind && iou >= SAME_PLACE).then_some(iou);
        }
        // It hardly ever takes a person for anything else, and people carry and hide other things.
        let may_be_mistaken = ![known.label, seen.label].contains(&Label::PERSON);
        let fits =
            is_same_kind || (round.may_relabel && may_be_mistaken && unseen < PATIENCE / 2.0);
        // Nothing moved while the last look held, unless the next one came at once.
        let seconds = unseen + (self.last.end - self.last.start).min(0.5);
        let predicted = known.region.shifted(self.velocity.map(|speed| speed * seconds));
        let iou = predicted.widened(round.buffer).iou(seen.region.widened(round.buffer));
        (fits && iou >= round.least_iou).then_some(iou)
    }

    fn extend(&mut self, new: Sighting) {
        let (from, to) = (self.last.detection.region.middle(), new.detection.region.middle());
        let weight = if self.earlier.is_empty() { 1.0 } else { AGILITY };
        for axis in 0..2 {
            let speed = (to[axis] - from[axis]) / (new.start - self.last.start);
            self.velocity[axis] += weight * (speed - self.velocity[axis]);
        }
        self.earlier.push(std::mem::replace(&mut self.last, new));
    }
}
