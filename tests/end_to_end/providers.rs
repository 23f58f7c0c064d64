//! Each dialect and each fault, against a mock.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::mock::{Answer, Mock, answer, says};
use crate::scratch::{Ran, Scratch};

const BOTH: &str = r#"final_answer([llm_query([#{role: "system", content: "Be brief."}, #{role: "user", content: "Hi"}]), vlm_query("What?", get_frame_at(1))]);"#;

/// Runs `BOTH` with a provider's model as the LLM and the VLM. Returns the usage and the two requests.
fn through(model: &str, variables: [&str; 2], reply: Value) -> (Value, Vec<crate::mock::Request>) {
    let mock = Mock::new(move |_, _| answer(200, reply.clone()));
    let scratch = Scratch::new()
        .with_variable(variables[0], &mock.url)
        .with_variable(variables[1], "sk-secret");
    let result = scratch
        .run(BOTH, &["--llm", model, "--vlm", model, "--json", "--record", "run.jsonl"])
        .json();
    assert_eq!(result["answer"], json!(["Hello", "Hello"]));
    assert!(!scratch.read("run.jsonl").contains("sk-secret"));
    (result["usage"]["llm"].clone(), mock.requests())
}

fn keys(body: &Value) -> Vec<&str> {
    body.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn openai_and_its_imitators_get_only_the_fields_that_they_accept() {
    let reply: Value = serde_json::from_str(&says("Hello").body).unwrap();
    for (model, variables, limit) in [
        ("openai/gpt", ["OPENAI_BASE_URL", "OPENAI_API_KEY"], "max_completion_tokens"),
        ("gemini/flash", ["GEMINI_BASE_URL", "GEMINI_API_KEY"], "max_tokens"),
        ("openrouter/maker/model", ["OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"], "max_tokens"),
    ] {
        let (usage, requests) = through(model, variables, reply.clone());
        assert_eq!(
            usage,
            json!({"calls": 1, "input": 100, "cached": 40, "output": 10, "reused": 0})
        );
        assert_eq!(
            (requests[0].path.as_str(), keys(&requests[0].body)),
            ("/chat/completions", vec![limit, "messages", "model"])
        );
        assert_eq!(requests[0].body["model"], model.split_once('/').unwrap().1);
        assert_eq!(
            requests[0].body["messages"][0],
            json!({"role": "system", "content": "Be brief."})
        );
        assert!(requests[0].headers.contains("authorization: bearer sk-secret"));
        assert_eq!(requests[1].pictures()[0].dimensions(), (480, 270));
    }
}

#[test]
fn anthropic_gets_its_own_dialect_and_a_cached_prefix() {
    let usage = json!({"input_tokens": 5, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 75, "output_tokens": 9});
    let reply = json!({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hello"}], "usage": usage});
    let (usage, requests) =
        through("anthropic/claude", ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"], reply);
    assert_eq!(
        usage,
        json!({"calls": 1, "input": 100, "cached": 75, "cache_writes": 20, "output": 9, "reused": 0})
    );
    assert_eq!(
        (requests[0].path.as_str(), keys(&requests[0].body)),
        ("/v1/messages", vec!["cache_control", "max_tokens", "messages", "model", "system"])
    );
    assert!(
        requests[0].headers.contains("x-api-key: sk-secret")
            && requests[0].headers.contains("anthropic-version: 2023-06-01")
    );
    assert_eq!(
        requests[0].body["messages"],
        json!([{"role": "user", "content": [{"type": "text", "text": "Hi"}]}])
    );
    assert_eq!(requests[1].body["messages"][0]["content"][0]["source"]["media_type"], "image/jpeg");
}

#[test]
fn ollama_is_told_its_context_and_not_to_truncate() {
    let reply = json!({"message": {"content": "Hello"}, "prompt_eval_count": 7, "eval_count": 2});
    let (usage, requests) = through("ollama/qwen:4b", ["OLLAMA_HOST", "UNUSED"], reply);
    assert_eq!((&usage["input"], requests[0].path.as_str()), (&json!(7), "/api/chat"));
    let body = &requests[1].body;
    assert_eq!(
        [&body["truncate"], &body["stream"], &body["options"]["num_ctx"]],
        [&json!(false), &json!(false), &json!(32768)]
    );
    assert_eq!(body["messages"][0]["images"].as_array().unwrap().len(), 1);
}

#[test]
fn ollama_gets_each_frame_with_its_time_and_is_asked_not_to_think_about_them() {
    let mock = Mock::new(|_, _| answer(200, json!({"message": {"content": "Hello"}})));
    let script = r#"llm_query("Hi"); vlm_query("When?", [get_frame_at(1), get_frame_at(4)]);"#;
    let scratch = Scratch::new().with_variable("OLLAMA_HOST", &mock.url);
    scratch.run(script, &["--llm", "ollama/m", "--vlm", "ollama/m"]).succeeded();
    let [text, frames] = [0, 1].map(|at| mock.requests()[at].body.clone());
    assert_eq!([&text["think"], &frames["think"]], [&Value::Null, &json!(false)]);
    let outline = |own: &Value| json!([own["content"], own["images"].as_array().unwrap().len()]);
    let messages: Value = frames["messages"].as_array().unwrap().iter().map(outline).collect();
    assert_eq!(messages, json!([["[1.0s]", 1], ["[4.0s]", 1], ["When?", 0]]));
}

#[test]
fn the_cost_counts_hidden_thinking_and_the_price_of_writing_to_a_cache() {
    let cell = crate::mock::cell("final_answer(1);");
    let anthropic = json!({
        "content": [{"type": "text", "text": cell}],
        "usage": {"input_tokens": 1_000_000, "cache_creation_input_tokens": 2_000_000},
    });
    let gemini = json!({
        "choices": [{"message": {"content": cell}}],
        "usage": {"prompt_tokens": 1_000_000, "completion_tokens": 10, "total_tokens": 3_000_000},
    });
    for (provider, reply, cost) in [("anthropic", anthropic, 14.0), ("gemini", gemini, 44.0)] {
        let mock = Mock::new(move |_, _| answer(200, reply.clone()));
        let scratch = Scratch::new()
            .with_variable(&format!("{}_BASE_URL", provider.to_uppercase()), &mock.url)
            .with_variable(&format!("{}_API_KEY", provider.to_uppercase()), "mock-key");
        scratch.write(
            "q.jsonl",
            r#"{"id": "1", "video": "shapes.mp4", "question": "?", "answer": 1}"#,
        );
        let flags = ["--llm", &format!("{provider}/m"), "--llm-prices", "4,1,20", "--json"];
        let summary =
            scratch.probe(&[&["eval", "q.jsonl", "--out", "out"], &flags[..]].concat()).json();
        assert_eq!(summary["metrics"]["cost"]["mean"], cost, "{provider}");
    }
}

fn ask(mock: &Mock, flags: &[&str]) -> Ran {
    let scratch = Scratch::new()
        .with_variable("PROBE_LLM_KEY", "sk-secret")
        .with_variable("OPENAI_API_KEY", "not-for-this-server");
    scratch.run(r#"print(llm_query("Hi"));"#, &[&mock.as_llm(), flags].concat())
}

#[test]
fn passing_faults_are_retried() {
    let mock = Mock::new(|number, _| match number {
        0 => Answer {
            header: Some(("retry-after-ms", "1")),
            ..answer(429, json!({"error": {"message": "slow down"}}))
        },
        1 => Answer {
            header: Some(("retry-after", "0")),
            ..answer(529, json!({"error": {"message": "overloaded"}}))
        },
        2 => answer(200, json!({"error": {"code": 502, "message": "upstream"}})),
        _ => says("Hello"),
    });
    assert_eq!(ask(&mock, &[]).succeeded(), "Hello");
    assert!(mock.requests().iter().all(|request| request.path == "/v1/chat/completions"
        && !request.headers.contains("not-for-this-server")));

    let down = Mock::new(|_, _| Answer {
        header: Some(("retry-after", "0")),
        ..answer(503, json!({"error": "loading"}))
    });
    ask(&down, &[]).failed_with(&["503: loading"]);
    assert_eq!(down.requests().len(), 4);
}

#[test]
fn lasting_faults_are_shown_at_once_and_without_the_key() {
    type Respond = fn() -> Answer;
    let cases: [(Respond, &str); 8] = [
        (
            || answer(401, json!({"error": {"message": "Wrong key sk-secret"}})),
            "401: Wrong key [key]; check PROBE_LLM_KEY",
        ),
        (
            || {
                answer(
                    429,
                    json!({"error": {"type": "insufficient_quota", "message": "No credit"}}),
                )
            },
            "No credit",
        ),
        (|| answer(400, json!([{"error": {"message": "Unknown name"}}])), "400: Unknown name"),
        (|| answer(422, json!({"detail": "Unexpected field"})), "Unexpected field"),
        (|| answer(500, json!({"error": {"message": "provide the mmproj"}})), "mmproj"),
        (
            || {
                answer(
                    200,
                    json!({"choices": [{"message": {"content": null, "refusal": "I cannot"}}]}),
                )
            },
            "refused: I cannot",
        ),
        (|| Answer { body: "<html>".into(), ..says("") }, "not JSON"),
        (
            || Answer { header: Some(("retry-after", "3600")), ..answer(429, json!({})) },
            "a wait of 3600 s",
        ),
    ];
    for (respond, phrase) in cases {
        let mock = Mock::new(move |_, _| respond());
        ask(&mock, &[]).failed_with(&[phrase]);
        assert_eq!(mock.requests().len(), 1, "{phrase}");
    }
    let silent = Mock::new(|_, _| {
        std::thread::sleep(Duration::from_secs(60));
        says("too late")
    });
    ask(&silent, &["--model-timeout", "0.3"]).failed_with(&["timed out", "--model-timeout"]);
    Scratch::new().run("1", &["--llm", "openai/gpt"]).failed_with(&["set OPENAI_API_KEY"]);
    Scratch::new().run("1", &["--llm", "gpt"]).failed_with(&["needs --llm-url"]);
}

#[test]
fn a_server_that_takes_one_picture_is_asked_about_each() {
    let vlm = Mock::new(|_, request| match &request.pictures()[..] {
        [picture] => says(if picture[(0, 0)][2] > 200 { "white" } else { "yellow" }),
        _ => answer(400, json!({"message": "At most 1 image(s) may be provided in one prompt."})),
    });
    let ran = Scratch::new().run(
        r#"for i in 0..2 { print(vlm_query("Colour?", get_frames(0, 6, 2))); }"#,
        &vlm.as_vlm(),
    );
    assert_eq!(ran.succeeded(), ["[1.5s] white\n[4.5s] yellow"; 2].join("\n"));
    assert_eq!(vlm.requests().len(), 5, "the limit is learnt once");
}

#[test]
fn a_batch_runs_concurrently_and_answers_in_order() {
    let (arrived, all_here) = (Mutex::new(0), Condvar::new());
    let vlm = Mock::new(move |_, request| {
        let mut count = arrived.lock().unwrap();
        *count += 1;
        all_here.notify_all();
        let (_count, wait) = all_here
            .wait_timeout_while(count, Duration::from_secs(20), |count| *count < 3)
            .unwrap();
        says(&if wait.timed_out() {
            "alone".into()
        } else {
            format!(
                "{} of {}",
                request.last_text().split(' ').next_back().unwrap(),
                request.pictures().len()
            )
        })
    });
    let script = r#"print(vlm_query_batch([["a", get_frame_at(1)], ["b", get_clip(0, 8)], ["c", zoom(4, 1, 2)]]));"#;
    assert_eq!(
        Scratch::new().run(script, &vlm.as_vlm()).succeeded(),
        r#"["a of 1", "b of 8", "c of 2"]"#
    );
}
