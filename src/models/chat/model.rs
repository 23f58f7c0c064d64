//! What a chat model is to its callers, whether it runs in this process or at a server.

use anyhow::Result;
use image::RgbImage;

use super::failure::{ChatError, Fault};
use super::message::{Message, Reply, Tokens};

pub trait ChatModel: Send + Sync {
    fn name(&self) -> &str;

    /// It may shrink, as a server's refusals show what it takes.
    fn capacity(&self) -> Capacity;

    fn reply(&self, prompt: Prompt<'_>) -> Result<Reply>;
}

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// It runs in this process, and so costs no money.
    pub is_local: bool,
    /// How many prompts are worth sending at once.
    pub concurrency: usize,
    pub takes_several_pictures: bool,
    /// The limit of a reply about pictures if the caller sets none, and the most that it may set.
    pub default_tokens: u64,
    pub max_tokens: u64,
}

#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    pub messages: &'a [Message],
    /// They open the last message.
    pub pictures: &'a [Picture<'a>],
    pub max_tokens: u64,
}

/// A picture that is decoded only if the model has not kept its features.
pub struct Picture<'a> {
    /// Equal for equal pixels.
    pub key: String,
    /// What tells it from the prompt's other pictures.
    pub label: String,
    pub decode: Box<dyn Fn() -> Result<RgbImage> + 'a>,
}

impl dyn ChatModel {
    /// Shows the pictures together if the model takes that. Otherwise it is asked about each, and
    /// the reply has a labelled line for each. `go_on` is asked before every request.
    pub fn reply_about_pictures(
        &self,
        prompt: Prompt<'_>,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Reply> {
        let ask = |pictures| {
            go_on()?;
            let reply = self.reply(Prompt { pictures, ..prompt })?;
            Ok(Reply { text: reply.text.trim().to_owned(), ..reply })
        };
        if prompt.pictures.len() == 1 {
            return ask(prompt.pictures);
        }
        if self.capacity().takes_several_pictures {
            match ask(prompt.pictures) {
                Err(error) if is_too_many_pictures(&error) => {}
                result => return result,
            }
        }
        let (mut lines, mut tokens, mut is_truncated) = (Vec::new(), Tokens::default(), false);
        for picture in prompt.pictures {
            let reply = ask(std::slice::from_ref(picture))?;
            let words: Vec<&str> = reply.text.split_whitespace().collect();
            lines.push(format!("{} {}", picture.label, words.join(" ")));
            tokens += reply.tokens;
            is_truncated |= reply.is_truncated;
        }
        Ok(Reply { text: lines.join("\n"), tokens, is_truncated })
    }
}

fn is_too_many_pictures(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ChatError>().is_some_and(|error| error.fault == Fault::TooManyPictures)
}
