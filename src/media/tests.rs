//! Each fixture's frames show their own number, so a test can tell which frame came back.

use std::path::Path;

use super::*;
use crate::base::Events;

/// The file, and the number that its first displayed frame shows.
const HAZARDS: [(&str, usize); 11] = [
    ("b-frames.mp4", 0),
    ("open-gop.mkv", 0),
    ("late-start.ts", 0),
    ("no-pts-h264.avi", 0),
    ("no-pts-mpeg4.avi", 0),
    ("one-keyframe.webm", 0),
    ("all-keyframes.mov", 0),
    ("still-gap.mkv", 0),
    ("edit-list.mp4", 35),
    ("rotated.mp4", 0),
    ("subtitle-stream.mkv", 0),
];

fn open(name: &str) -> (VideoFile, Timeline<'static>) {
    let video = VideoFile::open(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/numbered").join(name),
    )
    .unwrap();
    let timeline = Timeline::scan(&video, &Events::default()).unwrap();
    (video, timeline)
}

fn number_shown(video: &VideoFile, frame: &DecodedFrame) -> usize {
    let picture = Converter::new(video).picture(frame, 128, 72).unwrap();
    (0..8).map(|bit| usize::from(picture[(bit * 16 + 8, 36)][0] > 128) << bit).sum()
}

#[test]
fn any_frame_can_be_read_in_any_order() {
    let mut random = fastrand::Rng::with_seed(7);
    for (name, first) in HAZARDS {
        let (video, timeline) = open(name);
        assert_eq!(
            (video.facts.width, video.facts.height, timeline.frame_count()),
            (128, 72, 120 - first),
            "{name}"
        );
        let mut shuffled: Vec<usize> = (0..timeline.frame_count()).collect();
        random.shuffle(&mut shuffled);
        for threads in [1, 3] {
            let mut reader = FrameReader::open(&video, threads).unwrap();
            for number in (0..timeline.frame_count()).chain(shuffled.iter().copied()) {
                assert_eq!(
                    number_shown(&video, &reader.read(&timeline, number).unwrap()),
                    first + number,
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn times_count_from_the_first_displayed_frame() {
    for (name, first) in HAZARDS {
        let (_, timeline) = open(name);
        let gap = if name == "still-gap.mkv" { 5.0 } else { 0.0 };
        assert!(
            (timeline.duration() - (120 - first) as f64 / 25.0 - gap).abs() < 1e-6,
            "{name}: {}",
            timeline.duration()
        );
        assert_eq!(
            [0.0, 0.039, 0.04, 2.0].map(|time| timeline.frame_at(time)),
            [0, 0, 1, 50],
            "{name}"
        );
    }
    let (_, timeline) = open("still-gap.mkv");
    assert_eq!([2.36, 7.39, 7.4].map(|time| timeline.frame_at(time)), [59, 59, 60]);
}

#[test]
fn frames_that_are_not_needed_are_skipped_and_the_rest_are_right() {
    let (video, timeline) = open("b-frames.mp4");
    let mut reader = FrameReader::open(&video, 1).unwrap();
    reader.seek(&timeline, 0).unwrap();
    let frames: Vec<_> =
        std::iter::from_fn(|| reader.next(&timeline, |number| number == 51).unwrap()).collect();
    assert!(frames.len() < 80 && frames.iter().any(|frame| frame.number == 51));
    assert!(frames.iter().all(|frame| number_shown(&video, frame) == frame.number));
}
