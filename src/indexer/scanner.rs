//! One pass of decoding over a run of chunks, which yields both the cuts and the pictures to embed.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use image::RgbImage;

use super::budget::{Budget, MIN_SPACING};
use super::chunks::Chunk;
use super::cuts::{self, Changes, Glimpse};
use crate::media::{Converter, DecodedFrame, FrameReader, Timeline, VideoFile};

/// Going back for skipped frames costs up to a group of pictures; past this, nothing is skipped.
const LONGEST_GROUP_TO_REVISIT: f64 = 20.0;
/// Frames that stay up this long are too few to save time on, and too telling to skip.
const LONG_FRAME: f64 = 0.09;

pub struct ScannedChunk {
    /// The first frames of the shots that begin in the chunk.
    pub cuts: Vec<usize>,
    pub pictures: Vec<(usize, RgbImage)>,
    /// Stretches in which nothing would decode.
    pub damaged: Vec<Range<usize>>,
}

pub struct Scanner<'a> {
    timeline: &'a Timeline<'a>,
    budget: &'a Budget,
    picture_side: u32,
    reader: FrameReader,
    /// For going back, so that `reader` keeps its place.
    second_reader: FrameReader,
    converter: Converter,
    may_skip: bool,
    glimpses: Vec<Glimpse>,
    /// Pictures that could become samples, by frame.
    kept: BTreeMap<usize, RgbImage>,
}

impl<'a> Scanner<'a> {
    pub fn new(
        video: &VideoFile,
        timeline: &'a Timeline<'a>,
        budget: &'a Budget,
        picture_side: u32,
        threads: usize,
    ) -> Result<Self> {
        Ok(Self {
            timeline,
            budget,
            picture_side,
            reader: FrameReader::open(video, threads)?,
            second_reader: FrameReader::open(video, 1)?,
            converter: Converter::new(video),
            may_skip: true,
            glimpses: Vec::new(),
            kept: BTreeMap::new(),
        })
    }

    /// Moves to the start of a run, whose chunks must then be scanned in order.
    pub fn begin(&mut self, run: &[Chunk]) -> Result<()> {
        let timeline = self.timeline;
        let frames = run[0].start..run[run.len() - 1].end;
        let groups = timeline.seek_point_of(frames.end - 1) - timeline.seek_point_of(frames.start);
        let seconds = timeline.time_of(frames.end) - timeline.time_of(frames.start);
        self.may_skip = seconds / groups.max(1) as f64 <= LONGEST_GROUP_TO_REVISIT;
        self.glimpses.clear();
        self.kept.clear();
        self.reader.seek(timeline, cuts::with_context(timeline, &frames).start)
    }

    pub fn scan(&mut self, chunk: &Chunk) -> Result<ScannedChunk> {
        let context = cuts::with_context(self.timeline, chunk);
        self.glimpses.retain(|glimpse| glimpse.frame >= context.start);
        self.kept.retain(|&frame, _| frame >= chunk.start);
        self.advance_to(context.end - 1)?;

        let mut changes = Changes::new(self.timeline, &self.glimpses);
        let missing = if self.may_skip { changes.missing_frames() } else { Vec::new() };
        if !missing.is_empty() {
            self.fill_in(&missing)?;
            changes = Changes::new(self.timeline, &self.glimpses);
        }
        let mut cuts = changes.cuts();
        cuts.retain(|cut| chunk.contains(cut));

        let mut bounds = [&[chunk.start], &cuts[..], &[chunk.end]].concat();
        bounds.dedup();
        let mut pictures = Vec::new();
        for piece in bounds.windows(2) {
            pictures.extend(self.choose_pictures(piece[0]..piece[1])?);
        }
        Ok(ScannedChunk { cuts, pictures, damaged: self.damaged(chunk) })
    }

    fn advance_to(&mut self, last: usize) -> Result<()> {
        let (timeline, may_skip) = (self.timeline, self.may_skip);
        let needed = |frame: usize| {
            !may_skip
                || frame + 1 == timeline.frame_count()
                || timeline.time_of(frame + 1) - timeline.time_of(frame) >= LONG_FRAME
                || cuts::is_suspect(timeline, frame)
        };
        while self.glimpses.last().is_none_or(|glimpse| glimpse.frame < last) {
            let Some(frame) = self.reader.next(timeline, needed)? else { break };
            self.glimpses.push(Glimpse {
                frame: frame.number,
                thumbnail: self.converter.thumbnail(&frame)?,
            });
            let last_kept = self.kept.keys().next_back().map(|&kept| timeline.time_of(kept));
            if last_kept.is_none_or(|kept| timeline.time_of(frame.number) - kept >= MIN_SPACING) {
                let picture = self.picture(&frame)?;
                self.kept.insert(frame.number, picture);
            }
        }
        Ok(())
    }

    fn fill_in(&mut self, missing: &[usize]) -> Result<()> {
        for frame in self.second_reader.read_each(self.timeline, missing) {
            let frame = frame?;
            self.glimpses.push(Glimpse {
                frame: frame.number,
                thumbnail: self.converter.thumbnail(&frame)?,
            });
        }
        self.glimpses.sort_by_key(|glimpse| glimpse.frame);
        Ok(())
    }

    /// The kept pictures nearest to where the budget wants a look.
    fn choose_pictures(&mut self, piece: Range<usize>) -> Result<Vec<(usize, RgbImage)>> {
        let timeline = self.timeline;
        let nearest = |time: f64| {
            let on_screen = timeline.frame_at(time);
            let distance = |frame: usize| {
                if frame == on_screen { 0.0 } else { (timeline.time_of(frame) - time).abs() }
            };
            self.kept
                .range(piece.clone())
                .map(|(&frame, _)| frame)
                .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
        };
        let mut frames: Vec<usize> =
            self.budget.times(timeline, piece.clone()).into_iter().filter_map(nearest).collect();
        frames.dedup();
        if !frames.is_empty() {
            return Ok(frames
                .into_iter()
                .map(|frame| (frame, self.kept[&frame].clone()))
                .collect());
        }
        // The shot is so short that it fell between two kept pictures.
        let decoded: Vec<usize> = self
            .glimpses
            .iter()
            .map(|glimpse| glimpse.frame)
            .filter(|frame| piece.contains(frame))
            .collect();
        let Some(&middle) = decoded.get(decoded.len() / 2) else { return Ok(Vec::new()) };
        let frame = self.second_reader.read(timeline, middle)?;
        Ok(vec![(middle, self.picture(&frame)?)])
    }

    fn picture(&mut self, frame: &DecodedFrame) -> Result<RgbImage> {
        self.converter.picture(frame, self.picture_side, self.picture_side)
    }

    /// Skipping never leaves out this many frames in a row.
    fn damaged(&self, chunk: &Chunk) -> Vec<Range<usize>> {
        const LONGEST_SKIP: usize = 32;
        let decoded =
            self.glimpses.iter().map(|glimpse| glimpse.frame).filter(|frame| chunk.contains(frame));
        let bounds: Vec<usize> =
            [chunk.start].into_iter().chain(decoded).chain([chunk.end]).collect();
        bounds
            .windows(2)
            .map(|pair| pair[0]..pair[1])
            .filter(|gap| gap.len() > LONGEST_SKIP)
            .collect()
    }
}
