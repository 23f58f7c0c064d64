//! Sharing the frames to embed among the shots, by motion energy.

use std::ops::Range;

use crate::index::Quality;
use crate::media::Timeline;
use crate::tracks::pictures::CANDIDATE_SPACING;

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
            energy_rate: timeline.energy_rate(0..timeline.frame_count()),
        }
    }

    /// When to look at a shot, or at the part of it that lies in one chunk.
    pub fn times(&self, timeline: &Timeline<'_>, frames: Range<usize>) -> Vec<f64> {
        let start = timeline.time_of(frames.start);
        let duration = timeline.time_of(frames.end) - start;
        // Where every frame is a keyframe there is no energy to go by, only length.
        let activity = if self.energy_rate > 0.0 {
            timeline.energy_rate(frames) / self.energy_rate
        } else {
            1.0
        };
        let share = (self.frames_per_second * duration * activity)
            .min(duration / CANDIDATE_SPACING)
            .round();
        let count = share.max((duration / self.max_spacing).ceil()).max(1.0) as usize;
        (0..count).map(|part| start + duration * (part as f64 + 0.5) / count as f64).collect()
    }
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
