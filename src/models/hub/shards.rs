//! `model.safetensors.index.json`, which `transformers` writes for weights in several files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct ShardIndex {
    /// For each tensor, the file that holds it.
    weight_map: BTreeMap<String, String>,
}

impl ShardIndex {
    pub fn files(&self) -> Result<BTreeSet<&str>> {
        let files: BTreeSet<&str> = self.weight_map.values().map(String::as_str).collect();
        ensure!(!files.is_empty(), "it lists no shard");
        // A name becomes part of a URL and of a path in the cache, and must lead out of neither.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        for file in &files {
            ensure!(
                file.ends_with(".safetensors") && file.chars().all(is_plain),
                "{file:?} is not the name of a safetensors file beside it"
            );
        }
        Ok(files)
    }
}
