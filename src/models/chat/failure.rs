//! Sorting a server's complaints by what can be done about them. The body decides before the
//! status does: a 429 can be permanent, a 500 can be the caller's fault, and a 200 can be a failure.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;
use ureq::http::Response;

use crate::base::text::abbreviate;
use crate::models::http;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Worth another attempt.
    Transient,
    /// The request is too large: for the model's context, or for what the server takes at once.
    ContextFull,
    /// The model writes no reply as long as the request allows.
    LimitTooHigh,
    /// The reply reached its limit before it had any text.
    CutOff,
    /// The server takes fewer pictures in one request.
    TooManyPictures,
    Permanent,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ChatError {
    pub fault: Fault,
    pub(super) message: String,
    /// How long the server asked to be left alone.
    pub(super) retry_after: Option<Duration>,
    /// The request might pass without its optional fields. Not every server names the one it minds.
    pub(super) may_be_about_a_field: bool,
}

impl ChatError {
    pub(super) fn new(fault: Fault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into(), retry_after: None, may_be_about_a_field: false }
    }
}

const CONTEXT_FULL: [&str; 16] = [
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context limit",
    "context size",
    "context window",
    "exceeds the context",
    "exceeds the available context",
    "exceeds the maximum number of tokens",
    "maximum model length",
    "maximum prompt length",
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "tokens + `max_new_tokens`",
    // It is above a minute's allowance, so no wait helps.
    "request too large",
];
const LIMIT_NAMES: [&str; 5] =
    ["max_tokens", "max_completion_tokens", "max_new_tokens", "maxoutputtokens", "output tokens"];
const UNKNOWN_FIELD: [&str; 4] = ["unsupported parameter", "unrecognized", "unknown", "unexpected"];
const CUT_OFF: [&str; 1] = ["output limit was reached"];
const TOO_MANY: [&str; 8] =
    ["at most", "too many", "only one", "only 1", "more than", "multiple", "single", "maximum of"];
/// The last is in the names of Gemini's daily quotas, which come with a delay of seconds too.
const HOPELESS: [&str; 3] = ["insufficient_quota", "mmproj", "perdayper"];

/// The failure that a response reports, if any.
pub(super) fn diagnose(
    response: &Response<String>,
    body: &Value,
    key_variable: &str,
) -> Option<ChatError> {
    let error = error_in(body);
    let status = match response.status().is_success() {
        true => error?["code"].as_u64().unwrap_or(200),
        false => response.status().as_u16().into(),
    };
    let details = error.unwrap_or(body);
    let said = [words_of(details).unwrap_or(response.body()).trim().to_owned()]
        .into_iter()
        .chain(upstream_cause(details));
    let said = abbreviate(&said.collect::<Vec<_>>().join(": "), 500);

    let text = response.body().to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let fault = match status {
        _ if mentions(&HOPELESS) => Fault::Permanent,
        _ if mentions(&CUT_OFF) => Fault::CutOff,
        _ if mentions(&CONTEXT_FULL) => Fault::ContextFull,
        400 | 422 | 500 if text.contains("image") && mentions(&TOO_MANY) => Fault::TooManyPictures,
        // OpenRouter's 402 says how many tokens the credit is good for.
        400 | 402 | 416 | 422 if mentions(&LIMIT_NAMES) && !mentions(&UNKNOWN_FIELD) => {
            Fault::LimitTooHigh
        }
        413 => Fault::ContextFull,
        _ if http::is_transient(status) => Fault::Transient,
        _ => Fault::Permanent,
    };
    let remedy = match status {
        401 | 403 if !key_variable.is_empty() => format!("; check {key_variable}"),
        404 => "; check the model's name and the URL".to_owned(),
        _ => String::new(),
    };
    Some(ChatError {
        fault,
        message: format!("it answered {status}: {said}{remedy}"),
        retry_after: http::retry_after(response).or_else(|| delay_in(response.body())),
        may_be_about_a_field: text.contains("logprob")
            || (fault == Fault::Permanent && matches!(status, 400 | 422)),
    })
}

/// Gemini wraps its errors in an array, and OpenRouter may put one inside a choice.
fn error_in(body: &Value) -> Option<&Value> {
    [&body["error"], &body[0]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null())
}

