//! Ollama's own dialect. Its OpenAI-compatible route cannot set the context's size, and drops the
//! oldest messages without a word when they do not fit.

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::message::{Message, Reply, Tokens, count};

pub const PATH: &str = "/api/chat";
/// Where an answer has its tokens' log-probabilities, as a JSON pointer.
pub const LOGPROBS: &str = "/logprobs";

pub fn request(endpoint: &Endpoint, messages: &[Message], max_tokens: u64) -> Value {
    let message = |m: &Message| json!({"role": m.role, "content": m.text(), "images": m.pictures().collect::<Vec<_>>()});
    json!({
        "model": endpoint.model,
        "messages": messages.iter().map(message).collect::<Value>(),
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": endpoint.context_tokens, "num_predict": max_tokens},
    })
}

pub fn reply(body: &Value) -> Result<Reply, String> {
    Ok(Reply {
        text: body["message"]["content"].as_str().ok_or("its answer holds no message")?.to_owned(),
        tokens: Tokens {
            input: count(&body["prompt_eval_count"]),
            cached: 0,
            output: count(&body["eval_count"]),
        },
        is_truncated: body["done_reason"] == "length",
        probabilities: Vec::new(),
    })
}
