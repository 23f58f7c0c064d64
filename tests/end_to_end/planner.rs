//! `probe ask` with no LLM, and the real models.

use serde_json::{Value, json};

use crate::scratch::{Scratch, VIDEO};
use crate::screen_text::ocr;

fn scratch_with(video: &str) -> Scratch {
    let scratch = Scratch::unindexed().with_variable("PROBE_OCR", ocr().to_str().unwrap());
    scratch.copy(video, video);
    scratch
}

fn ask(scratch: &Scratch, video: &str, question: &str) -> Value {
    scratch.probe(&["ask", video, question, "--json"]).json()
}

#[track_caller]
fn assert_says(run: &Value, words: &str) {
    assert!(run["answer"].as_str().unwrap_or_default().to_lowercase().contains(words), "{run}");
}

#[test]
fn things_are_found_counted_and_ordered() {
    let scratch = scratch_with(VIDEO);
    let when = ask(&scratch, VIDEO, "Wann sieht man den roten Kreis?");
    assert_eq!(when["evidence"], json!([[0.0, 3.0], [15.0, 18.4]]), "{when}");
    assert_eq!(ask(&scratch, VIDEO, "how many times do we see the red circle")["answer"], 2);
    assert_says(&ask(&scratch, VIDEO, "the moon or the triangle, which comes first?"), "triangle");
}

#[test]
fn the_right_order_is_picked_among_options() {
    let orders =
        ["the moon -> a triangle -> a red circle", "a red circle -> a triangle -> the moon"];
    let asked = ["ask", VIDEO, "In which order do they appear?", "--json"];
    let options = ["--option", orders[0], "--option", orders[1]];
    let run = scratch_with(VIDEO).probe(&[&asked[..], &options].concat()).json();
    assert_eq!(run["answer"], "B", "{run}");
}

#[test]
fn a_stated_time_is_where_it_looks() {
    let scratch = scratch_with(VIDEO);
    let run = ask(&scratch, VIDEO, "What colour is the background at 0:04?");
    assert_says(&run, "yellow");
    assert_eq!(run["evidence"], json!([[4.0, 4.0]]));
    let late = ask(&scratch, VIDEO, "What is happening at 5:25?");
    assert_eq!(late["answer"], Value::Null);
    assert!(late["note"].as_str().unwrap().contains("The video ends at 0:44"), "{late}");
}

#[test]
fn what_is_not_there_is_not_described() {
    let (scratch, question) = (scratch_with(VIDEO), "What breed is the dog that comes in?");
    let shown = scratch.probe(&["ask", VIDEO, question]);
    assert!(shown.succeeded().starts_with("I did not find that. I looked for"), "{shown:?}");
    assert_says(&ask(&scratch, VIDEO, "is there a horse anywhere"), "no");

    let options = ["--option", "a poodle", "--option", "a collie", "--json"];
    let forced = scratch.probe(&[&["ask", VIDEO, question], &options[..]].concat()).json();
    assert!(["A", "B"].contains(&forced["answer"].as_str().unwrap()), "{forced}");
}

#[test]
fn speech_and_slides_are_quoted_and_the_run_replays() {
    let scratch = scratch_with(VIDEO);
    let asked = ["ask", VIDEO, "Who said that it was the hardest to paint?", "--json"];
    let said = scratch.probe(&[&asked[..], &["--record", "run.jsonl"]].concat()).json();
    assert_says(&said, "mara");
    assert_eq!(said["strategy"], "planner");
    assert_says(&ask(&scratch, VIDEO, "Read me the title of the slide at 0:10"), "budget 2031");
    assert_says(&ask(&scratch, VIDEO, "What total is written on the slide?"), "740");

    let replayed = scratch.without_models().probe(&["replay", "run.jsonl", "--json"]).json();
    assert_eq!(replayed["answer"], said["answer"]);
}

#[test]
fn a_file_with_only_sound_is_answered_by_ear() {
    let scratch = scratch_with("clips/beeps.mp3");
    scratch.write("clips/beeps.srt", "1\n00:00:00,200 --> 00:00:01,800\nI grew up in Lisbon.\n");
    assert_says(&ask(&scratch, "clips/beeps.mp3", "where did she grow up"), "lisbon");
    let absent = ask(&scratch, "clips/beeps.mp3", "What colour is the car?");
    assert!(absent["answer"].is_null() && absent["note"].is_string(), "{absent}");
}

#[test]
fn a_question_stays_text_in_the_cell() {
    let scratch = scratch_with(VIDEO);
    let run = ask(&scratch, VIDEO, "When does she say \"a\\\"); print(`${6 * 7}`); //\"?");
    assert_eq!((&run["output"], &run["error"]), (&json!(""), &Value::Null), "{run}");
    scratch.probe(&["ask", VIDEO, "??"]).failed_with(&["the question is empty"]);
    scratch.probe(&["ask", VIDEO, &"why ".repeat(201)]).failed_with(&["the limit is 200"]);
}

#[test]
fn a_part_that_is_seen_is_found_without_a_model_for_text() {
    let scratch = Scratch::new().with_variable("PROBE_OCR", "no such model");
    let found = scratch.value(r#"find_part("during", "the green triangle", 0).start"#);
    assert!((found.as_f64().unwrap() - 6.2).abs() < 0.1, "{found}");
    let absent = scratch.value(r#"find_part("during", "an elephant", 0).note"#);
    assert_eq!(absent, r#"I looked for "an elephant" in the whole video."#);
    let title = r#"find_part("during", "the slide about elephants", 0)"#;
    scratch.run(title, &[]).failed_with(&["no such model"]);
}
