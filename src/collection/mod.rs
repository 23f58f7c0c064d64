//! Many videos at once: walking a folder, searching across its indexes, and saving what is found.

mod clips;
mod search;
mod shelf;
mod walk;
mod words;

pub use clips::ClipFolder;
pub use search::{Hit, Kind, Sought, search};
pub use shelf::{Shelf, Skipped};
pub use walk::{Listing, videos_under};

#[cfg(test)]
mod tests;
