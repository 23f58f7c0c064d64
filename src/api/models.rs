//! The models behind the functions. None is loaded until a script needs it, and none twice.

use anyhow::{Result, bail};

use crate::base::Events;
use crate::models::chat::{ChatClient, ChatModel, Endpoint};
use crate::models::{EMBEDDED_VLM, EmbeddedVlm};
use crate::query::{AnswerFinder, Embedder, ObjectFinder, TextReader};

#[derive(Clone, Default)]
pub struct ModelChoice {
    pub llm: Option<Endpoint>,
    pub vlm: Vlm,
}

#[derive(Clone)]
pub enum Vlm {
    /// A SmolVLM repository or folder.
    Embedded(String),
    Remote(Endpoint),
}

/// A model's name and, for an OpenAI-compatible server, its URL.
type Named<'a> = (Option<&'a str>, Option<&'a str>);

impl ModelChoice {
    pub fn from_names(llm: Named<'_>, vlm: Named<'_>) -> Result<Self> {
        let embedded = || vlm.0.map_or_else(Vlm::default, |name| Vlm::Embedded(name.to_owned()));
        Ok(Self {
            llm: Self::language_model("llm", llm)?,
            vlm: Self::remote("vlm", vlm)?.map_or_else(embedded, Vlm::Remote),
        })
    }

    /// `flag` is the one that named it. No language model is embedded.
    pub fn language_model(flag: &str, named: Named<'_>) -> Result<Option<Endpoint>> {
        match (named.0, Self::remote(flag, named)?) {
            (Some(name), None) => bail!(
                "the model {name} needs --{flag}-url, or one of these before its name: {}",
                Endpoint::provider_prefixes()
            ),
            (_, endpoint) => Ok(endpoint),
        }
    }

    fn remote(flag: &str, named: Named<'_>) -> Result<Option<Endpoint>> {
        match named {
            (Some(name), Some(url)) => {
                Endpoint::at_url(name, url, &format!("PROBE_{}_KEY", flag.to_uppercase())).map(Some)
            }
            (Some(name), None) => Endpoint::of_provider(name),
            (None, Some(_)) => {
                bail!("--{flag}-url needs the name of the server's model, in --{flag}")
            }
            (None, None) => Ok(None),
        }
    }

    pub fn endpoints_mut(&mut self) -> impl Iterator<Item = &mut Endpoint> {
        let vlm = if let Vlm::Remote(endpoint) = &mut self.vlm { Some(endpoint) } else { None };
        self.llm.iter_mut().chain(vlm)
    }
}

impl Default for Vlm {
    fn default() -> Self {
        Self::Embedded(EMBEDDED_VLM.to_owned())
    }
}

pub struct Models {
    pub llm: Option<ChatClient>,
    pub(super) vlm: Box<dyn ChatModel>,
    pub embedder: Embedder,
    pub(super) answer_finder: AnswerFinder,
    pub(super) object_finder: ObjectFinder,
    pub(super) text_reader: TextReader,
    /// Hears of the tracks that are built on first use.
    pub(super) events: Events,
}

impl Models {
    pub fn new(choice: ModelChoice, events: &Events) -> Self {
        let vlm: Box<dyn ChatModel> = match choice.vlm {
            Vlm::Embedded(name) => Box::new(EmbeddedVlm::new(name, events)),
            Vlm::Remote(endpoint) => Box::new(ChatClient::new(endpoint, events)),
        };
        Self {
            llm: choice.llm.map(|endpoint| ChatClient::new(endpoint, events)),
            vlm,
            embedder: Embedder::new(events),
            answer_finder: AnswerFinder::new(events),
            object_finder: ObjectFinder::new(events),
            text_reader: TextReader::new(events),
            events: events.clone(),
        }
    }

    pub fn vlm_name(&self) -> &str {
        self.vlm.name()
    }

    pub fn llm_name(&self) -> Option<&str> {
        self.llm.as_ref().map(ChatModel::name)
    }

    pub fn is_vlm_embedded(&self) -> bool {
        self.vlm.capacity().is_local
    }
}
