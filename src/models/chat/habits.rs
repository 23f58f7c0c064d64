//! What a model's replies and its server's refusals have shown, so that each is paid for once.

use std::sync::atomic::{AtomicBool, AtomicU64};

use super::endpoint::{Dialect, Endpoint};

pub(super) struct Habits {
    pub thinks: AtomicBool,
    /// It has had room to think, and has not.
    pub answers_at_once: AtomicBool,
    /// The limit under which a reply that had been cut off was written again.
    pub raised_limit: AtomicU64,
    /// The server has refused a reply limit of twice this.
    pub most_tokens: AtomicU64,
    pub takes_one_picture: AtomicBool,
    pub has_overflowed: AtomicBool,
    pub lacks_logprobs: AtomicBool,
}

impl Habits {
    pub fn expected_of(Endpoint { dialect, model, .. }: &Endpoint) -> Self {
        // Ollama refuses it several pictures only if they share a message, which ours do not.
        let takes_one_picture = *dialect == Dialect::Ollama && model.contains("llama3.2-vision");
        Self {
            thinks: false.into(),
            answers_at_once: false.into(),
            raised_limit: 0.into(),
            most_tokens: u64::MAX.into(),
            takes_one_picture: takes_one_picture.into(),
            has_overflowed: false.into(),
            lacks_logprobs: (*dialect == Dialect::Anthropic).into(),
        }
    }
}
