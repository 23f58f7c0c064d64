//! The variables of `huggingface_hub`, read as it reads them.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::models::http::variable;

/// A variable may only raise it: the ten seconds that Python's users set are for one read.
const LEAST_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Hub {
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    pub is_offline: bool,
    pub timeout: Duration,
}

impl Hub {
    pub fn from_environment() -> Result<Self> {
        Self::from_variables(variable, std::env::home_dir())
    }

    pub fn from_variables(
        variable: impl Fn(&str) -> Option<String>,
        user_home: Option<PathBuf>,
    ) -> Result<Self> {
        let first = |names: &[&str]| names.iter().find_map(|name| variable(name));
        // No shell has expanded what comes from a Dockerfile or a host's settings.
        let path = |names: &[&str]| {
            let home = || user_home.as_deref()?.to_str();
            let written = first(names)?;
            let path = shellexpand::full_with_context_no_errors(&written, home, &variable);
            Some(PathBuf::from(&*path))
        };
        let is_on = |names: &[&str]| {
            first(names)
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
        };
        let home = path(&["HF_HOME"])
            .or_else(|| Some(path(&["XDG_CACHE_HOME"])?.join("huggingface")))
            .or_else(|| Some(user_home.as_ref()?.join(".cache/huggingface")))
            .context("there is no home folder to keep models in; set HF_HOME")?;
        let saved_token = || {
            let file = path(&["HF_TOKEN_PATH"]).unwrap_or_else(|| home.join("token"));
            Some(fs::read_to_string(file).ok()?.trim().to_owned())
        };
        let token = first(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).or_else(saved_token);
        let timeouts =
            ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"].into_iter().filter_map(|name| {
                Some(Duration::from_secs(variable(name)?.parse::<u32>().ok()?.into()))
            });
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Ok(Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            cache: path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
                .unwrap_or_else(|| home.join("hub")),
            token: token
                .filter(|own| !own.is_empty() && !is_on(&["HF_HUB_DISABLE_IMPLICIT_TOKEN"])),
            is_offline: is_on(&["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]),
            timeout: timeouts.fold(LEAST_TIMEOUT, Duration::max),
        })
    }

    /// A repository's folder in the cache, and the commit that its files there are of.
    pub fn cached(&self, name: &str) -> (PathBuf, Option<String>) {
        let folder = self.cache.join(format!("models--{}", name.replace('/', "--")));
        let commit = fs::read_to_string(folder.join("refs/main")).ok();
        (folder, commit.map(|commit| commit.trim().to_owned()))
    }
}
