//! The frames that a producer may pick. Few of them will be, so they are scaled only when picked,
//! or when the buffer cannot hold more as they were decoded.

use std::collections::BTreeMap;

use anyhow::Result;
use image::RgbImage;

use crate::media::{Converter, DecodedFrame, VideoFile};

enum Buffered {
    Decoded(DecodedFrame),
    /// To each of the sides.
    Scaled(Vec<RgbImage>),
}

pub struct FrameBuffer {
    converter: Converter,
    /// Those of the squares that will be asked for.
    sides: Vec<u32>,
    /// How many frames may be held unscaled.
    capacity: usize,
    frames: BTreeMap<usize, Buffered>,
}

impl FrameBuffer {
    pub fn new(video: &VideoFile, sides: Vec<u32>, capacity: usize) -> Self {
        Self { converter: Converter::new(video), sides, capacity, frames: BTreeMap::new() }
    }

    pub fn put(&mut self, frame: DecodedFrame) -> Result<()> {
        let number = frame.number;
        let unscaled = self.frames.values().filter(|held| matches!(held, Buffered::Decoded(_)));
        let buffered = if !self.sides.is_empty() && unscaled.count() < self.capacity {
            Buffered::Decoded(frame)
        } else {
            let squares = self.sides.iter().map(|&side| self.converter.picture(&frame, side, side));
            Buffered::Scaled(squares.collect::<Result<_>>()?)
        };
        self.frames.insert(number, buffered);
        Ok(())
    }

    pub fn holds(&self, frame: usize) -> bool {
        self.frames.contains_key(&frame)
    }

    pub fn square(&mut self, frame: usize, side: u32) -> Result<Option<RgbImage>> {
        Ok(match self.frames.get(&frame) {
            Some(Buffered::Decoded(frame)) => Some(self.converter.picture(frame, side, side)?),
            Some(Buffered::Scaled(all)) => all.iter().find(|one| one.width() == side).cloned(),
            None => None,
        })
    }

    pub fn drop_before(&mut self, frame: usize) {
        self.frames = self.frames.split_off(&frame);
    }
}
