//! Tracks: listing, reading, adding, keeping and repairing them.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::mock::{Mock, answer};
use crate::scratch::{INDEX, Scratch, VIDEO, fixture};
use crate::speech::{segments, wav};

const TALK: &str = "talk.wav";
const CUE: &str = "1\n00:00:01,000 --> 00:00:02,000\nWritten\n";

fn server(words: &'static str) -> Mock {
    Mock::new(move |_, _| answer(200, segments(&[(0.0, 4.0, words)])))
}

fn transcribing<'a>(model: &'a str, server: &'a Mock) -> [&'a str; 5] {
    ["--transcribe", "--transcriber", model, "--transcriber-url", &server.url]
}

fn talk() -> Scratch {
    let scratch = Scratch::unindexed().without_models();
    scratch.write(TALK, wav(5, &[(1.0, 3.0)]));
    scratch
}

fn value_of(scratch: &Scratch, file: &str, code: &str, flags: &[&str]) -> Value {
    scratch
        .probe(&[&["run", file, "-e", &format!("print(to_json({code}))")], flags].concat())
        .json()
}

fn seen(scratch: &Scratch, flags: &[&str]) -> Value {
    value_of(scratch, TALK, "subtitles[0].text", flags)
}

/// Flips a bit in one column of a track, in an index of format 2.
fn damage(scratch: &Scratch, index: &str, track: &str) {
    let mut bytes = fs::read(scratch.path(index)).unwrap();
    let number = |at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize;
    let section = |nth: usize| (number(24 + 24 * nth), number(32 + 24 * nth));
    let manifest: Value = serde_json::from_slice(&bytes[section(0).0..][..section(0).1]).unwrap();
    let listed = manifest["tracks"].as_array().unwrap().iter().find(|own| own["name"] == track);
    let column = listed.map(|own| own["columns"].as_array().unwrap().last().unwrap());
    let at = section(column.map_or(1, |column| column["section"].as_u64().unwrap() as usize)).0;
    bytes[at] ^= 1;
    scratch.write(index, bytes);
}

