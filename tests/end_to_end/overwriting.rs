//! Nothing of the user's is overwritten, by any flag that writes.

use std::fs;
use std::os::unix::fs::symlink;

use crate::mock::Mock;
use crate::scratch::{INDEX, Scratch, VIDEO};
use crate::speech::wav;

const ASK: &str = r#"print(vlm_query("q", get_frame_at(1)));"#;
const EVAL: [&str; 6] = ["eval", "q.jsonl", "--script", "s.rhai", "--out", "out"];

/// Runs the command with `name` last, and expects a refusal that leaves the file as it was.
#[track_caller]
fn assert_kept(scratch: &Scratch, command: &[&str], name: &str, phrase: &str) {
    let (before, files) = (fs::read(scratch.path(name)).unwrap(), scratch.files());
    let ran = scratch.probe(&[command, &[name]].concat());
    ran.failed_with(&[phrase]);
    assert!(!ran.stderr.contains("--force"), "{ran:?}");
    assert!(fs::read(scratch.path(name)).unwrap() == before, "{command:?} {name}");
    assert_eq!(scratch.files(), files, "{command:?} {name}");
}

#[test]
fn no_flag_writes_over_an_input_or_a_file_of_another_kind() {
    let scratch = Scratch::new().without_models();
    // `frame` takes only the names of pictures.
    symlink(VIDEO, scratch.path("link.png")).unwrap();
    fs::hard_link(scratch.path(VIDEO), scratch.path("twin.png")).unwrap();
    scratch.copy("one-shot.mp4", "video.png");
    scratch.write("page.png", "<!DOCTYPE html><title>Mine</title>");
    image::RgbImage::new(2, 2).save(scratch.path("photo.png")).unwrap();
    scratch.copy("recordings/count.jsonl", "count.jsonl");
    for command in [
        &["index", VIDEO, "-o"][..],
        &["index", VIDEO, "--force", "-o"],
        &["run", VIDEO, "-e", "1", "--record"],
        &["repl", VIDEO, "--record"],
        &["frame", VIDEO, "1", "-o"],
        &["info", VIDEO, "--html", "-o"],
    ] {
        for name in ["link.png", "./twin.png"] {
            assert_kept(&scratch, command, name, "would overwrite its input");
        }
        for name in ["video.png", "page.png", "photo.png"] {
            assert_kept(&scratch, command, name, "as probe wrote it");
        }
    }
    for name in [VIDEO, INDEX, "page.png"] {
        assert_kept(&scratch, &["report", "count.jsonl", "-o"], name, "is no page");
    }
}

#[test]
fn a_frame_or_a_page_that_probe_wrote_is_replaced() {
    let scratch = Scratch::new().without_models();
    for name in ["a.png", "a.jpg"] {
        let frames = ["1", "7"].map(|time| {
            scratch.probe(&["frame", VIDEO, time, "-o", name]).succeeded();
            image::open(scratch.path(name)).unwrap()
        });
        assert!(frames[0] != frames[1], "{name}");
    }
    scratch.probe(&["info", VIDEO, "--html", "-o", "a.html"]).succeeded();
    scratch.copy("recordings/count.jsonl", "count.jsonl");
    scratch.probe(&["report", "count.jsonl", "-o", "a.html"]).succeeded();
    assert!(scratch.read("a.html").contains("Crescent."));
}

#[test]
fn another_videos_index_or_recording_is_kept() {
    let scratch = Scratch::new().without_models();
    scratch.write("talk.wav", wav(2, &[]));
    scratch.probe(&["index", "talk.wav"]).succeeded();
    scratch.run("1", &["--record", "run.jsonl"]).succeeded();
    assert_kept(&scratch, &["index", "talk.wav", "-o"], INDEX, "of another video");
    assert_kept(&scratch, &["index", "talk.wav", "--force", "-o"], INDEX, "of another video");
    let record = ["run", "talk.wav", "-e", "1", "--record"];
    assert_kept(&scratch, &record, "run.jsonl", "of another video");

    // A video that was edited or moved is still its index's.
    scratch.probe(&["index", "talk.wav", "-o", "own"]).succeeded();
    scratch.write("talk.wav", wav(3, &[]));
    scratch.probe(&["index", "talk.wav", "-o", "own"]).succeeded();
    fs::rename(scratch.path("talk.wav"), scratch.path("moved.wav")).unwrap();
    scratch.probe(&["index", "moved.wav", "--force", "-o", "own"]).succeeded();
}

