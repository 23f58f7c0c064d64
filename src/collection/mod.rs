//! Many videos at once: walking a folder, and searching across its indexes.

mod walk;

pub use walk::videos_under;
