use ffmpeg_next::frame;

use super::super::container::{next_packet, open_decoder};
use super::*;

fn hazards() -> Vec<String> {
    let names = std::fs::read_dir(fixture("numbered")).unwrap();
    let mut names: Vec<_> =
        names.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The numbers that a fixture shows, by its recipe.
fn numbers_of(name: &str) -> Vec<usize> {
    match name {
        "edit-list.mp4" => (35..120).collect(),
        "two-edits.mp4" => (10..35).chain(85..110).collect(),
        "one-frame.mp4" => vec![0],
        "4k.mp4" => (0..4).collect(),
        "prores.mov" => (0..12).collect(),
        _ => (0..120).collect(),
    }
}

/// When a fixture's nth frame appears, by its recipe.
fn start_of(name: &str, nth: usize) -> f64 {
    nth as f64 / 25.0 + if name.starts_with("still-gap") && nth >= 60 { 5.0 } else { 0.0 }
}

pub fn checksum(frame: &frame::Video) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let rows = frame.data(0).chunks(frame.stride(0));
    rows.for_each(|row| hasher.update(&row[..frame.width() as usize]));
    hasher.finalize()
}

/// Every packet into one decoder, with no table, seek or skip.
pub fn decode_in_order(video: &VideoFile) -> Vec<u32> {
    let mut input = video.open_packets().unwrap();
    let mut decoder = open_decoder(&video.stream_in(&input).unwrap(), 1).unwrap();
    let (mut checksums, mut frame) = (Vec::new(), frame::Video::empty());
    loop {
        let packet = next_packet(&mut input, video.stream).unwrap();
        match &packet {
            Some(packet) => decoder.send_packet(packet).unwrap(),
            None => decoder.send_eof().unwrap(),
        }
        while decoder.receive_frame(&mut frame).is_ok() {
            checksums.push(checksum(&frame));
        }
        if packet.is_none() {
            return checksums;
        }
    }
}

#[test]
fn the_frame_at_any_time_is_the_one_that_a_sequential_decode_shows() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in hazards() {
        let (opened, numbers) = (Opened::numbered(&name), numbers_of(&name));
        let (timeline, expected) = (&opened.timeline, decode_in_order(&opened.video));
        assert_eq!([timeline.frame_count(), expected.len()], [numbers.len(); 2], "{name}");
        let duration = start_of(&name, numbers.len());
        assert!((timeline.duration() - duration).abs() < 1e-6, "{name}: {}", timeline.duration());
        for threads in [1, 3] {
            let mut reader = opened.reader(threads);
            let starts = (0..numbers.len()).map(|nth| start_of(&name, nth));
            let anywhere = (0..numbers.len()).map(|_| random.f64() * duration);
            for time in starts.chain(anywhere) {
                let nth = (0..numbers.len()).rfind(|&nth| start_of(&name, nth) <= time).unwrap();
                let frame = reader.read(timeline, timeline.frame_at(time)).unwrap();
                assert_eq!(opened.number_shown(&frame), numbers[nth], "{name} at {time}");
                assert_eq!(checksum(&frame.pixels), expected[nth], "{name} at {time}");
            }
        }
    }
}

#[test]
fn only_joined_files_and_those_without_timestamps_get_a_warning() {
    for name in hazards() {
        let warnings = Opened::numbered(&name).warnings_after_decoding();
        let expected = match name.as_str() {
            "joined.ts" => Some("jump at 0:01.6, 0:02.4 and 0:03.2"),
            "joined.mkv" => Some("jump at 0:02.4"),
            "raw.h264" | "raw-open-gop.hevc" | "few-timestamps.mpg" => Some("assume 25.00 frames"),
            _ => None,
        };
        assert_eq!(warnings.lines().count(), usize::from(expected.is_some()), "{warnings}");
        assert!(warnings.contains(expected.unwrap_or_default()), "{warnings}");
    }
}

#[test]
fn a_recording_that_was_joined_between_keyframes_goes_on_at_the_next() {
    let whole = std::fs::read(fixture("numbered/late-start.ts")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [&whole[..], &whole[188 * 20..]].concat()).unwrap();
    let opened = Opened::at(file.path()).unwrap();
    let mut reader = opened.reader(1);
    let shown = [8.59, 4.8, 4.79, 4.8, 6.0].map(|time| opened.number_at(&mut reader, time));
    assert_eq!((shown, opened.timeline.duration()), ([119, 25, 119, 25, 55], 8.6));
}

#[test]
fn frames_that_are_not_needed_are_skipped_and_the_rest_are_right() {
    let opened = Opened::numbered("b-frames.mp4");
    let mut reader = opened.reader(1);
    reader.seek(&opened.timeline, 0).unwrap();
    let next = || reader.next(&opened.timeline, |number| number == 51).unwrap();
    let frames: Vec<_> = std::iter::from_fn(next).collect();
    assert!(frames.len() < 80 && frames.iter().any(|frame| frame.number == 51));
    assert!(frames.iter().all(|frame| opened.number_shown(frame) == frame.number));
}
