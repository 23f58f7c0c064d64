//! What a run has spent on models, what it may spend, and what it need not pay for again.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::models::Patience;
use crate::models::chat::{Reply, Tokens, without_thinking};
use crate::query::Frame;

/// Limits for a whole run. Reused replies count, so that a resumed run stops where a whole one would.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub tokens: Option<u64>,
    pub vlm_calls: Option<u64>,
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelRole {
    Llm,
    Vlm,
}

/// One question to a model, and its reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelCall {
    pub role: ModelRole,
    pub model: String,
    pub prompt: Value,
    pub frames: Vec<Frame>,
    pub max_tokens: u64,
    #[serde(flatten)]
    pub manner: Manner,
    pub reply: Reply,
    /// The reply came from an earlier recording.
    pub reused: bool,
}

/// How a VLM is asked, where that is not the plain way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manner {
    /// The prompt is a question with these options.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub together: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiles: Option<u32>,
}

impl ModelCall {
    /// A call that has no reply yet.
    pub fn new(
        role: ModelRole,
        model: &str,
        prompt: Value,
        frames: Vec<Frame>,
        max_tokens: u64,
    ) -> Self {
        let (model, reply) = (model.to_owned(), Reply::new("", Tokens::default(), false));
        let manner = Manner::default();
        Self { role, model, prompt, frames, max_tokens, manner, reply, reused: false }
    }

    fn key(&self, ignores_model: bool) -> String {
        let model = (!ignores_model).then_some((&self.model, self.max_tokens));
        json!([self.role, model, self.prompt, self.frames, self.manner]).to_string()
    }
}

/// What a run used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub llm: ModelUsage,
    pub vlm: ModelUsage,
    /// Frames shown to the VLM or to an agent over MCP, repeats included.
    pub frames: u64,
    pub turns: u32,
    pub cells: u32,
    pub failed_cells: u32,
    pub seconds: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelUsage {
    /// Calls that reached the model. The tokens are theirs.
    pub calls: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// Calls that were answered from a recording.
    pub reused: u64,
}

pub struct Ledger {
    pub budget: Budget,
    pub usage: Usage,
    /// Set from outside, as by Ctrl-C, to stop the current cell.
    pub cancelled: Arc<AtomicBool>,
    /// Reuse a reply whichever model gave it. Set it before any is offered.
    pub ignores_model: bool,
    started: Instant,
    tokens_counted: u64,
    is_closed: bool,
    /// Replies in the order they were given: a sampled model may answer one prompt in two ways.
    reusable: HashMap<String, VecDeque<Reply>>,
}

impl Ledger {
    pub fn new(budget: Budget, cancelled: Arc<AtomicBool>) -> Self {
        Self {
            budget,
            usage: Usage::default(),
            cancelled,
            ignores_model: false,
            started: Instant::now(),
            tokens_counted: 0,
            is_closed: false,
            reusable: HashMap::new(),
        }
    }

    /// A reply that was no answer is left to be asked for again.
    pub fn offer_for_reuse(&mut self, call: &ModelCall) {
        // A recording of release 0.1 holds a model's thinking too.
        let text = without_thinking(&call.reply.text).to_owned();
        if !text.is_empty() {
            let replies = self.reusable.entry(call.key(self.ignores_model)).or_default();
            replies.push_back(Reply { text, ..call.reply.clone() });
        }
    }

    pub fn can_reuse(&self, call: &ModelCall) -> bool {
        self.reusable.contains_key(&call.key(self.ignores_model))
    }

    /// Fills in the reply if a recording has it.
    pub(super) fn reuse(&mut self, call: &mut ModelCall) {
        let Some(replies) = self.reusable.get_mut(&call.key(self.ignores_model)) else { return };
        let reply = if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() };
        if let Some(reply) = reply {
            (call.reply, call.reused) = (reply, true);
        }
    }

    pub fn charge(&mut self, call: &ModelCall) {
        let usage = match call.role {
            ModelRole::Llm => &mut self.usage.llm,
            ModelRole::Vlm => &mut self.usage.vlm,
        };
        let tokens = call.reply.tokens;
        if call.reused {
            usage.reused += 1;
        } else {
            usage.calls += 1;
            usage.tokens += tokens;
        }
        self.count_frames(&call.frames);
        self.tokens_counted =
            self.tokens_counted.saturating_add(tokens.input).saturating_add(tokens.output);
    }

    /// A sheet counts as its tiles.
    pub fn count_frames(&mut self, frames: &[Frame]) {
        self.usage.frames +=
            frames.iter().map(|frame| frame.tiles.len().max(1) as u64).sum::<u64>();
    }

    /// Leaves room for one last cell, which may compute and answer but call no model.
    pub fn close(&mut self) {
        self.budget.seconds = None;
        self.is_closed = true;
    }

    /// Undoes [`Self::close`], for the scripts that follow an answer.
    pub fn reopen(&mut self, budget: Budget) {
        (self.budget, self.is_closed) = (budget, false);
    }

    pub fn elapsed(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// What ends the waits for a busy server.
    pub fn patience(&self) -> Patience {
        let end = |seconds| self.started.checked_add(Duration::try_from_secs_f64(seconds).ok()?);
        let deadline = self.budget.seconds.and_then(end);
        Patience { interrupted: Arc::clone(&self.cancelled), deadline }
    }

    pub fn vlm_calls_left(&self) -> Option<u64> {
        self.budget
            .vlm_calls
            .map(|limit| limit.saturating_sub(self.usage.vlm.calls + self.usage.vlm.reused))
    }

    pub fn check_time(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), "the run was interrupted");
        match self.budget.seconds {
            Some(limit) if self.elapsed() >= limit => {
                bail!("the budget of {limit} seconds is spent (--max-seconds)")
            }
            _ => Ok(()),
        }
    }

    /// Whether any model may be called.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_closed, "the run's budget is spent");
        match self.budget.tokens {
            Some(limit) if self.tokens_counted >= limit => {
                bail!("the budget of {limit} tokens is spent (--max-tokens)")
            }
            _ => self.check_time(),
        }
    }

    pub(super) fn check_vlm_calls(&self, wanted: usize) -> Result<()> {
        match (self.budget.vlm_calls, self.vlm_calls_left()) {
            (Some(limit), Some(0)) => {
                bail!("the budget of {limit} VLM calls is spent (--max-vlm-calls)")
            }
            (Some(limit), Some(left)) if left < wanted as u64 => {
                bail!(
                    "that takes {wanted} VLM calls, and {left} of the budget of {limit} are left (--max-vlm-calls)"
                )
            }
            _ => self.check(),
        }
    }
}
