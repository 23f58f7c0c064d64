//! The videos of a served folder as they are now, for a server that outlasts changes to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::entry::{Entry, Skipped};
use super::indexes::{Library, build_entry, entry_if_current};
use crate::base::cache::lock;
use crate::base::text::abbreviate;
use crate::base::{Cancelled, Events};
use crate::indexer::{self, IndexOptions, ServedFolder, SubtitleChoice};
use crate::text::subtitles::Sidecars;

/// A file that was written more lately than this may still be growing.
const SETTLING: Duration = Duration::from_secs(2);

pub struct Catalog {
    pub folder: ServedFolder,
    /// An index is current if it is what these ask for.
    pub options: IndexOptions,
    /// By name.
    files: Mutex<BTreeMap<String, CatalogFile>>,
}

#[derive(Clone)]
pub struct CatalogFile {
    pub path: PathBuf,
    pub standing: Standing,
    stamp: Stamp,
}

#[derive(Clone)]
pub enum Standing {
    Ready(Arc<Entry>),
    /// Its index is missing or outdated.
    Due,
    /// It is not tried again until one of its files changes.
    Failed(String),
}

/// The sizes and dates of a video's files. While they stay, so does its standing.
#[derive(Clone, PartialEq)]
struct Stamp {
    video: Option<(u64, SystemTime)>,
    others: Vec<Option<(u64, SystemTime)>>,
}

impl Stamp {
    fn of(video: &Path, sidecars: &Sidecars) -> Self {
        let of_file = |path: &Path| {
            path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)))
        };
        let subtitles = sidecars.of(video).into_iter().map(|sidecar| sidecar.path);
        let others = subtitles.chain(indexer::existing_index(video));
        Self { video: of_file(video), others: others.map(|path| of_file(&path)).collect() }
    }
}

impl CatalogFile {
    pub fn entry(&self) -> Option<&Arc<Entry>> {
        if let Standing::Ready(entry) = &self.standing { Some(entry) } else { None }
    }

    /// It is still there, and is not being written.
    pub fn is_settled(&self) -> bool {
        let written = self.path.metadata().and_then(|file| file.modified());
        written.is_ok_and(|at| !at.elapsed().is_ok_and(|age| age < SETTLING))
    }
}

impl Catalog {
    /// It is empty until it is refreshed.
    pub fn new(path: &Path, mut options: IndexOptions) -> Result<Self> {
        let folder = ServedFolder::open(path)?;
        ensure!(
            !matches!(options.subtitles, SubtitleChoice::File(_)),
            "--subtitles goes with one video; put each subtitle file beside its own"
        );
        options.within = Some(folder.root.clone());
        Ok(Self { folder, options, files: Mutex::default() })
    }

    /// Lists the folder again, and opens the indexes of the videos that have changed.
    pub fn refresh(&self, events: &Events) -> Result<()> {
        let videos = self.folder.videos("", events).inspect_err(|_| lock(&self.files).clear())?;
        let options = &IndexOptions { sidecars: Sidecars::cached(), ..self.options.clone() };
        let named: BTreeMap<_, _> =
            videos.into_iter().map(|path| (self.folder.name_of(&path), path)).collect();
        lock(&self.files).retain(|name, _| named.contains_key(name));
        named.into_par_iter().for_each(|(name, path)| {
            let known = || lock(&self.files).get(&name).map(|file| file.stamp.clone());
            let (before, stamp) = (known(), Stamp::of(&path, &options.sidecars));
            if before.as_ref() == Some(&stamp) {
                return;
            }
            let standing =
                match self.folder.check(&path).and_then(|()| entry_if_current(&path, options)) {
                    Ok(Some(entry)) => Standing::Ready(entry.into()),
                    Ok(None) => Standing::Due,
                    Err(error) => Standing::Failed(format!("{error:#}")),
                };
            // It may have been indexed meanwhile.
            if known() == before {
                lock(&self.files).insert(name, CatalogFile { path, standing, stamp });
            }
        });
        Ok(())
    }

    /// Brings a video's index up to `options`. One that was ready stays so if that fails.
    pub fn index(&self, name: &str, options: &IndexOptions, events: &Events) -> Result<()> {
        let CatalogFile { path, standing: before, .. } = self.file(name)?;
        let video = Stamp::of(&path, &options.sidecars).video;
        let options = self.library("").options_for_newcomers(options);
        let built = (self.folder.check_unfinished_index(&path))
            .and_then(|()| build_entry(&path, &options, events));
        let (standing, result) = match built {
            Ok(entry) => (Standing::Ready(entry.into()), Ok(())),
            Err(error) if error.is::<Cancelled>() || matches!(before, Standing::Ready(_)) => {
                return Err(error);
            }
            Err(error) => (Standing::Failed(format!("{error:#}")), Err(error)),
        };
        let stamp = Stamp { video, ..Stamp::of(&path, &options.sidecars) };
        lock(&self.files).insert(name.to_owned(), CatalogFile { path, standing, stamp });
        result
    }

    /// The file of that name, if it is still there and may be served.
    pub fn file(&self, name: &str) -> Result<CatalogFile> {
        let (root, shown) = (self.folder.root.display(), abbreviate(name, 200));
        let file = lock(&self.files).get(name).cloned().filter(|file| file.path.exists());
        let file = file.with_context(|| {
            format!("there is no video {shown:?} in {root}; it may have been moved or deleted")
        })?;
        self.folder.check(&file.path).map(|()| file)
    }

    /// Visits the files at any depth under `subfolder`, in order of their names.
    pub fn for_each(&self, subfolder: &str, mut visit: impl FnMut(&str, &CatalogFile)) {
        let prefix = match subfolder.trim_matches('/') {
            "" => String::new(),
            name => format!("{name}/"),
        };
        let files = lock(&self.files);
        let inside =
            files.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        inside.for_each(|(name, file)| visit(name, file));
    }

    /// The videos under `subfolder` that are ready.
    pub fn library(&self, subfolder: &str) -> Library {
        let encoder = self.options.encoder.clone();
        let mut library = Library { encoder, is_kept: true, ..Library::default() };
        self.for_each(subfolder, |name, file| match &file.standing {
            Standing::Ready(entry) => library.entries.push(Arc::clone(entry)),
            Standing::Failed(reason) => {
                library.skipped.push(Skipped { video: name.to_owned(), reason: reason.clone() })
            }
            Standing::Due => library.unindexed += 1,
        });
        library
    }

    pub fn library_of(&self, entry: Arc<Entry>) -> Library {
        Library {
            entries: vec![entry],
            encoder: self.options.encoder.clone(),
            ..Library::default()
        }
    }
}
