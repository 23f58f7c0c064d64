//! Sending a request, and sending it again when that can help.

use std::sync::atomic::Ordering;

use serde_json::Value;
use ureq::http::Response;
use ureq::unversioned::multipart::Form;
use ureq::{Agent, AsSendBody};

use super::endpoint::{Dialect, Endpoint};
use super::failure::{ChatError, Fault, diagnose};
use super::habits::Habits;
use super::message::{Completion, Message, Reply, Tokens};
use super::{anthropic, ollama, openai};
use crate::base::Events;
use crate::base::text::abbreviate;
use crate::models::http;
use crate::models::patience::Retries;

/// The most that OpenAI, vLLM and Ollama give.
const TOP_LOGPROBS: u32 = 20;

pub struct ChatClient {
    pub endpoint: Endpoint,
    pub(super) habits: Habits,
    agent: Agent,
    pub(super) events: Events,
}

#[derive(Clone, Copy)]
pub struct ChatRequest<'a> {
    pub messages: &'a [Message],
    pub max_tokens: u64,
    /// They are left out where the server has none.
    pub wants_logprobs: bool,
}

impl<'a> ChatRequest<'a> {
    pub fn new(messages: &'a [Message], max_tokens: u64) -> Self {
        Self { messages, max_tokens, wants_logprobs: false }
    }
}

impl ChatClient {
    pub fn new(endpoint: Endpoint, events: &Events) -> Self {
        let config = http::config(endpoint.proxy.clone()).timeout_global(Some(endpoint.timeout));
        let (habits, agent) = (Habits::expected_of(&endpoint), config.build().into());
        Self { endpoint, habits, agent, events: events.clone() }
    }

    pub(super) fn send(&self, request: ChatRequest<'_>) -> Result<Completion, ChatError> {
        let lacks_logprobs = &self.habits.lacks_logprobs;
        if request.wants_logprobs && !lacks_logprobs.load(Ordering::Relaxed) {
            match self.persist(|| self.attempt(request)) {
                Err(error) if error.may_be_about_a_field => {}
                result => return result,
            }
        }
        let plain = ChatRequest { wants_logprobs: false, ..request };
        let completion = self.persist(|| self.attempt(plain))?;
        lacks_logprobs.fetch_or(request.wants_logprobs, Ordering::Relaxed);
        Ok(completion)
    }

    /// Posts a form, to which the model's name is added, and returns the JSON that answers it.
    pub fn upload<'a>(
        &'a self,
        path: &str,
        form: impl Fn() -> Result<Form<'a>, ureq::Error>,
    ) -> Result<Value, ChatError> {
        self.persist(|| {
            let form = form().map(|form| form.text("model", &self.endpoint.model));
            self.json_of(form.and_then(|form| self.post(path, None, form)), "try again later")
        })
    }

    fn persist<T>(&self, request: impl Fn() -> Result<T, ChatError>) -> Result<T, ChatError> {
        let mut retries = Retries::default();
        loop {
            let mut error = match request() {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let Endpoint { name, url, .. } = &self.endpoint;
            // A password in the URL is a key too.
            let place = url.rsplit_once('@').map_or(url.as_str(), |(_, place)| place);
            error.message = self
                .endpoint
                .redact(&format!("the model {name} at {place} failed: {}", error.message));
            if error.fault != Fault::Transient {
                return Err(error);
            }
            if let Err(reason) = retries.wait_after(&error.message, error.retry_after, &self.events)
            {
                error.message += &format!("; {reason}");
                return Err(error);
            }
        }
    }

    fn attempt(&self, request: ChatRequest<'_>) -> Result<Completion, ChatError> {
        let ChatRequest { messages, max_tokens, wants_logprobs } = request;
        let endpoint = &self.endpoint;
        let (path, mut request, read_reply): (_, _, fn(&Value) -> _) = match endpoint.dialect {
            Dialect::OpenAi | Dialect::Compatible => {
                (openai::PATH, openai::request(endpoint, messages, max_tokens), openai::reply)
            }
            Dialect::Anthropic => (
                anthropic::PATH,
                anthropic::request(endpoint, messages, max_tokens),
                anthropic::reply,
            ),
            Dialect::Ollama => {
                (ollama::PATH, ollama::request(endpoint, messages, max_tokens), ollama::reply)
            }
        };
        if wants_logprobs {
            (request["logprobs"], request["top_logprobs"]) = (true.into(), TOP_LOGPROBS.into());
        }
        let response = self.post(path, Some("application/json"), request.to_string());
        match self.json_of(response, "raise --model-timeout") {
            Ok(body) => read_reply(&body).map_err(|cause| ChatError::new(Fault::Permanent, cause)),
            Err(error) if error.fault == Fault::CutOff => {
                Ok(Completion::new(Reply::new("", Tokens::default(), true), true, Value::Null))
            }
            Err(error) => Err(error),
        }
    }

    fn json_of(
        &self,
        response: Result<Response<String>, ureq::Error>,
        timeout_remedy: &str,
    ) -> Result<Value, ChatError> {
        let endpoint = &self.endpoint;
        let response = response.map_err(|error| match error {
            // The server may still be working on it, and would charge for a second one.
            ureq::Error::Timeout(ureq::Timeout::Global) => ChatError::new(
                Fault::Permanent,
                format!(
                    "it timed out after {} s; {timeout_remedy}",
                    endpoint.timeout.as_secs_f64()
                ),
            ),
            error => ChatError::new(
                Fault::Transient,
                format!(
                    "it cannot be reached{} ({error}); check the URL, and that the server is running", http::route(endpoint.proxy.as_ref())
                ),
            ),
        })?;
        let body: Value = serde_json::from_str(response.body()).unwrap_or_default();
        if let Some(error) = diagnose(&response, &body, &endpoint.key_variable) {
            return Err(error);
        }
        if body.is_null() {
            let answer = abbreviate(response.body(), 200);
            let message = format!("its answer is not JSON: {answer:?}; check the URL");
            return Err(ChatError::new(Fault::Permanent, message));
        }
        Ok(body)
    }

    /// A form brings its own `content_type`.
    fn post(
        &self,
        path: &str,
        content_type: Option<&str>,
        body: impl AsSendBody,
    ) -> Result<Response<String>, ureq::Error> {
        let mut request = self.agent.post(format!("{}{path}", self.endpoint.url));
        if let Some(content_type) = content_type {
            request = request.content_type(content_type);
        }
        let request = match (&self.endpoint.key, self.endpoint.dialect) {
            (Some(key), Dialect::Anthropic) => {
                request.header("x-api-key", key).header("anthropic-version", anthropic::VERSION)
            }
            (Some(key), _) => request.header("authorization", format!("Bearer {key}")),
            (None, _) => request,
        };
        let (head, mut body) = request.send(body)?.into_parts();
        let text = body.read_to_string()?;
        let text = if head.status.is_success() { text } else { self.endpoint.redact(&text) };
        Ok(Response::from_parts(head, text))
    }
}
