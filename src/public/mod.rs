//! The library's face. It is a thin layer, so that what lies under it can change.

mod adapter;
mod error;
mod indexer;
mod library;
mod picture;
mod producer;
mod session;
mod video;

pub use error::Error;
pub use indexer::Indexer;
pub use library::{Hit, Library, Query};
pub use picture::Picture;
pub use producer::{Chunk, Needs, Producer, ProducerError, Recipe};
pub use session::{Builder, Outcome, Session};
pub use video::Video;
