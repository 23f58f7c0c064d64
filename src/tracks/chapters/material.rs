//! What chapters are made from, read from the other tracks.

use super::boundaries::{Change, FAIR, usual_length};
use super::headings::headings;
use super::topics::{spoken_sentences, word_count};
use crate::base::vector::dot;
use crate::index::{Contents, Vectors, names};
use crate::text::Cue;

/// With fewer words than this, in all or for each second, speech does not tell what goes on.
const FEWEST_WORDS: f64 = 5.0;
const FEWEST_WORDS_A_SECOND: f64 = 0.15;
/// Slides stand still: their changes cost less than this many keyframes a second.
const STILL: f64 = 0.6;
const STILL_SHARE: f64 = 0.6;

#[derive(Default)]
pub struct Material {
    pub duration: f64,
    pub sentences: Vec<Cue>,
    pub headings: Vec<Cue>,
    pub captions: Vec<Cue>,
    /// The starts of scenes. Each is fair, and none strong.
    pub scene_changes: Vec<Change>,
}

impl Material {
    pub fn of(contents: &Contents<'_>, cues: &[Cue]) -> Self {
        let duration = contents.timeline.duration();
        let table = |name| contents.track(name).map(|track| &track.table);
        let lines = table(names::TEXT).map(|table| table.to_rows()).unwrap_or_default();
        Self {
            duration,
            sentences: spoken_sentences(cues),
            headings: headings(&lines, duration),
            captions: table(names::CAPTIONS).and_then(|table| table.cues()).unwrap_or_default(),
            scene_changes: scene_changes(contents).unwrap_or_default(),
        }
    }
}

pub fn says_enough<'a>(sentences: impl Iterator<Item = &'a Cue>, seconds: f64) -> bool {
    let words: usize = sentences.map(|sentence| word_count(&sentence.text)).sum();
    words as f64 >= FEWEST_WORDS.max(FEWEST_WORDS_A_SECOND * seconds)
}

/// Whether little is said, or nothing for as long as a chapter lasts.
pub fn needs_captions(cues: &[Cue], duration: f64) -> bool {
    let sentences = spoken_sentences(cues);
    let ends = [0.0].into_iter().chain(sentences.iter().map(|sentence| sentence.end));
    let starts = sentences.iter().map(|sentence| sentence.start).chain([duration]);
    ends.zip(starts).any(|(end, start)| start - end >= usual_length(duration))
        || !says_enough(sentences.iter(), duration)
}

/// Whether the video is mostly still pictures that follow each other.
pub fn may_be_slides(contents: &Contents<'_>) -> bool {
    let still_seconds = || {
        let shots = &contents.track(names::SHOTS).filter(|track| track.table.rows > 1)?.table;
        let ((starts, ends), energies) = (shots.bounds()?, shots.numbers::<f32>("energy")?);
        let limit = STILL * contents.timeline.mean_keyframe_bytes();
        let still = (0..shots.rows).filter(|&shot| f64::from(energies[shot]) < limit);
        Some(still.map(|shot| ends[shot] - starts[shot]).sum::<f64>())
    };
    still_seconds().is_some_and(|seconds| seconds >= STILL_SHARE * contents.timeline.duration())
}

/// They are ranked by how unlike the pictures are for some time before and after.
fn scene_changes(contents: &Contents<'_>) -> Option<Vec<Change>> {
    let (starts, _) = contents.track(names::SCENES)?.table.bounds()?;
    let embeddings = &contents.track(names::EMBEDDINGS)?.table;
    let (vectors, (times, _)) = (Vectors::of(embeddings)?, embeddings.bounds()?);
    let reach = usual_length(contents.timeline.duration()) / 2.0;
    let sample_at = |time: f64| times.partition_point(|&own| own < time);
    let distance = |&time: &f64| {
        let at = sample_at(time);
        let before = sample_at(time - reach).min(at.saturating_sub(1))..at;
        let after = at..sample_at(time + reach).max(at + 1).min(times.len());
        if before.is_empty() || after.is_empty() {
            return (time, 0.0);
        }
        (time, (1.0 - dot(&vectors.centre(before), &vectors.centre(after))).max(0.0))
    };
    let distances = Vec::from_iter(starts.iter().skip(1).map(distance));
    let most = distances.iter().map(|&(_, distance)| distance).fold(f32::EPSILON, f32::max);
    let change =
        |(time, distance): (f64, f32)| Change { time, strength: FAIR + 0.35 * distance / most };
    Some(distances.into_iter().map(change).collect())
}
