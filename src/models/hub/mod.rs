//! A model's files, from a folder or from the Hugging Face cache that Python's libraries share.
//!
//! The `hf-hub` crate cannot do this job: its releases on ureq ignore the system's certificates,
//! `HF_TOKEN` and `HF_HUB_OFFLINE`.

mod connection;
mod download;
mod integrity;
mod settings;
mod shards;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use self::connection::{Connection, Unavailable};
use self::download::Download;
use self::integrity::is_whole;
use self::settings::Hub;
use self::shards::ShardIndex;
use crate::base::Events;
use crate::nn::Weights;

const WEIGHTS_FILE: &str = "model.safetensors";
const SHARD_INDEX_FILE: &str = "model.safetensors.index.json";

/// Where one model's files come from.
#[derive(Clone)]
pub struct ModelFiles {
    name: String,
    /// `None` for a folder.
    hub: Option<Hub>,
    events: Events,
}

impl ModelFiles {
    /// `name` is a folder or a repository such as `google/siglip-base-patch16-224`.
    pub fn locate(name: &str, events: &Events) -> Result<Self> {
        let events = events.clone();
        if Path::new(name).is_dir() {
            let name = fs::canonicalize(name)?.to_string_lossy().into_owned();
            return Ok(Self { name, hub: None, events });
        }
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        ensure!(
            name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model)),
            "the model {name} is neither a folder nor a Hugging Face repository (owner/name)"
        );
        Ok(Self { name: name.to_owned(), hub: Some(Hub::from_environment()?), events })
    }

    /// The repository, or the folder's absolute path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path of one file, if that needs no download.
    pub fn at_hand(&self, file: &str) -> Option<PathBuf> {
        let Some(hub) = &self.hub else {
            return Some(Path::new(&self.name).join(file)).filter(|path| path.is_file());
        };
        let (folder, commit) = hub.cached(&self.name);
        Some(folder.join("snapshots").join(commit?).join(file)).filter(|path| is_whole(path, file))
    }

    /// The path of one file, downloaded if need be. A cached file costs no request.
    pub fn get(&self, file: &str) -> Result<PathBuf> {
        if let Some(path) = self.at_hand(file) {
            return Ok(path);
        }
        let name = &self.name;
        let Some(hub) = &self.hub else {
            bail!("the model folder {name} has no {file}; copy it from the model's repository");
        };
        let (folder, commit) = hub.cached(name);
        if hub.is_offline {
            bail!(
                "cannot download the model {name}: HF_HUB_OFFLINE is set, and {file} is not in {}, or is cut short; \
                 unset it, or give a folder that holds the model",
                hub.cache.display()
            );
        }
        // Staying on the cached commit keeps one model's files from coming from two revisions.
        let url = format!(
            "{}/{name}/resolve/{}/{file}",
            hub.endpoint,
            commit.as_deref().unwrap_or("main")
        );
        let task = format!("downloading {name} ({file})");
        let connection = Connection { hub, url: &url, events: &self.events };
        Download { connection, task: &task, events: &self.events }
            .save_into(&folder, file)
            .with_context(|| format!("cannot download the model {name} ({file})"))
    }

    pub fn has_weights_at_hand(&self) -> bool {
        self.at_hand(WEIGHTS_FILE).or_else(|| self.at_hand(SHARD_INDEX_FILE)).is_some()
    }

    /// The single file or else, as in `transformers`, the shards that an index lists.
    pub fn weights(&self) -> Result<Weights> {
        let index = match (self.at_hand(WEIGHTS_FILE), self.at_hand(SHARD_INDEX_FILE)) {
            (None, Some(index)) => index,
            _ => match self.get(WEIGHTS_FILE) {
                Ok(path) => return Weights::open(&path),
                Err(first) if first.is::<Unavailable>() => self
                    .get(SHARD_INDEX_FILE)
                    .map_err(|second| if second.is::<Unavailable>() { first } else { second })?,
                Err(error) => return Err(error),
            },
        };
        let listed: ShardIndex = self.json(SHARD_INDEX_FILE)?;
        let names = listed.files().with_context(|| format!("{} is damaged", index.display()))?;
        let shards: Vec<PathBuf> =
            names.iter().map(|name| self.get(name)).collect::<Result<_>>()?;
        Weights::open_shards(&index, &shards)
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let path = self.get(file)?;
        serde_json::from_slice(&fs::read(&path)?).with_context(|| {
            format!(
                "{} is damaged, or describes a kind of model that probe cannot run",
                path.display()
            )
        })
    }

    /// Special tokens in a user's text stay text; callers add the real ones by id.
    pub fn tokenizer(&self) -> Result<tokenizers::Tokenizer> {
        let path = self.get("tokenizer.json")?;
        let mut tokenizer = tokenizers::Tokenizer::from_file(&path)
            .map_err(anyhow::Error::from_boxed)
            .with_context(|| format!("{} is damaged; delete it and try again", path.display()))?;
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).map_err(anyhow::Error::from_boxed)?;
        Ok(tokenizer)
    }
}

#[cfg(test)]
mod tests;
