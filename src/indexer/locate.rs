//! From a name on the command line to a current index: opened, refreshed or built.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use super::job::Job;
use super::{IndexOptions, places, sources};
use crate::base::{Events, Fingerprint};
use crate::index::{Index, IndexError, SubtitleSource};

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
    let Found { path, is_named, index, video } = Found::look_up(target, options, policy)?;
    let job = Job { path: &path, is_named, options, policy, events };
    let gone = || format!("cannot index {}: no such video file; check the name", target.display());
    let indexed = match index {
        None => job.build(&video.with_context(gone)?.path, None, "there is no index yet")?,
        Some(index) => match reason_to_rebuild(&job, &index, video.as_ref())? {
            Some(reason) => {
                let video = video.with_context(|| {
                    format!("{reason}, but the video of {} is gone", path.display())
                })?;
                // Forcing starts afresh; any other rebuild keeps the choices that were made before.
                job.build(&video.path, Some(&index).filter(|_| policy != Policy::Force), &reason)?
            }
            None => job.refresh_subtitles(index, video.map(|video| video.path))?,
        },
    };
    let stored = indexed.index.metadata();
    if let Some(video) = &indexed.video
        && (indexed.outcome == Outcome::Built || policy != Policy::Use)
        && stored.facts.has_audio
        && stored.subtitles == SubtitleSource::Absent
    {
        let name = video.display();
        events.note(format!("{name} has sound but no subtitles; --transcribe makes them"));
    }
    Ok(indexed)
}

/// What [`open_or_build`] would return, or `None` where it would have to write something first.
pub fn open_if_current(target: &Path, options: &IndexOptions) -> Result<Option<IndexedVideo>> {
    let (policy, events) = (Policy::Use, &Events::default());
    let Found { path, is_named, index, video } = Found::look_up(target, options, policy)?;
    let job = Job { path: &path, is_named, options, policy, events };
    let Some(index) = index else { return Ok(None) };
    if reason_to_rebuild(&job, &index, video.as_ref())?.is_some() {
        return Ok(None);
    }
    let video = video.map(|video| video.path);
    let is_current = job.new_subtitles(&index, video.as_deref())?.is_none();
    Ok(is_current.then(|| job.opened(index, video, Outcome::WasCurrent)))
}

/// What there is of a target.
struct Found {
    /// Where the index is, or would be.
    path: PathBuf,
    /// The user gave that path.
    is_named: bool,
    index: Option<Index>,
    video: Option<Video>,
}

struct Video {
    path: PathBuf,
    fingerprint: Fingerprint,
}

impl Video {
    /// `None` if there is nothing there.
    fn at(path: PathBuf) -> Result<Option<Self>> {
        // Reading a pipe would wait for ever.
        ensure!(
            path.is_file() || !path.exists(),
            "{} is not a file; name a video file",
            path.display()
        );
        let fingerprint = path.exists().then(|| sources::fingerprint(&path)).transpose()?;
        Ok(fingerprint.map(|fingerprint| Self { path, fingerprint }))
    }
}

impl Found {
    fn look_up(target: &Path, options: &IndexOptions, policy: Policy) -> Result<Self> {
        let name = target.display();
        ensure!(!target.is_dir(), "{name} is a folder; name a video or its index");
        let names_index = target.extension().is_some_and(|end| end == places::EXTENSION)
            || (target.is_file() && Index::is_index(target));
        let path = match &options.output {
            Some(_) if names_index => bail!("{name} is an index already; -o goes with a video"),
            Some(output) => output.clone(),
            None if names_index => target.to_owned(),
            None => places::existing_index(target).unwrap_or_else(|| places::beside(target)),
        };
        ensure!(
            names_index || !sources::is_same_file(target, &path),
            "the index would overwrite {name}; choose another -o"
        );
        let index = open_existing(&path, policy)?;
        let video = match (names_index, &index) {
            (false, _) => Video::at(target.to_owned())?,
            (true, Some(index)) => find_video(index)?,
            (true, None) => named_video(&path).map_or(Ok(None), Video::at)?,
        };
        Ok(Self { path, is_named: names_index || options.output.is_some(), index, video })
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
fn find_video(index: &Index) -> Result<Option<Video>> {
    let source = &index.metadata().video;
    let places = named_video(index.path()).into_iter().chain(sources::places(source, index.path()));
    let mut videos = places.filter_map(|path| Video::at(path).ok().flatten());
    match videos.find(|video| video.fingerprint == source.fingerprint) {
        Some(unchanged) => Ok(Some(unchanged)),
        None => Video::at(sources::beside(source, index.path())),
    }
}

fn reason_to_rebuild(
    job: &Job<'_>,
    index: &Index,
    video: Option<&Video>,
) -> Result<Option<String>> {
    let (stored, options) = (index.metadata(), job.options);
    if job.policy == Policy::Force {
        return Ok(Some("a new index was asked for".to_owned()));
    }
    if let Some(video) = video
        && has_changed(video, index)?
    {
        return Ok(Some(format!("{} has changed since it was indexed", video.path.display())));
    }
    if !stored.has_pictures() {
        return Ok(None);
    }
    if options.quality.is_some_and(|quality| quality != stored.quality) {
        return Ok(Some(format!("the index is of {} quality", stored.quality)));
    }
    if let Some(name) = options.encoder.as_ref().filter(|name| **name != stored.encoder.name)
        && job.open_encoder(name)?.fingerprint() != stored.encoder.weights
    {
        return Ok(Some(format!("the index was made with the encoder {}", stored.encoder.name)));
    }
    Ok(None)
}

/// The whole video is read only if it was written later than its index, and then only once.
fn has_changed(video: &Video, index: &Index) -> Result<bool> {
    let stored = index.metadata();
    if video.fingerprint != stored.video.fingerprint {
        return Ok(true);
    }
    if sources::modified(&video.path) > sources::modified(index.path()) {
        if sources::checksum(&video.path)? != stored.video_checksum {
            return Ok(true);
        }
        // Where this is not allowed, the next run only has to read the video again.
        let _ = File::open(index.path()).and_then(|file| file.set_modified(SystemTime::now()));
    }
    Ok(false)
}
