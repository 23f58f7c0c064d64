//! The chat-completions dialect: OpenAI, Gemini, OpenRouter, vLLM, llama.cpp and others.

use serde_json::{Value, json};

use super::endpoint::{Dialect, Endpoint};
use super::message::{Completion, Message, Part, Reply, Tokens, count, has_text};

pub const PATH: &str = "/chat/completions";

pub fn request(endpoint: &Endpoint, messages: &[Message], max_tokens: u64) -> Value {
    let limit =
        if endpoint.dialect == Dialect::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    let messages: Vec<Value> =
        messages.iter().map(|m| json!({"role": m.role, "content": content(m)})).collect();
    json!({"model": endpoint.model, "messages": messages, limit: max_tokens})
}

/// Plain text goes as a string, which text-only servers insist on.
fn content(message: &Message) -> Value {
    if message.pictures().next().is_none() {
        return message.text().into();
    }
    let part = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Jpeg(data) => {
            json!({"type": "image_url", "image_url": {"url": format!("data:image/jpeg;base64,{data}")}})
        }
    };
    message.parts.iter().map(part).collect()
}

pub fn reply(body: &Value) -> Result<Completion, String> {
    let (choice, usage) = (&body["choices"][0], &body["usage"]);
    let message = choice["message"].as_object().ok_or("its answer holds no message")?;
    if let Some(refusal) =
        message.get("refusal").and_then(Value::as_str).filter(|text| !text.is_empty())
    {
        return Err(format!("it refused: {refusal}"));
    }
    if choice["finish_reason"] == "content_filter" {
        return Err("it refused: the provider's content filter stopped the reply".into());
    }
    // vLLM, OpenRouter and DeepSeek may end a reply halfway like this, under a 200.
    if let Some(reason @ ("abort" | "error" | "insufficient_system_resource")) =
        choice["finish_reason"].as_str()
    {
        return Err(format!("it broke off its reply ({reason})"));
    }
    let text: String = match &choice["message"]["content"] {
        Value::Array(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let (input, written) = (count(&usage["prompt_tokens"]), count(&usage["completion_tokens"]));
    let tokens = Tokens {
        input,
        cached: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_writes: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        // Gemini counts thinking only in the total.
        output: written.max(count(&usage["total_tokens"]).saturating_sub(input)),
    };
    let has_thought = tokens.output > written
        || count(&usage["completion_tokens_details"]["reasoning_tokens"]) > 0
        || ["reasoning", "reasoning_content"].iter().any(|key| has_text(&choice["message"][key]));
    let is_truncated = matches!(choice["finish_reason"].as_str(), Some("length" | "model_length"));
    let logprobs = choice["logprobs"]["content"].clone();
    Ok(Completion::new(Reply::new(text, tokens, is_truncated), has_thought, logprobs))
}
