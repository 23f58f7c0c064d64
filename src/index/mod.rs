//! The index file: its records, its writer and its memory-mapped reader.
//! `docs/index-format.md` specifies the bytes.

mod container;
mod reader;
mod records;
mod writer;

pub use container::{FORMAT_VERSION, IndexError};
pub use reader::{Index, Vectors};
pub use records::{EncoderId, Metadata, Quality, Scene, Shot, SourceFile, SubtitleSource};
pub use writer::{Contents, PendingIndex};

#[cfg(target_endian = "big")]
compile_error!("index arrays are little-endian and are read in place");

#[cfg(test)]
mod tests;
