//! What a program implements to add a track of its own.

use serde_json::{Map, Value};

use super::picture::Picture;
use crate::index::{Row, Shape};

/// Any error of yours. It stops the indexing, and what was finished is kept for the next try.
pub type ProducerError = Box<dyn std::error::Error + Send + Sync>;

/// Makes a track. Give it to [`Indexer::producer`](crate::Indexer::producer).
///
/// ```no_run
#[doc = include_str!("../../examples/brightness.rs")]
/// ```
pub trait Producer: Send + Sync + 'static {
    /// The track's name and shape, and how it is made. It is built again only when this changes,
    /// or a track that it reads.
    fn recipe(&self) -> Recipe;

    /// The rows for one stretch of the video, in any order.
    ///
    /// Chunks come in any order and on several threads, and one that an interrupted run has
    /// finished does not come again. So keep nothing from one call to the next.
    fn produce(&self, chunk: &Chunk) -> Result<Vec<Row>, ProducerError>;

    /// Gets the rows of all the chunks in time order, and returns the track. This is where to join
    /// spans that run across chunks.
    fn finish(&self, rows: Vec<Row>) -> Result<Vec<Row>, ProducerError> {
        Ok(rows)
    }
}

/// What a [`Producer`] is given.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Needs {
    /// The picture on screen at 0 s and at each `1 / rate` seconds from there.
    Pictures {
        /// Pictures a second, up to 1,000.
        rate: f64,
        /// They are stretched to this width
        width: u32,
        /// and this height.
        height: u32,
    },
    /// The sound, 30 s at a time.
    Sound,
    /// These other tracks, whole, in one chunk. One that probe can build is built first.
    Tracks(Vec<String>),
}

/// What a track is, and all that decides its rows.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Recipe {
    pub(super) name: String,
    pub(super) shape: Shape,
    pub(super) needs: Needs,
    pub(super) version: u32,
    pub(super) model: Option<String>,
    pub(super) settings: Map<String, Value>,
}

impl Recipe {
    /// `name` has up to 40 lower-case letters, digits, `-` and `_`, and is not one of probe's own.
    pub fn new(name: &str, shape: Shape, needs: Needs) -> Self {
        Self { name: name.to_owned(), shape, needs, version: 1, model: None, settings: Map::new() }
    }

    /// 1 by default. Raise it when your code gives other rows, and stored tracks are built again.
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// The model that makes the track, which `probe info` shows.
    pub fn model(self, model: &str) -> Self {
        Self { model: Some(model.to_owned()), ..self }
    }

    /// Anything else that bears on the rows, such as a threshold.
    pub fn setting(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(key.to_owned(), value.into());
        self
    }
}

/// A stretch of the video, with what its producer [needs](Needs) of it. The other fields are empty.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Chunk {
    /// In seconds.
    pub start: f64,
    /// In seconds.
    pub end: f64,
    /// In time order.
    pub pictures: Vec<Picture>,
    /// Mono samples from `start` on, [`Chunk::SAMPLE_RATE`] a second, with full scale at 1.
    pub sound: Vec<f32>,
    /// The rows of each track, in the order of [`Needs::Tracks`].
    pub tracks: Vec<Vec<Row>>,
}

impl Chunk {
    /// That of [`Chunk::sound`].
    pub const SAMPLE_RATE: usize = crate::media::audio::SAMPLE_RATE;
}
