//! Remembering where an index's source files are, and finding them again after a move.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::base::Fingerprint;
use crate::index::SourceFile;

pub fn remember(path: &Path, fingerprint: Fingerprint, index: &Path) -> Result<SourceFile> {
    let absolute = anchored(path)?;
    let relative = pathdiff::diff_paths(&absolute, folder_of(&anchored(index)?));
    Ok(SourceFile {
        relative_path: relative.as_ref().unwrap_or(&absolute).to_string_lossy().into_owned(),
        absolute_path: absolute.to_string_lossy().into_owned(),
        fingerprint,
    })
}

/// Where the file is if it moved together with the index.
pub fn beside(source: &SourceFile, index: &Path) -> PathBuf {
    folder_of(index).join(&source.relative_path)
}

/// Where the file may be now, likeliest first.
pub fn locations(source: &SourceFile, index: &Path) -> [PathBuf; 2] {
    [beside(source, index), PathBuf::from(&source.absolute_path)]
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

pub fn fingerprint(path: &Path) -> Result<Fingerprint> {
    Fingerprint::of_video(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reading a pipe would wait for ever.
pub fn fingerprint_if_file(path: &Path) -> Option<Fingerprint> {
    path.is_file().then(|| Fingerprint::of_video(path).ok()).flatten()
}

/// The CRC-32 of a whole file.
pub fn checksum(path: &Path) -> Result<u32> {
    let read = || -> io::Result<u32> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
        let mut hasher = crc32fast::Hasher::new();
        while !file.fill_buf()?.is_empty() {
            hasher.update(file.buffer());
            file.consume(file.buffer().len());
        }
        Ok(hasher.finalize())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Resolves the folder's links but not the file's own: a link to a video is indexed under its name.
pub fn anchored(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let folder = folder_of(&absolute)
        .canonicalize()
        .with_context(|| format!("cannot find the folder of {}", path.display()))?;
    Ok(folder.join(absolute.file_name().unwrap_or_default()))
}
