//! Sorting a server's complaints by what can be done about them. The body decides before the
//! status does: a 429 can be permanent, a 500 can be the caller's fault, and a 200 can be a failure.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::http::Response;

use crate::base::text::abbreviate;
use crate::models::http::header;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Worth another attempt.
    Transient,
    /// The messages are longer than the model's context.
    ContextFull,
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

const CONTEXT_FULL: [&str; 7] = [
    "context_length_exceeded",
    "exceed_context_size",
    "prompt is too long",
    "maximum context length",
    "exceeds the context",
    "exceeds the available context",
    "exceeds the maximum number of tokens",
];
const TOO_MANY: [&str; 8] =
    ["at most", "too many", "only one", "only 1", "more than", "multiple", "single", "maximum of"];
const HOPELESS: [&str; 2] = ["insufficient_quota", "mmproj"];

/// The failure that a response reports, if any.
pub(super) fn diagnose(
    response: &Response<String>,
    body: &Value,
    key_variable: &str,
) -> Option<ChatError> {
    // Gemini wraps its errors in an array, and OpenRouter may put one inside a choice.
    let error = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null());
    let status = match response.status().is_success() {
        true => error?["code"].as_u64().unwrap_or(200),
        false => response.status().as_u16().into(),
    };
    let details = error.unwrap_or(body);
    let said =
        [&details["message"], &details["detail"], details].into_iter().find_map(Value::as_str);
    let said = abbreviate(said.unwrap_or(response.body()).trim(), 500);

    let text = response.body().to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let fault = match status {
        _ if mentions(&HOPELESS) => Fault::Permanent,
        _ if mentions(&CONTEXT_FULL) => Fault::ContextFull,
        400 | 422 | 500 if text.contains("image") && mentions(&TOO_MANY) => Fault::TooManyPictures,
        413 => Fault::TooManyPictures,
        408 | 409 | 429 | 500.. => Fault::Transient,
        _ => Fault::Permanent,
    };
    let remedy = match status {
        401 | 403 if !key_variable.is_empty() => format!("; check {key_variable}"),
        404 => "; check the model's name and the URL".to_owned(),
        _ => String::new(),
    };
    let message = format!("it answered {status}: {said}{remedy}");
    let may_be_about_a_field =
        text.contains("logprob") || (fault == Fault::Permanent && matches!(status, 400 | 422));
    Some(ChatError { fault, message, retry_after: retry_after(response), may_be_about_a_field })
}

fn retry_after(response: &Response<String>) -> Option<Duration> {
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(response, name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        httpdate::parse_http_date(header(response, "retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    seconds("retry-after-ms", 1e-3).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}
