//! Finding the videos in a folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::location::existing_index;
use super::options::IndexOptions;
use crate::base::Events;
use crate::base::housekeeping::is_housekeeping;
use crate::index::names;

const VIDEO_EXTENSIONS: &[&str] = &[
    "264", "265", "h264", "h265", "hevc", "3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv",
    "m2t", "m2ts", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "mxf", "nut", "ogv", "ts",
    "vob", "webm", "wmv",
];
const SOUND_EXTENSIONS: &[&str] =
    &["aac", "flac", "m4a", "mka", "mp3", "ogg", "opus", "wav", "wma"];

/// What a folder holds at any depth, by the files' names and in order of their paths.
///
/// Links to files are listed, and may lead out of the folder. Hidden files and the system's bins
/// are passed over, and so, with a word, are links to folders and folders that cannot be read.
#[derive(Default)]
pub struct Listing {
    pub videos: Vec<PathBuf>,
    /// Files of sound alone that have no index. They are as likely music as speech.
    pub sounds: Vec<PathBuf>,
    /// Indexes that do not lie beside a file of their name.
    pub lone_indexes: Vec<PathBuf>,
}

impl Listing {
    /// A sound file counts as a video if it has an index, or if `options` transcribe.
    pub fn of(folder: &Path, options: &IndexOptions, events: &Events) -> Result<Self> {
        let takes_sounds = options.asks_for(names::SPEECH);
        let mut listing = Self::default();
        for file in files_under(folder, events)? {
            if has_extension(&file, &["probe"]) {
                let video = file.with_extension("");
                // A video of any other name is reached through its index.
                if !(video.is_file()
                    && (is_video(&video) || has_extension(&video, SOUND_EXTENSIONS)))
                {
                    listing.lone_indexes.push(file);
                }
            } else if has_extension(&file, SOUND_EXTENSIONS) {
                match takes_sounds || existing_index(&file).is_some() {
                    true => listing.videos.push(file),
                    false => listing.sounds.push(file),
                }
            } else if is_video(&file) {
                listing.videos.push(file);
            }
        }
        Ok(listing)
    }
}

/// The videos of a [`Listing`].
pub fn videos_under(folder: &Path, events: &Events) -> Result<Vec<PathBuf>> {
    Ok(Listing::of(folder, &IndexOptions::default(), events)?.videos)
}

fn is_video(path: &Path) -> bool {
    has_extension(path, VIDEO_EXTENSIONS) && !is_typescript(path)
}

/// It shares two extensions with transport streams, which never go far without a zero byte.
fn is_typescript(path: &Path) -> bool {
    let mut opening = Vec::new();
    has_extension(path, &["ts", "mts"])
        && path.is_file()
        && File::open(path).and_then(|file| file.take(4096).read_to_end(&mut opening)).is_ok()
        && !opening.contains(&0)
}

fn files_under(folder: &Path, events: &Events) -> Result<Vec<PathBuf>> {
    std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_housekeeping(entry.path())) {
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

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|one| found.eq_ignore_ascii_case(one)))
}
