//! Answers questions about long videos by letting a sandboxed script do the looking.
//!
//! An [`Indexer`] reads a video into an index of tracks, to which a [`Producer`] adds one of yours.
//! A [`Video`] searches the index, reads its tracks and decodes frames; a [`Library`] searches a folder.
//!
//! A [`Session`] opens a video's index, building it if need be, and runs Rhai or Lua scripts that
//! probe it. Scripts run in a second copy of your program, so `main` starts with [`worker_hook`].
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```
//!
//! The package is `video-probe`, and its library is `probe`. The library prints nothing, and takes
//! its settings from its builders, not from the command line's config file. API keys and the
//! model cache are found through the usual variables. The default features (`cli`, `mcp`,
//! `parquet` and `serve`) are for the `probe` program, and a library can do without them.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
// The lower folders keep what only the command line and the servers call, which spares them many switches.
#![cfg_attr(not(all(feature = "mcp", feature = "serve")), allow(dead_code, unused_imports))]

// Each module uses only those above it.
mod base;

mod media;

mod text;

mod nn;

mod models;

mod index;

mod tracks;

mod indexer;

mod query;

mod api;

mod sandbox;

mod session;

mod agent;

mod planner;

#[cfg(feature = "cli")]
mod eval;

#[cfg(feature = "cli")]
mod export;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "serve")]
mod web;

#[cfg(feature = "mcp")]
mod mcp;

#[cfg(feature = "cli")]
mod cli;
mod public;

#[cfg(all(test, feature = "cli", not(fuzzing)))]
mod fuzzing;
/// For `tests/fuzz`.
#[cfg(fuzzing)]
pub mod fuzzing;

pub use base::Event;
/// The `probe` binary's `main`. It is no part of the stable API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_line;
pub use index::{Quality, Row, Shape};
pub use public::{
    Builder, Chunk, Error, Hit, Indexer, Library, Needs, Outcome, Picture, Producer, ProducerError,
    Query, Recipe, Session, Video,
};
pub use query::TrackInfo;
pub use sandbox::{Language, worker_hook};
pub use serde_json::Value;
