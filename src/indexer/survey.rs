//! What there is of a target: its index, its video, and whether the two still belong together.

use std::cell::OnceCell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};

use super::options::{IndexOptions, Policy, SubtitleChoice};
use super::{location, ownership, sources};
use crate::base::Fingerprint;
use crate::index::{Index, IndexError};

pub struct Survey {
    /// Where the index is, or would be.
    pub path: PathBuf,
    /// The user gave that path, so the index goes nowhere else.
    pub is_named: bool,
    pub index: Option<Index>,
    pub video: Option<Video>,
}

pub struct Video {
    pub path: PathBuf,
    pub fingerprint: Fingerprint,
    checksum: OnceCell<u32>,
}

impl Video {
    /// `None` if there is nothing there.
    fn at(path: PathBuf) -> Result<Option<Self>> {
        // Reading a pipe would wait for ever.
        ensure!(
            path.is_file() || !path.exists(),
            "{} is not a file; name a video file",
            path.display()
        );
        let fingerprint = path.exists().then(|| sources::fingerprint(&path)).transpose()?;
        Ok(fingerprint.map(|fingerprint| Self { path, fingerprint, checksum: OnceCell::new() }))
    }

    /// Reads all of it, once.
    pub fn checksum(&self) -> Result<u32> {
        match self.checksum.get() {
            Some(&checksum) => Ok(checksum),
            None => sources::checksum(&self.path).map(|new| *self.checksum.get_or_init(|| new)),
        }
    }
}

impl Survey {
    /// `target` is a video or an index.
    pub fn of(target: &Path, options: &IndexOptions, policy: Policy) -> Result<Self> {
        let name = target.display();
        ensure!(!target.is_dir(), "{name} is a folder; name a video or its index");
        let names_index = target.extension().is_some_and(|end| end == location::EXTENSION)
            || (target.is_file() && Index::is_index(target));
        let path = match &options.output {
            Some(_) if names_index => bail!("{name} is an index already; -o goes with a video"),
            Some(output) => output.clone(),
            None if names_index => target.to_owned(),
            None => location::of(target),
        };
        if options.output.is_some() {
            let subtitles = match &options.subtitles {
                SubtitleChoice::File(file) => Some(file.as_path()),
                _ => None,
            };
            ownership::check_output(&path, target, subtitles)?;
        }
        let index = open_existing(&path, policy)?;
        let video = match (names_index, &index) {
            (false, _) => Video::at(target.to_owned())?,
            (true, Some(index)) => find_video(index)?,
            (true, None) => named_video(&path).map_or(Ok(None), Video::at)?,
        };
        Ok(Self { path, is_named: names_index || options.output.is_some(), index, video })
    }

    /// Opens the index again, which another process may have written.
    pub fn refresh(&mut self, policy: Policy) -> Result<()> {
        if let Some(video) = self.video.as_ref().filter(|_| !self.is_named) {
            self.path = location::of(&video.path);
        }
        self.index = open_existing(&self.path, policy)?;
        Ok(())
    }

    /// Where the video is, or was.
    pub fn video_path(&self) -> Option<PathBuf> {
        let was = || Some(sources::beside(&self.index.as_ref()?.metadata().video, &self.path));
        self.video.as_ref().map(|video| video.path.clone()).or_else(was)
    }

    /// The index, unless the video has changed since. The whole video is read only if it was
    /// written later than its index, and then only once.
    pub fn valid_index(&self) -> Result<Option<&Index>> {
        let (Some(index), Some(video)) = (&self.index, &self.video) else {
            return Ok(self.index.as_ref());
        };
        if video.fingerprint != index.metadata().video.fingerprint {
            return Ok(None);
        }
        if sources::modified(&video.path) > sources::modified(index.path()) {
            if video.checksum()? != index.metadata().video_checksum {
                return Ok(None);
            }
            // Where this is not allowed, the next run only has to read the video again.
            let _ = File::open(index.path()).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(Some(index))
    }
}

fn open_existing(path: &Path, policy: Policy) -> Result<Option<Index>, IndexError> {
    match Index::open(path) {
        Err(IndexError::Unreadable { .. }) if !path.exists() => Ok(None),
        Err(_) if policy == Policy::Force => Ok(None),
        opened => opened.map(Some),
    }
}

/// `talk.mp4`, for `talk.mp4.probe`.
fn named_video(index: &Path) -> Option<PathBuf> {
    Some(index.with_extension("")).filter(|video| video != index && video.is_file())
}

/// The unchanged video wherever it is, or else the changed one in its stead.
fn find_video(index: &Index) -> Result<Option<Video>> {
    let source = &index.metadata().video;
    let paths =
        named_video(index.path()).into_iter().chain(sources::locations(source, index.path()));
    let mut videos = paths.filter_map(|path| Video::at(path).ok().flatten());
    match videos.find(|video| video.fingerprint == source.fingerprint) {
        Some(unchanged) => Ok(Some(unchanged)),
        None => Video::at(sources::beside(source, index.path())),
    }
}
