//! Where a record comes from, and where its video is looked for.

use std::path::{Path, PathBuf};

use super::companions::Companions;

/// What a reader may need besides its record.
pub struct Source<'a> {
    pub file: &'a Path,
    /// The folder that videos are looked for from.
    pub videos: &'a Path,
    /// The record's position in its file, from 0.
    pub position: usize,
    pub companions: &'a Companions,
}

impl Source<'_> {
    /// Looks in each of `folders`, and in the root, for `name` as it is or with a usual extension.
    /// If the video is nowhere, the path is where it should be.
    pub fn video(&self, folders: &[&str], name: &str) -> PathBuf {
        let extensions: &[&str] = if name.ends_with(".mp4") {
            &[""]
        } else {
            &[".mp4", ".MP4", ".mkv", ".webm", ".avi", ""]
        };
        let folders = folders.iter().chain(&[""]).map(|folder| self.videos.join(folder));
        let paths: Vec<PathBuf> = folders
            .flat_map(|folder| {
                extensions.iter().map(move |extension| folder.join(format!("{name}{extension}")))
            })
            .collect();
        let is_there =
            |path: &&PathBuf| path.is_file() || path.with_added_extension("probe").is_file();
        paths.iter().find(is_there).unwrap_or(&paths[0]).clone()
    }
}
