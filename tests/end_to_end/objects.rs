//! What moves before a still camera, and what it is.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{INDEX, Scratch, VIDEO, fixture};

/// When a stop sign is in view in `signs.mp4`. It stands still for most of that, beside a clock.
const VISITS: [[f64; 2]; 2] = [[4.0, 27.5], [33.0, 38.5]];

/// Indexed with a tiny encoder, whose weights are random.
fn indexed(scratch: Scratch, video: &str) -> Scratch {
    scratch.copy(video, VIDEO);
    let encoder = fixture("encoders/siglip-other-size").display().to_string();
    scratch.probe(&["index", VIDEO, "--encoder", &encoder]).succeeded();
    scratch
}

#[track_caller]
fn assert_near<const N: usize>(found: &Value, expected: &[[f64; N]], tolerance: f64) {
    let rows: Vec<Vec<f64>> = serde_json::from_value(found.clone()).unwrap();
    let (numbers, expected) = (rows.concat(), expected.as_flattened());
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    assert!(
        numbers.len() == expected.len() && numbers.iter().zip(expected).all(is_near),
        "{found}"
    );
}

#[test]
fn events_last_from_coming_to_going_and_are_chosen_by_time_and_place() {
    let scratch = indexed(Scratch::unindexed().without_models(), "indexer/signs.mp4");
    let spans = |call: &str| scratch.value(&format!("{call}.map(|e| [e.start, e.end])"));
    assert_near(&spans("get_activity()"), &VISITS, 0.6);
    assert_near(&spans("get_activity(15, 16)"), &VISITS[..1], 0.6);
    assert_near(&spans("get_activity(#{box: [0, 0, 0.5, 1]})"), &VISITS, 0.6);
    assert_eq!(spans("get_activity(#{box: [0.6, 0, 0.4, 1]})"), json!([]));
    scratch.run("get_activity(0, 9, [0, 0, 640, 360]);", &[]).failed_with(&["fractions"]);
    let place = "[get_activity()[0].box]";
    assert_near(&scratch.value(place), &[[0.0, 0.13, 0.43, 0.75]], 0.05);

    let rotated = indexed(Scratch::unindexed().without_models(), "indexer/signs-rotated.mp4");
    assert_near(&rotated.value(place), &[[0.13, 0.57, 0.75, 0.43]], 0.05);
}

#[test]
fn an_event_is_a_hit_and_a_card_with_its_own_edges() {
    let scratch = indexed(Scratch::unindexed().without_models(), "indexer/brief-event.mp4");
    let event = scratch.value("get_activity().map(|e| [e.start, e.end])");
    assert_near(&event, &[[71.0, 72.6]], 0.4);
    let hits = scratch.value("search_in_shots(get_frame_at(71.8), 99).map(|h| [h.start, h.end])");
    assert!(hits.as_array().unwrap().contains(&event[0]), "{hits}");

    scratch.probe(&["info", VIDEO, "--html", "-o", "board.html"]).succeeded();
    let board = scratch.read("board.html");
    assert_eq!(board.matches("· activity").count(), 1);
    assert!(board.contains(&format!(r#"data-from="{}""#, event[0][0].as_f64().unwrap())));
}

#[test]
fn an_index_from_before_activity_gains_it_only_when_it_is_used() {
    let scratch = Scratch::new().without_models();
    let old = fs::read(scratch.path(INDEX)).unwrap();
    scratch.probe(&["index", VIDEO]).succeeded();
    let has_track = r#"get_tracks().some(|track| track.name == "activity")"#;
    assert_eq!(scratch.value(has_track), json!(false));
    assert_eq!(fs::read(scratch.path(INDEX)).unwrap(), old);

    let ran = scratch.run("get_activity();", &[]);
    ran.succeeded();
    ran.said(&["no track `activity` yet"]);
    assert_eq!(scratch.value(has_track), json!(true));
}

#[test]
fn things_are_found_in_frames_and_followed_with_few_looks_and_then_stored() {
    let scratch =
        indexed(Scratch::unindexed(), "indexer/signs.mp4").with_variable("PROBE_STAGE_TIMES", "1");
    let script = r#"let frames = [get_frame_at(1), get_frame_at(10)];
        let sign = detect_objects(frames, "stop signs")[0];
        let seen = [detect_objects(frames[0]).map(|o| o.label), [sign.label, sign.time]];
        [seen, [sign.box], detect_objects(crop(frames[1], [0, 0, 0.5, 1])).map(|o| o.box)]"#;
    let found = scratch.value(script);
    assert_eq!(found[0], json!([["clock"], ["stop sign", 10.0]]));
    assert_near(&found[1], &[[0.11, 0.13, 0.32, 0.44]], 0.03);
    assert_near(&found[2], &[[0.22, 0.13, 0.64, 0.44]], 0.05);

    let briefly = r#"[track_objects("stop sign", 12, 13).map(|o| [o.start, o.end]), get_tracks().some(|t| t.name == "objects")]"#;
    assert_eq!(scratch.value(briefly), json!([[[12.0, 13.0]], false]));

    let ran = scratch.probe(&["index", VIDEO, "--with", "objects"]);
    ran.succeeded();
    let stage = ran.stderr.lines().find(|line| line.contains("stage detecting objects")).unwrap();
    let looks: usize = stage.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(looks <= 30, "one for each chunk, and four a second while the sign slides: {stage}");

    let scratch = scratch.without_models();
    let spans = |call: &str| scratch.value(&format!("{call}.map(|o| [o.start, o.end])"));
    assert_near(&spans(r#"track_objects("stop sign")"#), &VISITS, 1.0);
    assert_near(&spans(r#"track_objects(["clock", "dog"])"#), &[[0.0, 44.0]], 0.0);
    assert_near(&spans(r#"track_objects("stop sign", 12, 14)"#), &[[12.0, 14.0]], 0.0);
}

#[test]
fn an_unknown_label_and_a_missing_model_are_errors_and_never_a_count_of_nothing() {
    let scratch = Scratch::new().without_models();
    for call in ["detect_objects(get_frame_at(1), LABELS);", "track_objects(LABELS);"] {
        let run =
            |labels: &str, flags: &[&str]| scratch.run(&call.replace("LABELS", labels), flags);
        run(r#"["car", "pedestrian"]"#, &[])
            .failed_with(&["no label \"pedestrian\"", "nearest are: person"]);
        run("[]", &[]).failed_with(&["`labels` must be"]);
        run(r#""car""#, &[]).failed_with(&["facebook/detr-resnet-50", "config.json", "--detector"]);
        run(r#""car""#, &["--detector", "."]).failed_with(&["has no config.json"]);
    }
}