fn words_of(error: &Value) -> Option<&str> {
    [&error["message"], &error["detail"], error].into_iter().find_map(Value::as_str)
}

/// OpenRouter passes on what the provider behind it said, which is often JSON in a string.
fn upstream_cause(error: &Value) -> Option<String> {
    let raw = match &error["metadata"]["raw"] {
        Value::Null => return None,
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        other => other.clone(),
    };
    let words = words_of(error_in(&raw).unwrap_or(&raw));
    Some(words.map_or_else(|| raw.to_string(), |words| words.trim().to_owned()))
}

/// Google's `RetryInfo`, wherever it is nested, or words such as "try again in 1m2.5s".
fn delay_in(body: &str) -> Option<Duration> {
    static DELAY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?i)(?:retryDelay[\\":\s]+|(?:retry|try again) in )((?:[\d.]+(?:ms|h|m|s))+)\b"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    let delays = DELAY.captures_iter(body).filter_map(|found| {
        Duration::try_from(found[1].parse::<jiff::SignedDuration>().ok()?).ok()
    });
    // `retryDelay` is rounded down from the figure in the words.
    delays.max()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(status: u16, body: Value) -> ChatError {
        let response = Response::builder().status(status).body(body.to_string()).unwrap();
        diagnose(&response, &body, "").unwrap()
    }

    #[test]
    fn complaints_are_sorted_by_their_remedy() {
        use Fault::*;
        for (status, message, fault) in [
            (429, "Request too large for m on tokens per min (TPM): Limit 30000", ContextFull),
            (429, "Rate limit reached for m on tokens per min (TPM): Limit 30000", Transient),
            (429, "This would exceed the rate limit of 8,000 output tokens per minute", Transient),
            (413, "<html>Entity Too Large</html>", ContextFull),
            (
                400,
                "The prompt (length 9) is longer than the maximum model length of 8",
                ContextFull,
            ),
            (400, "input length and `max_tokens` exceed context limit: 9 + 8 > 10", ContextFull),
            (
                400,
                "'max_tokens' is too large. This model's maximum context length is 8",
                ContextFull,
            ),
            (400, "max_tokens=8192 cannot be greater than max_model_len=8000", LimitTooHigh),
            (400, "max_tokens is too large: 6000. This model supports at most 4096", LimitTooHigh),
            (400, "Invalid max_tokens value, the valid range is [1, 8192]", LimitTooHigh),
            (402, "This request requires more credits, or fewer max_tokens", LimitTooHigh),
            (400, "Unsupported parameter: 'max_tokens'", Permanent),
            (400, "Could not finish because max_tokens or model output limit was reached", CutOff),
            (429, "GenerateRequestsPerDayPerProjectPerModel-FreeTier", Permanent),
            (429, "GenerateRequestsPerMinutePerProjectPerModel-FreeTier", Transient),
        ] {
            assert_eq!(
                of(status, json!({"error": {"message": message}})).fault,
                fault,
                "{message}"
            );
        }
    }

    #[test]
    fn a_delay_is_read_from_the_body() {
        let google =
            |message| json!([{"error": {"message": message, "details": [{"retryDelay": "7s"}]}}]);
        for (body, milliseconds) in [
            (google("Quota"), Some(7000)),
            (google("Please retry in 7.25s."), Some(7250)),
            (json!({"error": {"metadata": {"raw": google("Quota").to_string()}}}), Some(7000)),
            (json!({"error": "Please try again in 1m2.5s."}), Some(62_500)),
            (json!({"error": "Please try again in 20ms."}), Some(20)),
            (json!({"error": "Please try again in a while."}), None),
        ] {
            let delay = of(429, body.clone()).retry_after;
            assert_eq!(delay, milliseconds.map(Duration::from_millis), "{body}");
        }
    }

    #[test]
    fn the_cause_behind_a_router_is_shown() {
        let nested = json!({"error": {"message": "no system role"}});
        for raw in [json!("no system role"), json!(nested.to_string()), nested] {
            let body = json!({"error": {"message": "Provider failed", "metadata": {"raw": raw}}});
            assert_eq!(of(400, body).message, "it answered 400: Provider failed: no system role");
        }
    }
}