#[test]
fn stored_text_objects_and_activity_are_read_without_their_video_or_models() {
    let scratch = Scratch::new().without_models();
    scratch.copy("formats/index-2-text-objects.probe", "signs.probe");
    let value = |code: &str| {
        scratch.probe(&["run", "signs.probe", "-e", &format!("print(to_json({code}))")]).json()
    };
    assert_eq!(value("[get_screen_text().len(), get_screen_text()[0].text]"), json!([16, "1112"]));
    assert_eq!(value(r#"get_track("objects")[0].label"#), "clock");
    assert_eq!(
        value("get_activity().map(|e| [e.start, e.end])"),
        json!([[4.4, 27.6], [33.4, 38.6]])
    );
}

#[test]
fn both_formats_give_the_same_tracks_in_both_languages_and_neither_is_rewritten() {
    for sample in ["index-1.probe", "index-2.probe"] {
        let scratch = Scratch::new().without_models();
        scratch.copy(&format!("formats/{sample}"), INDEX);
        assert_eq!(
            scratch.value("get_tracks()[1]"),
            json!({"name": "embeddings", "shape": "vectors", "rows": scratch.probe(&["info", VIDEO, "--json"]).json()["n_embedded_frames"], "model": "google/siglip-base-patch16-224"})
        );
        let spans = |list: &str| scratch.value(&format!("{list}.map(|row| [row.start, row.end])"));
        assert_eq!(spans(r#"get_track("shots", 3, 9)"#), json!([[3.0, 6.2], [6.2, 9.0]]));
        assert_eq!(spans(r#"get_track("scenes")"#), spans("get_scenes()"));
        assert_eq!(scratch.value(r#"get_track("subtitles")"#), scratch.value("subtitles"));
        let lua =
            scratch.run(r#"print(#get_track("embeddings", 0, 3)[1].vector)"#, &["--lang", "lua"]);
        assert_eq!(lua.succeeded(), "768");
        for unknown in [
            scratch.run(r#"get_track("shot")"#, &[]),
            scratch.probe(&["index", VIDEO, "--with", "shot"]),
            scratch.probe(&["index", VIDEO, "--drop", "shot"]),
        ] {
            unknown.failed_with(&[r#"no track named "shot""#, "shots, embeddings, scenes"]);
        }
        assert!(scratch.probe(&["info", VIDEO]).succeeded().contains("kB  google/siglip-base"));
        assert!(scratch.probe(&["index", VIDEO]).succeeded().ends_with("(already up to date)"));
        assert!(
            fs::read(scratch.path(INDEX)).unwrap()
                == fs::read(fixture("formats").join(sample)).unwrap()
        );
    }
}

#[test]
fn no_flag_and_no_sidecar_loses_a_transcript() {
    let (scratch, paid, other) = (talk(), server("Paid"), server("Other"));
    assert_eq!(seen(&scratch, &transcribing("a", &paid)), "Paid");
    scratch.write("talk.srt", CUE);
    assert_eq!(seen(&scratch, &[]), "Paid");
    scratch.probe(&["search", TALK, "written", "--subtitles", "talk.srt"]).succeeded();
    assert_eq!(seen(&scratch, &[]), "Written");
    assert_eq!(value_of(&scratch, TALK, r#"get_track("speech")[0].text"#, &[]), "Paid");
    assert_eq!(seen(&scratch, &transcribing("b", &other)), "Other");
    scratch.probe(&["index", TALK, "--no-subtitles"]).succeeded();
    assert_eq!(value_of(&scratch, TALK, "subtitles", &[]), json!([]));
    assert_eq!(seen(&scratch, &transcribing("a", &paid)), "Paid");
    assert_eq!(value_of(&scratch, TALK, r#"get_track("speech.1")[0].text"#, &[]), "Other");
    assert_eq!([paid.requests().len(), other.requests().len()], [1, 1]);

    let ran = scratch.probe(&["index", TALK, "--force"]);
    ran.said(&["--force drops the transcript `speech` (a)", "`speech.1` (b)"]);
    assert_eq!(value_of(&scratch, TALK, "get_tracks().map(|t| t.name)", &[]), json!(["subtitles"]));
}

#[test]
fn a_transcript_that_is_built_ahead_stands_in_only_where_there_are_no_subtitles() {
    let (scratch, mock) = (talk(), server("Heard"));
    scratch.probe(&["index", TALK, "--with", "speech", "--transcriber-url", &mock.url]).succeeded();
    assert_eq!(seen(&scratch, &[]), "Heard");
    scratch.write("talk.srt", CUE);
    assert_eq!([seen(&scratch, &[]), seen(&scratch, &["--transcribe"])], ["Written", "Heard"]);
    scratch.probe(&["index", TALK, "--drop", "speech"]).succeeded();
    assert_eq!(seen(&scratch, &[]), "Written");
}

#[test]
fn a_script_has_speech_transcribed_on_first_use_and_never_by_a_server() {
    let mock = server("Uploaded");
    let scratch = Scratch::unindexed();
    scratch.copy("speech/cover-art.mp3", "talk.mp3");
    let code = r#"print(get_track("speech")[0].text); print(get_tracks()[0].name);"#;
    let ran =
        scratch.probe(&["run", "talk.mp3", "-e", code, "--transcriber", "tiny", "--timeout", "1"]);
    assert!(ran.succeeded().contains("heute") && ran.stdout.ends_with("\nspeech\n"), "{ran:?}");
    ran.said(&["no track `speech` yet"]);

    let scratch = scratch.without_models().with_variable("PROBE_TRANSCRIBER_URL", &mock.url);
    assert_eq!(scratch.probe(&["run", "talk.mp3", "-e", code]).stdout, ran.stdout);
    scratch.write(TALK, wav(5, &[(1.0, 3.0)]));
    scratch
        .probe(&["run", TALK, "-e", code])
        .failed_with(&["cannot download the model openai/whisper"]);
    assert!(mock.requests().is_empty());
}

#[test]
fn embeddings_that_a_flag_replaced_come_back_with_no_model() {
    let (scratch, encoder) =
        (Scratch::new().without_models(), fixture("encoders/siglip-other-size"));
    let vectors = || scratch.value(r#"get_track("embeddings")"#);
    let before = vectors();
    scratch
        .run("1", &["--encoder", encoder.to_str().unwrap()])
        .said(&["stays in the index as `embeddings.1`"]);
    assert_ne!(vectors(), before);
    scratch.run("1", &["--encoder", "google/siglip-base-patch16-224"]).succeeded();
    assert_eq!(vectors(), before);
}

#[test]
fn a_damaged_track_is_named_and_built_again_alone() {
    let scratch = Scratch::unindexed().without_models().with_variable("PROBE_STAGE_TIMES", "1");
    crate::videos::index(&scratch, VIDEO).succeeded();
    let all = r#"[get_shots(), get_scenes(), get_track("embeddings"), subtitles, get_motion()]"#;
    let expected = scratch.value(all);
    for track in ["frames", "shots", "embeddings", "scenes", "subtitles"] {
        damage(&scratch, INDEX, track);
        let phrases = [&format!("damaged in its track `{track}`")[..], &format!("--with {track}")];
        scratch.run(all, &[]).failed_with(&phrases);
        scratch.probe(&["index", VIDEO]).failed_with(&phrases);
        let ran = scratch.probe(&["index", VIDEO, "--with", track]);
        ran.succeeded();
        let has_stage = |stage: &str| ran.stderr.contains(&format!("stage {stage}:"));
        assert_eq!(
            [has_stage("cuts"), has_stage("embedding")],
            [track == "shots", track == "embeddings"],
            "{ran:?}"
        );
        assert_eq!(scratch.value(all), expected, "{track}");
    }
}

#[test]
fn a_damaged_track_of_another_program_harms_no_other_and_a_rewrite_does_not_hide_it() {
    let scratch = Scratch::new().without_models();
    scratch.copy("formats/index-2.probe", INDEX);
    damage(&scratch, INDEX, "brightness");
    scratch.write("shapes.srt", CUE);
    assert_eq!(scratch.value("[subtitles[0].text, get_shots().len()]"), json!(["Written", 7]));
    scratch
        .run(r#"get_track("brightness")"#, &[])
        .failed_with(&["`brightness`", "--drop brightness"]);
    scratch.probe(&["index", VIDEO, "--drop", "brightness"]).succeeded();
    scratch.probe(&["info", VIDEO]).succeeded();
}

#[test]
fn touching_the_video_of_a_large_index_harms_no_command() {
    let scratch = Scratch::new().without_models();
    let line = "a talk that goes on ".repeat(500);
    let cue = |nth| format!("00:00:01,000 --> 00:00:02,000\n{nth} {line}\n\n");
    scratch.write("shapes.srt", String::from_iter((0..1800).map(cue)));
    scratch.probe(&["index", VIDEO]).succeeded();
    assert!(fs::metadata(scratch.path(INDEX)).unwrap().len() > 16 << 20, "it must be mapped");
    let earlier = SystemTime::now() - Duration::from_secs(3600);
    File::open(scratch.path(INDEX)).unwrap().set_modified(earlier).unwrap();
    assert_eq!(scratch.probe(&["info", VIDEO, "--json"]).json()["n_cues"], 1800);
}

#[test]
fn a_paid_transcript_outlives_a_changed_video_and_is_not_repaired_by_another_model_unasked() {
    let (scratch, paid, index) = (talk(), server("Paid"), "talk.wav.probe");
    seen(&scratch, &transcribing("a", &paid));
    scratch.write(TALK, wav(6, &[]));
    scratch.probe(&["info", TALK]).said(&["the old index is kept as talk.wav.probe.old1"]);
    scratch.write(TALK, wav(5, &[(1.0, 3.0)]));
    fs::rename(scratch.path("talk.wav.probe.old1"), scratch.path(index)).unwrap();
    assert_eq!(seen(&scratch, &[]), "Paid");

    damage(&scratch, index, "speech");
    scratch.probe(&["index", TALK, "--with", "speech"]).failed_with(&["made by a on a server"]);
    assert_eq!(
        (seen(&scratch, &transcribing("a", &paid)), paid.requests().len()),
        (json!("Paid"), 2)
    );
}

#[test]
fn the_command_that_an_error_gives_repairs_an_index_that_was_cut_short() {
    let scratch = Scratch::unindexed().without_models();
    scratch.copy(VIDEO, "my talk.mp4");
    scratch.copy("shapes.srt", "my talk.srt");
    crate::videos::index(&scratch, "my talk.mp4").succeeded();
    let read = || value_of(&scratch, "my talk.mp4", "[get_tracks(), get_scenes(), subtitles]", &[]);
    let (whole, expected) = (fs::read(scratch.path("my talk.mp4.probe")).unwrap(), read());
    scratch.write("my talk.mp4.probe", &whole[..whole.len() - 900]);
    let ran = scratch.probe(&["info", "my talk.mp4"]);
    ran.failed_with(&["`scenes`", "`subtitles`", "cut short"]);
    let command = ran.stderr.split('`').find(|part| part.starts_with("probe index")).unwrap();
    let words = shlex::split(command).unwrap();
    scratch.probe(&Vec::from_iter(words[1..].iter().map(String::as_str))).succeeded();
    assert_eq!(read(), expected);
}
