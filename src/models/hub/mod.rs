//! A model's files, from a folder or from the Hugging Face cache that Python's libraries share.
//!
//! The `hf-hub` crate cannot do this job: its releases on ureq ignore the system's certificates,
//! `HF_TOKEN` and `HF_HUB_OFFLINE`.

mod download;

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::http::variable;
use crate::base::Events;

/// Where one model's files come from.
#[derive(Clone)]
pub struct ModelFiles {
    name: String,
    /// `None` for a folder.
    hub: Option<Hub>,
    events: Events,
}

#[derive(Clone)]
struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    is_offline: bool,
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

    /// The path of one file, downloaded if need be. A cached file costs no request.
    pub fn get(&self, file: &str) -> Result<PathBuf> {
        let name = &self.name;
        let Some(hub) = &self.hub else {
            let path = Path::new(name).join(file);
            ensure!(
                path.is_file(),
                "the model folder {name} has no {file}; copy it from the model's repository"
            );
            return Ok(path);
        };
        let folder = hub.cache.join(format!("models--{}", name.replace('/', "--")));
        let commit = fs::read_to_string(folder.join("refs/main"))
            .ok()
            .map(|commit| commit.trim().to_owned());
        let cached = commit.as_ref().map(|commit| folder.join("snapshots").join(commit).join(file));
        if let Some(path) = cached.filter(|path| is_whole(path, file)) {
            return Ok(path);
        }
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
        let request = download::Request {
            url: &url,
            token: hub.token.as_deref(),
            task: &task,
            events: &self.events,
        };
        request
            .save_into(&folder, file)
            .with_context(|| format!("cannot download the model {name} ({file})"))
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

/// Whether the file `name` is at `path` with its end, which a cache that was copied may have lost.
fn is_whole(path: &Path, name: &str) -> bool {
    let check = || {
        let mut file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let mut word = [0; 8];
        Some(match name.rsplit('.').next()? {
            "safetensors" => {
                file.read_exact(&mut word).ok()?;
                let header_size = u64::from_le_bytes(word);
                let header = BufReader::new(file.take(header_size));
                let tensors: safetensors::tensor::Metadata =
                    serde_json::from_reader(header).ok()?;
                size.checked_sub(header_size)?.checked_sub(8)? == tensors.data_len() as u64
            }
            "json" => {
                let length = file.read_at(&mut word, size.saturating_sub(8)).ok()?;
                matches!(word[..length].trim_ascii_end().last(), Some(b'}' | b']'))
            }
            _ => size > 0,
        })
    };
    check().unwrap_or(false)
}

impl Hub {
    fn from_environment() -> Result<Self> {
        let path = |name| variable(name).map(PathBuf::from);
        let home = path("HF_HOME")
            .or_else(|| Some(path("XDG_CACHE_HOME")?.join("huggingface")))
            .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface")))
            .context("there is no home folder to keep models in; set HF_HOME")?;
        let saved_token = || Some(fs::read_to_string(home.join("token")).ok()?.trim().to_owned());
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let is_yes =
            |value: String| matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true");
        Ok(Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            token: variable("HF_TOKEN").or_else(saved_token).filter(|token| !token.is_empty()),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_yes),
        })
    }
}

#[cfg(test)]
mod tests;
