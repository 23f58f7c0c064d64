//! Telling a whole file from one that was cut short.

use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Whether the file `name` is at `path` with its end, which a cache that was copied may have lost.
pub fn is_whole(path: &Path, name: &str) -> bool {
    let check = || {
        let mut file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let mut word = [0; 8];
        Some(match name.rsplit('.').next()? {
            "safetensors" => {
                file.read_exact(&mut word).ok()?;
                let header_size = u64::from_le_bytes(word);
                let header = BufReader::new(file.take(header_size));
                let tensors: safetensors::tensor::Metadata =
                    serde_json::from_reader(header).ok()?;
                size.checked_sub(header_size)?.checked_sub(8)? == tensors.data_len() as u64
            }
            "json" => {
                let length = file.read_at(&mut word, size.saturating_sub(8)).ok()?;
                matches!(word[..length].trim_ascii_end().last(), Some(b'}' | b']'))
            }
            _ => size > 0,
        })
    };
    check().unwrap_or(false)
}
