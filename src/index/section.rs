//! A checksummed run of bytes, in a mapped file or in memory.

use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use bytes::Bytes;

/// Clones share the bytes, and the verdict on them.
#[derive(Debug, Clone)]
pub struct Section {
    bytes: Bytes,
    checksum: u32,
    is_intact: Arc<OnceLock<bool>>,
}

/// Keeps a vector's alignment, so that its bytes can be read as records again.
struct Aligned<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Aligned<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Section {
    pub fn new<T: Pod + Send>(records: Vec<T>) -> Self {
        Self::fresh(Bytes::from_owner(Aligned(records)))
    }

    /// The parts end to end, aligned for any record.
    pub fn joined(parts: &[&[u8]]) -> Self {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let mut words = vec![0_u64; length.div_ceil(size_of::<u64>())];
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        for part in parts {
            let (target, after) = rest.split_at_mut(part.len());
            target.copy_from_slice(part);
            rest = after;
        }
        Self::fresh(Bytes::from_owner(Aligned(words)).slice(..length))
    }

    pub fn stored(bytes: Bytes, checksum: u32) -> Self {
        Self { bytes, checksum, is_intact: Arc::default() }
    }

    fn fresh(bytes: Bytes) -> Self {
        Self { checksum: crc32fast::hash(&bytes), bytes, is_intact: Arc::new(true.into()) }
    }

    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn unchecked(&self) -> &[u8] {
        &self.bytes
    }

    /// `None` if the checksum fails, or the bytes are no whole records.
    pub fn records<T: Pod>(&self) -> Option<&[T]> {
        match *self.is_intact.get_or_init(|| crc32fast::hash(&self.bytes) == self.checksum) {
            true => cast(&self.bytes),
            false => None,
        }
    }
}

pub fn cast<T: Pod>(bytes: &[u8]) -> Option<&[T]> {
    // An empty slice may have any address.
    if bytes.is_empty() { Some(&[]) } else { bytemuck::try_cast_slice(bytes).ok() }
}
