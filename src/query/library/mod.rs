//! Many videos, searched as one.

mod catalog;
mod entry;
mod hit;
mod indexes;
mod pictures;
mod search;
mod shortlist;
mod sketch;
mod videos;
mod words;

pub use catalog::{Catalog, CatalogFile, Standing};
pub use entry::{Entry, Skipped};
pub use hit::{Kind, LibraryHit, Limit, Sought};
pub use indexes::Library;
pub use videos::{Folder, Videos};

#[cfg(test)]
mod tests;
