//! Searching one video or many.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::picture::Picture;
use crate::base::Events;
use crate::query::{self, Embedder, Kind, Sought};

/// What to search for. A `&str` or a `&Picture` turns into one.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Query<'a> {
    /// What is seen, said or written on screen.
    Text(&'a str),
    /// What is seen.
    Seen(&'a str),
    /// Words that are said or, failing those, what means the same. Only the latter needs a model.
    Said(&'a str),
    /// What looks like this.
    Like(&'a Picture),
}

impl<'a> From<&'a str> for Query<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Query<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a Picture> for Query<'a> {
    fn from(picture: &'a Picture) -> Self {
        Self::Like(picture)
    }
}

/// A moment that a search found, as `probe search` lists it. Times are in seconds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The video or, if that is gone, its index.
    pub video: PathBuf,
    /// The start of the shot, the cues or the text.
    pub start: f64,
    /// Their end.
    pub end: f64,
    /// That of the best frame, or else the start.
    pub time: f64,
    /// Hits in pictures compare with each other, and so do hits in the subtitles.
    pub score: f64,
    /// That it is what was sought, from 0 to 1. All hits compare by it, whatever found them.
    pub probability: f64,
    /// Whether that is at least a half, so that it is not only the nearest thing.
    pub is_good: bool,
    /// The words, for a hit in the subtitles or in the text on screen.
    pub text: Option<String>,
}

/// Indexed videos that are searched as one, from [`Indexer::run_folder`](crate::Indexer::run_folder).
pub struct Library {
    videos: query::Library,
    /// Keeps the encoder loaded from one search to the next.
    embedder: Embedder,
    pub(super) events: Events,
}

impl Library {
    pub(super) fn new(videos: query::Library, events: Events) -> Self {
        Self { videos, embedder: Embedder::new(&events), events }
    }

    /// Each can be [opened](crate::Video::open). One whose video is gone goes by its index.
    pub fn videos(&self) -> impl Iterator<Item = &Path> {
        self.videos.entries.iter().map(|entry| entry.name())
    }

    /// The files that could not be indexed, each with the reason.
    pub fn skipped(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.videos.skipped.iter().map(|file| (file.video.as_ref(), file.reason.as_str()))
    }

    /// Up to `count` hits, best first. A video that cannot be searched gets a warning.
    pub fn search<'a>(&self, query: impl Into<Query<'a>>, count: usize) -> Result<Vec<Hit>, Error> {
        let sought = match query.into() {
            Query::Text(text) => Sought::Text(text, None),
            Query::Seen(text) => Sought::Text(text, Some(Kind::Picture)),
            Query::Said(text) => Sought::Text(text, Some(Kind::Subtitles)),
            Query::Like(picture) => Sought::Picture(&picture.image),
        };
        let hits = self.videos.search(sought, count, &self.embedder, &mut Vec::new(), &self.events);
        let hits = hits.map_err(Error)?.into_iter().map(|hit| Hit {
            video: self.videos.entries[hit.entry].name().to_owned(),
            start: hit.span.start,
            end: hit.span.end,
            time: hit.time,
            score: hit.score.into(),
            probability: hit.probability.into(),
            is_good: hit.is_good(),
            text: hit.text,
        });
        Ok(hits.collect())
    }
}
