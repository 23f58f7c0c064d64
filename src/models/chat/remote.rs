//! A server's model as a [`ChatModel`].

use std::sync::atomic::Ordering;

use anyhow::Result;

use super::client::ChatClient;
use super::failure::Fault;
use super::message::{Part, Reply};
use super::model::{Capacity, ChatModel, Prompt};
use crate::media::encode_jpeg;

const PICTURE_SIDE: u32 = 1024;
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
            // It may reason before it answers.
            default_tokens: 2048,
            max_tokens: 32_768,
        }
    }

    fn reply(&self, Prompt { messages, pictures, max_tokens }: Prompt<'_>) -> Result<Reply> {
        let (mut parts, has_several) = (Vec::new(), pictures.len() > 1);
        for picture in pictures {
            parts.extend(has_several.then(|| Part::Text(picture.label.clone())));
            parts.push(Part::jpeg(&encode_jpeg(&(picture.decode)()?, PICTURE_SIDE, JPEG_QUALITY)?));
        }
        let mut messages = messages.to_vec();
        if let Some(last) = messages.last_mut() {
            last.parts.splice(..0, parts);
        }
        let reply = self.complete(&messages, max_tokens);
        if has_several && reply.as_ref().is_err_and(|error| error.fault == Fault::TooManyPictures) {
            self.takes_one_picture.store(true, Ordering::Relaxed);
        }
        Ok(reply?)
    }
}
