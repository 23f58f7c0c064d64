//! One indexed video.

use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;

use super::error::Error;
use super::library::{Hit, Library, Query};
use super::picture::Picture;
use crate::base::Events;
use crate::index::Row;
use crate::indexer::{self, IndexedVideo};
use crate::query::{self, Footage, Frame, TrackInfo};

/// A video with its index. Times are seconds from where a player starts.
///
/// It can be shared between threads. All but [`Self::frame`] works without the video file.
pub struct Video {
    footage: Arc<Footage>,
    alone: Library,
}

impl Video {
    pub(super) fn new(indexed: IndexedVideo, events: Events) -> Result<Self, Error> {
        let footage = Arc::new(Footage::new(indexed));
        let alone = query::Library::of(Arc::clone(&footage)).map_err(Error)?;
        Ok(Self { alone: Library::new(alone, events), footage })
    }

    /// `path` is a video or its index. A video that has no index, or has changed since, is an
    /// error: [`Indexer`](crate::Indexer) is for those.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let events = Events::default();
        Self::new(indexer::open_existing(path.as_ref(), &events).map_err(Error)?, events)
    }

    /// Where the index is.
    pub fn index_path(&self) -> &Path {
        self.footage.index().path()
    }

    /// In seconds.
    pub fn duration(&self) -> Result<f64, Error> {
        Ok(self.footage.index().timeline().map_err(|error| Error(error.into()))?.duration())
    }

    /// The width and height as displayed, or `None` for a file with only sound.
    pub fn size(&self) -> Option<(u32, u32)> {
        let facts = &self.footage.index().metadata().facts;
        self.footage.has_pictures().then_some((facts.width, facts.height))
    }

    /// What the index holds.
    pub fn tracks(&self) -> Vec<TrackInfo> {
        self.footage.tracks()
    }

    /// A track's rows in time order: `shots`, `scenes`, `embeddings`, `subtitles`, `speech` or one
    /// that a program added. A missing `speech` is transcribed first, on this machine.
    pub fn track(&self, name: &str) -> Result<Vec<Row>, Error> {
        Ok(self.footage.track(name, &self.alone.events).map_err(Error)?.to_rows())
    }

    /// The picture on screen at `time`, at its full size.
    pub fn frame(&self, time: f64) -> Result<Picture, Error> {
        let duration = self.duration()?;
        let decode = || {
            ensure!(
                (0.0..=duration).contains(&time),
                "{time} s is outside the video, which is {duration} s long"
            );
            self.footage.picture(&Frame::at(time))
        };
        Ok(Picture { time, image: decode().map_err(Error)?.into() })
    }

    /// Up to `count` hits, best first. The first search by picture loads the encoder.
    pub fn search<'a>(&self, query: impl Into<Query<'a>>, count: usize) -> Result<Vec<Hit>, Error> {
        self.alone.search(query, count)
    }
}
