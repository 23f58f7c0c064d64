//! Naming the times that damage has cost.

use std::ops::Range;

use super::container::VideoFile;
use super::timeline::{FramePacket, Timeline};
use crate::base::{Events, clock};

/// How many frames from a sign of trouble its gap may lie, since frames are stored out of order.
const REACH: usize = 16;
const MOST_LISTED: usize = 8;

/// Flags the frames near each of the `suspects` that stay up for much longer than is usual.
pub(super) fn mark_losses(frames: &mut [FramePacket], suspects: &[i64]) {
    if suspects.is_empty() || frames.len() < 2 {
        return;
    }
    let steps: Vec<i64> =
        frames.windows(2).map(|pair| pair[1].pts.saturating_sub(pair[0].pts)).collect();
    let usual = *steps.clone().select_nth_unstable(steps.len() / 2).1;
    for &suspect in suspects.iter().filter(|&&suspect| suspect > i64::MIN) {
        let near = frames.partition_point(|frame| frame.pts < suspect);
        for at in near.saturating_sub(REACH)..(near + REACH).min(steps.len()) {
            if steps[at] as f64 > usual as f64 * 1.9 {
                frames[at].flags |= FramePacket::BEFORE_LOSS;
            }
        }
    }
}

impl Timeline<'_> {
    /// A frame and those that may be built on it: all up to the next keyframe.
    pub(super) fn spoiled_by(&self, frame: usize) -> Range<usize> {
        let next_key = self.seek_points.get(self.seek_point_of(frame) + 1);
        let end = next_key.map(|key| self.frames.partition_point(|frame| frame.pts < key.pts));
        frame..end.unwrap_or(self.frame_count())
    }

    /// One warning for the stretches that did not decode and those that the file lacks.
    pub fn warn_of_damage(
        &self,
        video: &VideoFile,
        undecodable: impl IntoIterator<Item = Range<usize>>,
        events: &Events,
    ) {
        let missing = (0..self.frame_count())
            .filter(|&frame| self.frames[frame].flags & FramePacket::BEFORE_LOSS != 0);
        let mut stretches: Vec<_> =
            missing.map(|frame| self.spoiled_by(frame)).chain(undecodable).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = kept.end.max(if touches { next.end } else { 0 });
            touches
        });
        let spell = |stretch: &Range<usize>| {
            let [start, end] =
                [stretch.start, stretch.end].map(|frame| tenths(self.time_of(frame)));
            if start == end { format!("at {start}") } else { format!("from {start} to {end}") }
        };
        if !stretches.is_empty() {
            events.warn(format!(
                "{} is damaged: pictures are lost or spoiled {}",
                video.path.display(),
                listed(stretches.iter().map(spell).collect())
            ));
        }
    }
}

/// `1:02.5`
pub(super) fn tenths(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round();
    format!("{}.{}", clock::format(tenths / 10.0), tenths as u64 % 10)
}

/// The first few times and the last, which say where to look.
pub(super) fn listed(mut times: Vec<String>) -> String {
    if times.len() > MOST_LISTED {
        let left_out = MOST_LISTED - 2..times.len() - 1;
        times.splice(left_out.clone(), [format!("{} more", left_out.len())]);
    }
    match times.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => times.concat(),
    }
}
