//! The finished work of an index that is being written, kept beside it so that a run which is cut
//! short can be taken up again. The file is also the lock that makes a second process wait.
//!
//! It is a log of records, each with its length and checksum. It is not a stored format: what
//! cannot be read is thrown away.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::location;
use crate::base::atomic::AtomicFile;
use crate::base::cache::lock;
use crate::base::checkpoints::{Checkpoints, decode, encode};
use crate::base::{Events, Fingerprint};
use crate::index::{Metadata, Table, Track, TrackHeader};

const EXTENSION: &str = "partial";
const LOCK_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    video: u128,
    track: String,
    /// Stands for the track's recipe.
    job: u128,
    /// `None` for a whole track.
    piece: Option<[u64; 2]>,
    payload: Vec<u8>,
}

pub struct CheckpointLog {
    path: PathBuf,
    file: Mutex<File>,
    /// What the file held when it was locked.
    records: Vec<Record>,
    /// The work of the processes that were waited for, which they have since published.
    inherited: Vec<Record>,
}

impl CheckpointLog {
    /// Waits for any other process that writes `index`.
    pub fn lock(index: &Path, events: &Events) -> Result<Self> {
        // What is found under this name is cut off, so it must be one that only probe uses.
        let path = match index.extension().is_some_and(|ending| ending == location::EXTENSION) {
            true => index.with_added_extension(EXTENSION),
            false => {
                index.with_added_extension(location::EXTENSION).with_added_extension(EXTENSION)
            }
        };
        let cannot_write = || format!("cannot write {}", path.display());
        if path.symlink_metadata().is_ok_and(|own| own.is_symlink() || own.nlink() > 1) {
            fs::remove_file(&path).with_context(cannot_write)?;
        }
        let (mut inherited, mut has_waited) = (Vec::new(), false);
        loop {
            let mut file = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)
                .with_context(cannot_write)?;
            // A file system without locks gives another error. Work is then done twice, but never mixed up.
            while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                if !std::mem::replace(&mut has_waited, true) {
                    events.note(format!(
                        "another process is building {}; waiting for it",
                        index.display()
                    ));
                }
                events.check_cancelled()?;
                std::thread::sleep(LOCK_POLL);
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).with_context(cannot_write)?;
            let (records, whole_bytes) = read_records(&bytes);
            // The last holder removes or replaces the file, and a lock on the old one is no lock.
            if fs::metadata(&path)
                .is_ok_and(|now| file.metadata().is_ok_and(|own| own.ino() == now.ino()))
            {
                file.set_len(whole_bytes as u64).with_context(cannot_write)?;
                return Ok(Self { path, file: file.into(), records, inherited });
            }
            inherited.extend(records);
        }
    }

    pub fn of<'a>(&'a self, metadata: &Metadata, header: &TrackHeader) -> JobCheckpoints<'a> {
        let model = record_for(metadata, header);
        let all = self.records.iter().chain(&self.inherited);
        let own = all.filter(|record| (record.video, record.job) == (model.video, model.job));
        let pieces = own.filter_map(|record| Some((record.piece?, &record.payload[..]))).collect();
        JobCheckpoints { log: self, model, pieces }
    }

    /// For a track that must wait for others before it is published.
    pub fn save_track(&self, metadata: &Metadata, Track { header, table }: &Track) -> Result<()> {
        let payload = encode(&(serde_json::to_string(header)?, table))?;
        self.append(&Record { payload, ..record_for(metadata, header) })
    }

    pub fn finished_tracks(&self, metadata: &Metadata) -> Vec<Track> {
        let track = |record: &Record| {
            let (header, table): (String, Table) = decode(&record.payload)?;
            Some(Track { header: serde_json::from_str(&header).ok()?, table })
        };
        let whole = self.records.iter().filter(|record| record.piece.is_none());
        whole.filter(|record| record.video == video_key(metadata)).filter_map(track).collect()
    }

    /// For when the index stands. The unfinished work of other tracks stays for a later run.
    pub fn close(self, metadata: &Metadata, is_settled: impl Fn(&str) -> bool) {
        let is_pending =
            |record: &&Record| record.video == video_key(metadata) && !is_settled(&record.track);
        let pending: Vec<&Record> = self.records.iter().filter(is_pending).collect();
        let rewrite = || {
            let file = AtomicFile::create(&self.path)?;
            pending
                .iter()
                .try_for_each(|record| anyhow::Ok(file.file().write_all(&framed(record)?)?))?;
            anyhow::Ok(file.commit()?)
        };
        // A log that stays too long does no harm.
        let _ = if pending.is_empty() {
            fs::remove_file(&self.path).map_err(Into::into)
        } else {
            rewrite()
        };
    }

    fn append(&self, record: &Record) -> Result<()> {
        let bytes = framed(record)?;
        let written: io::Result<()> = lock(&self.file).write_all(&bytes);
        written.with_context(|| {
            format!("cannot write {} (the next run goes on from here)", self.path.display())
        })
    }
}

