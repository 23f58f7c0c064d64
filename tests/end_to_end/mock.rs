//! A chat server on loopback.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// One `name: value` a line, in lower case.
    pub headers: String,
    /// Null unless `bytes` are JSON.
    pub body: Value,
    pub bytes: Vec<u8>,
}

impl Request {
    /// The text of the last message, in the OpenAI dialect.
    pub fn last_text(&self) -> String {
        match &self.body["messages"].as_array().unwrap().last().unwrap()["content"] {
            Value::Array(parts) => {
                parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join(" ")
            }
            text => text.as_str().unwrap().to_owned(),
        }
    }

    /// The limit on the reply, in the dialect of OpenAI's imitators.
    pub fn limit(&self) -> u64 {
        self.body["max_tokens"].as_u64().unwrap()
    }

    pub fn pictures(&self) -> Vec<image::RgbImage> {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let parts = self.body["messages"][0]["content"].as_array().into_iter().flatten();
        let data = parts.filter_map(|part| {
            part["image_url"]["url"].as_str()?.strip_prefix("data:image/jpeg;base64,")
        });
        data.map(|data| {
            image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().into_rgb8()
        })
        .collect()
    }
}

pub struct Answer {
    pub status: u16,
    pub header: Option<(&'static str, &'static str)>,
    pub body: String,
}

pub fn answer(status: u16, body: Value) -> Answer {
    Answer { status, header: None, body: body.to_string() }
}

pub fn says(text: &str) -> Answer {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}});
    answer(
        200,
        json!({"choices": [{"finish_reason": "stop", "message": {"content": text}}], "usage": usage}),
    )
}

/// A reply that reached its limit.
pub fn cut_off(text: &str) -> Answer {
    let whole = says(text);
    Answer {
        body: whole.body.replace(r#""finish_reason":"stop""#, r#""finish_reason":"length""#),
        ..whole
    }
}

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `respond` gets each request with its number, from 0, on a thread of its own.
    pub fn new(respond: impl Fn(usize, &Request) -> Answer + Send + Sync + 'static) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let mock =
            Self { url: format!("http://{}", server.server_addr()), requests: Arc::default() };
        let (log, respond) = (Arc::clone(&mock.requests), Arc::new(respond));
        std::thread::spawn(move || {
            for mut incoming in server.incoming_requests() {
                let headers = incoming
                    .headers()
                    .iter()
                    .map(|header| format!("{header}\n").to_lowercase())
                    .collect();
                let mut bytes = Vec::new();
                incoming.as_reader().read_to_end(&mut bytes).unwrap();
                let request = Request {
                    path: incoming.url().to_owned(),
                    headers,
                    body: serde_json::from_slice(&bytes).unwrap_or_default(),
                    bytes,
                };
                let mut log = log.lock().unwrap();
                let (number, respond) = (log.len(), Arc::clone(&respond));
                log.push(request.clone());
                std::thread::spawn(move || {
                    let answer = respond(number, &request);
                    let mut response =
                        Response::from_string(answer.body).with_status_code(answer.status);
                    answer.header.into_iter().for_each(|(name, value)| {
                        response.add_header(Header::from_bytes(name, value).unwrap())
                    });
                    let _ = incoming.respond(response);
                });
            }
        });
        mock
    }

    /// Gives the replies in order, and the last one from then on.
    pub fn scripted(replies: &[impl ToString]) -> Self {
        let replies: Vec<String> = replies.iter().map(ToString::to_string).collect();
        Self::new(move |number, _| says(&replies[number.min(replies.len() - 1)]))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn as_llm(&self) -> [&str; 4] {
        ["--llm", "mock", "--llm-url", &self.url]
    }

    pub fn as_vlm(&self) -> [&str; 4] {
        ["--vlm", "mock", "--vlm-url", &self.url]
    }
}

pub fn cell(code: &str) -> String {
    format!("Next:\n```rhai\n{code}\n```")
}
