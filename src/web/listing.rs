//! The folder's videos with their states, and all that is known of one.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::still;
use super::indexing::State;
use super::reply::Progress;
use super::site::Site;
use crate::index::{Table, names};
use crate::query::{CatalogFile, Footage, Standing};

pub const PAGE_SIZE: usize = 96;

#[derive(Deserialize)]
pub struct ListRequest {
    #[serde(default)]
    pub folder: String,
    /// Only the videos in this state.
    pub state: Option<Readiness>,
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize)]
pub struct VideoRequest {
    pub video: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Readiness {
    Ready,
    Indexing,
    Waiting,
    Failed,
}

#[derive(Default, Serialize)]
pub struct Listing {
    pub folder: String,
    /// False until the folder has been looked through.
    pub scanned: bool,
    pub total: usize,
    pub ready: usize,
    pub failed: usize,
    /// Of the videos that are ready.
    pub seconds: f64,
    /// Tracks that are still to be added to indexed videos.
    pub queued_tracks: usize,
    /// The video that is being worked on, wherever it is.
    pub current: Option<String>,
    pub progress: Option<Progress>,
    /// The folders directly inside that hold a video.
    pub folders: BTreeSet<String>,
    pub videos: Vec<Listed>,
    pub next_offset: Option<usize>,
}

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub state: Readiness,
    pub duration: Option<f64>,
    pub picture: Option<String>,
    pub progress: Option<Progress>,
    /// Why it, or a track that was asked for, could not be indexed.
    pub error: Option<String>,
}

impl Listing {
    pub fn of(site: &Site, request: &ListRequest) -> Result<Self> {
        let folder = site.subfolder(&request.folder)?;
        site.indexing.state(|state| {
            let scanned = state.scan.clone().transpose().map_err(anyhow::Error::msg)?.is_some();
            let mut listing = Self {
                folder: folder.clone(),
                scanned,
                queued_tracks: state.jobs().filter(|job| job.track.is_some()).count(),
                current: state.current.as_ref().map(|job| job.video.clone()),
                progress: state.progress.clone(),
                ..Self::default()
            };
            let mut matching = 0;
            site.catalog.for_each(&folder, |name, file| {
                let readiness = Readiness::of(name, file, state);
                listing.count(name, file, readiness);
                if request.state.is_some_and(|wanted| wanted != readiness) {
                    return;
                }
                if matching >= request.offset && listing.videos.len() == PAGE_SIZE {
                    listing.next_offset.get_or_insert(matching);
                } else if matching >= request.offset {
                    listing.videos.push(Listed::of(name, file, state));
                }
                matching += 1;
            });
            Ok(listing)
        })
    }

    pub fn unindexed(&self) -> usize {
        self.total - self.ready - self.failed
    }

    fn count(&mut self, name: &str, file: &CatalogFile, readiness: Readiness) {
        self.total += 1;
        self.ready += usize::from(readiness == Readiness::Ready);
        self.failed += usize::from(readiness == Readiness::Failed);
        self.seconds += file.entry().map_or(0.0, |entry| entry.duration);
        let below = name[self.folder.len()..].trim_start_matches('/');
        if let Some((_, rest)) = below.split_once('/') {
            self.folders.insert(name[..name.len() - rest.len() - 1].to_owned());
        }
    }
}

impl Readiness {
    fn of(name: &str, file: &CatalogFile, state: &State) -> Self {
        match file.standing {
            Standing::Ready(_) => Self::Ready,
            _ if state.current.as_ref().is_some_and(|job| job.video == name) => Self::Indexing,
            Standing::Due if !state.troubles.contains_key(name) => Self::Waiting,
            _ => Self::Failed,
        }
    }
}

impl Listed {
    pub fn of(name: &str, file: &CatalogFile, state: &State) -> Self {
        let is_current = state.current.as_ref().is_some_and(|job| job.video == name);
        Self {
            name: name.to_owned(),
            state: Readiness::of(name, file, state),
            duration: file.entry().map(|entry| entry.duration),
            picture: file.entry().and_then(|entry| still(name, entry, None)),
            progress: state.progress.clone().filter(|_| is_current),
            error: match &file.standing {
                Standing::Failed(reason) => Some(reason.clone()),
                _ => state.troubles.get(name).cloned(),
            },
        }
    }
}

/// Those that the index holds. None are made for a look at a page.
pub fn stored_chapters(footage: &Footage) -> Result<Option<&Table>> {
    let index = footage.index();
    Ok(index.listed(names::CHAPTERS).map(|_| index.table(names::CHAPTERS)).transpose()?)
}

pub fn describe(site: &Site, VideoRequest { video }: &VideoRequest) -> Result<Value> {
    let footage = site.entry(video)?.open()?;
    let tracks =
        footage.tracks().into_iter().map(|own| json!({"name": own.name, "rows": own.rows}));
    let chapters = stored_chapters(&footage)?.map(Table::to_rows).unwrap_or_default();
    let chapters =
        chapters.iter().map(|own| json!({"start": own.start, "end": own.end, "title": own.text}));
    Ok(json!({
        "name": video,
        "info": footage.info()?,
        "tracks": Value::from_iter(tracks),
        "chapters": Value::from_iter(chapters),
        "subtitles": footage.cues()?,
    }))
}
