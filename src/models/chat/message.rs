//! What goes to a chat model, and what comes back.

use std::ops::AddAssign;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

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

    /// The first of the likeliest options, unless the model picked none.
    pub fn likeliest(&self) -> Option<usize> {
        let most = self.probabilities.iter().copied().fold(0.0, f64::max);
        self.probabilities.iter().position(|&own| own == most && own > 0.0)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// All of the prompt, whether cached or not.
    pub input: u64,
    /// The part of `input` that the provider had cached.
    pub cached: u64,
    pub output: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.output = self.output.saturating_add(other.output);
    }
}

/// A count in a provider's usage report, which any of them may leave out.
pub(super) fn count(value: &serde_json::Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
