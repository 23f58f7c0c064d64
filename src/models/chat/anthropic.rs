//! Anthropic's messages dialect.

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::message::{Completion, Message, Part, Reply, Role, Tokens, count};

pub const PATH: &str = "/v1/messages";
pub const VERSION: &str = "2023-06-01";

pub fn request(endpoint: &Endpoint, messages: &[Message], max_tokens: u64) -> Value {
    let (system, turns): (Vec<_>, Vec<_>) =
        messages.iter().partition(|message| message.role == Role::System);
    let turn = |message: &&Message| json!({"role": message.role, "content": blocks(message)});
    let mut body = json!({
        "model": endpoint.model,
        "max_tokens": max_tokens,
        "messages": turns.iter().map(turn).collect::<Value>(),
    });
    // Writing to the cache costs extra, which only a conversation earns back. One mark keeps the
    // prompt that all runs share, and the other this run so far.
    if !system.is_empty() {
        let text = system.iter().map(|message| message.text()).collect::<Vec<_>>().join("\n\n");
        body["system"] =
            json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    body
}

fn blocks(message: &Message) -> Value {
    let block = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Jpeg(data) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}})
        }
    };
    message.parts.iter().map(block).collect()
}

pub fn reply(body: &Value) -> Result<Completion, String> {
    let blocks = body["content"].as_array().ok_or("its answer holds no message")?;
    let stop = body["stop_reason"].as_str();
    if stop == Some("refusal") {
        return Err("it refused to answer".into());
    }
    let usage = &body["usage"];
    let cached = count(&usage["cache_read_input_tokens"]);
    let cache_writes = count(&usage["cache_creation_input_tokens"]);
    let input = count(&usage["input_tokens"]).saturating_add(cache_writes).saturating_add(cached);
    let tokens = Tokens { input, cached, cache_writes, output: count(&usage["output_tokens"]) };
    let texts = blocks.iter().filter(|block| block["type"] == "text");
    let text: String = texts.filter_map(|block| block["text"].as_str()).collect();
    let is_truncated = matches!(stop, Some("max_tokens" | "model_context_window_exceeded"));
    let has_thought = blocks.iter().any(|block| block["type"] == "thinking");
    Ok(Completion::new(Reply::new(text, tokens, is_truncated), has_thought, Value::Null))
}
