//! Many videos, searched as one.

mod hit;
mod indexes;
mod pictures;
mod search;
mod words;

pub use hit::{Kind, LibraryHit, Sought};
pub use indexes::{Library, Skipped};

#[cfg(test)]
mod tests;
