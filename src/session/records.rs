//! What only a recording keeps: the video's outline and subtitles, and small pictures.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::clock::Clock;
use super::entry::{Entry, Globals, RECORDING_VERSION, Start, VideoRecord};
use super::journal::Journal;
use super::recorder::Recorder;
use super::state::State;
use crate::media::encode_jpeg;
use crate::query::Frame;
use crate::sandbox::Limits;

const THUMBNAIL_SIDE: u32 = 320;
/// Each costs a seek and some decoding at the end of every recorded run.
const MAX_PICTURED_SPANS: usize = 8;

impl State {
    /// Writes the journal to `path` from here on. The recording opens with the cells so far, so that
    /// it replays by itself.
    pub(super) fn record_to(
        &mut self,
        path: &Path,
        limits: Limits,
        reused: Option<&Path>,
    ) -> Result<()> {
        let (start, footage) = (self.describe_start(limits)?, &self.footage);
        let inputs =
            Vec::from_iter(footage.video_path().into_iter().chain([footage.index().path()]));
        let recorder = Recorder::create(path, &start.video, &inputs, reused, &self.events)?;
        let mut journal = Journal::recorded_by(recorder);
        journal.append(&Entry::Start(start.into()))?;
        Entry::for_each_line(&self.journal.entries()?, |entry| journal.append(entry))?;
        self.journal = journal;
        Ok(())
    }

    /// Where the run is recorded: beside an earlier recording, until it has taken that one's place.
    pub fn recording_path(&self) -> Option<&Path> {
        self.journal.path()
    }

    fn describe_start(&self, limits: Limits) -> Result<Start> {
        let (footage, metadata) = (&self.footage, self.footage.index().metadata());
        let path = footage.video_path().unwrap_or(footage.index().path());
        let video = VideoRecord {
            path: path.display().to_string(),
            absolute_path: std::path::absolute(path)?.display().to_string(),
            fingerprint: metadata.video.fingerprint.to_string(),
            encoder: footage.index().encoder().map(|used| used.name.clone()).unwrap_or_default(),
            info: footage.info()?,
            shots: footage.outline()?,
            clock: Some(Clock::of(footage)?),
        };
        Ok(Start {
            version: RECORDING_VERSION,
            probe: env!("CARGO_PKG_VERSION").to_owned(),
            started_at: format!("{:.0}", jiff::Timestamp::now()),
            video,
            llm: self.models.llm_name().map(str::to_owned),
            vlm: self.models.vlm_name().to_owned(),
            limits,
            scoring: self.scoring,
            language: self.setup.language,
            functions: self.setup.functions.clone(),
            globals: Globals {
                task: self.task.clone(),
                subtitles: footage.opening_cues()?.to_vec(),
            },
            stdlib: self.setup.stdlib.clone(),
        })
    }

    /// Notes that the run's own agent saw these `pictures`.
    pub fn record_look(&mut self, pictures: &[(Frame, image::RgbImage)]) -> Result<()> {
        let frames: Vec<Frame> = pictures.iter().map(|(frame, _)| frame.clone()).collect();
        self.ledger.count_frames(&frames);
        self.journal.append(&Entry::Look { frames })?;
        for (frame, picture) in pictures {
            if self.wants_thumbnail(frame) {
                self.journal.append(&thumbnail(frame.clone(), picture)?)?;
            }
        }
        Ok(())
    }

    pub(super) fn record_evidence(&mut self, evidence: &[[f64; 2]]) -> Result<()> {
        let mut spans = evidence.iter().take(MAX_PICTURED_SPANS);
        spans.try_for_each(|&[start, end]| self.record_thumbnail(Frame::at(start.midpoint(end))))
    }

    pub(super) fn record_thumbnail(&mut self, frame: Frame) -> Result<()> {
        // A reused reply needs no video, and then there is no picture to keep.
        if self.wants_thumbnail(&frame)
            && let Ok(picture) = self.footage.picture(&frame)
        {
            self.journal.append(&thumbnail(frame, &picture)?)?;
        }
        Ok(())
    }

    /// True only the first time for each frame.
    fn wants_thumbnail(&mut self, frame: &Frame) -> bool {
        self.journal.is_recorded() && self.thumbnails.insert(json!(frame).to_string())
    }
}

fn thumbnail(frame: Frame, picture: &image::RgbImage) -> Result<Entry> {
    let jpeg = BASE64_STANDARD.encode(encode_jpeg(picture, THUMBNAIL_SIDE, 60)?);
    Ok(Entry::Thumbnail { frame, jpeg })
}
