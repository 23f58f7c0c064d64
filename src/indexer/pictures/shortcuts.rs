//! Which corners the decoder may cut on one video without spoiling its pictures.

use std::ops::Range;

use anyhow::Result;

use crate::index::Quality;
use crate::media::{Converter, FrameReader, Shortcuts, Timeline, VideoFile};

/// Frames that stay up this long are too few to save time on, and too telling to skip.
const LONG_FRAME: f64 = 0.09;
/// A picture this many times the encoder's side loses the edges of its blocks as it is scaled.
const SHRINKING_THAT_SMOOTHS: u32 = 3;
/// The length of a trial, and the fewest frames that make one.
const TRIAL_FRAMES: usize = 48;
/// With more B-frames in a row, what is left is too sparse to find cuts in.
const LONGEST_STEP: usize = 6;

pub fn choose(
    video: &VideoFile,
    timeline: &Timeline<'_>,
    quality: Quality,
    picture_side: u32,
) -> Result<Shortcuts> {
    let is_large =
        video.facts.width.min(video.facts.height) >= SHRINKING_THAT_SMOOTHS * picture_side;
    Ok(Shortcuts {
        skips_deblocking: is_large && quality != Quality::Dense,
        // After a skipped B-frame the next ones decode wrong, and only `Fast` can do without them.
        skips_b_frames: quality == Quality::Fast && stands_without_b_frames(video, timeline)?,
    })
}

pub fn is_long(timeline: &Timeline<'_>, frame: usize) -> bool {
    timeline.time_of(frame + 1) - timeline.time_of(frame) >= LONG_FRAME
}

/// Whether a keyframe or an unusually large packet lies close by. An encoder pays for a
/// new picture in the first reference frame after the cut, so the cut may be a few frames earlier.
///
/// Going back for a cut that this misses costs as much as dozens of frames decoded in vain.
pub fn may_be_near_cut(timeline: &Timeline<'_>, frame: usize) -> bool {
    const COMPARED: usize = 8;
    const REORDERED: usize = 4;
    let frames = &timeline.frames;
    let inside = |range: Range<usize>| range.start..range.end.min(frames.len());
    let largest = |range| {
        let predicted = frames[inside(range)].iter().filter(|packet| !packet.is_key());
        predicted.map(|packet| u64::from(packet.bytes)).max().unwrap_or(0)
    };
    let stands_out = |at: usize| {
        // Against the calmer side, since the other may be a shot full of motion.
        let usual =
            largest(at.saturating_sub(COMPARED)..at).min(largest(at + 1..at + 1 + COMPARED));
        frames[at].is_key() || u64::from(frames[at].bytes) * 2 > usual * 3
    };
    inside(frame.saturating_sub(1)..frame + REORDERED + 1).any(stands_out)
}

/// Low-latency encoders, as in screen recorders, predict no P-frame from a B-frame. Careful ones do, and
/// their pictures fall apart without. So the busiest opening of a group is decoded both ways.
fn stands_without_b_frames(video: &VideoFile, timeline: &Timeline<'_>) -> Result<bool> {
    let frames = &timeline.frames;
    let openings = frames.windows(TRIAL_FRAMES).enumerate().filter(|(_, opening)| {
        opening[0].is_key() && !opening[1..].iter().any(|frame| frame.is_key())
    });
    let busiest = openings
        .map(|(key, _)| key..key + TRIAL_FRAMES)
        .max_by_key(|trial| timeline.energy(trial.clone()));
    let Some(trial) =
        busiest.filter(|_| !(1..frames.len() - 1).any(|frame| is_long(timeline, frame)))
    else {
        return Ok(false);
    };
    let decode = |skips_b_frames| -> Result<Vec<(usize, Vec<u8>)>> {
        let (mut reader, mut converter) = (FrameReader::open(video, 1)?, Converter::new(video));
        reader.take_shortcuts(Shortcuts { skips_deblocking: true, skips_b_frames });
        reader.seek(timeline, trial.start)?;
        let mut pictures = Vec::new();
        while let Some(frame) =
            reader.next(timeline, |_| false)?.filter(|frame| frame.number < trial.end)
        {
            pictures.push((frame.number, converter.thumbnail(&frame)?.luma));
        }
        Ok(pictures)
    };
    let (with, without) = rayon::join(|| decode(false), || decode(true));
    let (with, without) = (with?, without?);
    Ok(without.len() * LONGEST_STEP >= TRIAL_FRAMES
        && without.iter().all(|picture| with.contains(picture)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Events;

    #[test]
    fn a_cut_is_expected_on_either_side_of_a_busy_shot() {
        let mut sizes = [[100; 40], [900; 40], [100; 40]].concat();
        (sizes[40], sizes[80]) = (1000, 1000);
        let timeline = Timeline::synthetic(&sizes, 120);
        let near = (10..110).filter(|&frame| may_be_near_cut(&timeline, frame));
        assert_eq!(Vec::from_iter(near), Vec::from_iter((36..42).chain(76..82)));
    }

    #[test]
    fn b_frames_are_skipped_only_where_no_other_picture_suffers() {
        for (name, expected) in [("quick.mp4", true), ("careful.mp4", false)] {
            let path = format!("{}/fixtures/indexer/{name}", env!("CARGO_MANIFEST_DIR"));
            let video = VideoFile::open(path.as_ref()).unwrap();
            let timeline = Timeline::scan(&video, &Events::default()).unwrap();
            let skips = |quality| choose(&video, &timeline, quality, 224).unwrap().skips_b_frames;
            assert_eq!((skips(Quality::Fast), skips(Quality::Normal)), (expected, false), "{name}");
        }
    }
}
