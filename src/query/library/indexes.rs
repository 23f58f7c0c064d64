//! The indexes that one search covers, each of them current.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::text::counted;
use crate::base::{Cancelled, Events};
use crate::index::Index;
use crate::indexer::{self, IndexOptions, IndexedVideo, Listing, Outcome, Policy};
use crate::models::FORMER_ENCODER;
use crate::query::footage::{EncoderSpec, Footage};
use crate::text::subtitles::Sidecars;

pub struct Library {
    pub entries: Vec<Entry>,
    /// The files that could not be opened or indexed.
    pub skipped: Vec<Skipped>,
    /// The encoder that was asked for, if any.
    pub(super) encoder: Option<String>,
    /// The one entry, kept open, if the library is no folder.
    pub(super) only: Option<Arc<Footage>>,
}

/// An index that was found current. It is closed until needed: a process can map only so many files.
pub struct Entry {
    pub index: PathBuf,
    video: Option<PathBuf>,
    /// `None` if it has no pictures.
    pub(super) encoder: Option<EncoderSpec>,
    pub(super) has_subtitles: bool,
    pub(super) missing_passages: usize,
    /// It has pictures and no track of their text, and the video is there to be read.
    pub(super) is_unread: bool,
}

/// A file that a search left out, in whole or in part.
#[derive(Serialize)]
pub struct Skipped {
    pub video: String,
    pub reason: String,
}

impl Library {
    /// `target` is a folder, a video or an index. Missing and outdated indexes are built.
    pub fn open(target: &Path, options: &IndexOptions, events: &Events) -> Result<Self> {
        if !target.is_dir() {
            let indexed = indexer::open_or_build(target, options, Policy::Use, events)?;
            return Ok(Self::of(Footage::new(indexed).into()));
        }
        let encoder = options.encoder.clone();
        let mut library = Self { entries: Vec::new(), skipped: Vec::new(), encoder, only: None };
        library.add_folder(target, options, events)?;
        Ok(library)
    }

    pub fn of(footage: Arc<Footage>) -> Self {
        let entries = vec![(&*footage).into()];
        Self { entries, skipped: Vec::new(), encoder: None, only: Some(footage) }
    }

    /// The encoder of most of the indexes; of equals, the one met first.
    fn commonest_encoder(&self) -> Option<&EncoderSpec> {
        let encoders = || self.entries.iter().filter_map(|entry| entry.encoder.as_ref());
        let mut counts: HashMap<u128, usize> = HashMap::new();
        encoders().for_each(|encoder| *counts.entry(encoder.weights.digest()).or_default() += 1);
        encoders().rev().max_by_key(|encoder| counts[&encoder.weights.digest()])
    }

    fn add_folder(&mut self, folder: &Path, options: &IndexOptions, events: &Events) -> Result<()> {
        ensure!(options.output.is_none(), "one index cannot hold all of {}", folder.display());
        let Listing { videos, lone_indexes, .. } = Listing::of(folder, options, events)?;
        let targets = [videos, lone_indexes].concat();
        ensure!(!targets.is_empty(), "there is no video or index in {}", folder.display());
        // A search must not set off the rebuilding of a whole library that was indexed otherwise.
        let as_it_is = IndexOptions {
            encoder: None,
            quality: None,
            sidecars: Sidecars::cached(),
            ..options.clone()
        };
        let current =
            |target: &PathBuf| Ok(indexer::open_if_current(target, &as_it_is)?.map(Entry::from));
        let opened: Vec<Result<Option<Entry>>> = targets.par_iter().map(current).collect();
        let mut due = Vec::new();
        for (target, entry) in targets.iter().zip(opened) {
            match entry {
                Ok(Some(entry)) => self.entries.push(entry),
                Ok(None) => due.push(target),
                Err(error) => self.skipped.push(Skipped::tell(target, &error, events)),
            }
        }

        if due.len() > 1 {
            events.note(format!("{} must be indexed first", counted(due.len(), "video")));
        }
        // New indexes follow a choice that was made for the folder, but not an earlier default.
        let chosen = self.commonest_encoder().filter(|known| known.name != FORMER_ENCODER);
        let encoder = self.encoder.clone().or(chosen.map(|known| known.name.clone()));
        let afresh = IndexOptions { encoder, quality: options.quality, ..as_it_is.clone() };
        for target in due {
            let has_index = Index::is_index(target) || indexer::existing_index(target).is_some();
            let options = if has_index { &as_it_is } else { &afresh };
            match indexer::open_or_build(target, options, Policy::Use, events) {
                Ok(indexed) => self.entries.push(indexed.into()),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => self.skipped.push(Skipped::tell(target, &error, events)),
            }
        }
        // Equal scores are listed in this order, whichever indexes had to be built.
        self.entries.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(())
    }
}

impl Entry {
    /// The video or, if that is gone, its index.
    pub fn name(&self) -> &Path {
        self.video.as_ref().unwrap_or(&self.index)
    }

    pub fn open(&self) -> Result<Footage> {
        let footage = Footage::new(IndexedVideo {
            index: Index::open(&self.index)?,
            video: self.video.clone(),
            target: self.index.clone(),
            options: IndexOptions::default(),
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
}

impl From<IndexedVideo> for Entry {
    fn from(indexed: IndexedVideo) -> Self {
        Self::from(&Footage::new(indexed))
    }
}

impl From<&Footage> for Entry {
    fn from(footage: &Footage) -> Self {
        Self {
            index: footage.index().path().to_owned(),
            video: footage.video_path().map(Path::to_owned),
            encoder: footage.encoder().ok(),
            has_subtitles: footage.subtitle_source().is_some(),
            missing_passages: footage.missing_passages(),
            is_unread: footage.check_video().is_ok() && !footage.has_screen_text(),
        }
    }
}

impl Skipped {
    pub(super) fn tell(video: &Path, error: &anyhow::Error, events: &Events) -> Self {
        let (video, reason) = (video.display().to_string(), format!("{error:#}"));
        events.warn(format!("{video} is left out: {reason}"));
        Self { video, reason }
    }
}
