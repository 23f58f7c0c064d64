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
    /// The caller wants the start of a longer answer. Otherwise a server's reply is whole or empty.
    pub may_cut: bool,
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

/// Some of a prompt's pictures, and the reply about them.
type Partial<'a, 'b> = (&'a [Picture<'b>], Reply);

impl dyn ChatModel {
    /// A model that is not shown the pictures together is asked about each, or about as many as
    /// fit, and the reply has a labelled line for each request. `go_on` is asked before every one.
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
        self.about_all_or_groups(prompt.pictures, together, ask, |parts, tokens| {
            let line = |(pictures, reply): &Partial<'_, '_>| {
                let labels: String = pictures.iter().map(Picture::label).collect();
                format!("{labels} {}", reply.text.split_whitespace().collect::<Vec<_>>().join(" "))
            };
            let lines: Vec<String> = parts.iter().map(line).collect();
            Reply::new(lines.join("\n"), tokens, parts.iter().any(|(_, reply)| reply.is_truncated))
        })
    }

    /// A model that cannot take the pictures together gives the mean of its probabilities over them.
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
        self.about_all_or_groups(pictures, true, ask, |parts, tokens| {
            let sum = |option: usize| {
                parts
                    .iter()
                    .map(|(own, reply)| own.len() as f64 * reply.probabilities[option])
                    .sum()
            };
            let mean =
                choice.weighed(&(0..choice.options.len()).map(sum).collect::<Vec<_>>(), tokens);
            match mean.likeliest() {
                Some(_) => mean,
                None => Reply { text: parts[0].1.text.clone(), ..mean },
            }
        })
    }

    fn about_all_or_groups(
        &self,
        pictures: &[Picture<'_>],
        together: bool,
        ask: impl Fn(&[Picture<'_>]) -> Result<Reply>,
        join: impl FnOnce(&[Partial<'_, '_>], Tokens) -> Reply,
    ) -> Result<Reply> {
        let capacity = self.capacity();
        let mut size = if together && capacity.takes_several_pictures { pictures.len() } else { 1 };
        let (mut rest, mut parts, mut tokens) = (pictures, Vec::new(), Tokens::default());
        while !rest.is_empty() {
            let (group, later) = rest.split_at(size.min(rest.len()));
            match ask(group) {
                Ok(reply) => {
                    tokens += reply.tokens;
                    // The other groups' lines would hide that a server gave no answer about this one.
                    if group.len() == pictures.len()
                        || (reply.text.is_empty() && !capacity.is_local)
                    {
                        return Ok(Reply { tokens, ..reply });
                    }
                    parts.push((group, reply));
                    rest = later;
                }
                Err(error) => {
                    size = match error.downcast_ref::<ChatError>().map(|error| error.fault) {
                        Some(Fault::TooManyPictures) if group.len() > 1 => 1,
                        Some(Fault::ContextFull) if group.len() > 1 => group.len().div_ceil(2),
                        _ => return Err(error),
                    }
                }
            }
        }
        Ok(join(&parts, tokens))
    }
}
