//! The vision-language model that runs in this process.

mod config;
mod llama;
mod prefixes;
mod smolvlm;
mod vision;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use self::smolvlm::SmolVlm;
use super::chat::{Capacity, ChatModel, Choice, Picture, Prompt, Reply};
use super::hub::ModelFiles;
use crate::base::Events;
use crate::base::cache::Lazy;

pub const EMBEDDED_VLM: &str = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct";
/// The default of release 0.1.
pub const FORMER_VLM: &str = "HuggingFaceTB/SmolVLM-256M-Instruct";

/// Frames and their tiles in one prompt. Each costs a pass of the tower, and 6 MB of keys and values.
const MAX_VIEWS: usize = 32;

/// A SmolVLM, which is loaded for the first prompt.
pub struct EmbeddedVlm {
    /// A repository or a folder.
    name: String,
    model: Lazy<SmolVlm>,
    events: Events,
}

impl EmbeddedVlm {
    pub fn new(name: String, events: &Events) -> Self {
        Self { name, model: Lazy::default(), events: events.clone() }
    }

    /// Too many pictures are refused before anything is downloaded.
    fn model_for(&self, pictures: &[Picture<'_>]) -> Result<Arc<SmolVlm>> {
        let views = |picture: &Picture<'_>| match picture.tiles as usize {
            ..=1 => 1,
            tiles => tiles * tiles + 1,
        };
        let views: usize = pictures.iter().map(views).sum();
        ensure!(
            views <= MAX_VIEWS,
            "the embedded VLM takes {MAX_VIEWS} frames and tiles in one prompt, not {views}"
        );
        self.model.get_or_make(|| SmolVlm::load(&ModelFiles::locate(&self.name, &self.events)?))
    }
}

impl ChatModel for EmbeddedVlm {
    fn name(&self) -> &str {
        &self.name
    }

    fn capacity(&self) -> Capacity {
        Capacity {
            is_local: true,
            // One prompt already uses every core.
            concurrency: 1,
            takes_several_pictures: true,
            is_better_with_one: true,
            // It rambles if it may.
            default_tokens: 96,
            max_tokens: 1024,
        }
    }

    fn reply(&self, Prompt { messages, pictures, max_tokens, .. }: Prompt<'_>) -> Result<Reply> {
        let ([message], [_, ..]) = (messages, pictures) else {
            bail!("the model {} takes one message about pictures", self.name);
        };
        self.model_for(pictures)?.answer(pictures, &message.text(), max_tokens as usize)
    }

    fn choose(&self, choice: &Choice, pictures: &[Picture<'_>]) -> Result<Reply> {
        self.model_for(pictures)?.choose(pictures, choice)
    }
}

#[cfg(test)]
mod tests;
