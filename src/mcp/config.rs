//! What the server is started with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::api::Models;
use crate::indexer::IndexOptions;
use crate::query::Videos;
use crate::session::{Settings, recording_name};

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
    pub(super) fn new_recording(&self, videos: &Videos) -> PathBuf {
        let video: Option<&Path> = videos.only().and_then(|footage| footage.video_path());
        self.recordings.join(recording_name(video.unwrap_or(&self.folder)))
    }
}
