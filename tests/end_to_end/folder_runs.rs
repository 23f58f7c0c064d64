//! Scripts and questions over a folder, and their recordings.

use serde_json::{Value, json};

use crate::mock::{Mock, cell};
use crate::scratch::{Scratch, VIDEO, fixture};

const SHAPES: &str = "art/shapes.mp4";
const FIELD: &str = "field.mp4";

/// The video of shapes with its subtitles and its index, a ball in a field, and a broken file.
pub fn library() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(VIDEO, "videos/art/shapes.mp4");
    scratch.copy("shapes.srt", "videos/art/shapes.srt");
    scratch.copy("formats/index-1.probe", "videos/art/shapes.mp4.probe");
    scratch.copy("one-shot.mp4", "videos/field.mp4");
    scratch.write("videos/broken.mp4", "no video");
    scratch
}

#[track_caller]
fn value(scratch: &Scratch, code: &str) -> Value {
    scratch.probe(&["run", "videos", "-e", &format!("print(to_json({{ {code} }}));")]).json()
}

#[test]
fn a_script_moves_among_the_videos_and_what_it_finds_names_its_own() {
    let scratch = library();
    assert_eq!(value(&scratch, "get_videos().map(|video| video.name)"), json!([SHAPES, FIELD]));
    let code = r#"let hit = search_all("a green triangle")[0];
        use_video("field.mp4");
        let own = [get_shots().len(), get_frame_at(1).video, zoom(hit, 0, 2)[0].video];
        use_video("shapes.mp4");
        [hit.video, hit.start, own, get_shots().len(), find_times("money").len()]"#;
    assert_eq!(value(&scratch, code), json!([SHAPES, 6.2, [1, FIELD, SHAPES], 7, 1]));
    let apart = r#"merge_spans([[1, 2, "b"], [2, 3, "a"], [10, 11, "a"], [2, 4, "b"]]).map(|s| [s.video, s.end])"#;
    assert_eq!(value(&scratch, apart), json!([["a", 3], ["a", 11], ["b", 4]]));

    let run = |code| scratch.probe(&["run", "videos", "-e", code]);
    run("get_shots();").failed_with(&["none is chosen", "use_video"]);
    run(r#"use_video("feild.mp4");"#).failed_with(&["no video", r#"such as "field.mp4""#]);
    run(r#"use_video("broken.mp4");"#).failed_with(&["is left out", "not a video"]);
    run(r#"use_video("../shapes.mp4");"#).failed_with(&["no video"]);
    scratch.copy("formats/index-1-sound.probe", "videos/gone.flac.probe");
    let listed = run("print(get_videos().len());");
    listed.said(&["gone.flac.probe is left out", "delete the index"]);
    assert_eq!(listed.succeeded(), "2");
    let cells = "use_video(\"field.mp4\");\n// --- next cell ---\nprint(#get_shots())";
    let lua = scratch.pipe(&["repl", "videos", "--lang", "lua"], cells);
    assert!(lua.succeeded().ends_with('1'), "{lua:?}");
}

#[test]
fn an_llm_s_run_over_a_folder_is_recorded_replayed_and_reported() {
    let llm = Mock::scripted(&[
        cell(
            r#"let hit = search_all("money", 1, "subtitles")[0]; use_video(hit); print(get_shots().len());"#,
        ),
        cell("final_answer(hit.video, [hit]);"),
    ]);
    let scratch = library();
    let question =
        ["ask", "videos", "Where is money mentioned?", "--json", "--record", "run.jsonl"];
    let result = scratch.probe(&[&question[..], &llm.as_llm()].concat()).json();
    let cited = json!([{"video": SHAPES, "start": 9.5, "end": 11.5}]);
    assert_eq!((&result["answer"], &result["evidence"]), (&json!(SHAPES), &cited));
    assert!(llm.requests()[0].last_text().contains(FIELD));

    assert_eq!(
        scratch.probe(&["replay", "run.jsonl", "--video", "videos", "--json"]).json()["evidence"],
        cited
    );
    scratch
        .probe(&["replay", "run.jsonl", "--video", VIDEO])
        .failed_with(&["recorded on the folder"]);
    scratch.probe(&["report", "run.jsonl", "-o", "run.html"]).succeeded();
    assert!(scratch.read("run.html").contains(r#"data-video="videos/art/shapes.mp4""#));
}

#[test]
fn the_stored_recording_of_format_2_replays_with_no_video_and_no_model() {
    let (scratch, recording) =
        (Scratch::new().without_models(), fixture("recordings/folder.jsonl"));
    let replayed = scratch.probe(&["replay", recording.to_str().unwrap(), "--json"]).json();
    assert_eq!(replayed["evidence"], json!([{"video": SHAPES, "start": 6.2, "end": 9.0}]));
}

#[test]
fn the_planner_answers_which_videos_how_many_and_what_in_the_one_that_fits() {
    let scratch = library();
    let ask = |question| scratch.probe(&["ask", "videos", question, "--json"]).json();
    let which = ask("Which of my videos show a triangle?");
    assert_eq!(
        (&which["answer"], &which["evidence"][0]["video"]),
        (&json!(SHAPES), &json!(SHAPES))
    );
    assert_eq!(ask("Which of these show a triangle?")["answer"], SHAPES);
    assert_eq!(ask("How many clips mention money?")["answer"], 1);
    assert_eq!(ask("Which videos show an elephant?")["answer"], Value::Null);
    let colour = ask("What colour is the triangle?");
    assert!(colour["answer"].as_str().unwrap().to_lowercase().contains("green"), "{colour}");
    assert_eq!(colour["evidence"][0]["video"], SHAPES);
}

#[test]
fn the_planner_keeps_to_the_video_or_the_subfolder_that_is_named() {
    let scratch = library();
    scratch.copy("one-shot.mp4", "videos/Summer trip/day one.mp4");
    let ask = |question| scratch.probe(&["ask", "videos", question, "--json"]);
    assert_eq!(ask("Which videos in art show a triangle?").json()["answer"], SHAPES);
    let elsewhere = ask("Which videos in Summer trip show a triangle?").json();
    assert_eq!(elsewhere["answer"], Value::Null);
    assert!(elsewhere["note"].as_str().unwrap().contains("1 video in Summer trip"), "{elsewhere}");
    assert_eq!(ask("How many videos are in the art folder?").json()["answer"], 1);
    assert_eq!(ask("Which video is the longest?").json()["answer"], SHAPES);
    let named = ask("In day one, what colour is the ball?").json();
    assert_eq!(named["evidence"][0]["video"], "Summer trip/day one.mp4", "{named}");
    scratch
        .probe(&["ask", "videos", "In holiday.mp4, what colour is the triangle?"])
        .failed_with(&["\"holiday.mp4\"", "not among"]);
}

#[test]
fn a_kind_of_thing_is_also_sought_by_its_members() {
    let scratch = library();
    let ran = scratch.probe(&[
        "ask",
        "videos",
        "Which videos show an animal?",
        "--json",
        "--record",
        "run.jsonl",
    ]);
    assert_eq!(ran.json()["answer"], Value::Null);
    let recording = scratch.read("run.jsonl");
    assert!(recording.contains(r#""a dog""#) && recording.contains(r#""an elephant""#));
}
