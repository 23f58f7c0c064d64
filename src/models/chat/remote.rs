//! A server's model as a [`ChatModel`].

use std::sync::atomic::Ordering;

use anyhow::Result;

use super::choice::Choice;
use super::client::ChatClient;
use super::failure::{ChatError, Fault};
use super::message::{Message, Part, Reply, Role};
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
            takes_several_pictures: !self.takes_one_picture.load(Ordering::Relaxed),
            is_better_with_one: false,
            // It may reason before it answers.
            default_tokens: 2048,
            max_tokens: 32_768,
        }
    }

    fn reply(&self, Prompt { messages, pictures, max_tokens }: Prompt<'_>) -> Result<Reply> {
        self.send_with(pictures, messages.to_vec(), |messages| self.complete(messages, max_tokens))
    }

    fn choose(&self, choice: &Choice, pictures: &[Picture<'_>]) -> Result<Reply> {
        let messages = vec![Message::new(Role::User, choice.prompt())];
        let (reply, logprobs) = self.send_with(pictures, messages, |messages| {
            self.complete_with_logprobs(messages, self.capacity().default_tokens)
        })?;
        Ok(Reply { probabilities: choice.read(&reply.text, &logprobs), ..reply })
    }
}

impl ChatClient {
    /// Opens the last message with the pictures.
    fn send_with<T>(
        &self,
        pictures: &[Picture<'_>],
        mut messages: Vec<Message>,
        send: impl FnOnce(&[Message]) -> Result<T, ChatError>,
    ) -> Result<T> {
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
        if has_several && reply.as_ref().is_err_and(|error| error.fault == Fault::TooManyPictures) {
            self.takes_one_picture.store(true, Ordering::Relaxed);
        }
        Ok(reply?)
    }
}
