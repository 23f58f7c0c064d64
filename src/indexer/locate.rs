//! From a name on the command line to a current index: opened, refreshed or built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::transcript::Wanted;
use super::{IndexOptions, build, sources};
use crate::base::{Events, Fingerprint};
use crate::index::{Contents, EncoderId, Index, IndexError, Metadata, PendingIndex};
use crate::media::{Timeline, VideoFile};
use crate::models::{DEFAULT_ENCODER, Encoder, ModelFiles};

const EXTENSION: &str = "probe";

pub struct IndexedVideo {
    pub index: Index,
    /// The video that the index was made from, if it is still there.
    pub video: Option<PathBuf>,
    /// The name by which to load the index's encoder.
    pub encoder: String,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    WasCurrent,
    SubtitlesUpdated,
    Built,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// The index is a means to something else: say so if it has to be built.
    Use,
    /// The index is the goal: check every section of an existing one.
    Verify,
    /// Replace whatever is there.
    Force,
}

/// `target` is a video or an index.
pub fn open_or_build(
    target: &Path,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<IndexedVideo> {
    ensure!(!target.is_dir(), "{} is a folder; name a video or its index", target.display());
    let names_index = target.extension().is_some_and(|extension| extension == EXTENSION)
        || Index::is_index(target);
    let path = match &options.output {
        Some(_) if names_index => {
            bail!("{} is an index already; -o goes with a video", target.display())
        }
        Some(output) => output.clone(),
        None if names_index => target.to_owned(),
        None => target.with_added_extension(EXTENSION),
    };
    ensure!(
        names_index || !sources::is_same_file(target, &path),
        "the index would overwrite {}; choose another -o",
        target.display()
    );

    let existing = open_existing(&path, policy)?;
    let video = match (names_index, &existing) {
        (false, _) => Some(target.to_owned()).filter(|video| video.exists()),
        (true, Some(index)) => find_video(index),
        (true, None) => named_video(&path),
    };
    let job = Job { path: &path, options, events };
    let announce = |reason: &str| {
        if policy == Policy::Use {
            events.note(format!("{reason}; building {}", path.display()));
        }
    };
    let gone = || format!("cannot index {}: no such video file; check the name", target.display());
    let Some(index) = existing else {
        return job.build(&video.with_context(gone)?, None, || announce("there is no index yet"));
    };
    let reason = match policy {
        Policy::Force => Some("a new index was asked for".to_owned()),
        _ => job.reason_to_rebuild(index.metadata(), video.as_deref())?,
    };
    match reason {
        Some(reason) => {
            let video = video.with_context(|| {
                format!("{reason}, but the video of {} is gone", path.display())
            })?;
            // Forcing starts afresh; any other rebuild keeps the choices that were made before.
            job.build(&video, Some(index.metadata()).filter(|_| policy != Policy::Force), || {
                announce(&reason)
            })
        }
        None => job.refresh_subtitles(index, video),
    }
}

fn open_existing(path: &Path, policy: Policy) -> Result<Option<Index>, IndexError> {
    match Index::open(path) {
        Err(IndexError::Unreadable { .. }) if !path.exists() => Ok(None),
        Err(_) if policy == Policy::Force => Ok(None),
        Ok(index) if policy == Policy::Verify => index.contents().map(drop).map(|()| Some(index)),
        opened => opened.map(Some),
    }
}

/// `talk.mp4`, for `talk.mp4.probe`.
fn named_video(index: &Path) -> Option<PathBuf> {
    Some(index.with_extension("")).filter(|video| video != index && video.is_file())
}

/// The unchanged video wherever it is, or else the changed one in its place.
fn find_video(index: &Index) -> Option<PathBuf> {
    let source = &index.metadata().video;
    let mut places =
        named_video(index.path()).into_iter().chain(sources::places(source, index.path()));
    let unchanged = places.find(|path| {
        path.is_file() && Fingerprint::of_file(path).is_ok_and(|found| found == source.fingerprint)
    });
    unchanged.or_else(|| Some(sources::beside(source, index.path())).filter(|path| path.is_file()))
}

struct Job<'a> {
    path: &'a Path,
    options: &'a IndexOptions,
    events: &'a Events,
}

