//! Why an index cannot be read, with the remedy.

use std::io;
use std::path::{Path, PathBuf};

use super::manifest::{FORMAT_VERSION, names};

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{path} is not a probe index, or is damaged; replace it with `probe index --force`")]
    Foreign { path: PathBuf },
    #[error(
        "{path} is in index format {version}, newer than this probe's {FORMAT_VERSION}; \
         upgrade probe, or replace the index with `probe index --force`"
    )]
    Newer { path: PathBuf, version: u32 },
    /// Nothing can be saved from it.
    #[error("{path} is damaged ({detail}); rebuild it with `probe index --force`")]
    Damaged { path: PathBuf, detail: String },
    /// `track` may name several, with commas between.
    #[error("{path} is damaged in {}; {}", named(track), remedy(path, track))]
    DamagedTrack { path: PathBuf, track: String },
}

fn named(tracks: &str) -> String {
    let plural = if tracks.contains(',') { "s" } else { "" };
    format!("its track{plural} `{}`", tracks.replace(',', "`, `"))
}

fn remedy(path: &Path, tracks: &str) -> String {
    let (own, foreign): (Vec<&str>, Vec<&str>) =
        tracks.split(',').partition(|name| names::is_built_in(name));
    let flag = |flag: &str, names: &[&str]| match names.is_empty() {
        true => String::new(),
        false => format!(" --{flag} {}", names.join(",")),
    };
    let effect = match (own.is_empty(), foreign.is_empty()) {
        (_, true) => "builds only that again",
        (true, _) => "removes it, as probe cannot build it",
        _ => "builds again what probe can, and removes the rest",
    };
    let (path, with, drop) = (path.display(), flag("with", &own), flag("drop", &foreign));
    format!("`probe index {path}{with}{drop}` {effect}, and `probe index --force` starts afresh")
}
