//! Telling whether a file is still the one that was seen before, without reading all of it.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const BLOCKS: u64 = 32;
const BLOCK_BYTES: u64 = 32 * 1024;
const VIDEO_BLOCK_BYTES: u64 = 4 * 1024;

/// A file's size and a digest of its content. Stored in indexes, so the recipe must never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint {
    size: u64,
    digest: [u8; 16],
}

impl Fingerprint {
    pub fn from_parts(size: u64, digest: [u8; 16]) -> Self {
        Self { size, digest }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::finish(bytes.len() as u64, Sha256::new_with_prefix(bytes))
    }

    /// Digests evenly spaced blocks, the first and last among them, or all of a small file.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_blocks(path, BLOCK_BYTES)
    }

    /// The same with smaller blocks, because one search checks every video in a library.
    pub fn of_video(path: &Path) -> io::Result<Self> {
        Self::of_blocks(path, VIDEO_BLOCK_BYTES)
    }

    fn of_blocks(path: &Path, block_bytes: u64) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut hasher = Sha256::new();
        if size <= BLOCKS * BLOCK_BYTES {
            io::copy(&mut file.take(size), &mut hasher)?;
        } else {
            for block in 0..BLOCKS {
                file.seek(SeekFrom::Start((size - block_bytes) * block / (BLOCKS - 1)))?;
                io::copy(&mut (&file).take(block_bytes), &mut hasher)?;
            }
        }
        Ok(Self::finish(size, hasher))
    }

    pub fn digest(&self) -> u128 {
        u128::from_be_bytes(self.digest)
    }

    fn finish(size: u64, hasher: Sha256) -> Self {
        let mut digest = [0; 16];
        digest.copy_from_slice(&hasher.finalize()[..16]);
        Self { size, digest }
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (size, digest) = text.split_once('-').unwrap_or_default();
        Ok(Self { size: size.parse()?, digest: u128::from_str_radix(digest, 16)?.to_be_bytes() })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:032x}", self.size, self.digest())
    }
}
