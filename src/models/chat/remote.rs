//! A server's model as a [`ChatModel`].

use std::sync::atomic::Ordering;

use anyhow::Result;

use super::choice::Choice;
use super::client::{ChatClient, ChatRequest};
use super::failure::{ChatError, Fault};
use super::message::{Completion, Message, Part, Reply, Role};
use super::model::{Capacity, ChatModel, Picture, Prompt};
use crate::media::encode_jpeg;

const PICTURE_SIDE: u32 = 1024;
/// A server cuts its own tiles, so it only gets the pixels for them.
const TILE_SIDE: u32 = 512;
const JPEG_QUALITY: u8 = 85;

impl ChatModel for ChatClient {
    fn name(&self) -> &str {
        &self.endpoint.name
    }

    fn capacity(&self) -> Capacity {
        Capacity {
            is_local: false,
            concurrency: 8,
            takes_several_pictures: !self.habits.takes_one_picture.load(Ordering::Relaxed),
            is_better_with_one: false,
            default_tokens: 2048,
            max_tokens: 32_768,
        }
    }

    fn reply(&self, prompt: Prompt<'_>) -> Result<Reply> {
        let Prompt { messages, pictures, max_tokens, may_cut } = prompt;
        let ask = |messages: &[_]| self.answer(ChatRequest::new(messages, max_tokens), may_cut);
        Ok(self.send_with(pictures, messages.to_vec(), ask)?.reply)
    }

    fn choose(&self, choice: &Choice, pictures: &[Picture<'_>]) -> Result<Reply> {
        let messages = vec![Message::new(Role::User, choice.prompt())];
        let Completion { reply, logprobs, .. } =
            self.send_with(pictures, messages, |messages| {
                let max_tokens = self.capacity().default_tokens;
                self.answer(ChatRequest { messages, max_tokens, wants_logprobs: true }, false)
            })?;
        Ok(Reply { probabilities: choice.read(&reply.text, &logprobs), ..reply })
    }
}

impl ChatClient {
    /// Opens the last message with the pictures.
    fn send_with(
        &self,
        pictures: &[Picture<'_>],
        mut messages: Vec<Message>,
        send: impl FnOnce(&[Message]) -> Result<Completion, ChatError>,
    ) -> Result<Completion> {
        let (mut parts, has_several) = (Vec::new(), pictures.len() > 1);
        for picture in pictures {
            let side = PICTURE_SIDE.max(picture.tiles * TILE_SIDE);
            parts.extend(has_several.then(|| Part::Text(picture.label())));
            parts.push(Part::jpeg(&encode_jpeg(&(picture.decode)()?, side, JPEG_QUALITY)?));
        }
        if let Some(last) = messages.last_mut() {
            last.parts.splice(..0, parts);
        }
        let reply = send(&messages);
        match reply.as_ref().err().filter(|_| has_several).map(|error| error.fault) {
            Some(Fault::TooManyPictures) => {
                self.habits.takes_one_picture.store(true, Ordering::Relaxed);
            }
            Some(Fault::ContextFull)
                if !self.habits.has_overflowed.swap(true, Ordering::Relaxed) =>
            {
                let (count, name) = (pictures.len(), self.name());
                self.events.warn(format!(
                    "{count} frames are too much at once for {name}, so it sees them in groups"
                ));
            }
            _ => {}
        }
        Ok(reply?)
    }
}
