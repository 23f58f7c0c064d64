//! Stretches in which a view does not rest, and joining those that belong together.

use super::cells::Cells;
use crate::base::Rect;
use crate::media::Thumbnail;

/// Motion that pauses no longer than this has not stopped.
const PAUSE: f64 = 1.5;
/// A camera that holds for less than this is not a still one.
pub const SHORTEST_VIEW: f64 = 3.0;
/// A camera takes this long to gather speed, or to settle.
const SETTLING: f64 = 2.0;

#[derive(Clone)]
pub struct Change {
    /// The first and the last time at which the picture differs from the one before.
    pub start: f64,
    pub end: f64,
    /// Where something moved. `None` if the view itself changed, by a cut or with the camera.
    pub region: Option<Rect>,
    /// The largest share of the picture that changed at once.
    pub share: f64,
    /// The view on each side of it.
    pub before: Thumbnail,
    pub after: Thumbnail,
    pub flicker: Cells,
}

impl Change {
    pub fn is_of_view(&self) -> bool {
        self.region.is_none()
    }

    pub fn extend(&mut self, later: &Self) {
        self.end = later.end;
        self.region = self.region.zip(later.region).map(|(a, b)| a.union(b));
        self.share = self.share.max(later.share);
        self.after.clone_from(&later.after);
        self.flicker = self.flicker.union(&later.flicker);
    }
}

/// Joins the changes of view that follow closely, with whatever seemed to move between them.
pub fn join_views(changes: Vec<Change>) -> Vec<Change> {
    let mut joined: Vec<Change> = Vec::new();
    for change in changes {
        let mut recent =
            (0..joined.len()).rev().take_while(|&at| change.start - joined[at].end < SHORTEST_VIEW);
        match recent.find(|&at| change.is_of_view() && joined[at].is_of_view()) {
            Some(at) => {
                joined.truncate(at + 1);
                joined[at].extend(&change);
            }
            None => joined.push(change),
        }
    }
    joined
}

/// Of a run of cuts with no motion between them only the ends matter, and each change holds two pictures.
pub fn join_cuts(mut changes: Vec<Change>) -> Vec<Change> {
    changes.dedup_by(|later, earlier| {
        (earlier.is_of_view() && later.is_of_view()).then(|| earlier.extend(later)).is_some()
    });
    changes
}

/// Joins motion across its pauses, and drops what is only the beginning or end of a camera's move.
pub fn join_motion(mut changes: Vec<Change>) -> Vec<Change> {
    changes.dedup_by(|later, earlier| {
        let goes_on =
            !earlier.is_of_view() && !later.is_of_view() && later.start - earlier.end <= PAUSE;
        goes_on.then(|| earlier.extend(later)).is_some()
    });
    let is_settling = |at: usize| {
        let view = |at: usize| changes.get(at).filter(|change| change.is_of_view());
        let Change { start, end, region, .. } = changes[at];
        region.is_some()
            && (view(at.wrapping_sub(1)).is_some_and(|view| end - view.end <= SETTLING)
                || view(at + 1).is_some_and(|view| view.start - start <= SETTLING))
    };
    let mut drops = (0..changes.len()).map(is_settling).collect::<Vec<_>>().into_iter();
    changes.retain(|_| drops.next() == Some(false));
    changes
}
