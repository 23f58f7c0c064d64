//! One indexed video: segments with times, and cues and pictures on demand.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;

use super::frame::Frame;
use super::layout::Layout;
use super::screen_text::ScreenText;
use super::span::Span;
use crate::base::cache::lock;
use crate::base::{Events, Fingerprint};
use crate::index::{Index, IndexError, names};
use crate::indexer::{IndexOptions, IndexedVideo};
use crate::media::{VideoFile, Viewer, drawing, fitted};
use crate::models::{DEFAULT_DETECTOR, Fidelity};
use crate::text::Cue;
use crate::text::phrase::Transcript;
use crate::tracks::{Text, fidelity_for};

pub struct Footage {
    source: IndexedVideo,
    /// Read from the index on first use, unless other cues were given in its place.
    transcript: OnceLock<Transcript>,
    /// Of a video that had no cues until its speech was transcribed on first use.
    later_transcript: OnceLock<Transcript>,
    has_given_cues: bool,
    pub(super) screen_text: OnceLock<Arc<ScreenText>>,
    /// The index after a track was added to it. All else is still read from the one that was opened.
    later_index: Mutex<Option<Arc<Index>>>,
    /// Opened for the first picture, and kept so that the next one need not seek.
    viewer: Mutex<Option<Viewer>>,
}

/// The network that made an index's vectors. A query for them must go through the same one.
#[derive(Clone)]
pub struct EncoderSpec {
    /// The repository or folder to load it from.
    pub name: String,
    pub weights: Fingerprint,
    pub fidelity: Fidelity,
    pub index: PathBuf,
}

impl Footage {
    pub fn new(source: IndexedVideo) -> Self {
        Self {
            source,
            transcript: OnceLock::new(),
            later_transcript: OnceLock::new(),
            has_given_cues: false,
            screen_text: OnceLock::new(),
            later_index: Mutex::new(None),
            viewer: Mutex::new(None),
        }
    }

    /// For a benchmark whose questions bring their own subtitles, or must have none.
    pub fn with_cues(self, cues: Option<Vec<Cue>>) -> Self {
        let Some(cues) = cues else { return self };
        Self { transcript: Transcript::new(cues).into(), has_given_cues: true, ..self }
    }

    pub fn transcript(&self) -> Result<&Transcript> {
        match self.index_with_later_cues() {
            Some(later) => transcript_of(&later, &self.later_transcript),
            None => transcript_of(self.index(), &self.transcript),
        }
    }

    /// The global `subtitles`. It never changes, or a cell would not run again as it did.
    pub fn opening_cues(&self) -> Result<&[Cue]> {
        Ok(transcript_of(self.index(), &self.transcript)?.cues())
    }

    fn index_with_later_cues(&self) -> Option<Arc<Index>> {
        let had_none = !self.has_given_cues && self.index().cue_track().is_none();
        self.later_index().filter(|later| had_none && later.cue_track().is_some())
    }

    fn with_cue_index<T>(&self, read: impl FnOnce(&Index) -> T) -> T {
        read(self.index_with_later_cues().as_deref().unwrap_or(self.index()))
    }

    pub fn cues(&self) -> Result<&[Cue]> {
        Ok(self.transcript()?.cues())
    }

    pub fn cue_count(&self) -> Result<usize> {
        match self.has_given_cues {
            true => Ok(self.cues()?.len()),
            false => Ok(self.with_cue_index(|index| index.cue_track().map_or(0, |own| own.rows))),
        }
    }

    pub fn subtitle_source(&self) -> Option<String> {
        match self.transcript.get().filter(|_| self.has_given_cues) {
            Some(given) => (!given.cues().is_empty()).then(|| "the question set".to_owned()),
            None => self.with_cue_index(Index::cue_source),
        }
    }

    pub fn index(&self) -> &Index {
        &self.source.index
    }

    /// What it was opened with.
    pub(super) fn options(&self) -> &IndexOptions {
        &self.source.options
    }

    pub fn video_path(&self) -> Option<&Path> {
        self.source.video.as_deref()
    }

    pub fn has_pictures(&self) -> bool {
        self.index().metadata().has_pictures()
    }

    pub fn encoder(&self) -> Result<EncoderSpec> {
        self.check_pictures()?;
        let index = self.index().path().to_owned();
        let Some(used) = self.index().encoder() else {
            bail!(IndexError::damaged_track(&index, names::EMBEDDINGS));
        };
        // The same weights may have moved since.
        let name = self.source.options.encoder.as_ref().unwrap_or(&used.name).clone();
        Ok(EncoderSpec { name, weights: used.weights, fidelity: fidelity_for(used.quality), index })
    }

    /// The repository or folder that reads its text.
    pub(super) fn ocr_model(&self) -> &str {
        let stored = self.index().listed(names::TEXT).map(|track| &track.header);
        Text::model_for(self.source.options.ocr.as_deref(), stored)
    }

    /// The repository or folder that finds objects in its frames.
    pub(super) fn detector(&self) -> &str {
        self.source.options.detector.as_deref().unwrap_or(DEFAULT_DETECTOR)
    }

