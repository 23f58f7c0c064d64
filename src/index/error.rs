//! Why an index cannot be read, with the remedy.

use std::io;
use std::path::{Path, PathBuf};

use super::manifest::{FORMAT_VERSION, names};
use crate::base::text::shell_word;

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
    #[error("{path} is damaged in {}; {}", named(tracks), remedy(path, tracks, *is_cut_short))]
    DamagedTracks { path: PathBuf, tracks: Vec<String>, is_cut_short: bool },
}

impl IndexError {
    pub fn damaged_track(path: &Path, track: &str) -> Self {
        Self::DamagedTracks { path: path.into(), tracks: vec![track.into()], is_cut_short: false }
    }
}

fn named(tracks: &[String]) -> String {
    format!("its track{} `{}`", if tracks.len() > 1 { "s" } else { "" }, tracks.join("`, `"))
}

fn remedy(path: &Path, tracks: &[String], is_cut_short: bool) -> String {
    let (own, foreign): (Vec<&str>, Vec<&str>) =
        tracks.iter().map(String::as_str).partition(|name| names::is_built_in(name));
    let flag = |flag: &str, names: &[&str]| match names.is_empty() {
        true => String::new(),
        false => format!(" --{flag} {}", shell_word(&names.join(","))),
    };
    let effect = match (own.is_empty(), foreign.is_empty()) {
        (_, true) => "builds only that again",
        (true, _) => "removes it, as probe cannot build it",
        _ => "builds again what probe can, and removes the rest",
    };
    let copy =
        if is_cut_short { "it is cut short, so copy it again if you can; else " } else { "" };
    let (path, with, drop) =
        (shell_word(&path.to_string_lossy()), flag("with", &own), flag("drop", &foreign));
    format!(
        "{copy}`probe index {path}{with}{drop}` {effect}, and `probe index --force` starts afresh"
    )
}
