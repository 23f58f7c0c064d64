//! The vision-language model that runs in this process.

mod llama;
pub(super) mod smolvlm;

use std::sync::Arc;

use anyhow::{Result, bail};

use self::smolvlm::{ImageFeatures, SmolVlm};
use super::chat::{Capacity, ChatModel, Prompt, Reply};
use super::hub::ModelFiles;
use crate::base::Events;
use crate::base::cache::{Lazy, Lru};
use crate::nn::Precision;

pub const EMBEDDED_VLM: &str = "HuggingFaceTB/SmolVLM-256M-Instruct";

/// A SmolVLM, which is loaded for the first prompt.
pub struct EmbeddedVlm {
    /// A repository or a folder.
    name: String,
    model: Lazy<SmolVlm>,
    /// Encoding a picture is most of the work, and scripts ask about one several times.
    features: Lru<Arc<ImageFeatures>>,
    events: Events,
}

impl EmbeddedVlm {
    pub fn new(name: String, events: &Events) -> Self {
        Self { name, model: Lazy::default(), features: Lru::new(256), events: events.clone() }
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
            takes_several_pictures: false,
            // It rambles if it may.
            default_tokens: 96,
            max_tokens: 1024,
        }
    }

    fn reply(&self, prompt: Prompt<'_>) -> Result<Reply> {
        let ([message], [picture]) = (prompt.messages, prompt.pictures) else {
            bail!("the model {} takes one message about one picture", self.name);
        };
        let model = self.model.get_or_make(|| {
            SmolVlm::load(&ModelFiles::locate(&self.name, &self.events)?, Precision::Int8)
        })?;
        let encode = || Ok(Arc::new(model.encode_image(&(picture.decode)()?)?));
        let features = self.features.get_or_make(picture.key.clone(), encode)?;
        model.answer(&features, &message.text(), prompt.max_tokens as usize)
    }
}