    /// Whether scripts see the same in both, apart from tracks that one of them has gained.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let facts = |footage: &Self| {
            let (index, metadata) = (footage.index(), footage.index().metadata());
            let cues = footage.with_cue_index(|index| {
                index.cue_track().map(|track| (track.header.recipe.clone(), track.rows))
            });
            (
                metadata.video_checksum,
                index.timeline().ok().map(|own| own.lead()),
                index.encoder().cloned(),
                cues,
            )
        };
        facts(self) == facts(other)
    }

    pub(super) fn has_given_cues(&self) -> bool {
        self.has_given_cues
    }

    pub(super) fn later_index(&self) -> Option<Arc<Index>> {
        lock(&self.later_index).clone()
    }

    pub(super) fn add_track(&self, name: &str, events: &Events) -> Result<Arc<Index>> {
        let index = Arc::new(self.source.index_with(name, events)?);
        Ok(Arc::clone(lock(&self.later_index).insert(index)))
    }

    pub fn layout(&self) -> Result<Layout<'_>> {
        self.check_pictures()?;
        let index = self.index();
        Ok(Layout {
            timeline: index.timeline()?,
            shots: index.shots()?,
            scenes: index.scenes()?,
            samples: index.samples()?,
        })
    }

    /// The frame at the source's resolution, cropped and drawn on as it says.
    pub fn picture(&self, frame: &Frame) -> Result<RgbImage> {
        ensure!(
            frame.tiles.iter().all(|tile| tile.video == frame.video),
            "a sheet of several videos can only be shown to a model"
        );
        self.picture_with(frame, &|tile| self.picture(tile))
    }

    /// The same, for a sheet whose tiles may be of other videos.
    pub(super) fn picture_with(
        &self,
        frame: &Frame,
        picture_of: &dyn Fn(&Frame) -> Result<RgbImage>,
    ) -> Result<RgbImage> {
        let facts = &self.index().metadata().facts;
        let whole = match frame.tiles.is_empty() {
            true => self.decode(frame.time, facts.width, facts.height)?,
            false => drawing::contact_sheet(
                frame.tiles.iter().map(|tile| Ok((tile.time, picture_of(tile)?))),
            )?,
        };
        let picture = frame.crop.map(|region| region.cut(&whole)).unwrap_or(whole);
        match &frame.bar {
            Some(highlights) => drawing::with_bar(
                &picture,
                frame.time,
                self.index().timeline()?.duration(),
                highlights,
            ),
            None => Ok(picture),
        }
    }

    /// A picture of at most `side` pixels each way.
    pub fn small_picture(&self, time: f64, side: u32) -> Result<RgbImage> {
        self.scaled_picture(&Frame::at(time), |width, height| fitted(width, height, side))
    }

    /// A time that stands for `span`. A keyframe near the middle takes no other frame to decode.
    pub fn quick_time_in(&self, span: Span) -> Result<f64> {
        let timeline = self.index().timeline()?;
        let middle = timeline.frame_at(span.at(0.5));
        let inner = timeline.frames_between(span.at(0.1), span.at(0.9));
        let keys = inner.filter(|&frame| timeline.frames[frame].is_key());
        Ok(timeline.time_of(keys.min_by_key(|frame| frame.abs_diff(middle)).unwrap_or(middle)))
    }

    /// The frame as an encoder takes it. A whole one is scaled exactly as the indexer scales it.
    pub(super) fn square_picture(&self, frame: &Frame, side: u32) -> Result<RgbImage> {
        match frame.is_plain() {
            true => self.decode(frame.time, side, side),
            false => crate::media::resize(&self.picture(frame)?, side, side),
        }
    }

    /// The frame at the size that `size` gives for its own.
    pub(super) fn scaled_picture(
        &self,
        frame: &Frame,
        size: impl Fn(u32, u32) -> (u32, u32),
    ) -> Result<RgbImage> {
        if frame.is_plain() {
            let facts = &self.index().metadata().facts;
            let (width, height) = size(facts.width, facts.height);
            return self.decode(frame.time, width, height);
        }
        let picture = self.picture(frame)?;
        let (width, height) = size(picture.width(), picture.height());
        crate::media::resize(&picture, width, height)
    }

    /// Equal for frames that show the same pixels, whichever video they are from.
    pub fn picture_key(&self, frame: &Frame) -> Result<String> {
        let timeline = self.index().timeline()?;
        let time = if frame.bar.is_some() {
            frame.time
        } else {
            timeline.time_of(timeline.frame_at(frame.time))
        };
        let shown = Frame { time, video: None, ..frame.clone() };
        Ok(format!("{} {shown:?}", self.index().metadata().video.fingerprint))
    }

    fn decode(&self, time: f64, width: u32, height: u32) -> Result<RgbImage> {
        let timeline = self.index().timeline()?;
        let mut slot = lock(&self.viewer);
        let viewer = match &mut *slot {
            Some(open) => open,
            None => slot.insert(self.open_viewer()?),
        };
        viewer.picture(&timeline, time, (width, height))
    }

    pub fn check_pictures(&self) -> Result<()> {
        ensure!(
            self.has_pictures(),
            "{} has only sound, so it has no frames, shots or scenes; use the subtitle functions",
            self.video_path().unwrap_or(self.index().path()).display()
        );
        Ok(())
    }

    pub fn check_video(&self) -> Result<&Path> {
        self.check_pictures()?;
        self.video_path().with_context(|| {
            let (video, index) =
                (&self.index().metadata().video.relative_path, self.index().path().display());
            format!("pictures need the video, and {video} is gone; put it back beside {index}")
        })
    }

    fn open_viewer(&self) -> Result<Viewer> {
        let path = self.check_video()?;
        let video = VideoFile::open(path)?;
        ensure!(
            Fingerprint::of_video(path)? == self.index().metadata().video.fingerprint,
            "{} has changed since it was indexed; run the command again to rebuild the index",
            path.display()
        );
        Viewer::open(video)
    }
}

fn transcript_of<'a>(index: &Index, slot: &'a OnceLock<Transcript>) -> Result<&'a Transcript> {
    if let Some(transcript) = slot.get() {
        return Ok(transcript);
    }
    let cues = index.cues()?;
    Ok(slot.get_or_init(|| Transcript::new(cues)))
}
