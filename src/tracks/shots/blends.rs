//! Finding dissolves and wipes. Every stretch of 0.3 to 2 s is scored by how much it looks like one
//! picture giving way to an unrelated one, steadily and not by motion.

use std::cell::OnceCell;
use std::ops::Range;

use super::change::{change, distance};
use super::signature::{Coarse, Signature};
use crate::media::{Thumbnail, Timeline};
use crate::tracks::pictures::FrameThumbnail;

/// The seconds between the pictures that are compared, whatever the frame rate.
const STEP: f64 = 0.08;
/// The stretches' lengths, in steps. A longer transition is found by its middle.
const LENGTHS: [usize; 7] = [4, 6, 8, 12, 16, 20, 26];
/// The steps before and after a stretch that show how calm its surroundings are.
const MARGIN: usize = 3;

// A stretch is scored only if its ends differ this much, coarsely and apart from motion,
const LEAST_DISTANCE: f32 = 6.0;
const LEAST_CHANGE: f32 = 15.0;
// differ all over, unlike when a tilt brings the ground into view,
const MOST_CONCENTRATION: f32 = 0.62;
// have few edges in common,
const MOST_SHARED_EDGES: f32 = 0.45;
// and it goes fairly straight from one to the other, in no single leap.
const LEAST_DIRECTNESS: f32 = 0.5;
const LARGEST_LEAP: f32 = 0.6;
/// A cut that makes more of a stretch's change than this is the boundary itself.
const LARGEST_CUT: f32 = 0.3;

/// Log-odds, in the order of [`Samples::features`], for a dissolve and for a wipe.
/// `docs/performance.md` says how they were fitted.
const WEIGHTS: [[f32; 12]; 2] = [
    [-14.5, 7.5, 6.4, 5.8, -8.8, 8.3, -10.0, 11.2, -0.5, -0.8, -9.5, -6.3],
    [-10.3, 4.7, 5.1, -3.8, -8.0, 10.2, -13.4, 4.1, -0.8, -1.7, 15.7, -2.9],
];
const LEAST_LOG_ODDS: f32 = 1.25;

/// Two stretches in a row are one transition if they are this direct together.
const SAME_WAY: f32 = 0.85;
/// A stretch is trimmed while its ends stay this share of their distance apart.
const KEPT_DISTANCE: f32 = 0.92;

pub struct Blend {
    /// From the last clean frame before it to the first after.
    pub frames: Range<usize>,
    /// The first that is nearer the new picture than the old.
    pub middle: usize,
}

/// None lies at the frames that fades have `taken`.
pub fn find(
    timeline: &Timeline<'_>,
    decoded: &[FrameThumbnail],
    cuts: &[usize],
    taken: &[Range<usize>],
) -> Vec<Blend> {
    let samples = Samples::new(timeline, decoded, cuts);
    let mut scored = Vec::new();
    for length in LENGTHS {
        for first in (0..samples.grid.len().saturating_sub(length)).step_by((length / 6).max(1)) {
            let Some(features) = samples.features(first, first + length) else { continue };
            let log_odds = WEIGHTS.map(|weights| crate::base::vector::dot(&weights, &features));
            scored.push((log_odds[0].max(log_odds[1]), first..first + length));
        }
    }
    scored.retain(|(log_odds, _)| *log_odds >= LEAST_LOG_ODDS);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut found: Vec<Range<usize>> = Vec::new();
    for (_, steps) in scored {
        let reach = samples.frame(steps.start.saturating_sub(MARGIN))
            ..samples.frame((steps.end + MARGIN).min(samples.grid.len() - 1));
        let is_apart = |a: &Range<usize>, b: &Range<usize>| a.end <= b.start || b.end <= a.start;
        // What lies right beside a fade is the rest of its ramp.
        if found.iter().all(|other| is_apart(other, &steps))
            && taken.iter().all(|fade| is_apart(fade, &reach))
        {
            found.push(steps);
        }
    }
    found.sort_by_key(|steps| steps.start);
    found.dedup_by(|next, kept| {
        let coarse = |a: usize, b: usize| samples.coarse[a].distance(&samples.coarse[b]);
        let by_way_of_both = coarse(kept.start, kept.end) + coarse(kept.end, next.end);
        let goes_on = next.start <= kept.end + MARGIN
            && coarse(kept.start, next.end) >= SAME_WAY * by_way_of_both;
        kept.end = if goes_on { next.end } else { kept.end };
        goes_on
    });
    found.into_iter().map(|steps| samples.locate(steps)).collect()
}

/// The decoded frames at even steps.
struct Samples<'a> {
    decoded: &'a [FrameThumbnail],
    /// For each step, the nearest of `decoded`.
    grid: Vec<usize>,
    coarse: Vec<Coarse>,
    /// The coarse distance from the step before, and whether a cut lies between them.
    leaps: Vec<(f32, bool)>,
    signatures: Vec<OnceCell<Signature>>,
}

