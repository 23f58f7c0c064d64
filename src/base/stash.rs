//! Keeping arrays of numbers between runs, in a folder of bounded size.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use bytemuck::Pod;
use memmap2::Mmap;

use super::atomic::AtomicFile;
use super::fingerprint::Fingerprint;

/// A damaged file, or a folder that cannot be written, only costs the time to make a value again.
pub struct Stash {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

pub enum Stashed<T> {
    Made(Vec<T>),
    /// The values, and then their checksum.
    Mapped(Mmap),
}

impl<T: Pod> Deref for Stashed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Made(values) => values,
            Self::Mapped(map) => bytemuck::cast_slice(&map[..map.len() - size_of::<u32>()]),
        }
    }
}

impl Stash {
    pub fn new(folder: Option<PathBuf>, max_bytes: u64) -> Self {
        Self { folder, max_bytes }
    }

    pub fn get_or_make(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<Vec<f32>>,
    ) -> Result<Vec<f32>> {
        Ok(self.map_or_make(key, make)?.to_vec())
    }

    /// For values that are too many to copy.
    pub fn map_or_make<T: Pod>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<Vec<T>>,
    ) -> Result<Stashed<T>> {
        let Some(folder) = &self.folder else { return make().map(Stashed::Made) };
        let path = folder.join(format!("{:032x}", Fingerprint::of_bytes(key.as_bytes()).digest()));
        if let Some(values) = read(&path) {
            return Ok(values);
        }
        let values = make()?;
        let _ =
            fs::create_dir_all(folder).and_then(|()| write(&path, bytemuck::cast_slice(&values)));
        let _ = self.prune(folder);
        Ok(Stashed::Made(values))
    }

    /// Removes the files that have gone unused for longest, until the rest fit.
    fn prune(&self, folder: &Path) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (path, facts) =
                entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
            Some((facts.modified().ok()?, facts.len(), path))
        };
        let mut files: Vec<_> = fs::read_dir(folder)?.filter_map(describe).collect();
        files.sort();
        let mut kept = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            kept += bytes;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// It counts as a use.
fn read<T: Pod>(path: &Path) -> Option<Stashed<T>> {
    let file = File::open(path).ok()?;
    // SAFETY: these files are replaced or removed, and never written in place.
    let map = unsafe { Mmap::map(&file) }.ok()?;
    let (values, checksum) = map.split_last_chunk()?;
    let is_whole = bytemuck::try_cast_slice::<u8, T>(values).is_ok_and(|all| !all.is_empty())
        && crc32fast::hash(values).to_le_bytes() == *checksum;
    let _ = file.set_modified(SystemTime::now());
    is_whole.then_some(Stashed::Mapped(map))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = AtomicFile::create(path)?;
    file.file().write_all(bytes)?;
    file.file().write_all(&crc32fast::hash(bytes).to_le_bytes())?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn get(stash: &Stash, key: &str, fresh: f32) -> f32 {
        stash.get_or_make(key, || Ok(vec![fresh; 9])).unwrap()[8]
    }

    fn files(folder: &Path) -> Vec<PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn what_was_used_last_is_kept_within_the_bound() {
        let folder = tempfile::tempdir().unwrap();
        let stash = Stash::new(Some(folder.path().into()), 80);
        assert_eq!([get(&stash, "a", 1.0), get(&stash, "b", 2.0)], [1.0, 2.0]);
        for path in files(folder.path()) {
            let earlier = SystemTime::now() - Duration::from_secs(60);
            File::open(path).unwrap().set_modified(earlier).unwrap();
        }
        assert_eq!([get(&stash, "a", 0.0), get(&stash, "c", 3.0)], [1.0, 3.0]);
        assert_eq!(files(folder.path()).len(), 2);
        assert_eq!([get(&stash, "a", 0.0), get(&stash, "b", 4.0)], [1.0, 4.0]);
    }

    #[test]
    fn a_damaged_file_or_a_folder_that_cannot_be_made_only_costs_the_work() {
        let folder = tempfile::tempdir().unwrap();
        let stash = Stash::new(Some(folder.path().into()), 80);
        get(&stash, "a", 1.0);
        let file = files(folder.path()).remove(0);
        for damage in [&[][..], &[0; 4], &[7; 40]] {
            fs::write(&file, damage).unwrap();
            assert_eq!([get(&stash, "a", 2.0), get(&stash, "a", 3.0)], [2.0, 2.0]);
        }
        let blocked = Stash::new(Some(file.join("folder")), 80);
        assert_eq!([get(&blocked, "a", 4.0), get(&blocked, "a", 5.0)], [4.0, 5.0]);
    }
}
