use std::fs;

use super::*;
use crate::base::clock;

/// One of each container that can be read without its end.
const CONTAINERS: [&str; 8] = [
    "table-first.mp4",
    "fragmented.mp4",
    "open-gop.mkv",
    "vp8.webm",
    "no-duration.webm",
    "no-pts-mpeg4.avi",
    "late-start.ts",
    "flash.flv",
];

fn changed(name: &str, change: impl FnOnce(&mut Vec<u8>)) -> (tempfile::TempDir, PathBuf) {
    let mut bytes = fs::read(fixture("numbered").join(name)).unwrap();
    change(&mut bytes);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

/// Where the nth packet starts, and a byte in its middle.
fn packet_at(name: &str, nth: usize) -> [usize; 2] {
    let video = Opened::numbered(name).video;
    let mut input = video.open_packets().unwrap();
    let (_, packet) = input.packets().nth(nth).unwrap();
    [packet.position() as usize, packet.position() as usize + packet.size() / 2 + 1]
}

/// The stretches that the warnings name, widened by what rounding may have taken.
fn times_lost(warnings: &str) -> Vec<std::ops::Range<f64>> {
    let pattern = regex::Regex::new(r"(\d:[\d.]+) (?:to (\d:[\d.]+))?").unwrap();
    let time = |found: Option<regex::Match<'_>>| {
        found.map_or(f64::MAX, |found| clock::parse(found.as_str()).unwrap())
    };
    pattern
        .captures_iter(warnings)
        .map(|found| time(found.get(1)) - 0.06..time(found.get(2)) + 0.06)
        .collect()
}

#[test]
fn a_truncated_file_is_read_as_far_as_it_goes_and_the_rest_is_named() {
    for name in CONTAINERS {
        let (_folder, path) = changed(name, |bytes| bytes.truncate(packet_at(name, 62)[1]));
        let opened = Opened::at(&path).unwrap();
        let warnings = opened.warnings_after_decoding();
        // FFmpeg 4 takes the end of an MP4 that is cut short for an error.
        let causes = ["is cut short", "cannot be read to its end"];
        assert!(causes.iter().any(|cause| warnings.contains(cause)), "{name}: {warnings}");
        let lost = &times_lost(&warnings)[0];
        assert!((2.3..2.7).contains(&lost.start) && lost.end > 2.9, "{warnings}");
        assert_eq!(opened.number_at(&mut opened.reader(1), 2.0), 50, "{name}");
    }
}

#[test]
fn every_wrong_frame_of_a_damaged_file_is_in_a_stretch_that_is_named() {
    for name in CONTAINERS.into_iter().chain(["b-frames.mp4", "no-pts-h264.avi", "av1.mkv"]) {
        let hole = packet_at(name, 55)[1]..packet_at(name, 68)[1];
        let (_folder, path) = changed(name, |bytes| bytes[hole].fill(0));
        let opened = Opened::at(&path).unwrap();
        let warnings = opened.warnings_after_decoding();
        let (lost, mut reader) = (times_lost(&warnings), opened.reader(2));
        let is_named = |time: f64| lost.iter().any(|stretch| stretch.contains(&time));
        assert!(is_named(2.4) && !is_named(1.5), "{name}: {warnings}");
        for number in (0..120).rev() {
            let time = number as f64 / 25.0;
            let shown = opened.number_at(&mut reader, time);
            assert!(shown == number || is_named(time), "{shown} for {number}: {warnings}");
        }
    }
}

#[test]
fn no_damage_causes_a_panic_or_a_hang() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut opened_count = 0;
    for name in
        CONTAINERS.into_iter().chain(["joined.ts", "raw-open-gop.hevc", "open-gop-no-pts.avi"])
    {
        for _ in 0..20 {
            let (_folder, path) = changed(name, |bytes| {
                for _ in 0..random.usize(1..40) {
                    let at = random.usize(..bytes.len());
                    bytes[at] = random.u8(..);
                }
            });
            let Ok(opened) = Opened::at(&path) else { continue };
            assert!(opened.timeline.is_sound());
            opened_count += 1;
            let mut reader = opened.reader(1);
            for _ in 0..5 {
                let number = random.usize(..opened.timeline.frame_count());
                let frame = reader.read(&opened.timeline, number);
                assert!(frame.ok().is_none_or(|frame| frame.number <= number));
            }
        }
    }
    assert!(opened_count > 100);
}

#[test]
fn what_cannot_be_read_at_all_says_why() {
    let refusal = |name: &str, change: &dyn Fn(&mut Vec<u8>)| {
        format!("{:#}", Opened::at(&changed(name, change).1).err().unwrap())
    };
    let replace = |bytes: &mut Vec<u8>, from: &[u8], to: &[u8]| {
        while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
            bytes[at..][..to.len()].copy_from_slice(to);
        }
    };
    assert!(refusal("b-frames.mp4", &|bytes| bytes.truncate(3000)).contains("was cut short"));
    let unknown = refusal("no-pts-mpeg4.avi", &|bytes| replace(bytes, b"FMP4", b"WXYZ"));
    assert!(unknown.contains("no decoder for the codec \"WXYZ\""), "{unknown}");
    // The highest byte of the last timestamp.
    let long = refusal("flash.flv", &|bytes| bytes[packet_at("flash.flv", 119)[0] + 7] = 0x70);
    assert!(long.contains("limit of 200 hours"), "{long}");
}
