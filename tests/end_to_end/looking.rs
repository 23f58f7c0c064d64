//! `vlm_choose`, and the ways in which a VLM is shown frames.

use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, answer, says};
use crate::scratch::{Scratch, VIDEO, fixture};

const PETS: &str =
    r#"final_answer(vlm_choose("Which pet?", ["cat", "dog", "eel"], get_frames(0, 6, 2)));"#;
const TWICE: &str = r#"final_answer([1, 4].map(|t| vlm_choose("Red?", ["no", "yes"], get_frame_at(t)).probabilities));"#;

fn answer_of(scratch: &Scratch, script: &str, flags: &[&str]) -> Value {
    scratch.run(script, &[flags, &["--json"]].concat()).json()["answer"].take()
}

fn logprobs() -> Value {
    let rival = |token: &str, share: f64| json!({"token": token, "logprob": share.ln()});
    json!([{"token": "B", "top_logprobs": [rival("B", 0.6), rival("The", 0.2), rival("A", 0.2)]}])
}

#[test]
fn the_embedded_vlm_chooses_alike_with_a_cold_a_warm_and_a_damaged_cache() {
    let scratch = Scratch::new();
    let (cache, features) = (scratch.path("cache"), scratch.path("cache/probe/features"));
    let shared = std::env::var("XDG_CACHE_HOME").unwrap_or(env!("HOME").to_owned() + "/.cache");
    let models = std::env::var("HF_HOME").unwrap_or(shared + "/huggingface");
    let scratch = scratch
        .with_variable("HF_HOME", &models)
        .with_variable("XDG_CACHE_HOME", cache.to_str().unwrap());
    let script = r#"
        let frame = get_frame_at(4);
        final_answer([
            vlm_choose("What colour is the background?", ["black", "purple", "yellow"], frame),
            vlm_choose("Is the square red?", ["yes", "no"], frame),
            vlm_choose("Is the background yellow?", ["No", "Yes"], frame),
        ]);"#;
    let cold = answer_of(&scratch, script, &[]);
    for (chosen, (letter, at)) in
        cold.as_array().unwrap().iter().zip([("C", 2), ("B", 1), ("B", 1)])
    {
        assert_eq!(chosen["letter"], letter, "{cold}");
        assert!(chosen["probabilities"][at].as_f64().unwrap() > 0.6, "{cold}");
    }
    assert_eq!(answer_of(&scratch, script, &[]), cold);
    let stored = fs::read_dir(features).unwrap().next().unwrap().unwrap().path();
    fs::write(stored, "damaged").unwrap();
    assert_eq!(answer_of(&scratch, script, &[]), cold);
}

#[test]
fn the_embedded_vlm_gives_one_reply_about_frames_together_and_reads_tiles() {
    let script = r#"final_answer([
        vlm_query("What shapes are shown?", [get_frame_at(1), get_frame_at(4)], #{together: true, max_tokens: 6}),
        vlm_query("What is the total?", get_frame_at(10), #{tiles: 2, max_tokens: 16}),
    ]);"#;
    let replies = answer_of(&Scratch::new(), script, &[]);
    let [together, total] = [0, 1].map(|at| replies[at].as_str().unwrap());
    assert!(!together.is_empty() && !together.contains("s]") && total.contains("740"), "{replies}");
}

