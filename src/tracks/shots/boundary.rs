//! Where shots begin, and through which transition.

use std::ops::Range;

use super::{blends, fades};
use crate::index::TransitionKind;
use crate::media::Timeline;
use crate::tracks::pictures::FrameThumbnail;

#[derive(Debug, Clone, PartialEq)]
pub struct Boundary {
    /// The next shot's first frame.
    pub frame: usize,
    pub kind: TransitionKind,
    /// From the last clean frame before a transition to the first after. A cut's is empty.
    pub frames: Range<usize>,
}

impl Boundary {
    pub fn cut(frame: usize) -> Self {
        Self { frame, kind: TransitionKind::Cut, frames: frame..frame }
    }

    /// A transition that reaches into the chunk starts a shot there too, because the next chunk may
    /// see too little of it to find it. [`join`] removes the repeats.
    pub fn within(self, chunk: &Range<usize>) -> Option<Self> {
        let reaches_in = self.frames.start + 1 < chunk.end && chunk.start < self.frames.end;
        let frame = self.frame.clamp(chunk.start, chunk.end - 1);
        (chunk.contains(&self.frame) || reaches_in).then_some(Self { frame, ..self })
    }
}

/// In order. The `cuts` inside a transition are a part of it.
pub fn find(
    timeline: &Timeline<'_>,
    decoded: &[FrameThumbnail],
    mut cuts: Vec<usize>,
) -> Vec<Boundary> {
    let (mut boundaries, mut taken) = (Vec::new(), Vec::new());
    for fades::Fade { frames, boundary } in fades::find(timeline, decoded) {
        taken.push(frames.clone());
        boundaries.extend(boundary.map(|frame| Boundary {
            frame,
            kind: TransitionKind::Fade,
            frames,
        }));
    }
    for blends::Blend { frames, middle: frame } in blends::find(timeline, decoded, &cuts, &taken) {
        taken.push(frames.clone());
        boundaries.push(Boundary { frame, kind: TransitionKind::Gradual, frames });
    }
    cuts.retain(|cut| !taken.iter().any(|frames| (frames.start + 1..=frames.end).contains(cut)));
    boundaries.extend(cuts.into_iter().map(Boundary::cut));
    boundaries.sort_by_key(|boundary| boundary.frame);
    boundaries
}

/// Makes one of what two chunks found in the same transition.
pub fn join(boundaries: &mut Vec<Boundary>) {
    boundaries.dedup_by(|next, kept| {
        let (start, end) = (kept.frames.start, kept.frames.end);
        let is_repeat = match (kept.kind, next.kind) {
            _ if kept.frame == 0 => false,
            (_, TransitionKind::Cut) => next.frame <= end,
            (TransitionKind::Cut, _) => next.frames.start < kept.frame,
            _ => next.frames.start < end,
        };
        if is_repeat && next.kind != TransitionKind::Cut {
            kept.frames = start.min(next.frames.start)..end.max(next.frames.end);
            kept.kind = if kept.kind == TransitionKind::Fade { kept.kind } else { next.kind };
        }
        is_repeat
    });
}
