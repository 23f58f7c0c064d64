//! Videos as people really have them.

use std::fs;

use serde_json::json;

use crate::scratch::{Ran, Scratch, fixture};

/// With an encoder of random weights, which takes no time.
pub fn index(scratch: &Scratch, video: &str) -> Ran {
    let encoder = fixture("encoders/siglip-other-size");
    scratch.probe(&["index", "--encoder", encoder.to_str().unwrap(), "--", video])
}

fn number_at(scratch: &Scratch, video: &str, time: &str) -> usize {
    scratch.probe(&["frame", "-o", "frame.png", "--", video, time]).succeeded();
    let picture = image::open(scratch.path("frame.png")).unwrap().into_rgb8();
    let (bar, y) = (picture.width() / 8, picture.height() / 2);
    (0..8).map(|bit| usize::from(picture[(bit * bar + bar / 2, y)][0] > 128) << bit).sum()
}

#[test]
fn every_awkward_video_indexes_and_gives_the_frame_that_is_asked_for() {
    let scratch = Scratch::unindexed().without_models();
    for entry in fs::read_dir(fixture("numbered")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        scratch.copy(&format!("numbered/{name}"), &name);
        let ran = index(&scratch, &name);
        ran.succeeded();
        assert!(!ran.stderr.contains("damaged"), "{}", ran.stderr);
        let (time, number) = match name.as_str() {
            "one-frame.mp4" => ("0", 0),
            "4k.mp4" | "prores.mov" => ("0.13", 3),
            "edit-list.mp4" => ("1", 60),
            "two-edits.mp4" => ("1.2", 90),
            "still-gap.mkv" | "still-gap.avi" => ("7.3", 59),
            _ => ("4.1", 102),
        };
        assert_eq!(number_at(&scratch, &name, time), number, "{name}");
    }
}

#[test]
fn a_name_is_only_a_name() {
    let scratch = Scratch::unindexed().without_models();
    for name in
        ["my talk é 講演.mp4", "concat:a|b.mp4", "-i.mp4", "100%d.jpg", "no extension", "a.ts"]
    {
        scratch.copy("numbered/b-frames.mp4", name);
        index(&scratch, name).succeeded();
        assert_eq!(number_at(&scratch, &format!("{name}.probe"), "2"), 50, "{name}");
    }
}

#[test]
fn a_broken_recording_is_indexed_as_far_as_it_goes() {
    let scratch = Scratch::unindexed().without_models();
    let mut bytes = fs::read(fixture("numbered/table-first.mp4")).unwrap();
    scratch.write("cut.mp4", &bytes[..bytes.len() - 1500]);
    index(&scratch, "cut.mp4").said(&["cut.mp4 is cut short", "to 0:04.8 is lost"]);
    assert_eq!(number_at(&scratch, "cut.mp4", "2"), 50);

    let hole = bytes.len() - 1700..bytes.len() - 1550;
    bytes[hole].fill(0);
    scratch.write("holed.mp4", bytes);
    index(&scratch, "holed.mp4").said(&["holed.mp4 is damaged", "from 0:02.", "to 0:03.0"]);
    assert_eq!(number_at(&scratch, "holed.mp4", "4.1"), 102);
    let code = "print(to_json(get_video_info().duration))";
    assert_eq!(scratch.probe(&["run", "holed.mp4", "-e", code]).json(), json!(4.8));
}
