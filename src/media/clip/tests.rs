//! Clips of the numbered fixtures, read back.

use std::path::PathBuf;

use ffmpeg_next::{codec, frame, media};

use super::*;
use crate::media::Converter;
use crate::media::container::{next_packet, open_input};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

fn open(path: &Path) -> (VideoFile, Timeline<'static>) {
    let video = VideoFile::open(path).unwrap();
    let timeline = Timeline::scan(&video, &Events::default()).unwrap();
    (video, timeline)
}

fn cut(name: &str, span: Range<f64>) -> tempfile::TempPath {
    let ((video, timeline), path) =
        (open(&fixture(name)), tempfile::NamedTempFile::new().unwrap().into_temp_path());
    let sound_streams = if video.facts.has_audio { &[1][..] } else { &[] };
    let clip = Clip {
        timeline: &timeline,
        span,
        sound_streams,
        source_id: "a",
        to: &path,
        purpose: Purpose::Keeping,
    };
    clip.save_video(&video, &Events::default()).unwrap();
    path
}

/// The numbers that a clip's frames show, and its length in milliseconds.
fn shown(clip: &Path) -> (Vec<usize>, f64) {
    let (video, timeline) = open(clip);
    assert_eq!((video.facts.width, video.facts.height), (128, 72));
    let (mut reader, mut converter) =
        (FrameReader::open(&video, 1).unwrap(), Converter::new(&video));
    let number = |frame: usize| {
        let picture = converter.picture(&reader.read(&timeline, frame).unwrap(), 128, 72).unwrap();
        (0..8).map(|bit| usize::from(picture[(bit * 16 + 8, 36)][0] > 128) << bit).sum()
    };
    ((0..timeline.frame_count()).map(number).collect(), (timeline.duration() * 1e3).round())
}

/// When each beep of a clip begins, in hundredths of a second.
fn beeps(clip: &Path) -> Vec<f64> {
    let mut input = open_input(clip).unwrap();
    let stream = input.streams().best(media::Type::Audio).unwrap();
    let context = codec::Context::from_parameters(stream.parameters()).unwrap();
    let (stream, mut decoder) = (stream.index(), context.decoder().audio().unwrap());
    let (mut loud, mut block) = (vec![-1.0], frame::Audio::empty());
    while let Some(packet) = next_packet(&mut input, stream).unwrap() {
        decoder.send_packet(&packet).unwrap();
        while decoder.receive_frame(&mut block).is_ok() {
            let samples = (block.pts().unwrap()..).zip(block.plane::<f32>(0));
            loud.extend(
                samples.filter(|(_, level)| level.abs() > 0.2).map(|(at, _)| at as f64 / 48e3),
            );
        }
    }
    loud.windows(2)
        .filter(|pair| pair[1] - pair[0] > 0.3)
        .map(|pair| (pair[1] * 100.0).round())
        .collect()
}

#[test]
fn a_clip_holds_exactly_the_frames_of_its_span() {
    for (name, first) in [
        ("b-frames.mp4", 0),
        ("open-gop.mkv", 0),
        ("late-start.ts", 0),
        ("no-pts-h264.avi", 0),
        ("no-pts-mpeg4.avi", 0),
        ("one-keyframe.webm", 0),
        ("edit-list.mp4", 35),
        ("rotated.mp4", 0),
        ("raw.h264", 0),
        ("hevc-10-bit.mp4", 0),
    ] {
        let clip = cut(&format!("numbered/{name}"), 0.93..2.2);
        assert_eq!(shown(&clip), (Vec::from_iter(first + 23..first + 55), 1280.0), "{name}");
    }
}

#[test]
fn a_clip_is_clamped_to_the_video_and_keeps_a_still_picture_up() {
    assert_eq!(shown(&cut("numbered/b-frames.mp4", 4.72..99.0)), (vec![118, 119], 80.0));
    assert_eq!(shown(&cut("numbered/still-gap.mkv", 3.0..5.0)), (vec![59], 2000.0));
    assert_eq!(shown(&cut("numbered/still-gap.mkv", 6.0..7.48)), (vec![59, 60, 61], 1480.0));
}

#[test]
fn the_sound_keeps_time_with_the_pictures() {
    for name in ["clips/beeps.mp4", "clips/beeps.ts", "clips/beeps.avi"] {
        let clip = cut(name, 2.6..4.4);
        assert_eq!((shown(&clip).0[0], beeps(&clip)), (65, vec![40.0, 140.0]), "{name}");
    }
    // The sound of this one starts only at 2 s.
    assert_eq!(beeps(&cut("clips/late-sound.mkv", 0.6..3.4)), [140.0, 240.0]);
}

#[test]
fn the_sound_of_joined_recordings_follows_their_pictures() {
    let joined = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&joined, std::fs::read(fixture("clips/beeps.ts")).unwrap().repeat(2)).unwrap();
    let clip = cut(joined.path().to_str().unwrap(), 7.4..9.2);
    assert_eq!((shown(&clip).0[0], beeps(&clip)), (65, vec![40.0, 140.0]));
}

#[test]
fn a_sound_file_gives_a_clip_of_sound() {
    let (source, clip) = (fixture("clips/beeps.mp3"), tempfile::NamedTempFile::new().unwrap());
    let timeline = SoundFile::open(&source).unwrap().timeline(&Events::default()).unwrap();
    let (span, to) = (2.6..4.4, clip.path());
    Clip {
        timeline: &timeline,
        span,
        sound_streams: &[0],
        source_id: "a",
        to,
        purpose: Purpose::Keeping,
    }
    .save_sound(&source)
    .unwrap();
    assert_eq!((source_id_of(to).as_deref(), source_id_of(&source)), (Some("a"), None));
    assert_eq!(beeps(clip.path()), [40.0, 140.0]);
}
