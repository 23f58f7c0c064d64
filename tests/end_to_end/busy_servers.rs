//! Servers that want a smaller request, or a later one.

use serde_json::json;

use crate::mock::{Answer, Mock, Request, answer, cell, says};
use crate::scratch::{Scratch, VIDEO};

fn refusal(status: u16, message: &str) -> Answer {
    answer(status, json!({"error": {"message": message}}))
}

/// Gemini gives its wait in the body alone.
pub fn busy_for(delay: &'static str) -> Mock {
    let details =
        json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]);
    Mock::new(move |_, _| answer(429, json!([{"error": {"message": "Quota", "details": details}}])))
}

#[test]
fn a_request_that_is_too_large_shrinks() {
    for (status, message) in [
        (429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538."),
        (400, "max_tokens=8192 cannot be greater than max_model_len=2000."),
        (400, "input length and `max_tokens` exceed context limit: 9 + 8192 > 2000"),
        (413, "Too large"),
    ] {
        let llm = Mock::new(move |_, request| match request.limit() {
            2000.. => refusal(status, message),
            _ if request.last_text() == "Hi" => says("Hello"),
            _ => says(&cell(r#"final_answer(llm_query("Hi"));"#)),
        });
        let ran = Scratch::new().probe(&[&["ask", VIDEO, "What?"][..], &llm.as_llm()].concat());
        assert_eq!(ran.succeeded(), "Hello", "{message}");
        let limits: Vec<u64> = llm.requests().iter().map(Request::limit).collect();
        assert_eq!(limits[..4], [8192, 4096, 2048, 1024]);
    }
}

#[test]
fn frames_that_overflow_the_context_are_asked_about_in_groups() {
    let vlm = Mock::new(|_, request| match request.pictures().len() {
        4.. => refusal(400, "The prompt (length 9) is longer than the maximum model length of 8."),
        3 => says("A"),
        _ => says("B"),
    });
    let script = r#"let frames = [1, 2, 3, 4, 5].map(|t| get_frame_at(t));
        final_answer([vlm_query("?", frames), vlm_choose("?", ["x", "y"], frames).probabilities]);"#;
    let ran = Scratch::new().run(script, &[&vlm.as_vlm()[..], &["--json"]].concat());
    assert_eq!(ran.json()["answer"], json!(["[1.0s][2.0s][3.0s] A\n[4.0s][5.0s] B", [0.6, 0.4]]));
    ran.said(&["5 frames are too much at once"]);
}

#[test]
fn no_wait_is_begun_that_would_outlast_the_budget() {
    let mock = busy_for("119s");
    let flags = [&mock.as_llm()[..], &mock.as_vlm(), &["--max-seconds", "100"]].concat();
    let causes = ["429: Quota", "119.0 s (--max-seconds)"];
    for script in [r#"llm_query("?")"#, r#"vlm_query("?", get_frame_at(1))"#] {
        Scratch::new().run(script, &flags).failed_with(&causes);
    }
    Scratch::new().probe(&[&["ask", VIDEO, "What?"], &flags[..]].concat()).failed_with(&causes);
    assert_eq!(mock.requests().len(), 3);
}