impl<'a> Samples<'a> {
    fn new(timeline: &Timeline<'_>, decoded: &'a [FrameThumbnail], cuts: &[usize]) -> Self {
        let time = |at: usize| timeline.time_of(decoded[at.min(decoded.len() - 1)].frame);
        // The steps up to halfway to the next frame. More of one still than a stretch holds add nothing.
        let steps_to =
            |at: usize| (time(at).midpoint(time(at + 1)) / STEP + 1e-6).floor() as usize + 1;
        let repeats = |at: usize| match at.checked_sub(1) {
            Some(before) => (steps_to(at) - steps_to(before)).min(LENGTHS[6] + 2 * MARGIN),
            None => 1,
        };
        let grid: Vec<usize> =
            (0..decoded.len()).flat_map(|at| std::iter::repeat_n(at, repeats(at))).collect();
        let coarse: Vec<Coarse> =
            grid.iter().map(|&at| Coarse::of(&decoded[at].thumbnail)).collect();
        let leap = |step: usize| {
            let before = step.saturating_sub(1);
            let frames = decoded[grid[before]].frame + 1..=decoded[grid[step]].frame;
            (coarse[before].distance(&coarse[step]), cuts.iter().any(|cut| frames.contains(cut)))
        };
        let leaps = (0..grid.len()).map(leap).collect();
        let signatures = grid.iter().map(|_| OnceCell::new()).collect();
        Self { decoded, grid, coarse, leaps, signatures }
    }

    fn frame(&self, step: usize) -> usize {
        self.decoded[self.grid[step]].frame
    }

    fn thumbnail(&self, step: usize) -> &Thumbnail {
        &self.decoded[self.grid[step]].thumbnail
    }

    fn signature(&self, step: usize) -> &Signature {
        self.signatures[step].get_or_init(|| Signature::of(self.thumbnail(step)))
    }

    /// The stretches come in a few lengths only, so one may have clean pictures at an end.
    fn locate(&self, steps: Range<usize>) -> Blend {
        let coarse = |a: usize, b: usize| self.coarse[a].distance(&self.coarse[b]);
        let Range { start: mut first, end: mut last } = steps;
        let least = KEPT_DISTANCE * coarse(first, last);
        loop {
            match [coarse(first + 1, last), coarse(first, last - 1)] {
                [later, earlier] if later.max(earlier) < least => break,
                [later, earlier] if later > earlier => first += 1,
                _ => last -= 1,
            }
        }
        let middle = (first..last).find(|&at| coarse(at, last) < coarse(first, at)).unwrap_or(last);
        // Trimming also takes the faint ends of the transition itself.
        let [start, end] = [first.saturating_sub(1).max(steps.start), (last + 1).min(steps.end)];
        Blend { frames: self.frame(start)..self.frame(end), middle: self.frame(middle) }
    }

    /// `None` for a stretch that is plainly no transition. The cheap tests come first.
    fn features(&self, first: usize, last: usize) -> Option<[f32; 12]> {
        let coarse = |a: usize, b: usize| self.coarse[a].distance(&self.coarse[b]);
        let (whole, length) = (coarse(first, last), last - first);
        if whole < LEAST_DISTANCE {
            return None;
        }
        let marks = [0, 1, 2, 3, 4].map(|quarter| first + (length * quarter + 2) / 4);
        let quarters = [0, 1, 2, 3].map(|at| (marks[at], marks[at + 1]));
        let parts = quarters.map(|(a, b)| coarse(a, b));
        let directness = whole / parts.iter().sum::<f32>();
        let leaps = &self.leaps[first + 1..=last];
        let largest_leap = leaps.iter().map(|leap| leap.0).fold(0.0, f32::max) / whole;
        let holds_cut = leaps.iter().any(|&(leap, is_cut)| is_cut && leap > LARGEST_CUT * whole);
        if directness < LEAST_DIRECTNESS || largest_leap > LARGEST_LEAP || holds_cut {
            return None;
        }
        if self.coarse[first].concentration(&self.coarse[last]) > MOST_CONCENTRATION {
            return None;
        }
        let [before, middle, after] = [first, marks[2], last].map(|step| self.signature(step));
        let shared_edges = before.shared_edges(after);
        let (start, end) = (self.thumbnail(first), self.thumbnail(last));
        if shared_edges > MOST_SHARED_EDGES || change(start, end) < LEAST_CHANGE {
            return None;
        }

        let path = |measure: fn(&Thumbnail, &Thumbnail) -> f32| -> f32 {
            quarters.iter().map(|&(a, b)| measure(self.thumbnail(a), self.thumbnail(b))).sum()
        };
        let pace = |a: usize, b: usize| match b - a {
            0 => 1.0,
            steps => (coarse(a, b) / steps as f32) / (whole / length as f32),
        };
        let calmer_side = pace(first.saturating_sub(MARGIN), first)
            .min(pace(last, (last + MARGIN).min(self.grid.len() - 1)));
        let fine_path = path(distance);
        Some([
            shared_edges,
            // In a blend the middle has the edges of both ends; after motion, of neither.
            before.shared_edges(middle) + middle.shared_edges(after),
            (before.colour_distance(after) + 0.05).ln(),
            directness,
            distance(start, end) / fine_path,
            // The share of the change that motion does not explain.
            path(change) / fine_path,
            largest_leap,
            // A stretch that is too long has a quarter in which nothing happens.
            parts.into_iter().fold(f32::MAX, f32::min) / whole,
            (calmer_side + 0.1).ln(),
            (length as f32).ln(),
            Coarse::sweep(marks.map(|step| &self.coarse[step])),
            1.0,
        ])
    }
}
