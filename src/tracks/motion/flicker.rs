//! The small parts of a view that never rest: a clock, a lamp, the speaker beside the slides.

use super::cells::{Cells, HEIGHT, WIDTH};
use super::sample::Sample;
use crate::base::Rect;

/// In any stretch this long, a clock's last digit changes.
const WINDOW_SECONDS: f64 = 2.0;
const FEWEST_WINDOWS: usize = 3;
/// The share of the windows in which a restless cell changes.
const MOST_WINDOWS: f64 = 0.8;
const NOISE: u8 = 6;
/// Of the picture. What is larger is the scene itself, such as a busy road.
const LARGEST: f64 = 0.05;
/// A blob up to this high may be the seconds of a clock, whose other digits lie to its left.
const LINE_HEIGHT: f64 = 5.5 / HEIGHT as f64;
/// How far they reach, in heights of the line.
const LINE_LENGTH: f64 = 4.0;
/// Cameras write the time this near the top or bottom. Elsewhere the blob may be someone far away.
const EDGE: f64 = 0.2;

pub fn flicker(samples: &[Sample<'_>]) -> Cells {
    let (mut counts, mut windows) = (vec![0; WIDTH * HEIGHT], 0);
    let steps: Vec<&[Sample<'_>]> = samples.windows(2).collect();
    let window_of =
        |step: &[Sample<'_>]| ((step[1].time - samples[0].time) / WINDOW_SECONDS) as u64;
    for window in steps.chunk_by(|a, b| window_of(a) == window_of(b)) {
        let mut has_changed = vec![false; WIDTH * HEIGHT];
        for step in window {
            let levels = step[0].thumbnail.luma.iter().zip(&step[1].thumbnail.luma);
            for (has_changed, (before, after)) in has_changed.iter_mut().zip(levels) {
                *has_changed |= before.abs_diff(*after) > NOISE;
            }
        }
        counts.iter_mut().zip(has_changed).for_each(|(count, is)| *count += usize::from(is));
        windows += 1;
    }
    let least = FEWEST_WINDOWS.max((MOST_WINDOWS * f64::from(windows)).ceil() as usize);
    let restless = Cells::such_that(|x, y| counts[y * WIDTH + x] >= least);
    let small = restless.blobs().filter_map(|blob| blob.bounds()).filter(|at| at.area() <= LARGEST);
    small.fold(Cells::NONE, |all, at| all.union(&Cells::inside(with_digits(at)))).dilated()
}

fn with_digits(at: Rect) -> Rect {
    let heights = if at.top <= EDGE || at.bottom >= 1.0 - EDGE { LINE_LENGTH } else { 1.0 };
    let length = heights * at.height() * HEIGHT as f64 / WIDTH as f64;
    if at.height() <= LINE_HEIGHT { Rect { left: at.left - length, ..at } } else { at }
}