impl Job<'_> {
    fn reason_to_rebuild(&self, stored: &Metadata, video: Option<&Path>) -> Result<Option<String>> {
        if let Some(video) = video
            && fingerprint(video)? != stored.video.fingerprint
        {
            return Ok(Some(format!("{} has changed since it was indexed", video.display())));
        }
        if self.options.quality.is_some_and(|quality| quality != stored.quality) {
            return Ok(Some(format!("the index is of {} quality", stored.quality)));
        }
        if let Some(name) =
            self.options.encoder.as_ref().filter(|name| **name != stored.encoder.name)
            && self.open_encoder(name)?.fingerprint() != stored.encoder.weights
        {
            return Ok(Some(format!(
                "the index was made with the encoder {}",
                stored.encoder.name
            )));
        }
        Ok(None)
    }

    fn refresh_subtitles(&self, index: Index, video: Option<PathBuf>) -> Result<IndexedVideo> {
        let stored = index.metadata();
        let place = video.clone().unwrap_or_else(|| sources::beside(&stored.video, self.path));
        let wanted = Wanted::decide(&place, self.path, self.options, Some(&stored.subtitles))?;
        if wanted.is_met_by(&stored.subtitles) {
            return Ok(self.opened(index, video, Outcome::WasCurrent));
        }
        let mut contents = index.contents()?;
        (contents.metadata.subtitles, contents.cues) = wanted.read(None, self.path, self.events)?;
        self.events.note(format!("the subtitles have changed; updating {}", self.path.display()));
        PendingIndex::reserve(self.path)?.publish(&contents)?;
        Ok(self.opened(Index::open(self.path)?, video, Outcome::SubtitlesUpdated))
    }

    /// Whatever can fail quickly comes before the model's download and the long pass.
    fn build(
        &self,
        path: &Path,
        stored: Option<&Metadata>,
        announce: impl FnOnce(),
    ) -> Result<IndexedVideo> {
        let video = VideoFile::open(path)?;
        let pending = PendingIndex::reserve(self.path)?;
        let source = sources::remember(path, fingerprint(path)?, self.path)?;
        let wanted =
            Wanted::decide(path, self.path, self.options, stored.map(|stored| &stored.subtitles))?;
        announce();
        let timeline = Timeline::scan(&video, self.events)?;
        let (subtitles, cues) =
            wanted.read(Some((&video, timeline.origin())), self.path, self.events)?;

        let quality =
            self.options.quality.or(stored.map(|stored| stored.quality)).unwrap_or_default();
        let name = self.options.encoder.as_ref().or(stored.map(|stored| &stored.encoder.name));
        let encoder = self.open_encoder(name.map_or(DEFAULT_ENCODER, String::as_str))?;
        let analysis =
            build::analyse(&video, &timeline, &encoder, quality, self.path, self.events)?;
        let metadata = Metadata {
            built_by: env!("CARGO_PKG_VERSION").to_owned(),
            video: source,
            facts: video.facts,
            timing: timeline.timing,
            encoder: EncoderId {
                name: encoder.name().to_owned(),
                weights: encoder.fingerprint(),
                dimensions: encoder.dimensions() as u32,
            },
            quality,
            subtitles,
        };
        pending.publish(&Contents {
            metadata,
            timeline,
            shots: analysis.shots.into(),
            scenes: analysis.scenes.into(),
            samples: analysis.samples.into(),
            vectors: analysis.vectors.into(),
            cues,
        })?;
        analysis.saved.discard();
        Ok(self.opened(Index::open(self.path)?, Some(path.to_owned()), Outcome::Built))
    }

    fn opened(&self, index: Index, video: Option<PathBuf>, outcome: Outcome) -> IndexedVideo {
        let encoder =
            self.options.encoder.clone().unwrap_or_else(|| index.metadata().encoder.name.clone());
        IndexedVideo { index, video, encoder, outcome }
    }

    fn open_encoder(&self, name: &str) -> Result<Encoder> {
        Encoder::open(ModelFiles::locate(name, self.events)?)
    }
}

fn fingerprint(video: &Path) -> Result<Fingerprint> {
    Fingerprint::of_file(video).with_context(|| format!("cannot read {}", video.display()))
}