/// A run that saved nothing leaves no file.
impl Drop for CheckpointLog {
    fn drop(&mut self) {
        if lock(&self.file).metadata().is_ok_and(|own| own.len() == 0 && own.nlink() > 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// The checkpoints of one track with one recipe.
pub struct JobCheckpoints<'a> {
    log: &'a CheckpointLog,
    /// What its records have in common.
    model: Record,
    pieces: HashMap<[u64; 2], &'a [u8]>,
}

impl JobCheckpoints<'_> {
    /// How many pieces earlier runs have left.
    pub fn count(&self) -> usize {
        self.pieces.len()
    }
}

impl Checkpoints for JobCheckpoints<'_> {
    fn load(&self, piece: [u64; 2]) -> Option<&[u8]> {
        self.pieces.get(&piece).copied()
    }

    fn save(&self, piece: [u64; 2], payload: Vec<u8>) -> Result<()> {
        self.log.append(&Record { piece: Some(piece), payload, ..self.model.clone() })
    }
}

fn video_key(metadata: &Metadata) -> u128 {
    metadata.video.fingerprint.digest() ^ u128::from(metadata.video_checksum)
}

fn record_for(metadata: &Metadata, header: &TrackHeader) -> Record {
    let job = serde_json::json!([header.name, header.shape, header.recipe]).to_string();
    let job = Fingerprint::of_bytes(job.as_bytes()).digest();
    Record {
        video: video_key(metadata),
        track: header.name.clone(),
        job,
        piece: None,
        payload: Vec::new(),
    }
}

fn framed(record: &Record) -> Result<Vec<u8>> {
    let bytes = encode(record)?;
    let head = [bytes.len().try_into()?, crc32fast::hash(&bytes)].map(u32::to_le_bytes);
    Ok([head.as_flattened(), &bytes].concat())
}

/// The records before the first broken one, and how many bytes they take.
fn read_records(bytes: &[u8]) -> (Vec<Record>, usize) {
    let next = |bytes| {
        let (length, rest) = <[u8]>::split_first_chunk(bytes)?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (record, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let is_whole = crc32fast::hash(record) == u32::from_le_bytes(*checksum);
        Some((is_whole.then(|| decode(record))??, rest))
    };
    let (mut records, mut rest) = (Vec::new(), bytes);
    while let Some((record, after)) = next(rest) {
        records.push(record);
        rest = after;
    }
    (records, bytes.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::{Index, Recipe, Shape};

    #[test]
    fn whole_chunks_outlive_a_cut_at_any_byte_and_another_job_gets_none() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/index-1.probe");
        let metadata = Index::open(sample.as_ref()).unwrap().metadata().clone();
        let header = |version| TrackHeader::new("a", Shape::Spans, Recipe::new(version, None));
        let folder = tempfile::tempdir().unwrap();
        let (index, path) = (folder.path().join("a.probe"), folder.path().join("a.probe.partial"));
        let open = || CheckpointLog::lock(&index, &Events::default()).unwrap();
        let save = |start: u8| {
            open().of(&metadata, &header(1)).save([start.into(), 99], vec![start; 9]).unwrap()
        };
        let saved = |version| {
            let log = open();
            let job = log.of(&metadata, &header(version));
            Vec::from_iter((0..30).filter_map(|start| Some(job.load([start, 99])?.to_vec())))
        };
        let ends = [0, 10].map(|start| {
            save(start);
            fs::metadata(&path).unwrap().len() as usize
        });
        let bytes = fs::read(&path).unwrap();
        for length in 0..=bytes.len() {
            fs::write(&path, &bytes[..length]).unwrap();
            save(20);
            let kept = ends.iter().filter(|&&end| end <= length).count();
            let expected = [0, 10][..kept].iter().chain(&[20]).map(|&start| vec![start; 9]);
            assert!(saved(1).into_iter().eq(expected), "cut at {length}");
        }
        assert!(saved(2).is_empty());
    }
}
