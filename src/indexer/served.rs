//! A folder that is served to an agent or a browser, and the checks that keep every request inside it.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::walk::videos_under;
use crate::base::Events;
use crate::base::text::abbreviate;
use crate::index::Index;

#[derive(Clone)]
pub struct ServedFolder {
    /// With no links in it.
    pub root: PathBuf,
}

impl ServedFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let root =
            path.canonicalize().with_context(|| format!("cannot serve {}", path.display()))?;
        ensure!(root.is_dir(), "{} is not a folder; name the one that holds it", path.display());
        Ok(Self { root })
    }

    /// The videos under `subfolder`, in order.
    pub fn videos(&self, subfolder: &str, events: &Events) -> Result<Vec<PathBuf>> {
        let mut videos = videos_under(&self.subfolder(subfolder)?, events)?;
        videos.retain(|video| !video.is_symlink() || self.real(video).is_some());
        Ok(videos)
    }

    pub fn subfolder(&self, name: &str) -> Result<PathBuf> {
        let found = self.real(&self.root.join(name)).filter(|path| path.is_dir());
        found.with_context(|| self.absent("folder", name))
    }

    /// The video that a client means by `name`. Each video has one such path, however it is spelled.
    pub fn video(&self, name: &str) -> Result<PathBuf> {
        self.video_at(&self.root.join(name.strip_suffix(".probe").unwrap_or(name)), name)
    }

    /// Whether a video that was listed may still be served.
    pub fn check(&self, video: &Path) -> Result<()> {
        self.video_at(video, &self.name_of(video)).map(drop)
    }

    fn video_at(&self, given: &Path, name: &str) -> Result<PathBuf> {
        // A link to a video keeps its own name, as its index and its subtitles lie beside that.
        let video = match given.components().next_back() {
            Some(Component::Normal(file)) => {
                given.parent().and_then(|parent| self.real(parent)).map(|parent| parent.join(file))
            }
            _ => None,
        };
        let video = video
            .filter(|video| self.real(video).is_some_and(|real| real.is_file()))
            .with_context(|| self.absent("video", name))?;
        // An index would be followed to its video, wherever that is.
        ensure!(
            !Index::is_index(&video) && video.extension().is_none_or(|ending| ending != "probe"),
            "{name} is an index; name its video"
        );
        self.check_link(&video.with_added_extension("probe"))?;
        Ok(video)
    }

    /// How a client names `path`.
    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// For a call that may write an index: the files of an unfinished one are named after it.
    pub fn check_unfinished_index(&self, video: &Path) -> Result<()> {
        let index = video.with_added_extension("probe");
        let name = index.file_name().unwrap_or_default().to_string_lossy();
        for entry in fs::read_dir(video.parent().unwrap_or(&self.root))? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(&*name) {
                // A file that has gone since it was listed leads nowhere.
                let mut files =
                    WalkDir::new(entry.path()).follow_root_links(false).into_iter().flatten();
                files.try_for_each(|file| self.check_link(file.path()))?;
            }
        }
        Ok(())
    }

    fn check_link(&self, path: &Path) -> Result<()> {
        ensure!(
            !path.is_symlink() || self.real(path).is_some(),
            "{} is a link that leads outside the served folder; remove it",
            self.name_of(path)
        );
        Ok(())
    }

    /// Where `path` leads, if that exists and is inside.
    fn real(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(&self.root))
    }

    /// The same words whether or not something of that name exists outside.
    fn absent(&self, kind: &str, name: &str) -> String {
        format!(
            "there is no {kind} {:?} in {}, and nothing outside that folder is served, even through a link",
            abbreviate(name, 200),
            self.root.display()
        )
    }
}
