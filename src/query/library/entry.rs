//! One video of a library: what is known of it without opening it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::sketch::Sketch;
use crate::base::{Events, Fingerprint};
use crate::index::Index;
use crate::indexer::{IndexOptions, IndexedVideo, Outcome};
use crate::media::{Start, VideoFacts};
use crate::query::footage::{EncoderSpec, Footage};

/// An index that was found current. It is closed until needed: a process can map only so many files.
pub struct Entry {
    pub index: PathBuf,
    pub video: Option<PathBuf>,
    pub fingerprint: Fingerprint,
    pub facts: VideoFacts,
    pub duration: f64,
    pub start: Start,
    pub has_subtitles: bool,
    pub missing_passages: usize,
    /// It has pictures and no track of their text, and the video is there to be read.
    pub is_unread: bool,
    /// `None` if it has no pictures.
    pub(super) encoder: Option<EncoderSpec>,
    /// For the tracks that are built on first use.
    options: IndexOptions,
    /// `None` if the index is damaged.
    sketch: OnceLock<Option<Sketch>>,
}

/// A file that a search left out, in whole or in part.
#[derive(Clone, Serialize)]
pub struct Skipped {
    pub video: String,
    pub reason: String,
}

impl Entry {
    pub fn of(footage: &Footage) -> Result<Self> {
        let (index, timeline) = (footage.index(), footage.index().timeline()?);
        Ok(Self {
            index: index.path().to_owned(),
            video: footage.video_path().map(Path::to_owned),
            fingerprint: index.metadata().video.fingerprint,
            facts: index.metadata().facts.clone(),
            duration: timeline.duration(),
            start: Start { origin: timeline.origin(), lead: timeline.lead() },
            has_subtitles: footage.subtitle_source().is_some(),
            missing_passages: footage.missing_passages(),
            is_unread: footage.check_video().is_ok() && !footage.has_screen_text(),
            encoder: footage.encoder().ok(),
            options: footage.options().clone(),
            sketch: OnceLock::new(),
        })
    }

    /// The video or, if that is gone, its index.
    pub fn name(&self) -> &Path {
        self.video.as_ref().unwrap_or(&self.index)
    }

    pub fn open(&self) -> Result<Footage> {
        self.with_index(Index::open(&self.index)?)
    }

    pub(super) fn glance(&self) -> Result<Footage> {
        self.with_index(Index::glance_at(&self.index)?)
    }

    fn with_index(&self, index: Index) -> Result<Footage> {
        let footage = Footage::new(IndexedVideo {
            index,
            video: self.video.clone(),
            target: self.name().to_owned(),
            options: self.options.clone(),
            outcome: Outcome::WasCurrent,
        });
        let is_current = |known: &EncoderSpec| {
            footage
                .encoder()
                .is_ok_and(|now| (now.weights, now.fidelity) == (known.weights, known.fidelity))
        };
        ensure!(
            self.encoder.as_ref().is_none_or(is_current),
            "{} was rebuilt during the search",
            self.index.display()
        );
        Ok(footage)
    }

    pub(super) fn sketch(&self) -> Option<&Sketch> {
        self.sketch.get_or_init(|| Sketch::of(&self.open().ok()?).ok()).as_ref()
    }
}

impl Skipped {
    pub(super) fn tell(video: &Path, error: &anyhow::Error, events: &Events) -> Self {
        let (video, reason) = (video.display().to_string(), format!("{error:#}"));
        events.warn(format!("{video} is left out: {reason}"));
        Self { video, reason }
    }
}