#[test]
fn what_is_past_a_limit_is_refused_before_any_model_is_needed() {
    let scratch = Scratch::new().without_models();
    for (script, cause) in [
        (r#"vlm_choose("?", [], get_frame_at(1))"#, "1 to 26 options, not 0"),
        (r#"vlm_choose("?", "yes", get_frame_at(1))"#, "an array of strings"),
        (r#"vlm_choose("?", ["a", "b"], [])"#, "no frames"),
        (
            r#"vlm_choose("?", ["a", "b"], get_frames(0, 9, 33))"#,
            "32 frames and tiles in one prompt",
        ),
        (r#"vlm_query("?", get_frame_at(1), #{tiles: 5})"#, "past the limit of 4"),
        (r#"vlm_query("?", get_frames(0, 9, 2), #{tiles: 4, together: true})"#, "not 34"),
    ] {
        scratch.run(script, &[]).failed_with(&[cause]);
    }
}

#[test]
fn a_servers_log_probabilities_are_recorded_replayed_reused_and_reported() {
    let vlm = Mock::new(|_, _| {
        let choice = json!({"message": {"content": "B"}, "logprobs": {"content": logprobs()}});
        answer(200, json!({"choices": [choice]}))
    });
    let scratch = Scratch::new().without_models();
    let run =
        |script, flags: &[&str]| answer_of(&scratch, script, &[&vlm.as_vlm(), flags].concat());
    let expected = json!({"letter": "B", "probabilities": [0.25, 0.75, 0.0], "reply": "B"});
    assert_eq!(run(PETS, &["--record", "run.jsonl"]), expected);
    let request = &vlm.requests()[0];
    assert!(request.body["logprobs"] == true && request.body["top_logprobs"] == 20);
    assert!(request.pictures().len() == 2 && request.last_text().contains("\nC. eel\n"));

    assert_eq!(run(PETS, &["--reuse", "run.jsonl"]), expected);
    scratch.probe(&["replay", "run.jsonl"]).succeeded();
    assert_eq!(vlm.requests().len(), 1);
    run(&PETS.replace("eel", "elk"), &["--reuse", "run.jsonl"]);
    assert_eq!(vlm.requests().len(), 2);
    scratch.probe(&["report", "run.jsonl", "-o", "run.html"]).succeeded();
    assert!(scratch.read("run.html").contains(">0.750<"));
    let budget = [&vlm.as_vlm()[..], &["--max-vlm-calls", "1"]].concat();
    scratch.run(TWICE, &budget).failed_with(&["1 VLM calls is spent"]);
}

#[test]
fn ollama_gives_log_probabilities_and_anthropic_is_not_asked_for_them() {
    let vlm = Mock::new(|_, request| match request.path.as_str() {
        "/api/chat" => answer(200, json!({"message": {"content": "B"}, "logprobs": logprobs()})),
        _ => answer(200, json!({"content": [{"type": "text", "text": "The answer is **C**."}]})),
    });
    let scratch = Scratch::new()
        .with_variable("OLLAMA_HOST", &vlm.url)
        .with_variable("ANTHROPIC_BASE_URL", &vlm.url)
        .with_variable("ANTHROPIC_API_KEY", "mock-key");
    let probabilities = |name| answer_of(&scratch, PETS, &["--vlm", name])["probabilities"].take();
    assert_eq!(probabilities("ollama/mock"), json!([0.25, 0.75, 0.0]));
    assert_eq!(probabilities("anthropic/mock"), json!([0.0, 0.0, 1.0]));
    let asked: Vec<_> = vlm.requests().iter().map(|own| own.body["logprobs"] == true).collect();
    assert_eq!(asked, [true, false]);
}

#[test]
fn a_server_that_refuses_log_probabilities_is_asked_for_them_once() {
    let vlm = Mock::new(|number, request| match request.body.get("logprobs") {
        Some(_) => answer(400, json!({"error": {"message": "Unknown field."}})),
        None => says(if number == 1 { "Yes, it is." } else { "No." }),
    });
    assert_eq!(answer_of(&Scratch::new(), TWICE, &vlm.as_vlm()), json!([[0.0, 1.0], [1.0, 0.0]]));
    assert_eq!(vlm.requests().len(), 3);
}

#[test]
fn a_server_that_takes_one_picture_gives_the_mean_over_the_frames() {
    let vlm = Mock::new(|number, request| match request.pictures().len() {
        1 => says(["A", "C"][number % 2]),
        _ => answer(400, json!({"error": {"message": "At most 1 image may be provided."}})),
    });
    let chosen = answer_of(&Scratch::new(), PETS, &vlm.as_vlm());
    assert_eq!(chosen["probabilities"], json!([0.5, 0.0, 0.5]));
}

#[test]
fn a_reply_that_picks_nothing_gives_no_letter() {
    let reply = "A man is walking.";
    let vlm = Mock::scripted(&[reply]);
    let chosen = answer_of(&Scratch::new(), PETS, &vlm.as_vlm());
    assert_eq!(chosen, json!({"letter": null, "probabilities": [0.0, 0.0, 0.0], "reply": reply}));
    let script = r#"print(choose_option("?", ["x", "y"], get_frame_at(1)) == ());"#;
    assert_eq!(Scratch::new().run(script, &vlm.as_vlm()).succeeded(), "true");
}

#[test]
fn a_recording_of_the_former_default_vlm_is_reused_with_no_flag() {
    let recording = fixture("recordings/subtitle.jsonl");
    let script =
        r#"vlm_query("What shape is shown?", [get_frame_at(3.9), get_frame_at(5.3)], 20);"#;
    let flags = ["run", VIDEO, "-e", script, "--json", "--reuse", recording.to_str().unwrap()];
    let result = Scratch::new().without_models().probe(&flags).json();
    assert_eq!(result["usage"]["vlm"]["reused"], 1, "{result}");
}
