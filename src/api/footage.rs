//! One indexed video as the functions see it: segments with times, and pictures on demand.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use image::RgbImage;

use super::values::{Frame, Span};
use crate::base::Fingerprint;
use crate::base::cache::lock;
use crate::index::{Index, Scene, Shot};
use crate::indexer::IndexedVideo;
use crate::media::{Converter, FrameReader, Timeline, VideoFile, drawing};
use crate::models::Calibration;
use crate::text::Cue;

pub struct Footage {
    source: IndexedVideo,
    /// Subtitles that take the place of the index's.
    cues: Option<Vec<Cue>>,
    /// Opened for the first picture, and kept so that the next one need not seek.
    decoder: Mutex<Option<(VideoFile, FrameReader)>>,
}

impl Footage {
    pub fn new(source: IndexedVideo) -> Self {
        Self { source, cues: None, decoder: Mutex::new(None) }
    }

    /// For a benchmark whose questions bring their own subtitles, or must have none.
    pub fn with_cues(self, cues: Option<Vec<Cue>>) -> Self {
        Self { cues, ..self }
    }

    pub fn cues(&self) -> Result<Vec<Cue>> {
        self.cues.clone().map_or_else(|| Ok(self.index().cues()?), Ok)
    }

    pub(super) fn subtitle_source(&self) -> Option<String> {
        match &self.cues {
            Some(cues) => (!cues.is_empty()).then(|| "the question set".to_owned()),
            None => self.index().metadata().subtitles.label(),
        }
    }

    pub fn index(&self) -> &Index {
        &self.source.index
    }

    pub fn video_path(&self) -> Option<&Path> {
        self.source.video.as_deref()
    }

    pub(super) fn encoder_name(&self) -> &str {
        &self.source.encoder
    }

    pub fn calibration(&self) -> Calibration {
        Calibration::of(self.encoder_name())
    }

    pub(super) fn layout(&self) -> Result<Layout<'_>> {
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
        let facts = &self.index().metadata().facts;
        let whole = match frame.tiles.is_empty() {
            true => self.decode(frame.time, facts.width, facts.height)?,
            false => drawing::contact_sheet(
                frame.tiles.iter().map(|tile| Ok((tile.time, self.picture(tile)?))),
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

    /// The frame as an encoder takes it. A whole one is scaled exactly as the indexer scales it.
    pub(super) fn square_picture(&self, frame: &Frame, side: u32) -> Result<RgbImage> {
        match frame.is_plain() {
            true => self.decode(frame.time, side, side),
            false => crate::media::resize(&self.picture(frame)?, side, side),
        }
    }

    /// Equal for frames that show the same pixels, whichever video they are from.
    pub(super) fn picture_key(&self, frame: &Frame) -> Result<String> {
        let timeline = self.index().timeline()?;
        let time = if frame.bar.is_some() {
            frame.time
        } else {
            timeline.time_of(timeline.frame_at(frame.time))
        };
        let shown = Frame { time, ..frame.clone() };
        Ok(format!(
            "{} {}",
            self.index().metadata().video.fingerprint,
            serde_json::to_string(&shown)?
        ))
    }

    fn decode(&self, time: f64, width: u32, height: u32) -> Result<RgbImage> {
        let timeline = self.index().timeline()?;
        let mut slot = lock(&self.decoder);
        let (video, reader) = match &mut *slot {
            Some(open) => open,
            None => slot.insert(self.open_decoder()?),
        };
        Converter::new(video).picture(
            &reader.read(&timeline, timeline.frame_at(time))?,
            width,
            height,
        )
    }

    fn check_pictures(&self) -> Result<()> {
        ensure!(
            self.index().metadata().has_pictures(),
            "{} has only sound, so it has no frames, shots or scenes; use the subtitle functions",
            self.video_path().unwrap_or(self.index().path()).display()
        );
        Ok(())
    }

    pub(super) fn check_video(&self) -> Result<&Path> {
        self.check_pictures()?;
        self.video_path().with_context(|| {
            let (video, index) =
                (&self.index().metadata().video.relative_path, self.index().path().display());
            format!("pictures need the video, and {video} is gone; put it back beside {index}")
        })
    }

    fn open_decoder(&self) -> Result<(VideoFile, FrameReader)> {
        let path = self.check_video()?;
        let video = VideoFile::open(path)?;
        ensure!(
            Fingerprint::of_video(path)? == self.index().metadata().video.fingerprint,
            "{} has changed since it was indexed; run the command again to rebuild the index",
            path.display()
        );
        let reader = FrameReader::open(&video, rayon::current_num_threads().min(4))?;
        Ok((video, reader))
    }
}

/// The index's structure, with each segment's end worked out from the next one's start.
pub(super) struct Layout<'a> {
    pub timeline: Timeline<'a>,
    pub shots: &'a [Shot],
    pub scenes: &'a [Scene],
    pub samples: &'a [u32],
}

impl Layout<'_> {
    pub fn whole(&self) -> Span {
        Span { start: 0.0, end: self.timeline.duration() }
    }

    pub fn cluster_count(&self) -> usize {
        cluster_count(self.scenes)
    }

    pub fn span_of(&self, shots: Range<usize>) -> Span {
        let start_of = |id: usize| {
            self.shots.get(id).map_or(self.timeline.duration(), |shot| {
                self.timeline.time_of(shot.first_frame as usize)
            })
        };
        Span { start: start_of(shots.start), end: start_of(shots.end) }
    }

    pub fn shot_span(&self, shot: usize) -> Span {
        self.span_of(shot..shot + 1)
    }

    pub fn samples_of(&self, shots: Range<usize>) -> Range<usize> {
        let first_of = |id: usize| {
            self.shots.get(id).map_or(self.samples.len(), |shot| shot.first_sample as usize)
        };
        first_of(shots.start)..first_of(shots.end)
    }

    pub fn shots_of(&self, scene: usize) -> Range<usize> {
        self.scenes[scene].first_shot as usize
            ..self.scenes.get(scene + 1).map_or(self.shots.len(), |next| next.first_shot as usize)
    }

    pub fn scene_of(&self, shot: usize) -> usize {
        self.scenes.partition_point(|scene| scene.first_shot as usize <= shot) - 1
    }

    pub fn shot_at(&self, time: f64) -> usize {
        let frame = self.timeline.frame_at(time);
        self.shots.partition_point(|shot| shot.first_frame as usize <= frame) - 1
    }

    pub fn shot_of(&self, sample: usize) -> usize {
        self.shots.partition_point(|shot| shot.first_sample as usize <= sample) - 1
    }

    pub fn sample_time(&self, sample: usize) -> f64 {
        self.timeline.time_of(self.samples[sample] as usize)
    }

    pub fn shot_keyframe(&self, shot: usize) -> Frame {
        Frame::at(self.sample_time(self.shots[shot].key_sample as usize))
    }

    pub fn scene_keyframe(&self, scene: usize) -> Frame {
        self.shot_keyframe(self.scenes[scene].key_shot as usize)
    }

    /// Each cluster's scenes.
    pub fn clusters(&self) -> Vec<Vec<usize>> {
        let mut clusters = vec![Vec::new(); self.cluster_count()];
        for (id, scene) in self.scenes.iter().enumerate() {
            clusters[scene.cluster as usize].push(id);
        }
        clusters
    }
}

pub(super) fn cluster_count(scenes: &[Scene]) -> usize {
    scenes.iter().map(|scene| scene.cluster as usize + 1).max().unwrap_or(0)
}
