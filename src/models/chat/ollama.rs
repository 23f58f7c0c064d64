//! Ollama's own dialect. Its OpenAI-compatible route cannot set the context's size, and drops the
//! oldest messages without a word when they do not fit.

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::message::{Completion, Message, Part, Reply, Tokens, count, has_text};

pub const PATH: &str = "/api/chat";

pub fn request(endpoint: &Endpoint, messages: &[Message], max_tokens: u64) -> Value {
    let mut body = json!({
        "model": endpoint.model,
        "messages": messages.iter().flat_map(in_order).collect::<Value>(),
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": endpoint.context_tokens, "num_predict": max_tokens},
    });
    // A script looks many times, and a thought would take most of each look. Some models think
    // in spite of this.
    if messages.iter().any(|message| message.pictures().next().is_some()) {
        body["think"] = false.into();
    }
    body
}

/// Ollama puts all of a message's pictures before its text, and only some models honour `[img]`
/// marks. So where there are several, each goes with its label in a message of its own.
fn in_order(message: &Message) -> Vec<Value> {
    let plain = |parts: &[Part]| {
        let own = Message { role: message.role, parts: parts.to_vec() };
        json!({"role": own.role, "content": own.text(), "images": own.pictures().collect::<Vec<_>>()})
    };
    match message.pictures().count() {
        0 | 1 => vec![plain(&message.parts)],
        _ => {
            message.parts.split_inclusive(|part| matches!(part, Part::Jpeg(_))).map(plain).collect()
        }
    }
}

pub fn reply(body: &Value) -> Result<Completion, String> {
    let message = &body["message"];
    let text = message["content"].as_str().ok_or("its answer holds no message")?;
    let tokens = Tokens {
        input: count(&body["prompt_eval_count"]),
        output: count(&body["eval_count"]),
        ..Tokens::default()
    };
    let reply = Reply::new(text, tokens, body["done_reason"] == "length");
    Ok(Completion::new(reply, has_text(&message["thinking"]), body["logprobs"].clone()))
}
