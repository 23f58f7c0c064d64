//! The indexes that one search covers, each of them current.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::entry::{Entry, Skipped};
use super::shortlist::Shortlist;
use crate::base::text::counted;
use crate::base::{Cancelled, Events};
use crate::index::Index;
use crate::indexer::{self, IndexOptions, Listing, Policy};
use crate::models::FORMER_ENCODER;
use crate::query::footage::Footage;
use crate::text::subtitles::Sidecars;

#[derive(Clone, Default)]
pub struct Library {
    pub entries: Vec<Arc<Entry>>,
    /// The files that could not be opened or indexed.
    pub skipped: Vec<Skipped>,
    /// How many videos a server has yet to index.
    pub unindexed: usize,
    /// The encoder that was asked for, if any.
    pub(super) encoder: Option<String>,
    /// The one entry, kept open, if the library is no folder.
    pub(super) only: Option<Arc<Footage>>,
    /// It is searched again and again, so it is worth a sketch of each video in memory.
    pub(super) is_kept: bool,
}

impl Library {
    /// `target` is a folder, a video or an index. Missing and outdated indexes are built.
    pub fn open(target: &Path, options: &IndexOptions, events: &Events) -> Result<Self> {
        if !target.is_dir() {
            let indexed = indexer::open_or_build(target, options, Policy::Use, events)?;
            return Self::of(Footage::new(indexed).into());
        }
        let mut library = Self { encoder: options.encoder.clone(), ..Self::default() };
        library.add_folder(target, options, events)?;
        Ok(library)
    }

    pub fn of(footage: Arc<Footage>) -> Result<Self> {
        let entries = vec![Entry::of(&footage)?.into()];
        Ok(Self { entries, only: Some(footage), ..Self::default() })
    }

    /// Spares the first search of a large library the reading of every index.
    pub fn warm_up(&self) {
        if self.uses_sketches() {
            for entry in &self.entries {
                entry.sketch();
            }
        }
    }

    pub(super) fn uses_sketches(&self) -> bool {
        self.is_kept && Shortlist::pays(&self.entries)
    }

    fn add_folder(&mut self, folder: &Path, options: &IndexOptions, events: &Events) -> Result<()> {
        ensure!(options.output.is_none(), "one index cannot hold all of {}", folder.display());
        let Listing { videos, lone_indexes, .. } = Listing::of(folder, options, events)?;
        let targets = [videos, lone_indexes].concat();
        ensure!(!targets.is_empty(), "there is no video or index in {}", folder.display());
        let options = &IndexOptions { sidecars: Sidecars::cached(), ..options.clone() };
        let current = |target: &PathBuf| entry_if_current(target, options);
        let opened: Vec<Result<Option<Entry>>> = targets.par_iter().map(current).collect();
        let mut due = Vec::new();
        for (target, entry) in targets.iter().zip(opened) {
            match entry {
                Ok(Some(entry)) => self.entries.push(entry.into()),
                Ok(None) => due.push(target),
                Err(error) => self.skipped.push(Skipped::tell(target, &error, events)),
            }
        }

        if due.len() > 1 {
            events.note(format!("{} must be indexed first", counted(due.len(), "video")));
        }
        let options = &self.options_for_newcomers(options);
        for target in due {
            match build_entry(target, options, events) {
                Ok(entry) => self.entries.push(entry.into()),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => self.skipped.push(Skipped::tell(target, &error, events)),
            }
        }
        // Equal scores are listed in this order, whichever indexes had to be built.
        self.entries.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(())
    }

    /// New indexes take the encoder of most of the others, unless that was only an earlier default.
    pub(super) fn options_for_newcomers(&self, options: &IndexOptions) -> IndexOptions {
        let encoders = || self.entries.iter().filter_map(|entry| entry.encoder.as_ref());
        let mut counts: HashMap<u128, usize> = HashMap::new();
        encoders().for_each(|encoder| *counts.entry(encoder.weights.digest()).or_default() += 1);
        let commonest = encoders().rev().max_by_key(|encoder| counts[&encoder.weights.digest()]);
        let chosen = commonest.map(|known| known.name.clone()).filter(|own| own != FORMER_ENCODER);
        IndexOptions { encoder: options.encoder.clone().or(chosen), ..options.clone() }
    }
}

/// A search must not set off the rebuilding of a whole library that was indexed otherwise.
fn as_it_is(options: &IndexOptions) -> IndexOptions {
    IndexOptions { encoder: None, quality: None, ..options.clone() }
}

pub(super) fn entry_if_current(target: &Path, options: &IndexOptions) -> Result<Option<Entry>> {
    let indexed = indexer::open_if_current(target, &as_it_is(options))?;
    indexed.map(|indexed| Entry::of(&Footage::new(indexed))).transpose()
}

pub(super) fn build_entry(target: &Path, options: &IndexOptions, events: &Events) -> Result<Entry> {
    let has_index = Index::is_index(target) || indexer::existing_index(target).is_some();
    let options = if has_index { &as_it_is(options) } else { options };
    Entry::of(&Footage::new(indexer::open_or_build(target, options, Policy::Use, events)?))
}
