//! Where inputs come from, and where they are put for a parser that takes a path.

use std::fs;
use std::path::{Path, PathBuf};

/// The files of one of the repository's folders whose names hold `part`, in order.
pub fn paths(folder: &str, part: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let entries = entries.map(Result::unwrap);
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().contains(part));
    let mut paths: Vec<PathBuf> = named.map(|entry| entry.path()).collect();
    assert!(!paths.is_empty(), "{folder} has no {part}");
    paths.sort();
    paths
}

pub fn texts(folder: &str, part: &str) -> Vec<String> {
    paths(folder, part).iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// A target's file in `tests/fuzz/seeds`, in which a line of `====` parts one seed from the next.
pub fn written_for(target: &str) -> Vec<Vec<u8>> {
    texts("tests/fuzz/seeds", target).concat().split("\n====\n").map(Vec::from).collect()
}

/// Calls `read` with a file that is alone in its folder.
pub fn in_file<T>(name: &str, content: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    read(&path)
}
