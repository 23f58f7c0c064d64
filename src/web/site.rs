//! What all requests share.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use bytes::Bytes;
use image::RgbImage;

use super::indexing::Indexing;
use super::questions::{Answerer, MakeSettings, Questions};
use super::reply::OrStatus;
use crate::agent::AgentSettings;
use crate::api::{ModelChoice, Models};
use crate::base::Events;
use crate::base::cache::Lru;
use crate::indexer::IndexOptions;
use crate::query::{Catalog, Entry, Library, Standing};

pub struct Config {
    pub folder: PathBuf,
    pub port: u16,
    pub index: IndexOptions,
    pub models: ModelChoice,
    pub agent: AgentSettings,
    pub settings: MakeSettings,
    /// The folder for the recordings of questions.
    pub recordings: PathBuf,
    /// The terminal.
    pub events: Events,
}

pub struct Site {
    pub catalog: Arc<Catalog>,
    pub models: Arc<Models>,
    pub indexing: Arc<Indexing>,
    pub questions: Questions,
    /// Pictures that were sent to search by.
    pub examples: Lru<Arc<RgbImage>>,
    /// As JPEG.
    pub stills: Lru<Bytes>,
    /// Choosing among a video's sound streams may take reading them.
    pub sound_streams: Lru<Vec<usize>>,
    pub events: Events,
}

impl Site {
    /// Nothing is indexed until [`Indexing::start`].
    pub fn open(config: Config) -> Result<Self> {
        let Config { folder, mut index, models, agent, settings, recordings, events, .. } = config;
        // A video can be searched long before its costly tracks are built.
        let later_tracks = std::mem::take(&mut index.with);
        let catalog = Arc::new(Catalog::new(&folder, index)?);
        let answerer = Answerer { agent, settings };
        let (questions, models) = Questions::start(answerer, models, recordings, events.clone());
        Ok(Self {
            indexing: Indexing::new(Arc::clone(&catalog), later_tracks, events.clone()).into(),
            examples: Lru::new(32),
            stills: Lru::new(2_000),
            sound_streams: Lru::new(256),
            catalog,
            models,
            questions,
            events,
        })
    }

    /// The video of that name, if it is there and indexed.
    pub fn entry(&self, name: &str) -> Result<Arc<Entry>> {
        let standing = self.catalog.file(name).or_status(StatusCode::NOT_FOUND)?.standing;
        let entry = match standing {
            Standing::Ready(entry) => Ok(entry),
            Standing::Due => None.with_context(|| format!("{name} is not indexed yet")),
            Standing::Failed(reason) => None.context(reason),
        };
        entry.or_status(StatusCode::CONFLICT)
    }

    pub fn name_of(&self, entry: &Entry) -> String {
        self.catalog.folder.name_of(entry.name())
    }

    /// A message with its paths as the page has them.
    pub fn without_root(&self, message: &str) -> String {
        message.replace(&format!("{}/", self.catalog.folder.root.display()), "")
    }

    /// The one spelling of a subfolder's name. That of the whole folder is empty.
    pub fn subfolder(&self, name: &str) -> Result<String> {
        let path = self.catalog.folder.subfolder(name).or_status(StatusCode::NOT_FOUND)?;
        Ok(self.catalog.folder.name_of(&path))
    }

    /// The indexed videos under `folder`, or just `video`.
    pub fn library(&self, folder: &str, video: Option<&str>) -> Result<Library> {
        match video {
            Some(name) => Ok(self.catalog.library_of(self.entry(name)?)),
            None => Ok(self.catalog.library(&self.subfolder(folder)?)),
        }
    }
}
