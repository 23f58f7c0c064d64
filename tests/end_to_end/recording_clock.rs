//! Recordings of a file whose sound starts before its picture.

use serde_json::json;

use crate::mock::{Mock, cell};
use crate::scratch::Scratch;
use crate::videos::index;

const VIDEO: &str = "lead-offset.mp4";
/// Its times count from the first picture, which the video shows 4.128 s after its sound starts.
const OLD: &str = "old.jsonl";

fn with_old_recording() -> Scratch {
    let scratch = Scratch::unindexed().without_models();
    scratch.copy("player/lead-offset.mp4", VIDEO);
    scratch.copy("player/first-picture-clock.jsonl", OLD);
    index(&scratch, VIDEO).succeeded();
    scratch
}

#[test]
fn a_reused_reply_stays_with_its_picture() {
    let (scratch, vlm) = (with_old_recording(), Mock::scripted(&["asked"]));
    let script = r#"
        let early = get_frame_at(4.528);
        let late = get_frame_at(8.528);
        for frames in [early, late, get_frame_at(4.4), [early, late], [get_frame_at(0.4), get_frame_at(4.4)]] {
            print(vlm_query("Which?", frames));
        }"#;
    let run = |flags: &[&str]| {
        scratch.probe(&[&["run", VIDEO, "-e", script], &vlm.as_vlm()[..], flags].concat())
    };
    let expected = "frame 10\nframe 110\nasked\nasked\nasked";
    let first = run(&["--reuse", OLD, "--record", "new.jsonl"]);
    assert_eq!(first.succeeded(), expected);
    first.said(&["counts time from the first picture", "4.128 s apart"]);
    assert_eq!(run(&["--reuse", "new.jsonl"]).succeeded(), expected);
    assert_eq!(vlm.requests().len(), 3);
}

#[test]
fn turns_on_another_clock_are_not_taken_over() {
    let (scratch, llm) = (with_old_recording(), Mock::scripted(&[cell("final_answer(7);")]));
    let ask = ["ask", VIDEO, "Which frame?", "--reuse", OLD, "--json"];
    let ran = scratch.probe(&[&ask[..], &llm.as_llm(), &llm.as_vlm()].concat());
    assert_eq!(ran.json()["answer"], json!(7));
    ran.said(&["counts time from elsewhere"]);
}

#[test]
fn a_replay_with_the_video_agrees_or_names_the_other_clock() {
    let scratch = with_old_recording();
    assert_eq!(scratch.probe(&["replay", OLD, "--json"]).json()["answer"], 50);
    scratch
        .probe(&["replay", OLD, "--video", VIDEO])
        .failed_with(&["4.128 s apart", "without --video"]);
    scratch.probe(&["run", VIDEO, "-e", "get_shots();", "--record", "new.jsonl"]).succeeded();
    scratch.probe(&["replay", "new.jsonl", "--video", VIDEO]).succeeded();
}
