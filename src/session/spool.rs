//! Keeping a run's calls and thumbnails out of memory. They are nearly all of a recording, and as
//! values take fifteen times their text, so they wait in a temporary file and are read one at a time.
//!
//! It is a copy, because the recording may be a pipe, or be replaced by the run that resumes it.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use crate::base::cache::lock;

/// Up to this size, the file is never made.
const BYTES_IN_MEMORY: usize = 8 << 20;

type SharedFile = Arc<Mutex<BufWriter<SpooledTempFile>>>;

/// All lines are added before any is read.
pub(super) struct Spool {
    file: SharedFile,
    length: u64,
}

/// Lines that follow each other in a [`Spool`].
#[derive(Debug, Clone)]
pub struct Lines {
    file: SharedFile,
    bytes: Range<u64>,
}

impl Spool {
    pub fn new() -> Self {
        let file = BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY));
        Self { file: Arc::new(Mutex::new(file)), length: 0 }
    }

    pub fn add(&mut self, line: &str) -> Result<Lines> {
        let (line, start) = (line.trim_end(), self.length);
        writeln!(lock(&self.file), "{line}").with_context(advice)?;
        self.length += line.len() as u64 + 1;
        Ok(Lines { file: Arc::clone(&self.file), bytes: start..self.length })
    }

    pub fn finish(self) -> Result<()> {
        lock(&self.file).flush().with_context(advice)
    }
}

fn advice() -> String {
    let folder = std::env::temp_dir();
    format!("cannot keep a long run's calls in {}; set TMPDIR to another folder", folder.display())
}

impl Lines {
    /// Takes in everything up to the end of `later`.
    pub fn extend_to(&mut self, later: &Self) {
        self.bytes.end = later.bytes.end;
    }

    /// The text of each line, and the means to read it again.
    pub fn read(&self) -> impl Iterator<Item = Result<(String, Self)>> + use<> {
        let mut place = Self { bytes: self.bytes.start..self.bytes.start, ..self.clone() };
        BufReader::new(self.clone()).lines().map(move |line| {
            let line = line.with_context(advice)?;
            place.bytes = place.bytes.end..place.bytes.end + line.len() as u64 + 1;
            Ok((line, place.clone()))
        })
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.bytes.start))?;
        let count = file.get_mut().take(self.bytes.end - self.bytes.start).read(buffer)?;
        self.bytes.start += count as u64;
        Ok(count)
    }
}

impl PartialEq for Lines {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.bytes == other.bytes
    }
}
