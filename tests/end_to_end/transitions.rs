//! Where shots end, on footage whose transitions are known by construction.

use serde_json::json;

use crate::scratch::{INDEX, Scratch, VIDEO, fixture};

#[test]
fn each_transition_ends_one_shot_and_a_pan_a_caption_and_a_flash_end_none() {
    let truth = [
        ("gradual", 3.0, 4.0),
        ("fade", 6.0, 7.0),
        ("gradual", 10.0, 11.0),
        ("cut", 14.0, 14.0),
        ("fade", 17.0, 18.0),
    ];
    for quality in ["normal", "fast"] {
        let (scratch, encoder) =
            (Scratch::unindexed().without_models(), fixture("encoders/siglip-other-size"));
        scratch.copy("indexer/transitions.mp4", VIDEO);
        scratch
            .probe(&["index", VIDEO, "--quality", quality, "--encoder", encoder.to_str().unwrap()])
            .succeeded();
        let found = scratch.value("get_transitions().map(|t| [t.kind, t.start, t.end])");
        let found: Vec<(String, f64, f64)> = serde_json::from_value(found).unwrap();
        let shots = scratch.value("get_shots().map(|s| [s.start, s.keyframe.time])");
        let shots: Vec<(f64, f64)> = serde_json::from_value(shots).unwrap();
        assert_eq!([found.len(), shots.len()], [5, 6], "{quality}: {found:?}");
        for ((found, (kind, start, end)), (next_shot, _)) in
            found.iter().zip(truth).zip(&shots[1..])
        {
            let is_near = (found.1 - start).abs() < 0.35 && (found.2 - end).abs() < 0.35;
            assert!(found.0 == kind && is_near, "{quality}: {found:?}");
            assert!((start - 0.1..end + 0.1).contains(next_shot), "{quality}: {shots:?}");
            assert!(
                shots.iter().all(|&(_, key)| key <= start || end <= key),
                "{quality}: {shots:?}"
            );
        }
        assert_eq!(
            scratch.value("get_transitions(6.5, 10.5).map(|t| t.kind)"),
            json!(["fade", "gradual"])
        );
    }
}

#[test]
fn an_index_that_knows_only_cuts_says_so() {
    let scratch = Scratch::new().without_models();
    let ran = scratch.run("print(to_json(get_transitions(0, 4)))", &[]);
    assert_eq!(ran.json(), json!([{"kind": "cut", "start": 3.0, "end": 3.0}]));
    ran.said(&["knows only cuts", "--drop shots"]);
    // The same cuts are found again, so the embeddings stand.
    scratch.probe(&["index", INDEX, "--drop", "shots"]).succeeded();
    assert_eq!(scratch.run("get_transitions()", &[]).stderr, "");
}

#[test]
fn the_storyboard_and_a_report_have_a_lane_of_transitions() {
    let scratch = Scratch::unindexed().without_models();
    scratch.copy("indexer/transitions.mp4", VIDEO);
    crate::videos::index(&scratch, VIDEO).succeeded();
    scratch.run("get_transitions(5, 12)", &["--record", "run.jsonl"]).succeeded();
    for (arguments, marks) in [(&["info", VIDEO, "--html"][..], 4), (&["report", "run.jsonl"], 2)] {
        scratch.probe(&[arguments, &["-o", "page.html"]].concat()).succeeded();
        let page = scratch.read("page.html");
        let lane = page.split(r#"<path class="transitions" d=""#).nth(1).unwrap();
        assert_eq!(lane.split('"').next().unwrap().matches('z').count(), marks);
    }
}
