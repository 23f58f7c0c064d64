//! Getting the LLM's next reply, with the context shared between the conversation and that reply.

use anyhow::{Result, bail};

use super::conversation::Conversation;
use crate::models::chat::{ChatClient, ChatRequest, Fault, MIN_REPLY_TOKENS, Reply};

pub struct Author<'a> {
    pub conversation: Conversation,
    client: &'a ChatClient,
    /// The part of the context that is kept free for a reply.
    reserved: u64,
    /// The next reply's limit. It is above `reserved` once a reply has needed more.
    limit: u64,
}

impl<'a> Author<'a> {
    pub fn new(client: &'a ChatClient, conversation: Conversation) -> Self {
        let reserved = client.usual_reply_tokens();
        Self { conversation, client, reserved, limit: reserved }
    }

    /// A reply that was cut off while its model was thinking is asked for again with more room.
    pub fn write(&mut self, closing: Option<&str>) -> Result<Reply> {
        let prompt_tokens =
            self.client.endpoint.context_tokens.saturating_sub(self.reserved) as usize;
        // Going well below the limit keeps the prefix stable, and so cached, for the next few turns.
        while self.conversation.estimated_tokens() > prompt_tokens
            && self.conversation.shrink_to(prompt_tokens * 2 / 3)
        {}
        let first = self.fit(closing)?;
        if !first.is_truncated {
            return Ok(first);
        }
        // A model that has written at length is told so, if it has another turn.
        if !first.text.is_empty() && closing.is_none() {
            self.limit = self.client.most_reply_tokens();
            return Ok(first);
        }
        let messages = self.conversation.messages(closing);
        let request = ChatRequest::new(&messages, self.limit);
        let Some((mut again, limit)) = self.client.with_more_room(request)? else {
            return Ok(first);
        };
        self.limit = limit;
        again.reply.tokens += first.tokens;
        Ok(again.reply)
    }

    /// Shrinks the request until the server takes it. Servers count the reply's limit in its size.
    fn fit(&mut self, closing: Option<&str>) -> Result<Reply> {
        loop {
            let messages = self.conversation.messages(closing);
            match self.client.complete(ChatRequest::new(&messages, self.limit)) {
                Err(error) if error.fault == Fault::ContextFull => {
                    if !self.shrink() {
                        bail!(
                            "{error}; the model's context is too small for the prompt and the question"
                        );
                    }
                }
                result => return Ok(result?.reply),
            }
        }
    }

    /// Room beyond the reserve goes first. False if nothing is left to take.
    fn shrink(&mut self) -> bool {
        if self.limit > self.reserved {
            self.limit = (self.limit / 2).max(self.reserved);
            return true;
        }
        let could_reserve_less = self.reserved > MIN_REPLY_TOKENS;
        if could_reserve_less {
            self.reserved = (self.reserved / 2).max(MIN_REPLY_TOKENS);
            self.limit = self.reserved;
        }
        let half = self.conversation.estimated_tokens() / 2;
        self.conversation.shrink_to(half) || could_reserve_less
    }
}
