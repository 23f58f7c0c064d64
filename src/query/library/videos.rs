//! What a script is about: one video, or a folder in which it moves from one to another.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::RgbImage;
use unicode_normalization::UnicodeNormalization;

use super::entry::{Entry, Skipped};
use super::hit::{LibraryHit, Limit, Sought};
use super::indexes::Library;
use crate::base::Events;
use crate::base::cache::{Lru, lock};
use crate::base::text::{abbreviate, counted};
use crate::indexer::{self, IndexOptions, Policy, SubtitleChoice};
use crate::query::embedder::Embedder;
use crate::query::footage::Footage;
use crate::query::frame::Frame;
use crate::query::supervisor::Supervisor;

/// Each holds its index, and perhaps a decoder.
const MOST_OPEN: usize = 4;

#[derive(Clone)]
pub enum Videos {
    One(Arc<Footage>),
    Folder(Arc<Folder>),
}

pub struct Folder {
    pub path: PathBuf,
    pub library: Library,
    /// Each entry's path below the folder.
    names: Vec<String>,
    numbers: HashMap<String, usize>,
    current: Mutex<Option<String>>,
    open: Lru<Arc<Footage>>,
}

impl From<Footage> for Videos {
    fn from(footage: Footage) -> Self {
        Self::One(footage.into())
    }
}

impl Videos {
    /// `target` is a folder, a video or an index. Missing and outdated indexes are built.
    pub fn open(target: &Path, options: &IndexOptions, events: &Events) -> Result<Self> {
        if !target.is_dir() {
            let indexed = indexer::open_or_build(target, options, Policy::Use, events)?;
            return Ok(Footage::new(indexed).into());
        }
        ensure!(
            !matches!(options.subtitles, SubtitleChoice::File(_)),
            "--subtitles goes with one video; put each subtitle file beside its own"
        );
        let mut library = Library::open(target, options, events)?;
        // A script that is shown a video will look at its frames. A folder of indexes alone is meant so.
        if library.entries.iter().any(|entry| entry.video.is_some()) {
            for lone in library.entries.extract_if(.., |entry| entry.video.is_none()) {
                let reason = anyhow!("its video is gone; put that back, or delete the index");
                library.skipped.push(Skipped::tell(&lone.index, &reason, events));
            }
        }
        Self::in_folder(target, library)
    }

    /// The library's videos are named by their paths below `path`.
    pub fn in_folder(path: &Path, library: Library) -> Result<Self> {
        ensure!(!library.entries.is_empty(), "there is no indexed video in {}", path.display());
        let name = |entry: &Arc<Entry>| {
            let below = [entry.name(), &entry.index].map(|own| own.strip_prefix(path).ok());
            below[0].or(below[1]).unwrap_or(entry.name()).display().to_string()
        };
        let names: Vec<String> = library.entries.iter().map(name).collect();
        Ok(Self::Folder(Arc::new(Folder {
            path: path.to_owned(),
            numbers: names.iter().cloned().zip(0..).collect(),
            current: Mutex::new(names.first().filter(|_| names.len() == 1).cloned()),
            open: Lru::new(MOST_OPEN),
            names,
            library,
        })))
    }

    pub fn folder(&self) -> Option<&Folder> {
        if let Self::Folder(folder) = self { Some(folder) } else { None }
    }

    /// `None` for a folder.
    pub fn only(&self) -> Option<&Arc<Footage>> {
        if let Self::One(footage) = self { Some(footage) } else { None }
    }

    /// The name of a folder's video that calls are about, unless their arguments name another.
    pub fn current(&self) -> Option<String> {
        lock(&self.folder()?.current).clone()
    }

    pub fn set_current(&self, name: Option<String>) {
        if let Some(folder) = self.folder() {
            *lock(&folder.current) = name;
        }
    }

    /// The named video, or else the current one.
    pub fn footage(&self, name: Option<&str>) -> Result<Arc<Footage>> {
        let folder = match self {
            Self::One(footage) => return Ok(Arc::clone(footage)),
            Self::Folder(folder) => folder,
        };
        let name = name.map(str::to_owned).or_else(|| self.current()).with_context(|| {
            format!(
                "this run is over {}, and none is chosen; call use_video(name) with a name from \
                 get_videos() or a hit of search_all",
                counted(folder.names.len(), "video")
            )
        })?;
        let number = folder.number_of(&name)?;
        let open = || Ok(folder.library.entries[number].open()?.into());
        folder.open.get_or_make(number.to_string(), open)
    }

    /// A frame of whichever video it names.
    pub fn picture(&self, frame: &Frame) -> Result<RgbImage> {
        self.footage(frame.video.as_deref())?.picture_with(frame, &|tile| self.picture(tile))
    }

    /// In one video, the tracks that are missing are built.
    pub fn search(
        &self,
        sought: Sought<'_>,
        limit: Limit,
        embedder: &Embedder,
        events: &Events,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<LibraryHit>> {
        let mut skipped = Vec::new();
        match self {
            Self::One(footage) => Library::of(Arc::clone(footage))?
                .searcher(limit, embedder, events)
                .run(sought, &mut skipped, supervisor),
            // A large folder takes a while, which is no fault of the script.
            Self::Folder(folder) => {
                let search =
                    || folder.library.search(sought, limit, embedder, &mut skipped, events);
                supervisor.wait(search)
            }
        }
    }
}

impl Folder {
    pub fn videos(&self) -> impl ExactSizeIterator<Item = (&str, &Entry)> {
        self.names.iter().zip(&self.library.entries).map(|(name, entry)| (&**name, &**entry))
    }

    pub fn name_of(&self, entry: usize) -> &str {
        &self.names[entry]
    }

    pub fn entry_named(&self, name: &str) -> Option<&Entry> {
        Some(&self.library.entries[*self.numbers.get(name)?])
    }

    /// Besides its name, a video goes by its whole path, and by its file's name if no other has that.
    pub fn number_of(&self, name: &str) -> Result<usize> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        let composed = |text: &str| PathBuf::from(text.nfc().collect::<String>());
        let typed = composed(name.trim_start_matches("./"));
        let wanted = typed.strip_prefix(&self.path).unwrap_or(&typed);
        let is_meant = |number: &usize| composed(&self.names[*number]).ends_with(wanted);
        let meant = (0..self.names.len()).filter(is_meant).filter(|_| wanted != Path::new(""));
        let shown = abbreviate(name, 200);
        match meant.collect::<Vec<_>>()[..] {
            [number] => Ok(number),
            [first, second, ..] => bail!(
                "{shown:?} could be {:?} or {:?}; give its whole name",
                self.names[first],
                self.names[second]
            ),
            [] => {
                match self.library.skipped.iter().find(|own| Path::new(&own.video).ends_with(name))
                {
                    Some(skipped) if !name.is_empty() => {
                        bail!("{shown:?} is left out: {}", skipped.reason)
                    }
                    _ => bail!(
                        "there is no video {shown:?} in {}; get_videos() gives the names, such as {:?}",
                        self.path.display(),
                        self.names
                            .iter()
                            .min_by_key(|own| strsim::levenshtein(own, &shown))
                            .map_or("", |own| own)
                    ),
                }
            }
        }
    }
}
