//! One pass of decoding over a run of chunks, which yields both the cuts and the pictures to embed.

use std::ops::Range;

use anyhow::Result;
use image::RgbImage;

use super::budget::{Budget, MIN_SPACING};
use super::chunks::Chunk;
use super::cuts::{self, Changes, Glimpse};
use super::likeness::{self, Candidate};
use super::shelf::Shelf;
use super::shortcuts::is_long;
use crate::base::Events;
use crate::index::Quality;
use crate::media::{Converter, DecodedFrame, FrameReader, Shortcuts, Timeline, VideoFile};

/// Going back for skipped frames costs up to a group of pictures; past this, nothing is skipped.
const LONGEST_GROUP_TO_REVISIT: f64 = 20.0;

/// What every scanner of one video shares.
pub struct Plan<'a> {
    pub video: &'a VideoFile,
    pub timeline: &'a Timeline<'a>,
    pub budget: Budget,
    pub quality: Quality,
    pub picture_side: u32,
    pub shortcuts: Shortcuts,
    /// For each scanner's decoder.
    pub threads: usize,
    /// How many decoded frames each scanner may hold.
    pub room: usize,
    pub events: &'a Events,
}

pub struct ScannedChunk {
    /// The first frames of the shots that begin in the chunk.
    pub cuts: Vec<usize>,
    pub pictures: Vec<(usize, RgbImage)>,
    /// Stretches that did not decode, or not cleanly.
    pub damaged: Vec<Range<usize>>,
}

pub struct Scanner<'a> {
    plan: &'a Plan<'a>,
    reader: FrameReader,
    /// For going back, so that `reader` keeps its place.
    second_reader: FrameReader,
    converter: Converter,
    may_skip: bool,
    glimpses: Vec<Glimpse>,
    shelf: Shelf,
}

