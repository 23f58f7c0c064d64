//! Finding a limit for a reply: high enough for the model to think and answer, and low enough for
//! its server. Neither is known beforehand.

use std::sync::atomic::Ordering::Relaxed;

use super::client::{ChatClient, ChatRequest};
use super::failure::{ChatError, Fault};
use super::message::Completion;
use crate::models::patience;

/// A limit is not lowered below this to fit a context.
pub const MIN_REPLY_TOKENS: u64 = 512;

impl ChatClient {
    /// The most that a reply may take, thinking included.
    pub fn most_reply_tokens(&self) -> u64 {
        self.endpoint.max_reply_tokens.min(self.habits.most_tokens.load(Relaxed))
    }

    /// The share of the context that a reply with thinking gets, until one needs more.
    pub fn usual_reply_tokens(&self) -> u64 {
        (self.endpoint.context_tokens / 4).max(MIN_REPLY_TOKENS).min(self.most_reply_tokens())
    }

    /// One reply, which may be empty or cut off. A limit that the model does not have is lowered.
    pub fn complete(&self, mut request: ChatRequest<'_>) -> Result<Completion, ChatError> {
        request.max_tokens = request.max_tokens.min(self.habits.most_tokens.load(Relaxed));
        let asked = request.max_tokens;
        loop {
            match self.send(request) {
                Err(error)
                    if error.fault == Fault::LimitTooHigh
                        && request.max_tokens > MIN_REPLY_TOKENS =>
                {
                    request.max_tokens /= 2;
                }
                Err(error) => return Err(error),
                Ok(completion) => {
                    // Only success shows that the limit was the trouble.
                    if request.max_tokens < asked {
                        self.habits.most_tokens.fetch_min(request.max_tokens, Relaxed);
                    }
                    if completion.has_thought {
                        self.habits.thinks.store(true, Relaxed);
                    } else if !completion.reply.is_truncated {
                        self.habits.answers_at_once.store(true, Relaxed);
                    }
                    return Ok(completion);
                }
            }
        }
    }

    /// A reply that was given the room it needs, with the tokens of every attempt. One that is
    /// still cut off has no text, unless the caller's limit `may_cut` an answer short.
    pub fn answer(&self, request: ChatRequest<'_>, may_cut: bool) -> Result<Completion, ChatError> {
        let (asked, thinks) = (request.max_tokens, || self.habits.thinks.load(Relaxed));
        let asked = if may_cut { asked } else { asked.min(self.endpoint.max_reply_tokens) };
        // Fewer pictures make more room than a shorter reply does.
        let least = match request.messages.iter().flat_map(|own| own.pictures()).count() {
            0 | 1 => asked.min(MIN_REPLY_TOKENS),
            _ => asked,
        };
        let to_think = self.usual_reply_tokens().max(self.habits.raised_limit.load(Relaxed));
        let start = if thinks() { to_think.max(asked) } else { asked };
        let (mut last, given) = self.fit(ChatRequest { max_tokens: start, ..request }, least)?;

        // Without its marks, the start of a thought looks like the start of an answer.
        let is_wanted = |own: &Completion| may_cut && !thinks() && !own.reply.text.is_empty();
        let is_settled = is_wanted(&last) && self.habits.answers_at_once.load(Relaxed);
        if last.reply.is_truncated
            && !is_settled
            && let Some((again, limit)) =
                self.with_more_room(ChatRequest { max_tokens: given, ..request })?
        {
            self.habits.raised_limit.store(limit, Relaxed);
            self.habits.answers_at_once.store(!thinks(), Relaxed);
            let mut spent = last.reply.tokens;
            spent += again.reply.tokens;
            if !is_wanted(&last) {
                last = again;
            }
            last.reply.tokens = spent;
        }
        if last.reply.is_truncated && !is_wanted(&last) {
            last.reply.text.clear();
        }
        Ok(last)
    }

    /// The reply under the highest limit that fits, and that limit, if it is above the request's.
    pub fn with_more_room(
        &self,
        request: ChatRequest<'_>,
    ) -> Result<Option<(Completion, u64)>, ChatError> {
        let most = self.most_reply_tokens();
        if request.max_tokens >= most || patience::has_run_out() {
            return Ok(None);
        }
        match self.fit(ChatRequest { max_tokens: most, ..request }, request.max_tokens + 1) {
            Err(error) if error.fault == Fault::ContextFull => Ok(None),
            result => result.map(Some),
        }
    }

    /// Servers count the limit against the context, so it is halved, down to `least`, until it
    /// fits. Also gives the limit that did.
    fn fit(
        &self,
        mut request: ChatRequest<'_>,
        least: u64,
    ) -> Result<(Completion, u64), ChatError> {
        loop {
            match self.complete(request) {
                Err(error)
                    if error.fault == Fault::ContextFull && request.max_tokens / 2 >= least =>
                {
                    request.max_tokens /= 2;
                }
                result => return Ok((result?, request.max_tokens)),
            }
        }
    }
}
