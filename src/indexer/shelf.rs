//! The frames that could become samples. Few of them will, so they are scaled only when chosen,
//! or when there is no more room to hold them as they were decoded.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use image::RgbImage;

use crate::media::{Converter, DecodedFrame, VideoFile};

pub struct Shelf {
    converter: Converter,
    side: u32,
    /// How many frames may be held unscaled.
    room: usize,
    decoded: BTreeMap<usize, DecodedFrame>,
    scaled: BTreeMap<usize, RgbImage>,
}

impl Shelf {
    pub fn new(video: &VideoFile, side: u32, room: usize) -> Self {
        let (decoded, scaled) = Default::default();
        Self { converter: Converter::new(video), side, room, decoded, scaled }
    }

    pub fn put(&mut self, frame: DecodedFrame) -> Result<()> {
        if self.decoded.len() < self.room {
            self.decoded.insert(frame.number, frame);
        } else {
            self.scaled.insert(frame.number, self.converter.picture(&frame, self.side, self.side)?);
        }
        Ok(())
    }

    pub fn holds(&self, frame: usize) -> bool {
        self.decoded.contains_key(&frame) || self.scaled.contains_key(&frame)
    }

    pub fn take(&mut self, frame: usize) -> Result<Option<RgbImage>> {
        match self.decoded.remove(&frame) {
            Some(frame) => self.converter.picture(&frame, self.side, self.side).map(Some),
            None => Ok(self.scaled.remove(&frame)),
        }
    }

    pub fn keep_only(&mut self, frames: Range<usize>) {
        self.decoded.retain(|frame, _| frames.contains(frame));
        self.scaled.retain(|frame, _| frames.contains(frame));
    }
}