impl<'a> Scanner<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self> {
        let open = |threads, shortcuts| -> Result<FrameReader> {
            let mut reader = FrameReader::open(plan.video, threads)?;
            reader.take_shortcuts(shortcuts);
            Ok(reader)
        };
        Ok(Self {
            plan,
            reader: open(plan.threads, plan.shortcuts)?,
            second_reader: open(1, Shortcuts { skips_b_frames: false, ..plan.shortcuts })?,
            converter: Converter::new(plan.video),
            may_skip: true,
            glimpses: Vec::new(),
            shelf: Shelf::new(plan.video, plan.picture_side, plan.room),
        })
    }

    /// Moves to `first`, from which the chunks of `run` must then be scanned in order.
    pub fn begin(&mut self, run: &[Chunk], first: &Chunk) -> Result<()> {
        let timeline = self.plan.timeline;
        let frames = run[0].start..run[run.len() - 1].end;
        let groups = timeline.seek_point_of(frames.end - 1) - timeline.seek_point_of(frames.start);
        let seconds = timeline.time_of(frames.end) - timeline.time_of(frames.start);
        self.may_skip =
            self.is_rough() || seconds / groups.max(1) as f64 <= LONGEST_GROUP_TO_REVISIT;
        self.glimpses.clear();
        self.shelf.keep_only(0..0);
        self.reader.seek(timeline, cuts::with_context(timeline, first).start)
    }

    pub fn scan(&mut self, chunk: &Chunk) -> Result<ScannedChunk> {
        let timeline = self.plan.timeline;
        let context = cuts::with_context(timeline, chunk);
        self.glimpses.retain(|glimpse| glimpse.frame >= context.start);
        self.advance_through(context)?;

        let mut changes = Changes::new(timeline, &self.glimpses);
        let revisits = self.may_skip && !self.is_rough();
        let missing = if revisits { changes.missing_frames() } else { Vec::new() };
        if !missing.is_empty() {
            self.fill_in(&missing)?;
            changes = Changes::new(timeline, &self.glimpses);
        }
        let mut cuts = changes.cuts();
        cuts.retain(|cut| chunk.contains(cut));

        let mut bounds = [&[chunk.start], &cuts[..], &[chunk.end]].concat();
        bounds.dedup();
        let mut pictures = Vec::new();
        for piece in bounds.windows(2) {
            for frame in self.choose_frames(piece[0]..piece[1])? {
                pictures.extend(self.shelf.take(frame)?.map(|picture| (frame, picture)));
            }
        }
        self.shelf.keep_only(chunk.end..usize::MAX);
        let damaged = [self.reader.take_damage(timeline), self.gaps(chunk)].concat();
        Ok(ScannedChunk { cuts, pictures, damaged })
    }

    /// Whether a cut may be off by a frame or two.
    fn is_rough(&self) -> bool {
        self.plan.quality == Quality::Fast
    }

    fn advance_through(&mut self, frames: Range<usize>) -> Result<()> {
        let (timeline, may_skip, is_rough) = (self.plan.timeline, self.may_skip, self.is_rough());
        let needed = |frame: usize| {
            let is_telling = || {
                frame + 1 == timeline.frame_count()
                    || is_long(timeline, frame)
                    || (!is_rough && cuts::is_suspect(timeline, frame))
            };
            frame >= frames.start && (!may_skip || is_telling())
        };
        let slot = |frame: usize| (timeline.time_of(frame) / MIN_SPACING).floor();
        while self.glimpses.last().is_none_or(|glimpse| glimpse.frame + 1 < frames.end) {
            self.plan.events.check_cancelled()?;
            let Some(frame) = self.reader.next(timeline, needed)? else { break };
            if frame.number < frames.start {
                continue;
            }
            let opens_slot =
                self.glimpses.last().is_none_or(|last| slot(last.frame) < slot(frame.number));
            self.glimpses.push(glimpse(&mut self.converter, &frame)?);
            if opens_slot {
                self.shelf.put(frame)?;
            }
        }
        Ok(())
    }

    fn fill_in(&mut self, missing: &[usize]) -> Result<()> {
        for frame in self.second_reader.read_each(self.plan.timeline, missing) {
            self.glimpses.push(glimpse(&mut self.converter, &frame?)?);
        }
        self.glimpses.sort_by_key(|glimpse| glimpse.frame);
        Ok(())
    }

    /// The frames on the shelf that are nearest to where the budget wants a look, and those that
    /// show an event in between.
    fn choose_frames(&mut self, piece: Range<usize>) -> Result<Vec<usize>> {
        let timeline = self.plan.timeline;
        let decoded: Vec<&Glimpse> =
            self.glimpses.iter().filter(|glimpse| piece.contains(&glimpse.frame)).collect();
        let candidates: Vec<Candidate<'_>> = decoded
            .iter()
            .filter(|glimpse| self.shelf.holds(glimpse.frame))
            .map(|&&Glimpse { frame, ref thumbnail }| Candidate {
                frame,
                time: timeline.time_of(frame),
                thumbnail,
            })
            .collect();
        if candidates.is_empty() {
            // The shot is so short that it fell between two frames on the shelf.
            let Some(middle) = decoded.get(decoded.len() / 2) else { return Ok(Vec::new()) };
            self.shelf.put(self.second_reader.read(timeline, middle.frame)?)?;
            return Ok(vec![middle.frame]);
        }
        let nearest = |time: f64| {
            let on_screen = timeline.frame_at(time);
            let distance = |candidate: &Candidate<'_>| match candidate.frame == on_screen {
                true => 0.0,
                false => (candidate.time - time).abs(),
            };
            candidates
                .iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .map(|nearest| nearest.frame)
        };
        let mut frames: Vec<usize> =
            self.plan.budget.times(timeline, piece).into_iter().filter_map(nearest).collect();
        frames.extend(likeness::events(&candidates, &frames));
        frames.sort_unstable();
        frames.dedup();
        Ok(frames)
    }

    /// Skipping never leaves out this many frames in a row.
    fn gaps(&self, chunk: &Chunk) -> Vec<Range<usize>> {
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

fn glimpse(converter: &mut Converter, frame: &DecodedFrame) -> Result<Glimpse> {
    Ok(Glimpse { frame: frame.number, thumbnail: converter.thumbnail(frame)? })
}
