//! Models that think before they answer, and replies that are no answer.

use serde_json::{Value, json};

use crate::mock::{Answer, Mock, Request, answer, cell, cut_off, says};
use crate::scratch::{Ran, Scratch, VIDEO};

const QUERIES: [&str; 3] = [
    r#"final_answer(llm_query("Red?"));"#,
    r#"final_answer(vlm_query("Red?", get_frame_at(1)));"#,
    r#"final_answer(check_each("Red?", [[0, 1]])[0].reply);"#,
];

fn run(scratch: &Scratch, mock: &Mock, script: &str, flags: &[&str]) -> Ran {
    scratch.run(script, &[&mock.as_llm()[..], &mock.as_vlm(), flags].concat())
}

fn ask(mock: &Mock, flags: &[&str]) -> Ran {
    Scratch::new().probe(&[&["ask", VIDEO, "Which colour?"], &mock.as_llm()[..], flags].concat())
}

fn limits(mock: &Mock) -> Vec<u64> {
    mock.requests().iter().map(Request::limit).collect()
}

/// It says `text` if it may take 12,000 tokens.
fn thinker(text: &str, otherwise: fn() -> Answer) -> Mock {
    let text = text.to_owned();
    Mock::new(move |_, request| if request.limit() >= 12_000 { says(&text) } else { otherwise() })
}

#[test]
fn a_draft_is_not_run_and_a_thought_is_not_the_reply() {
    let draft = cell(r#"final_answer("draft");"#);
    let llm = Mock::scripted(&[format!("{draft}\nNo.\n</think>\n\n{}", cell("final_answer(1);"))]);
    assert_eq!(ask(&llm, &[]).succeeded(), "1");
    for reply in ["<think>No, wait.</think>Yes", "No, wait.\n</think>\n\nYes"] {
        for script in QUERIES {
            assert_eq!(
                run(&Scratch::new(), &Mock::scripted(&[reply]), script, &[]).succeeded(),
                "Yes"
            );
        }
    }
}

#[test]
fn a_long_thought_gets_the_room_that_it_needs() {
    let as_openai =
        || answer(400, json!({"error": "max_tokens or model output limit was reached"}));
    let cuts: [fn() -> Answer; 4] =
        [|| cut_off(""), || cut_off("<think>No"), || cut_off("No, or"), as_openai];
    for cut in cuts {
        let llm = thinker(&cell("final_answer(1);"), cut);
        assert_eq!(ask(&llm, &[]).succeeded(), "1");
        assert_eq!(limits(&llm), [8192, 32_768]);
        for script in QUERIES {
            assert_eq!(run(&Scratch::new(), &thinker("Yes", cut), script, &[]).succeeded(), "Yes");
        }
    }
    let llm = thinker(&cell("final_answer(1);"), || cut_off(""));
    ask(&llm, &["--context-tokens", "400000", "--max-reply-tokens", "60000"]).succeeded();
    assert_eq!(limits(&llm), [60_000]);
}

#[test]
fn a_last_turn_that_is_cut_off_is_written_again() {
    let llm = thinker(&cell("final_answer(1);"), || cut_off("Red, or"));
    assert_eq!(ask(&llm, &["--max-turns", "1", "--json"]).json()["usage"]["turns"], 1);
}

#[test]
fn a_thought_is_not_paid_for_again_where_there_is_no_more_room() {
    let llm = Mock::new(|_, request| match request.limit() {
        8193.. => answer(400, json!({"error": "This model's maximum context length is 16000"})),
        _ => cut_off(""),
    });
    ask(&llm, &[]).failed_with(&["the LLM was cut off"]);
    assert_eq!(limits(&llm), [8192, 32_768, 16_384].repeat(3));
}

#[test]
fn the_room_is_found_once_and_the_lost_thought_is_counted() {
    let llm = thinker("Yes", || cut_off(""));
    let result =
        run(&Scratch::new(), &llm, r#"llm_query("a"); llm_query("b");"#, &["--json"]).json();
    assert_eq!(limits(&llm), [4096, 32_768, 32_768]);
    assert_eq!(result["usage"]["llm"]["output"], 30);
}

#[test]
fn a_scripts_own_limit_cuts_an_answer_but_not_a_thought() {
    let script = r#"for i in 0..2 { print(vlm_query("How many?", get_frame_at(i), 12)); }"#;
    let thinks = Mock::new(|_, request| match request.limit() {
        12 => cut_off("Is it 2, or"),
        _ => says("Is it 2, or 3?</think>3"),
    });
    assert_eq!(run(&Scratch::new(), &thinks, script, &[]).succeeded(), "3\n3");

    let rambles = Mock::new(|_, request| match request.limit() {
        12 => cut_off("3, namely"),
        _ => says("3, namely these."),
    });
    let ran = run(&Scratch::new(), &rambles, script, &[]);
    assert_eq!(ran.succeeded(), "3, namely\n3, namely");
    ran.said(&["cut off at 12 tokens"]);
    assert_eq!(limits(&rambles), [12, 32_768, 12]);
}

#[test]
fn an_empty_or_cut_off_reply_is_no_answer_and_is_not_reused() {
    type Respond = fn() -> Answer;
    let faults: [(Respond, &str); 4] = [
        (|| says(" "), "gave an empty reply"),
        (|| says("<think>Yes</think>"), "gave an empty reply"),
        (|| cut_off(""), "--max-reply-tokens"),
        (|| cut_off("Yes, unless"), "--max-reply-tokens"),
    ];
    for (fault, cause) in faults {
        for script in QUERIES {
            let scratch = Scratch::new();
            let mock = Mock::new(move |_, _| fault());
            run(&scratch, &mock, script, &["--record", "run.jsonl"]).failed_with(&[cause]);
            let again = run(&scratch, &Mock::scripted(&["No"]), script, &["--reuse", "run.jsonl"]);
            assert_eq!(again.succeeded(), "No");
        }
    }
    let llm = Mock::new(|_, _| cut_off(""));
    ask(&llm, &[]).failed_with(&["the LLM was cut off", "--max-reply-tokens"]);
    assert_eq!(limits(&llm), [8192, 32_768, 32_768, 32_768]);
}

#[test]
fn a_judges_draft_is_no_verdict() {
    let row = |judge: Mock| {
        let scratch = Scratch::new();
        let question = json!({"id": "1", "video": VIDEO, "question": "What?", "answer": "a ball"});
        scratch.write("q.jsonl", question.to_string());
        scratch.write("s.rhai", r#"final_answer("a box");"#);
        let flags = ["--script", "s.rhai", "--judge", "mock", "--judge-url", &judge.url];
        scratch.probe(&[&["eval", "q.jsonl", "--out", "out"], &flags[..]].concat());
        serde_json::from_str::<Value>(&scratch.read("out/results.jsonl")).unwrap()
    };
    let draft = || cut_off(r#"Perhaps {"matched": 1}, but"#);
    assert_eq!(row(thinker(r#"{"matched": 0}"#, draft))["verdict"]["matched"], 0);
    for judge in [Mock::new(move |_, _| draft()), Mock::scripted(&[r#"{"matched": 1}</think>"#])] {
        let row = row(judge);
        assert!(
            row["verdict"].is_null() && row["error"].to_string().contains("the judge"),
            "{row}"
        );
    }
}
