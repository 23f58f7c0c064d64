//! What a chat model is to its callers, whether it runs in this process or at a server.

use anyhow::Result;
use image::RgbImage;

use super::choice::Choice;
use super::failure::{ChatError, Fault};
use super::message::{Message, Reply, Tokens};

pub trait ChatModel: Send + Sync {
    fn name(&self) -> &str;

    /// It may shrink, as a server's refusals show what it takes.
    fn capacity(&self) -> Capacity;

    fn reply(&self, prompt: Prompt<'_>) -> Result<Reply>;

    /// The reply has the options' probabilities.
    fn choose(&self, choice: &Choice, pictures: &[Picture<'_>]) -> Result<Reply>;
}

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// It runs in this process, and so costs no money.
    pub is_local: bool,
    /// How many prompts are worth sending at once.
    pub concurrency: usize,
    pub takes_several_pictures: bool,
    /// It is shown several pictures at once only if the caller asks for that.
    pub is_better_with_one: bool,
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

/// A picture that is decoded only if the model has not kept what it made of it.
pub struct Picture<'a> {
    /// Equal only for equal pixels.
    pub key: String,
    pub time: f64,
    /// Above 1, it is also seen in tiles: this many along its longer side.
    pub tiles: u32,
    pub decode: Box<dyn Fn() -> Result<RgbImage> + 'a>,
}

impl Picture<'_> {
    /// What tells it from the prompt's other pictures.
    pub(super) fn label(&self) -> String {
        format!("[{:.1}s]", self.time)
    }
}

impl dyn ChatModel {
    /// A model that is not shown the pictures together is asked about each, and the reply has a
    /// labelled line for each. `go_on` is asked before every request.
    pub fn reply_about_pictures(
        &self,
        prompt: Prompt<'_>,
        together: bool,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Reply> {
        let together = together || !self.capacity().is_better_with_one;
        let ask = |pictures: &[Picture<'_>]| {
            go_on()?;
            self.reply(Prompt { pictures, ..prompt })
        };
        self.about_all_or_each(prompt.pictures, together, ask, |replies, tokens| {
            let line = |(reply, picture): (&Reply, &Picture<'_>)| {
                let words: Vec<&str> = reply.text.split_whitespace().collect();
                format!("{} {}", picture.label(), words.join(" "))
            };
            let lines: Vec<String> = replies.iter().zip(prompt.pictures).map(line).collect();
            Reply::new(lines.join("\n"), tokens, replies.iter().any(|reply| reply.is_truncated))
        })
    }

    /// A model that takes one picture at a time gives the mean of its probabilities for each.
    pub fn choose_by_pictures(
        &self,
        choice: &Choice,
        pictures: &[Picture<'_>],
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Reply> {
        let ask = |pictures: &[Picture<'_>]| {
            go_on()?;
            self.choose(choice, pictures)
        };
        self.about_all_or_each(pictures, true, ask, |replies, tokens| {
            let sum = |option: usize| replies.iter().map(|reply| reply.probabilities[option]).sum();
            choice.weighed(&(0..choice.options.len()).map(sum).collect::<Vec<_>>(), tokens)
        })
    }

    fn about_all_or_each(
        &self,
        pictures: &[Picture<'_>],
        together: bool,
        ask: impl Fn(&[Picture<'_>]) -> Result<Reply>,
        join: impl FnOnce(&[Reply], Tokens) -> Reply,
    ) -> Result<Reply> {
        if pictures.len() == 1 || (together && self.capacity().takes_several_pictures) {
            match ask(pictures) {
                Ok(reply) => return Ok(Reply { text: reply.text.trim().to_owned(), ..reply }),
                Err(error) if pictures.len() > 1 && is_too_many_pictures(&error) => {}
                Err(error) => return Err(error),
            }
        }
        let replies: Vec<Reply> = pictures.chunks(1).map(ask).collect::<Result<_>>()?;
        let mut tokens = Tokens::default();
        replies.iter().for_each(|reply| tokens += reply.tokens);
        Ok(join(&replies, tokens))
    }
}

fn is_too_many_pictures(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ChatError>().is_some_and(|error| error.fault == Fault::TooManyPictures)
}
