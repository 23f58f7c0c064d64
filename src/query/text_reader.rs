//! Reading the text of any frames, now.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::footage::Footage;
use super::frame::Frame;
use super::supervisor::Supervisor;
use crate::base::Events;
use crate::base::cache::Lru;
use crate::models::ocr::{Ocr, OcrFiles, fractions_of};

/// At about a second each, more than this is a job for the track.
const MAX_FRAMES: usize = 500;

#[derive(Clone)]
pub struct ReadLine {
    pub time: f64,
    pub text: String,
    /// In fractions of what the frame shows, so that cropping the frame to it gives the line.
    pub region: [f64; 4],
    pub score: f32,
}

/// It loads its model when that is first needed, and remembers what it has read.
pub struct TextReader {
    models: Lru<Arc<Ocr>>,
    frames: Lru<Vec<ReadLine>>,
    events: Events,
}

impl TextReader {
    /// `events` hears of downloads.
    pub fn new(events: &Events) -> Self {
        Self { models: Lru::new(1), frames: Lru::new(MAX_FRAMES), events: events.clone() }
    }

    /// Each frame's lines in reading order.
    pub fn read(
        &self,
        footage: &Footage,
        frames: &[Frame],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<ReadLine>> {
        ensure!(
            frames.len() <= MAX_FRAMES,
            "{} frames are past the limit of {MAX_FRAMES}; get_screen_text() has the whole video's text",
            frames.len()
        );
        // A missing video should not cost a download to discover.
        footage.check_video()?;
        let (model, mut lines) = (footage.ocr_model(), Vec::new());
        for frame in frames {
            supervisor.go_on()?;
            let key = format!("{model} {}", footage.picture_key(frame)?);
            let read = || self.frames.get_or_make(key, || self.read_frame(model, footage, frame));
            let timed = |line| ReadLine { time: frame.time, ..line };
            lines.extend(supervisor.wait(read)?.into_iter().map(timed));
        }
        Ok(lines)
    }

    fn read_frame(&self, model: &str, footage: &Footage, frame: &Frame) -> Result<Vec<ReadLine>> {
        let load = || Ok(Arc::new(Ocr::load(&OcrFiles::locate(model, &self.events)?)?));
        let (ocr, picture) =
            (self.models.get_or_make(model.into(), load)?, footage.picture(frame)?);
        let lines = ocr.read(&picture, &self.events)?.into_iter().map(|reading| ReadLine {
            time: frame.time,
            region: fractions_of(reading.bounds, picture.dimensions()),
            text: reading.text,
            score: reading.score,
        });
        Ok(lines.collect())
    }
}
