//! Finding the videos in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::base::Events;

const VIDEO_EXTENSIONS: [&str; 24] = [
    "3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "m2t", "m2ts", "m4v", "mkv", "mov",
    "mp4", "mpeg", "mpg", "mts", "mxf", "nut", "ogv", "ts", "vob", "webm", "wmv",
];

/// The files at any depth that are named as videos are, in order of their paths.
///
/// Links to files are listed, and may lead out of `folder`. Whatever is hidden is passed over, and
/// so, with a word, are links to folders and folders that cannot be read.
pub fn videos_under(folder: &Path, events: &Events) -> Result<Vec<PathBuf>> {
    let mut files = files_under(folder, events)?;
    files.retain(|file| has_extension(file, &VIDEO_EXTENSIONS));
    Ok(files)
}

fn files_under(folder: &Path, events: &Events) -> Result<Vec<PathBuf>> {
    std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(link) if link.path_is_symlink() && link.path().is_dir() => {
                events.note(format!("passing over {}, a link to a folder", link.path().display()));
            }
            // A broken link is kept, so that its video is reported as missing.
            Ok(entry) if entry.file_type().is_file() || entry.path_is_symlink() => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => events.warn(format!("passing over a folder: {error}")),
        }
    }
    Ok(files)
}

/// This also covers the `._talk.mp4` that macOS leaves on other systems' disks.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|one| found.eq_ignore_ascii_case(one)))
}
