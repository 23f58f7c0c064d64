//! `probe export` and `probe search -o`. `tests/clients/test_export.py` reads them back with others' readers.

use serde_json::json;

use crate::scratch::{Scratch, VIDEO};

fn printed(scratch: &Scratch, track: &str, format: &str) -> String {
    scratch.probe(&["export", VIDEO, track, "--format", format]).succeeded().to_owned()
}

#[test]
fn shots_are_listed_to_the_frame() {
    let scratch = Scratch::new().without_models();
    let edl = printed(&scratch, "shots", "edl");
    assert!(
        edl.contains(
            "002  AX       V     C        00:00:03:00 00:00:06:05 01:00:03:00 01:00:06:05"
        ),
        "{edl}"
    );
    let second = &scratch.probe(&["export", VIDEO, "shots", "--format", "json"]).json()[1];
    let fields = ["start", "end_frame", "end_timecode"].map(|key| &second[key]);
    assert_eq!(json!(fields), json!([3.0, 155, "00:00:06:05"]));
}

#[test]
fn subtitles_stay_text_in_every_format() {
    let scratch = Scratch::new().without_models();
    scratch.write("shapes.srt", "1\n00:00:01,000 --> 00:00:02,000\n=1+1, \"a\" < b & c\n");
    assert!(printed(&scratch, "subtitles", "csv").contains(r#""'=1+1, ""a"" < b & c""#));
    assert!(printed(&scratch, "subtitles", "vtt").ends_with(r#"=1+1, "a" &lt; b &amp; c"#));
    assert_eq!(printed(&scratch, "subtitles", "txt"), r#"=1+1, "a" < b & c"#);
}

#[test]
fn what_does_not_suit_is_refused_with_what_does_and_no_file_is_lost() {
    let scratch = Scratch::new().without_models();
    let export = |track, file| scratch.probe(&["export", VIDEO, track, "-o", file]);
    export("shots", "a.ffmetadata")
        .failed_with(&["does not suit", "srt, vtt, txt, csv, json, edl, otio"]);
    export("embeddings", "a.srt").failed_with(&["these do: csv, json"]);
    export("shots", "a.docx").failed_with(&["tells no format"]);
    export("shotz", "a.csv").failed_with(&["shotz", "shots"]);

    let subtitles = scratch.read("shapes.srt");
    export("shots", "shapes.srt").failed_with(&["shapes.srt"]);
    assert_eq!(scratch.read("shapes.srt"), subtitles);
    export("shots", "out/list.csv").succeeded();
    export("scenes", "out/list.csv").succeeded();
    scratch.write("out/list.csv", scratch.read("out/list.csv") + "my own row\n");
    export("shots", "out/list.csv").failed_with(&["list.csv"]);
}

#[test]
fn a_variable_rate_is_warned_of_where_frames_are_counted() {
    let scratch = Scratch::unindexed();
    scratch.copy("numbered/still-gap.mkv", "gap.mkv");
    let export = |format| scratch.probe(&["export", "gap.mkv", "shots", "--format", format]);
    export("edl").said(&["variable frame rate"]);
    assert!(!export("srt").stderr.contains("variable"));
}

#[test]
fn hits_are_written_for_an_editor_a_spreadsheet_and_a_browser() {
    let scratch = Scratch::new();
    for (file, expected) in [
        ("hits.edl", "00:00:09:13 00:00:11:13"),
        ("hits.csv", "shapes.mp4,9.5,11.5,9.5,subtitles"),
        ("hits.otio", "\"target_url\": \"file:///"),
        ("hits.html", "data:image/jpeg;base64,"),
    ] {
        scratch.probe(&["search", VIDEO, "money", "--by", "subtitles", "-o", file]).succeeded();
        assert!(scratch.read(file).contains(expected), "{}", scratch.read(file));
    }
    scratch
        .probe(&["search", VIDEO, "money", "-o", "hits.srt"])
        .failed_with(&["does not suit hits"]);
}
