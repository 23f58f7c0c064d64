//! The index file: a manifest and its tracks. `docs/index-format.md` specifies the bytes.

mod column;
mod container;
mod error;
mod format1;
mod format2;
mod manifest;
pub mod provenance;
mod reader;
mod row;
mod section;
pub mod structure;
mod table;
mod transition;

pub use error::IndexError;
pub use format2::{Contents, Track};
pub use manifest::{CueChoice, Metadata, Recipe, Shape, SourceFile, TrackHeader, names};
pub use provenance::{EncoderId, Quality};
pub use reader::{Index, Listed};
pub use row::Row;
pub use structure::{Scene, Shot, Vectors};
pub use table::Table;
pub use transition::{Transition, TransitionKind};
#[cfg(any(test, fuzzing))]
pub use {container::Container, container::write as write_container, section::Section};

#[cfg(target_endian = "big")]
compile_error!("index arrays are little-endian and are read in place");

#[cfg(test)]
mod tests;
