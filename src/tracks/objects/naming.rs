//! Whether a track is a thing, and what kind. The detector sees one picture at a time, and from an
//! odd angle it may call a car a bus and then a phone.

use std::collections::BTreeMap;

use super::sighting::Sighting;
use crate::models::{Detection, Label};

/// What is seen in only one look counts if that look holds this long, or for the whole video.
const LONG_LOOK: f64 = 1.0;
/// A thing has travelled if its middle has moved this share of the picture.
const JOURNEY: f64 = 0.3;

/// The label with the most votes, or `None` if the track is too slight to count.
pub fn label_of(sightings: &[Sighting], duration: f64) -> Option<Label> {
    let (first, last) = (sightings.first()?, sightings.last()?);
    let is_lasting = sightings.len() > 1 || last.end - first.start >= LONG_LOOK.min(duration / 2.0);
    let is_sure = sightings.iter().any(|seen| seen.detection.score >= Detection::SURE);
    let [from, to] = [first, last].map(|seen| seen.detection.region.middle());
    let has_travelled = (to[0] - from[0]).hypot(to[1] - from[1]) >= JOURNEY;

    let mut votes: BTreeMap<Label, f32> = BTreeMap::new();
    for &Sighting { detection: Detection { label, score, .. }, .. } in sightings {
        let prior = if has_travelled { likelihood_of_travel(label) } else { 1.0 };
        *votes.entry(label).or_default() += prior * score;
    }
    let winner = votes.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    winner.filter(|_| is_lasting && is_sure).map(|(label, _)| label)
}

/// It matters only where the detector disagrees with itself.
fn likelihood_of_travel(label: Label) -> f32 {
    match label {
        Label::CAR => 3.0,
        _ if label.is_vehicle() || label.is_alive() => 1.0,
        _ => 0.2,
    }
}
