//! What only a recording keeps: the video's outline and subtitles, and small pictures.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::entry::{Entry, Globals, RECORDING_VERSION, Start};
use super::journal::Journal;
use super::recorder::Recorder;
use super::state::State;
use super::subject::{members_of, opening_cues, record_of};
use crate::api::Citation;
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
        let start = self.describe_start(limits)?;
        let files = self.videos.only().map(|own| [own.video_path(), Some(own.index().path())]);
        let inputs = Vec::from_iter(files.into_iter().flatten().flatten());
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
        Ok(Start {
            version: if self.setup.is_in_folder { RECORDING_VERSION } else { 1 },
            probe: env!("CARGO_PKG_VERSION").to_owned(),
            started_at: format!("{:.0}", jiff::Timestamp::now()),
            video: record_of(&self.videos)?,
            videos: members_of(&self.videos),
            llm: self.models.llm_name().map(str::to_owned),
            vlm: self.models.vlm_name().to_owned(),
            limits,
            scoring: self.scoring,
            language: self.setup.language,
            functions: self.setup.functions.clone(),
            globals: Globals {
                task: self.task.clone(),
                subtitles: opening_cues(&self.videos)?.to_vec(),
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

    pub(super) fn record_evidence(&mut self, evidence: &[Citation]) -> Result<()> {
        evidence.iter().take(MAX_PICTURED_SPANS).try_for_each(|cited| {
            let video = cited.video().map(str::to_owned);
            self.record_thumbnail(Frame { video, ..Frame::at(cited.span().at(0.5)) })
        })
    }

    pub(super) fn record_thumbnail(&mut self, frame: Frame) -> Result<()> {
        // A reused reply needs no video, and then there is no picture to keep.
        if self.wants_thumbnail(&frame)
            && let Ok(picture) = self.videos.picture(&frame)
        {
            self.journal.append(&thumbnail(frame, &picture)?)?;
        }
        Ok(())
    }

    /// True only the first time for each frame.
    fn wants_thumbnail(&mut self, frame: &Frame) -> bool {
        self.journal.path().is_some() && self.thumbnails.insert(json!(frame).to_string())
    }
}

fn thumbnail(frame: Frame, picture: &image::RgbImage) -> Result<Entry> {
    let jpeg = BASE64_STANDARD.encode(encode_jpeg(picture, THUMBNAIL_SIDE, 60)?);
    Ok(Entry::Thumbnail { frame, jpeg })
}