#[test]
fn what_lies_under_an_indexs_own_names_is_not_lost() {
    let scratch = Scratch::unindexed().without_models();
    scratch.write("talk.wav", wav(2, &[]));
    for name in ["talk.wav.probe", "download.partial", "notes"] {
        scratch.write(name, "mine");
    }
    symlink("notes", scratch.path("talk.wav.probe.partial")).unwrap();
    scratch.probe(&["index", "talk.wav", "--force"]).said(&["kept as talk.wav.probe.old1"]);
    scratch.probe(&["index", "talk.wav", "-o", "download"]).succeeded();
    for name in ["talk.wav.probe.old1", "download.partial", "notes"] {
        assert_eq!(scratch.read(name), "mine");
    }
}

#[test]
fn no_paid_reply_is_lost_to_a_later_run_under_the_same_name() {
    let (scratch, vlm) = (Scratch::new().without_models(), Mock::scripted(&["yes"]));
    let run = |code: &str| {
        let flags = ["--reuse", "run.jsonl", "--record", "./run.jsonl"];
        scratch.run(code, &[&vlm.as_vlm()[..], &flags].concat())
    };
    scratch.run(ASK, &[&vlm.as_vlm()[..], &["--record", "run.jsonl"]].concat()).succeeded();
    let (first, more) = (scratch.read("run.jsonl"), ASK.replace('1', "7"));
    run("let x = ;").said(&["run.jsonl stays as it was"]);
    run(&format!("{more} throw 1;")).said(&["run.jsonl stays as it was"]);
    assert_eq!(scratch.read("run.jsonl"), first);
    run("print(1);").said(&["did not use are kept"]);

    assert_eq!(run(&format!("{ASK} {more}")).succeeded(), "yes\nyes");
    assert_eq!(vlm.requests().len(), 2);
    assert!(!scratch.files().iter().any(|name| name.contains("spare")), "{:?}", scratch.files());
    scratch.probe(&["replay", "run.jsonl"]).succeeded();
}

#[test]
fn an_evaluation_replaces_only_its_own_files() {
    let scratch = Scratch::new().without_models();
    scratch
        .write("q.jsonl", r#"{"id":"1","video":"shapes.mp4","question":"How many?","answer":3}"#);
    scratch.write("s.rhai", "final_answer(3)");
    let assert_refused = |name: &str| {
        let name = format!("out/{name}");
        scratch.write(&name, r#"{"mine":1}"#);
        scratch.probe(&EVAL).failed_with(&["choose another --out", &name]);
        assert_eq!(scratch.read(&name), r#"{"mine":1}"#);
        fs::remove_file(scratch.path(&name)).unwrap();
    };
    let names = ["summary.json", "scores.jsonl", "settings.json", "results.jsonl"];
    names.into_iter().for_each(assert_refused);
    scratch.write("out/shards/notes.jsonl", "mine");
    (0..2).for_each(|_| assert!(scratch.probe(&EVAL).succeeded().contains("1 asked, 0 failed")));
    assert_eq!(scratch.read("out/shards/notes.jsonl"), "mine");
    assert_refused("summary.json");
}

#[test]
fn a_clip_replaces_only_an_earlier_clip_of_its_video() {
    let scratch = Scratch::unindexed().without_models();
    scratch.write("a/talk.wav", wav(2, &[]));
    scratch.write("b/talk.wav", wav(3, &[]));
    scratch.write("clips/01-talk-0m00s-0m01s.m4a", "mine");
    let endings = ["a/talk.wav", "b/talk.wav", "a/talk.wav"].map(|name| {
        let flags = ["-e", "final_answer(1, [[0, 1]]);", "--save-clips", "clips", "--json"];
        let result = scratch.probe(&[&["run", name][..], &flags].concat()).json();
        result["clips"][0].as_str().unwrap().replace("clips/01-talk-0m00s-0m01s", "")
    });
    assert_eq!(endings, ["-2.m4a", "-3.m4a", "-2.m4a"]);
    assert_eq!(scratch.read("clips/01-talk-0m00s-0m01s.m4a"), "mine");
}
