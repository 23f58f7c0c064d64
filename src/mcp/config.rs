//! What the server is started with.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;

use crate::api::Models;
use crate::base::text::abbreviate;
use crate::indexer::IndexOptions;
use crate::query::Footage;
use crate::session::Settings;

pub struct Config {
    pub folder: PathBuf,
    pub index: IndexOptions,
    pub models: Arc<Models>,
    /// Makes a sandbox's settings.
    pub settings: Box<dyn Fn() -> Result<Settings> + Send + Sync>,
    /// The folder for the recordings.
    pub recordings: PathBuf,
}

impl Config {
    pub(super) fn new_recording(&self, footage: &Footage) -> PathBuf {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let stem = footage.video_path().and_then(Path::file_stem).unwrap_or_default();
        self.recordings.join(format!(
            "{}-{}-{}-{}.jsonl",
            jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"),
            abbreviate(&stem.to_string_lossy(), 40),
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        ))
    }
}
