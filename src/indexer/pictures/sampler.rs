//! Taking the pictures of one producer at its regular rate, as the frames go by.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::base::clock;
use crate::media::{Converter, DecodedFrame, Timeline, VideoFile};
use crate::tracks::pictures::TimedPicture;

/// When its pictures take more than this, a producer gets them before the chunk ends.
const BATCH_BYTES: usize = 32 << 20;

pub struct Sampler {
    rate: f64,
    size: (u32, u32),
    converter: Converter,
    /// Each with its frame.
    waiting: Vec<(usize, Vec<TimedPicture>)>,
}

impl Sampler {
    pub fn new(video: &VideoFile, rate: f64, size: (u32, u32)) -> Self {
        Self { rate, size, converter: Converter::new(video), waiting: Vec::new() }
    }

    /// The multiples of the interval at which a frame is on screen.
    fn steps(&self, timeline: &Timeline<'_>, frame: usize) -> Range<u64> {
        // Frames' times are rounded to the microsecond.
        let first_from = |frame| ((timeline.time_of(frame) - 1e-6) * self.rate).ceil() as u64;
        first_from(frame)..first_from(frame + 1)
    }

    pub fn wants(&self, timeline: &Timeline<'_>, frame: usize) -> bool {
        !self.steps(timeline, frame).is_empty()
    }

    pub fn offer(&mut self, timeline: &Timeline<'_>, frame: &DecodedFrame) -> Result<()> {
        if self.wants(timeline, frame.number) {
            let picture = Arc::new(self.converter.picture(frame, self.size.0, self.size.1)?);
            let timed = |step| TimedPicture {
                time: clock::tidy(step as f64 / self.rate),
                picture: Arc::clone(&picture),
            };
            self.waiting
                .push((frame.number, self.steps(timeline, frame.number).map(timed).collect()));
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() * 3 * self.size.0 as usize * self.size.1 as usize >= BATCH_BYTES
    }

    /// The pictures of these frames. Earlier ones are dropped.
    pub fn take(&mut self, frames: &Range<usize>) -> Vec<TimedPicture> {
        let count = self.waiting.partition_point(|(frame, _)| *frame < frames.end);
        let taken = self.waiting.drain(..count).filter(|(frame, _)| *frame >= frames.start);
        taken.flat_map(|(_, pictures)| pictures).collect()
    }
}
