//! From motion to events. A thing that stands still makes no motion, but the view stays other than
//! it was until the thing has gone.

use crate::base::Rect;
use crate::media::Thumbnail;
use crate::tracks::motion::{Cells, Change, Difference};

/// What stays longer has become part of the scene, and its coming and going are two events.
const LONGEST_STAY: f64 = 1800.0;
/// How many stretches of motion are searched for a thing's going, which bounds the work.
const MOST_MOVES: usize = 256;
/// A thing has gone when no more than this share of it is left, as a chair that it moved may be.
const TRACE: f64 = 0.25;
/// An outline is this many times stronger in the picture that holds the thing.
const CLEARER: f64 = 1.5;
/// What a change that takes no time is given, so that it holds its picture.
const SHORTEST_EVENT: f64 = 1.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub start: f64,
    pub end: f64,
    pub region: Rect,
    pub share: f64,
}

/// `changes` are those of a whole video, joined. The events are in order and do not overlap.
pub fn events(changes: &[Change], duration: f64) -> Vec<Event> {
    let (mut events, mut at) = (Vec::new(), 0_usize);
    while let Some(first) = changes.get(at) {
        let Some(region) = first.region else {
            at += 1;
            continue;
        };
        let (earlier, later) = (changes.get(at.wrapping_sub(1)), &changes[at + 1..]);
        let thing = left_behind(first, first, region);
        let (before, after) = (outline(&first.before, &thing), outline(&first.after, &thing));
        let (has_come, has_gone) = (after > CLEARER * before, before > CLEARER * after);
        let moves = if has_gone { 0 } else { moves_until_gone(first, &thing, later, duration) };

        let mut whole = first.clone();
        later[..moves].iter().for_each(|change| whole.extend(change));
        // It was there when the view began, or still is when the view ends.
        let opening = earlier.map_or(Some(0.0), |view| view.is_of_view().then_some(view.end));
        let closing =
            later.first().map_or(Some(duration), |view| view.is_of_view().then_some(view.start));
        let start = opening.filter(|time| has_gone && whole.start - time <= LONGEST_STAY);
        let end = closing.filter(|time| has_come && time - whole.end <= LONGEST_STAY);
        let (start, end) = (start.unwrap_or(whole.start), end.unwrap_or(whole.end));
        let limit = later.get(moves).map_or(duration, |next| next.start);
        events.push(Event {
            start,
            end: end.max(start + SHORTEST_EVENT).min(limit),
            region: whole.region.unwrap_or(region),
            share: whole.share,
        });
        at += 1 + moves;
    }
    events
}

/// How many of the `later` changes it takes for the view to be as before `first`; 0 if it never is.
fn moves_until_gone(first: &Change, thing: &Cells, later: &[Change], duration: f64) -> usize {
    let (Some(mut region), mut largest @ 1..) = (first.region, thing.count()) else { return 0 };
    for (count, change) in (1..=MOST_MOVES).zip(later) {
        let Some(moved) = change.region.filter(|_| change.start - first.end <= LONGEST_STAY) else {
            break;
        };
        region = region.union(moved);
        let left = left_behind(first, change, region);
        let is_trace = |cells: &Cells, of: usize| cells.count() as f64 <= TRACE * of as f64;
        // A clip may end while the thing is still on its way out.
        let is_cut_off = count == later.len() && duration - change.end <= SHORTEST_EVENT;
        if is_trace(&left.intersection(thing), thing.count())
            && (is_cut_off || is_trace(&left, largest))
        {
            return count;
        }
        largest = largest.max(left.count());
    }
    0
}

/// What differs in `region` between the view before `first` and after `last`.
fn left_behind(first: &Change, last: &Change, region: Rect) -> Cells {
    let changed = Difference::new(&first.before, &last.after).cells();
    let watched = Cells::inside(region).without(&first.flicker.union(&last.flicker));
    changed.intersection(&watched).things()
}

/// The contrast along the border of `cells`. A thing has edges there, and the place that it has
/// left has none.
fn outline(picture: &Thumbnail, cells: &Cells) -> f64 {
    let level = |x: usize, y: usize| picture.luma[y * Thumbnail::WIDTH + x];
    let mut contrast = 0.0;
    for y in 0..Thumbnail::HEIGHT - 1 {
        for x in 0..Thumbnail::WIDTH - 1 {
            for (to_x, to_y) in [(x + 1, y), (x, y + 1)] {
                if cells.holds(x, y) != cells.holds(to_x, to_y) {
                    contrast += f64::from(level(x, y).abs_diff(level(to_x, to_y)));
                }
            }
        }
    }
    contrast
}
