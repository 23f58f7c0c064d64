//! The finished chunks of an index that is being built, kept beside it so that a run which is cut
//! short can be taken up again. The file is also the lock that makes a second process wait.
//!
//! It is a row of records, each with its length and checksum, of which the first names the job.
//! It is not a stored format: whatever does not fit the job at hand is thrown away.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::chunks::Chunk;
use crate::base::Events;
use crate::base::cache::lock;

const EXTENSION: &str = "partial";
const LOCK_POLL: Duration = Duration::from_millis(100);

/// All that one chunk gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub chunk: Chunk,
    /// The first frames of the shots that begin in it.
    pub cuts: Vec<usize>,
    pub damaged: Vec<Range<usize>>,
    /// The embedded frames, ascending, each with the bits of its half-precision vector.
    pub samples: Vec<(u32, Vec<u16>)>,
}

pub struct SavedWork {
    path: PathBuf,
    file: Mutex<File>,
}

impl SavedWork {
    /// Waits for any other process that builds `index`. Also gives the chunks that were finished
    /// for the same `job`, by their first frames.
    pub fn open(
        index: &Path,
        job: &str,
        events: &Events,
    ) -> Result<(Self, BTreeMap<usize, Finished>)> {
        let path = index.with_added_extension(EXTENSION);
        let cannot_write = || format!("cannot write {}", path.display());
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .with_context(cannot_write)?;
        // A file system without locks gives another error. Work is then done twice, but never mixed up.
        let is_taken = || matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_taken() {
            events.note(format!("another process is building {}; waiting for it", index.display()));
            while is_taken() {
                events.check_cancelled()?;
                std::thread::sleep(LOCK_POLL);
            }
        }
        // The other process may have removed the file by now; this handle still reads its work.
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(cannot_write)?;
        let (finished, whole_bytes) = read_chunks(&bytes, job);
        file.set_len(whole_bytes as u64).with_context(cannot_write)?;
        let saved = Self { path, file: file.into() };
        if whole_bytes == 0 {
            saved.append(job.as_bytes())?;
        }
        Ok((saved, finished))
    }

    pub fn save(&self, finished: &Finished) -> Result<()> {
        self.append(&bincode::serde::encode_to_vec(finished, bincode::config::standard())?)
    }

    /// For when the index stands, or there is nothing worth resuming.
    pub fn discard(self) {
        let _ = fs::remove_file(&self.path);
    }

    fn append(&self, payload: &[u8]) -> Result<()> {
        let head = [payload.len() as u32, crc32fast::hash(payload)].map(u32::to_le_bytes);
        let written: io::Result<()> =
            lock(&self.file).write_all(&[head.as_flattened(), payload].concat());
        written.with_context(|| {
            format!("cannot write {} (the next run goes on from here)", self.path.display())
        })
    }
}

/// The chunks before the first broken record, and how many bytes they take with the job's name.
fn read_chunks(bytes: &[u8], job: &str) -> (BTreeMap<usize, Finished>, usize) {
    let mut finished = BTreeMap::new();
    let Some((_, mut rest)) = split_record(bytes).filter(|(name, _)| *name == job.as_bytes())
    else {
        return (finished, 0);
    };
    let config = bincode::config::standard().with_limit::<{ 1 << 26 }>();
    while let Some((payload, after)) = split_record(rest)
        && let Ok((chunk, _)) = bincode::serde::decode_from_slice::<Finished, _>(payload, config)
    {
        finished.insert(chunk.chunk.start, chunk);
        rest = after;
    }
    (finished, bytes.len() - rest.len())
}

fn split_record(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let (payload, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    (crc32fast::hash(payload) == u32::from_le_bytes(*checksum)).then_some((payload, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(start: usize) -> Finished {
        let samples = vec![(start as u32, vec![7, 8])];
        Finished { chunk: start..start + 10, cuts: vec![start + 1], damaged: Vec::new(), samples }
    }

    #[test]
    fn whole_chunks_outlive_a_cut_at_any_byte_and_another_job_gets_none() {
        let folder = tempfile::tempdir().unwrap();
        let (index, path) = (folder.path().join("a.probe"), folder.path().join("a.probe.partial"));
        let open = |job| SavedWork::open(&index, job, &Events::default()).unwrap();
        let saved = open("job").0;
        let ends = [0, 10].map(|start| {
            saved.save(&chunk(start)).unwrap();
            fs::metadata(&path).unwrap().len() as usize
        });
        drop(saved);
        let bytes = fs::read(&path).unwrap();
        for length in 0..=bytes.len() {
            fs::write(&path, &bytes[..length]).unwrap();
            open("job").0.save(&chunk(20)).unwrap();
            let kept = ends.iter().filter(|&&end| end <= length).count();
            let expected = [0, 10][..kept].iter().chain(&[20]).map(|&start| chunk(start));
            assert!(open("job").1.into_values().eq(expected), "cut at {length}");
        }
        assert!(open("other job").1.is_empty());
    }
}
