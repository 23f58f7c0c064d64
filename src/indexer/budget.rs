//! Sharing the frames to embed among the shots, by motion energy.

use std::ops::Range;

use crate::index::Quality;
use crate::media::Timeline;

/// Pictures are kept this far apart while a chunk is decoded, so no two samples are closer.
pub const MIN_SPACING: f64 = 0.5;
/// A cut's own cost is paid within this many frames of it, and is not motion.
const CUT_FRAMES: usize = 4;

pub struct Budget {
    frames_per_second: f64,
    /// The promise is a look every 10 s. The rest is slack for settling on a frame that was decoded.
    max_spacing: f64,
    /// The whole video's.
    energy_rate: f64,
}

impl Budget {
    pub fn new(timeline: &Timeline<'_>, quality: Quality) -> Self {
        let (frames_per_second, max_spacing) = match quality {
            Quality::Fast => (0.0, 9.0),
            Quality::Normal => (0.25, 8.0),
            Quality::Dense => (1.0, 8.0),
        };
        Self {
            frames_per_second,
            max_spacing,
            energy_rate: energy_rate(timeline, 0..timeline.frame_count()),
        }
    }

    /// When to look at a shot, or at the part of it that lies in one chunk.
    pub fn times(&self, timeline: &Timeline<'_>, frames: Range<usize>) -> Vec<f64> {
        let start = timeline.time_of(frames.start);
        let duration = timeline.time_of(frames.end) - start;
        // Where every frame is a keyframe there is no energy to go by, only length.
        let activity = if self.energy_rate > 0.0 {
            energy_rate(timeline, frames) / self.energy_rate
        } else {
            1.0
        };
        let share =
            (self.frames_per_second * duration * activity).min(duration / MIN_SPACING).round();
        let count = share.max((duration / self.max_spacing).ceil()).max(1.0) as usize;
        (0..count).map(|part| start + duration * (part as f64 + 0.5) / count as f64).collect()
    }
}

/// A shot's motion energy in bytes a second.
pub fn energy_rate(timeline: &Timeline<'_>, frames: Range<usize>) -> f64 {
    let first =
        if frames.len() > 2 * CUT_FRAMES { frames.start + CUT_FRAMES } else { frames.start };
    let seconds = timeline.time_of(frames.end) - timeline.time_of(first);
    timeline.energy(first..frames.end) as f64 / seconds.max(1e-3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motion_draws_frames_and_stillness_is_still_covered() {
        let sizes = [vec![10; 1000], vec![5000; 1000]].concat();
        let timeline = Timeline::synthetic(&sizes, 250);
        let budget = Budget::new(&timeline, Quality::Normal);
        assert_eq!(budget.times(&timeline, 0..1000), [4.0, 12.0, 20.0, 28.0, 36.0]);
        assert_eq!(budget.times(&timeline, 1000..2000).len(), 20);
        assert_eq!(budget.times(&timeline, 0..1), [0.02]);
    }
}
