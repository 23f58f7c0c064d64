//! Keeping arrays of floats between runs, in a folder of bounded size.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::atomic::AtomicFile;
use super::fingerprint::Fingerprint;

/// A damaged file, or a folder that cannot be written, only costs the time to make a value again.
pub struct Stash {
    folder: Option<PathBuf>,
    max_bytes: u64,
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
        let Some(folder) = &self.folder else { return make() };
        let path = folder.join(format!("{:032x}", Fingerprint::of_bytes(key.as_bytes()).digest()));
        if let Some(values) = read(&path) {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(values);
        }
        let values = make()?;
        let _ = fs::create_dir_all(folder).and_then(|()| write(&path, &values));
        let _ = self.prune(folder);
        Ok(values)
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

/// The file ends in the checksum of its values.
fn read(path: &Path) -> Option<Vec<f32>> {
    let bytes = fs::read(path).ok()?;
    let (values, checksum) = bytes.split_last_chunk()?;
    let is_whole = !values.is_empty() && crc32fast::hash(values).to_le_bytes() == *checksum;
    is_whole.then(|| bytemuck::pod_collect_to_vec(values))
}

fn write(path: &Path, values: &[f32]) -> io::Result<()> {
    let (file, bytes) = (AtomicFile::create(path)?, bytemuck::cast_slice(values));
    file.file().write_all(&[bytes, &crc32fast::hash(bytes).to_le_bytes()].concat())?;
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
