//! A recording whose sound starts 4.007 s before its picture: zero is where a player starts.

use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, answer};
use crate::scratch::{INDEX, Scratch, VIDEO};
use crate::speech::segments;
use crate::videos::index;

const TIMES: &str =
    "[get_shots().map(|s| [s.start, s.end]), get_video_info().fps, subtitles.map(|c| c.start)]";

fn recording() -> Scratch {
    let scratch = Scratch::unindexed();
    fs::remove_file(scratch.path("shapes.srt")).unwrap();
    scratch.copy("speech/sound-first.mkv", VIDEO);
    scratch
}

fn with_old_index(sample: &str) -> Scratch {
    let scratch = recording();
    scratch.copy(&format!("formats/index-1-early-{sample}.probe"), INDEX);
    scratch
}

fn times_with(cues: &[f64]) -> Value {
    json!([[[0.0, 7.007], [7.007, 10.207], [10.207, 12.007]], 25.0, cues])
}

fn corner_at(scratch: &Scratch, time: &str) -> &'static str {
    scratch.probe(&["frame", VIDEO, time, "-o", "frame.png"]).succeeded();
    match image::open(scratch.path("frame.png")).unwrap().into_rgb8()[(2, 2)].0 {
        [240..=255, 240..=255, 240..=255] => "white",
        [240..=255, 200..=255, 0..60] => "yellow",
        _ => "another colour",
    }
}

#[test]
fn shots_frames_cues_and_speech_all_count_from_the_first_sound() {
    let scratch = recording();
    index(&scratch, VIDEO).succeeded();
    assert_eq!(scratch.value(TIMES), times_with(&[1.007, 8.007]));
    let corners = ["0", "3.5", "7", "7.01"].map(|time| corner_at(&scratch, time));
    assert_eq!(corners, ["white", "white", "white", "yellow"]);

    let flags = ["--transcribe", "--transcriber", "tiny"];
    let ran = scratch
        .with_variable("PROBE_STAGE_TIMES", "1")
        .run(r#"print(find_times("morning|window").map(|m| round(m.time)))"#, &flags);
    assert_eq!(ran.succeeded(), "[0.0, 8.0]");
    assert!(!ran.stderr.contains("stage decoding"), "a transcript needs no picture: {ran:?}");
}

#[test]
fn an_old_index_is_corrected_with_no_model_once_its_video_is_there() {
    let scratch = with_old_index("stream").without_models();
    let vectors = r#"get_track("embeddings").map(|row| row.vector)"#;
    fs::rename(scratch.path(VIDEO), scratch.path("away")).unwrap();
    assert_eq!(scratch.value("get_shots()[1].start"), 3.0);
    let before = scratch.value(vectors);

    fs::rename(scratch.path("away"), scratch.path(VIDEO)).unwrap();
    scratch.run("1", &[]).said(&["starts 4.007 s before its picture"]);
    assert_eq!(
        (scratch.value(TIMES), scratch.value(vectors)),
        (times_with(&[1.007, 8.007]), before)
    );
    assert_eq!(
        scratch.value("get_shots().map(|s| s.keyframe.time)"),
        json!([5.567, 8.527, 11.007])
    );
    assert_eq!(scratch.value(r#"get_track("scenes").map(|s| s.end)"#), json!([7.007, 12.007]));
    assert!(scratch.probe(&["index", VIDEO]).succeeded().ends_with("(already up to date)"));
}

#[test]
fn a_sidecar_stays_where_it_is_also_in_an_index_that_migrated_without_its_video() {
    let scratch = with_old_index("stream").without_models();
    fs::rename(scratch.path(VIDEO), scratch.path("away")).unwrap();
    scratch.write("words.srt", "1\n00:00:07,500 --> 00:00:09,000\nA square\n");
    scratch.probe(&["index", INDEX, "--subtitles", "words.srt"]).succeeded();
    fs::rename(scratch.path("away"), scratch.path(VIDEO)).unwrap();
    assert_eq!(scratch.value(TIMES), times_with(&[7.5]));
}

#[test]
fn an_old_transcript_moves_and_gains_the_words_that_it_missed() {
    let said = "subtitles.map(|cue| [round(cue.start), cue.text])";
    let later = json!([8.0, "Please open the window and close the door."]);
    let cues = with_old_index("speech").value(said);
    assert!(
        cues[0][0] == 0.0 && cues[0][1].as_str().unwrap().contains("morning") && cues[1] == later,
        "{cues}"
    );

    let scratch = with_old_index("speech").without_models();
    scratch.run("1", &[]).said(&["lacks the first 4.007 s", "--transcribe tries again"]);
    assert_eq!(
        (scratch.value(said), scratch.run("1", &[]).stderr),
        (json!([later]), String::new())
    );
}

#[test]
fn a_server_is_sent_only_what_its_old_transcript_missed_and_only_when_it_is_named() {
    let scratch = recording().without_models();
    // In format 1, one byte after the model's name says whether it is a server's.
    let mut bytes =
        fs::read(crate::scratch::fixture("formats/index-1-early-speech.probe")).unwrap();
    let name = b"whisper-tiny";
    let flag = bytes.windows(name.len()).position(|found| found == name).unwrap() + name.len();
    bytes[flag] = 1;
    let number = |at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize;
    let (metadata, table_end) = (number(24)..number(24) + number(32), 16 + 24 * number(12));
    for (covered, at) in [(metadata, 20), (0..table_end, table_end)] {
        let checksum = crc32fast::hash(&bytes[covered]);
        bytes[at..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    scratch.write(INDEX, bytes);
    scratch.run("1", &[]).said(&["lacks the first 4.007 s", "with its server"]);

    let mock = Mock::new(|_, _| answer(200, segments(&[(0.0, 3.0, "Opening.")])));
    let flags =
        ["--transcribe", "--transcriber", "openai/whisper-tiny", "--transcriber-url", &mock.url];
    for _ in 0..2 {
        let ran = scratch.run("print(subtitles.map(|cue| cue.text))", &flags);
        assert_eq!(
            ran.succeeded(),
            r#"["Opening.", "Please open the window and close the door."]"#
        );
    }
    assert_eq!(mock.requests().len(), 1);
}
