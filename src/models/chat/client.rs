//! Sending a request, and sending it again when that can help.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use ureq::http::Response;
use ureq::unversioned::multipart::Form;
use ureq::{Agent, AsSendBody};

use super::endpoint::{Dialect, Endpoint};
use super::failure::{ChatError, Fault, diagnose};
use super::message::{Message, Reply};
use super::{anthropic, ollama, openai};
use crate::base::Events;
use crate::base::text::abbreviate;
use crate::models::http;

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);
/// The most that OpenAI, vLLM and Ollama give.
const TOP_LOGPROBS: u32 = 20;

pub struct ChatClient {
    pub endpoint: Endpoint,
    /// The server has refused several in one request.
    pub(super) takes_one_picture: AtomicBool,
    /// The server has refused to give them, or its dialect has none.
    lacks_logprobs: AtomicBool,
    agent: Agent,
    events: Events,
}

impl ChatClient {
    pub fn new(endpoint: Endpoint, events: &Events) -> Self {
        // A redirect would carry Anthropic's key header to another host.
        let mut config = http::config().timeout_global(Some(endpoint.timeout)).max_redirects(0);
        if is_on_this_machine(&endpoint.url) {
            config = config.proxy(None);
        }
        Self {
            lacks_logprobs: (endpoint.dialect == Dialect::Anthropic).into(),
            endpoint,
            takes_one_picture: false.into(),
            agent: config.build().into(),
            events: events.clone(),
        }
    }

    pub fn complete(&self, messages: &[Message], max_tokens: u64) -> Result<Reply, ChatError> {
        Ok(self.persist(|| self.attempt(messages, max_tokens, false))?.0)
    }

    /// Also gives the log-probabilities of the reply's tokens, or null where the server has none.
    pub(super) fn complete_with_logprobs(
        &self,
        messages: &[Message],
        max_tokens: u64,
    ) -> Result<(Reply, Value), ChatError> {
        if !self.lacks_logprobs.load(Ordering::Relaxed) {
            match self.persist(|| self.attempt(messages, max_tokens, true)) {
                Err(error) if error.may_be_about_a_field => {}
                result => return result,
            }
        }
        let reply = self.complete(messages, max_tokens)?;
        self.lacks_logprobs.store(true, Ordering::Relaxed);
        Ok((reply, Value::Null))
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
        let mut attempt = 1;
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
            let backoff = FIRST_BACKOFF
                .mul_f64(f64::from(1 << (attempt - 1)) * (0.75 + fastrand::f64() / 2.0));
            let wait = error.retry_after.unwrap_or(backoff);
            if error.fault != Fault::Transient || attempt == MAX_ATTEMPTS {
                return Err(error);
            }
            if wait > MAX_RETRY_AFTER {
                error.message +=
                    &format!("; it asks for a wait of {} s, so try again later", wait.as_secs());
                return Err(error);
            }
            if wait.as_secs() >= 5 {
                self.events.note(format!("{error}; trying again in {} s", wait.as_secs()));
            }
            std::thread::sleep(wait);
            attempt += 1;
        }
    }

    fn attempt(
        &self,
        messages: &[Message],
        max_tokens: u64,
        wants_logprobs: bool,
    ) -> Result<(Reply, Value), ChatError> {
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
        let body = self.json_of(response, "raise --model-timeout")?;
        let reply = read_reply(&body).map_err(|cause| ChatError::new(Fault::Permanent, cause))?;
        let logprobs = body.pointer(openai::LOGPROBS).or(body.pointer(ollama::LOGPROBS));
        Ok((reply, logprobs.cloned().unwrap_or_default()))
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
                    "it cannot be reached ({error}); check the URL, and that the server is running"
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

/// A proxy's own loopback is another machine's.
fn is_on_this_machine(url: &str) -> bool {
    let uri = url.parse::<ureq::http::Uri>();
    uri.is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
}
