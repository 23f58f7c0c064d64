//! Pictures of single frames, asked for in any order.

use std::collections::VecDeque;

use anyhow::Result;
use image::RgbImage;

use super::container::VideoFile;
use super::picture::Converter;
use super::reader::{DecodedFrame, FrameReader};
use super::timeline::Timeline;

/// Of all the frames that are kept: eight at 720p, and one at 4K.
const KEPT_PIXELS: usize = 8 * 1280 * 720;

/// It keeps the last few frames, since several models often look at each, and going back to one means
/// decoding from its keyframe.
pub struct Viewer {
    video: VideoFile,
    reader: FrameReader,
    /// Newest first, by the number that was asked for.
    recent: VecDeque<(usize, DecodedFrame)>,
}

impl Viewer {
    pub fn open(video: VideoFile) -> Result<Self> {
        let reader = FrameReader::open(&video, rayon::current_num_threads().min(4))?;
        Ok(Self { video, reader, recent: VecDeque::new() })
    }

    /// What is on screen at `time`.
    pub fn picture(
        &mut self,
        timeline: &Timeline<'_>,
        time: f64,
        (width, height): (u32, u32),
    ) -> Result<RgbImage> {
        let number = timeline.frame_at(time);
        let kept = self.recent.iter().position(|(own, _)| *own == number);
        if kept.is_none() {
            let frame = self.reader.read(timeline, number)?;
            let pixels = frame.pixels.width() as usize * frame.pixels.height() as usize;
            self.recent.push_front((number, frame));
            self.recent.truncate((KEPT_PIXELS / pixels.max(1)).clamp(1, 16));
        }
        Converter::new(&self.video).picture(&self.recent[kept.unwrap_or(0)].1, width, height)
    }
}
