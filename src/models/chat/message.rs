//! What goes to a chat model, and what comes back.

use std::ops::AddAssign;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::thinking::without_thinking;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// Base64, as every dialect wants it.
    Jpeg(String),
}

impl Part {
    pub fn jpeg(bytes: &[u8]) -> Self {
        Self::Jpeg(BASE64_STANDARD.encode(bytes))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, parts: vec![Part::Text(text.into())] }
    }

    /// All of its text, without its pictures.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Jpeg(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(super) fn pictures(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Jpeg(data) => Some(data.as_str()),
            Part::Text(_) => None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub tokens: Tokens,
    /// The model was stopped at its output limit.
    pub is_truncated: bool,
    /// Of a choice's options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probabilities: Vec<f64>,
}

impl Reply {
    pub fn new(text: impl Into<String>, tokens: Tokens, is_truncated: bool) -> Self {
        Self { text: text.into(), tokens, is_truncated, probabilities: Vec::new() }
    }

    /// Why a reply without text is no answer. `who` is as in "the VLM".
    pub fn check_answered(&self, who: &str) -> anyhow::Result<()> {
        match (self.text.is_empty(), self.is_truncated) {
            (false, _) => Ok(()),
            (true, false) => anyhow::bail!("{who} gave an empty reply"),
            (true, true) => anyhow::bail!(
                "{who} was cut off before it finished its reply; raise --max-reply-tokens or the model's context, or use a model that thinks less"
            ),
        }
    }

    /// The first of the likeliest options, unless the model picked none.
    pub fn likeliest(&self) -> Option<usize> {
        let most = self.probabilities.iter().copied().fold(0.0, f64::max);
        self.probabilities.iter().position(|&own| own == most && own > 0.0)
    }
}

/// A server's reply, with what is not recorded of it.
pub struct Completion {
    pub reply: Reply,
    /// The model spent tokens on thinking.
    pub(super) has_thought: bool,
    /// For each of the reply's tokens, or null.
    pub(super) logprobs: Value,
}

impl Completion {
    /// Every server's text passes here, and loses its thinking. `thought_apart` says that the
    /// server has taken some out itself.
    pub(super) fn new(reply: Reply, thought_apart: bool, logprobs: Value) -> Self {
        let text = without_thinking(&reply.text).trim().to_owned();
        let is_all_thought = text.is_empty() && reply.is_truncated;
        let has_thought = thought_apart || is_all_thought || text != reply.text.trim();
        Self { reply: Reply { text, ..reply }, has_thought, logprobs }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// All of the prompt, whether cached or not.
    pub input: u64,
    /// The part of `input` that the provider had cached.
    pub cached: u64,
    /// The part of `input` that the provider put in its cache, at a higher price.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_writes: u64,
    /// Thinking included.
    pub output: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_writes = self.cache_writes.saturating_add(other.cache_writes);
        self.output = self.output.saturating_add(other.output);
    }
}

/// A count in a provider's usage report, which any of them may leave out.
pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub(super) fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}
