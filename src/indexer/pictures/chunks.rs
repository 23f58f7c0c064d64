//! Dividing a video into pieces that can be indexed apart from each other.

use std::ops::Range;

use crate::media::Timeline;
use crate::tracks::pictures::with_context;

/// Short enough that a short video still fills the cores, long enough that the overlap is cheap.
/// It does not depend on the number of cores, so every machine builds the same index.
const TARGET_SECONDS: Range<f64> = 10.0..60.0;
const TARGET_COUNT: f64 = 16.0;

/// The frames that one piece of work covers.
pub type Chunk = Range<usize>;

/// Chunks that one decoder reads in order. A run's first chunk starts just far enough past a
/// keyframe to have its context. A run has several chunks only where keyframes are far apart,
/// which bounds the pictures held in memory.
pub fn plan_runs(timeline: &Timeline<'_>) -> Vec<Vec<Chunk>> {
    let target =
        (timeline.duration() / TARGET_COUNT).clamp(TARGET_SECONDS.start, TARGET_SECONDS.end);
    let count = timeline.frame_count();
    let mut starts = vec![0];
    for key in (0..count).filter(|&frame| timeline.frames[frame].is_key()) {
        let elapsed = timeline.time_of(key) - timeline.time_of(starts[starts.len() - 1]);
        if elapsed >= target && timeline.duration() - timeline.time_of(key) >= target / 2.0 {
            starts.extend(
                (key..count).find(|&frame| with_context(timeline, &(frame..frame)).start >= key),
            );
        }
    }
    starts.push(count);
    starts.windows(2).map(|run| divide(timeline, run[0]..run[1], target)).collect()
}

fn divide(timeline: &Timeline<'_>, run: Range<usize>, target: f64) -> Vec<Chunk> {
    let (start, end) = (timeline.time_of(run.start), timeline.time_of(run.end));
    let count = ((end - start) / target).floor().max(1.0) as usize;
    let inner = (1..count)
        .map(|part| timeline.frame_at(start + (end - start) * part as f64 / count as f64));
    let mut bounds: Vec<usize> = [run.start].into_iter().chain(inner).chain([run.end]).collect();
    bounds.dedup();
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_tile_the_video_and_stay_short_whatever_the_keyframes() {
        for (frames, interval) in
            [(1, 1), (300, 1), (15_000, 125), (90_000, 90_000), (90_000, 7_001)]
        {
            let timeline = Timeline::synthetic(&vec![1; frames], interval);
            let runs = plan_runs(&timeline);
            let chunks = runs.concat();
            assert!(chunks.iter().cloned().flatten().eq(0..frames));
            assert!(chunks.iter().all(|chunk| chunk.len() <= 120 * 25));
            assert!(runs.iter().all(|run| with_context(&timeline, &run[0]).start % interval <= 1));
        }
    }
}
