//! Indexing that is interrupted, or done twice at once.

use std::fs;
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::{Value, json};

use crate::mock::{Mock, answer};
use crate::scratch::{INDEX, Scratch, VIDEO};
use crate::speech::{segments, wav};

const PARTIAL: &str = "shapes.mp4.probe.partial";
/// More than the file's first record, and less than it has after one chunk.
const ONE_VECTOR: u64 = 1500;

/// A video of many chunks, beside the index of the one that it replaced.
fn outdated() -> Scratch {
    let scratch = Scratch::new().with_variable("RAYON_NUM_THREADS", "1");
    scratch.copy("indexer/brief-event.mp4", VIDEO);
    scratch
}

fn findings(scratch: &Scratch) -> Value {
    scratch.value(r#"[get_shots(), score_frames("a red ball")]"#)
}

fn stop_with(signal: libc::c_int, scratch: &Scratch) -> Output {
    let mut child = scratch.command(&["index", VIDEO]).spawn().unwrap();
    while fs::metadata(scratch.path(PARTIAL)).map_or(true, |file| file.len() < ONE_VECTOR) {
        assert!(child.try_wait().unwrap().is_none(), "it ended with no work saved");
        std::thread::sleep(Duration::from_millis(2));
    }
    // SAFETY: the call takes plain values, and the child has not been waited for.
    unsafe { libc::kill(child.id().cast_signed(), signal) };
    child.wait_with_output().unwrap()
}

/// A limit on the size of files fails a write half way, as a full disk does.
fn fill_the_disk(scratch: &Scratch) -> Output {
    let script = r#"trap '' XFSZ; ulimit -f 30; exec "$0" index "$1""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_probe"), VIDEO]).current_dir(scratch.path(""));
    let output = shell.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("cannot write") && message.contains("too large"), "{message}");
    output
}

#[test]
fn a_kill_ctrl_c_or_a_full_disk_leaves_the_old_index_and_the_next_run_goes_on() {
    let expected = findings(&outdated());
    let faults: [fn(&Scratch) -> Output; 3] = [
        |scratch| stop_with(libc::SIGKILL, scratch),
        |scratch| stop_with(libc::SIGINT, scratch),
        fill_the_disk,
    ];
    for fault in faults {
        let scratch = outdated();
        let (old, files) = (fs::read(scratch.path(INDEX)).unwrap(), scratch.files());
        assert!(!fault(&scratch).status.success());
        assert_eq!(fs::read(scratch.path(INDEX)).unwrap(), old);

        let ran = scratch.probe(&["index", VIDEO]);
        ran.succeeded();
        ran.said(&["resuming", "% was done before"]);
        assert_eq!(scratch.files(), files);
        assert_eq!(findings(&scratch), expected);
    }
}

#[test]
fn two_processes_that_index_one_video_both_end_well() {
    let scratch = outdated();
    let files = scratch.files();
    let children = [(); 2].map(|()| scratch.command(&["index", VIDEO]).spawn().unwrap());
    for output in children.map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(scratch.files(), files);
    assert!(scratch.probe(&["index", VIDEO]).succeeded().ends_with("(already up to date)"));
}

#[test]
fn two_processes_never_do_the_same_work_twice() {
    for flags in [&[][..], &["--force"]] {
        let scratch = outdated().with_variable("PROBE_STAGE_TIMES", "1");
        let start = || scratch.command(&[&["index", VIDEO], flags].concat()).spawn().unwrap();
        let outputs = [start(), start()].map(|child| child.wait_with_output().unwrap());
        assert!(outputs.iter().all(|output| output.status.success()), "{outputs:?}");
        let has_decoded =
            |output: &&Output| String::from_utf8_lossy(&output.stderr).contains("stage decoding");
        assert_eq!(outputs.iter().filter(has_decoded).count(), 1, "{outputs:?}");
    }
}

#[test]
fn a_transcription_that_failed_goes_on_from_its_last_window_whatever_ran_in_between() {
    let mock = Mock::new(|number, _| match number {
        1 => answer(401, json!({"error": {"message": "no credit"}})),
        _ => answer(200, segments(&[(0.0, 4.0, &format!("Reply {number}."))])),
    });
    let scratch = Scratch::unindexed().without_models();
    scratch.write("talk.wav", wav(60, &[(1.0, 3.0), (50.0, 52.0)]));
    let transcribe = [
        "run",
        "talk.wav",
        "--transcribe",
        "--transcriber-url",
        &mock.url,
        "-e",
        "print(subtitles.map(|c| c.text))",
    ];
    scratch.probe(&transcribe).failed_with(&["no credit"]);
    scratch.probe(&["index", "talk.wav"]).succeeded();
    let ran = scratch.probe(&transcribe);
    assert_eq!(ran.succeeded(), r#"["Reply 0.", "Reply 2."]"#);
    ran.said(&["resuming"]);
    assert!(!scratch.path("talk.wav.probe.partial").exists());
}

#[test]
fn a_transcript_outlives_a_kill_in_the_picture_pass_though_the_next_run_asks_for_none() {
    let mock = Mock::new(|_, _| answer(200, segments(&[(0.0, 3.0, "Paid.")])));
    let scratch = Scratch::unindexed().with_variable("RAYON_NUM_THREADS", "1");
    scratch.copy("speech/sound-first.mkv", VIDEO);
    let flags =
        ["index", VIDEO, "--with", "speech", "--transcriber-url", &mock.url, "--quality", "dense"];
    let mut child = scratch.command(&flags).spawn().unwrap();
    let holds_track = |log: Vec<u8>| log.windows(6).any(|word| word == b"costly");
    while !fs::read(scratch.path(PARTIAL)).is_ok_and(holds_track) {
        assert!(child.try_wait().unwrap().is_none(), "it ended with no work saved");
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(!scratch.path(INDEX).exists());

    crate::videos::index(&scratch, VIDEO).succeeded();
    assert_eq!(scratch.without_models().value(r#"get_track("speech")[0].text"#), "Paid.");
}
