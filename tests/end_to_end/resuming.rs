//! Indexing that is interrupted, or done twice at once.

use std::fs;
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::Value;

use crate::scratch::{INDEX, Scratch, VIDEO};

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
