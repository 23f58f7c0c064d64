//! What is found, saved for other programs.

mod clips;

pub use clips::ClipFolder;
