//! A chunk as one producer sees it.

use std::ops::Range;

use anyhow::{Context, Result};
use image::RgbImage;

use super::chunks::Chunk;
use super::scanner::Scanner;
use crate::index::{Contents, Table};
use crate::media::{Orientation, VideoFile};
use crate::tracks::pictures::{FrameThumbnail, PictureChunk, TimedPicture};

pub struct View<'a, 'plan> {
    pub video: &'a VideoFile,
    pub contents: &'a Contents<'a>,
    pub scanner: &'a mut Scanner<'plan>,
    pub chunk: &'a Chunk,
    pub part: &'a Range<usize>,
    /// What the producers before it have made of this chunk, by track.
    pub earlier: Vec<(&'a str, &'a Table)>,
    pub pictures: Vec<TimedPicture>,
}

impl PictureChunk for View<'_, '_> {
    fn frames(&self) -> Range<usize> {
        self.part.clone()
    }

    fn whole(&self) -> Range<usize> {
        self.chunk.clone()
    }

    fn input(&self, track: &str) -> Result<&Table> {
        let new = self.earlier.iter().find(|(name, _)| *name == track);
        let stored = || self.contents.track(track).map(|track| &track.table);
        let table = new.map(|&(_, rows)| rows).or_else(stored);
        table.with_context(|| format!("there is no track `{track}`"))
    }

    fn pictures(&self) -> &[TimedPicture] {
        &self.pictures
    }

    fn thumbnails(&self) -> &[FrameThumbnail] {
        &self.scanner.thumbnails
    }

    fn orientation(&self) -> Orientation {
        self.video.orientation
    }

    fn can_revisit(&self) -> bool {
        self.scanner.can_revisit()
    }

    fn revisit(&mut self, frames: &[usize]) -> Result<()> {
        self.scanner.revisit(frames)
    }

    fn is_candidate(&self, frame: usize) -> bool {
        self.scanner.buffer.holds(frame)
    }

    fn square(&mut self, frame: usize, side: u32) -> Result<RgbImage> {
        self.scanner.square(frame, side)
    }

    fn picture(&mut self, frame: usize, width: u32, height: u32) -> Result<RgbImage> {
        self.scanner.picture(frame, width, height)
    }
}
