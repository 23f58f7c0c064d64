//! Where a video's index is kept: beside it or, if its folder is read-only, in the user's cache.

use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::sources;
use crate::base::{Events, Fingerprint, folders};
use crate::index::Contents;

pub const EXTENSION: &str = "probe";

/// The path of a video's index, if it has one. Nothing is opened, so it may be outdated.
pub fn existing_index(video: &Path) -> Option<PathBuf> {
    // A read-only folder may hold an old index, which the cached one then supersedes.
    let paths = in_cache(video).into_iter().chain([beside(video)]);
    let dated = paths.filter_map(|path| Some((sources::modified(&path)?, path)));
    dated.max_by_key(|(modified, _)| *modified).map(|(_, path)| path)
}

/// Where a video's index is, or else would be.
pub fn of(video: &Path) -> PathBuf {
    existing_index(video).unwrap_or_else(|| beside(video))
}

fn beside(video: &Path) -> PathBuf {
    video.with_added_extension(EXTENSION)
}

/// Where a video's new index can be written.
pub fn reserve(video: &Path, events: &Events) -> Result<PathBuf> {
    let writable = |path: PathBuf| Contents::check_writable(&path).map(|()| path);
    let is_refusal = |error: &anyhow::Error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        matches!(kind, Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem))
    };
    match (writable(beside(video)), in_cache(video)) {
        (Err(error), Some(cached)) if is_refusal(&error) => {
            let (name, folder) = (video.display(), cached.parent().unwrap_or(&cached));
            std::fs::create_dir_all(folder).with_context(|| {
                format!(
                    "cannot write beside {name}, nor in {} (choose another place with \
                     `probe index -o FILE`, or set XDG_CACHE_HOME)",
                    folder.display()
                )
            })?;
            events.note(format!("cannot write beside {name}; its index goes in the cache"));
            writable(cached)
        }
        (reserved, _) => reserved,
    }
}

/// Named after the video for people, and after its whole path so that namesakes do not collide.
fn in_cache(video: &Path) -> Option<PathBuf> {
    let cache = folders::cache()?;
    let path = sources::anchored(video).ok()?;
    let name: String = path.file_name()?.to_string_lossy().chars().take(48).collect();
    let digest = Fingerprint::of_bytes(path.as_os_str().as_bytes()).digest() as u64;
    Some(cache.join(format!("indexes/{name}-{digest:016x}.{EXTENSION}")))
}
