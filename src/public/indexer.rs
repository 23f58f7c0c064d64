//! Building an index, or adding to one.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::adapter::Adapter;
use super::error::Error;
use super::library::Library;
use super::producer::Producer;
use super::video::Video;
use crate::base::{Event, Events};
use crate::index::Quality;
use crate::indexer::{self, IndexOptions, Policy};
use crate::models::speech::{SpeechModel, Vocabulary};
use crate::query;

/// Builds the tracks that an index lacks, as `probe index` does, and leaves the rest as it is.
///
/// A setting that is left open keeps an existing index's, or takes the default.
///
/// ```no_run
/// # fn main() -> Result<(), probe::Error> {
/// let video = probe::Indexer::new("talk.mp4")
///     .with("speech")
///     .on_event(|event| eprintln!("{event:?}"))
///     .run()?;
/// for hit in video.search("a bar chart", 3)? {
///     println!("{} to {} s", hit.start, hit.end);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Indexer {
    target: PathBuf,
    options: IndexOptions,
    events: Events,
    is_cancelled: Arc<AtomicBool>,
    invalid: Option<anyhow::Error>,
}

impl Indexer {
    /// `target` is a video or its index; for [`Self::run_folder`], a folder.
    pub fn new(target: impl Into<PathBuf>) -> Self {
        let (options, events, is_cancelled) = Default::default();
        Self { target: target.into(), options, events, is_cancelled, invalid: None }
    }

    /// Keeps the index here, and not beside the video.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.output = Some(path.into());
        self
    }

    /// How closely to look at the pictures.
    pub fn quality(mut self, quality: Quality) -> Self {
        self.options.quality = Some(quality);
        self
    }

    /// The encoder, as `--encoder` names it.
    pub fn encoder(mut self, model: &str) -> Self {
        self.options.encoder = Some(model.to_owned());
        self
    }

    /// The model for the track `speech`, as `--transcriber` and `--transcriber-url` name it.
    pub fn transcriber(mut self, model: &str, url: Option<&str>) -> Self {
        self.options.transcriber = SpeechModel::named(Some(model), url);
        self
    }

    /// Names that the track `speech` should spell so, as `--vocabulary` lists them.
    pub fn vocabulary(mut self, names: &str) -> Self {
        match Vocabulary::parse(names) {
            Ok(vocabulary) => self.options.vocabulary = vocabulary,
            Err(error) => self.invalid = Some(error),
        }
        self
    }

    /// The model for the track `text`, as `--ocr` names it.
    pub fn ocr(mut self, model: &str) -> Self {
        self.options.ocr = Some(model.to_owned());
        self
    }

    /// The model for the track `objects`, as `--detector` names it.
    pub fn detector(mut self, model: &str) -> Self {
        self.options.detector = Some(model.to_owned());
        self
    }

    /// Builds one of probe's tracks, such as `speech`, if it is missing or damaged.
    pub fn with(mut self, track: &str) -> Self {
        self.options.with.push(track.to_owned());
        self
    }

    /// Builds a track of your own, if it is missing, damaged or of another recipe. A producer that
    /// reads another's track must be given after that one.
    pub fn producer(mut self, producer: impl Producer) -> Self {
        match Adapter::new(producer) {
            Ok(adapter) => self.options.producers.push(Arc::new(adapter)),
            Err(error) => self.invalid = Some(error),
        }
        self
    }

    /// Hears of progress, notes and warnings, from any thread. The library itself prints nothing.
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.events = Events::new(listener);
        self
    }

    /// Stops soon after `flag` is set, with an error that [says so](Error::is_cancelled). The old
    /// index stays whole, and the next run goes on from what was finished.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.is_cancelled = flag;
        self
    }

    /// Indexes the video. It waits for any other process that is doing so.
    pub fn run(self) -> Result<Video, Error> {
        self.invalid.map_or(Ok(()), Err).map_err(Error)?;
        let cancellable = self.events.clone().cancelled_by(self.is_cancelled);
        let indexed =
            indexer::open_or_build(&self.target, &self.options, Policy::Verify, &cancellable);
        Video::new(indexed.map_err(Error)?, self.events)
    }

    /// Indexes the videos in the folder, at any depth. An index that is there keeps its encoder and
    /// quality. A file that fails is [left out](Library::skipped).
    pub fn run_folder(self) -> Result<Library, Error> {
        self.invalid.map_or(Ok(()), Err).map_err(Error)?;
        let cancellable = self.events.clone().cancelled_by(self.is_cancelled);
        let library = query::Library::open(&self.target, &self.options, &cancellable);
        Ok(Library::new(library.map_err(Error)?, self.events))
    }
}
