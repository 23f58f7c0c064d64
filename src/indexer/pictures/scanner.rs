//! One decoder's way through a run of chunks, and what it keeps for the producers.

use std::ops::Range;

use anyhow::Result;
use image::RgbImage;

use super::buffer::FrameBuffer;
use super::chunks::Chunk;
use super::sampler::Sampler;
use super::shortcuts::{is_long, may_be_near_cut};
use crate::base::Events;
use crate::index::Quality;
use crate::media::{Converter, DecodedFrame, FrameReader, Shortcuts, Timeline, VideoFile};
use crate::tracks::pictures::{CANDIDATE_SPACING, FrameThumbnail, Sampling, with_context};

/// Going back for skipped frames costs up to a group of pictures; past this, nothing is skipped.
const LONGEST_GROUP_TO_REVISIT: f64 = 20.0;

/// What every scanner of one video shares.
pub struct Plan<'a> {
    pub video: &'a VideoFile,
    pub timeline: &'a Timeline<'a>,
    /// Each producer's.
    pub samplings: Vec<Sampling>,
    /// That of the adaptive samplings, if there are any.
    pub quality: Option<Quality>,
    pub candidate_sides: Vec<u32>,
    pub shortcuts: Shortcuts,
    /// For each scanner's decoder.
    pub threads: usize,
    /// How many decoded frames each scanner may hold.
    pub buffered_frames: usize,
    pub events: &'a Events,
}

pub struct Scanner<'a> {
    plan: &'a Plan<'a>,
    reader: FrameReader,
    /// For going back, so that `reader` keeps its position.
    second_reader: FrameReader,
    converter: Converter,
    may_skip: bool,
    /// The frames that have been decoded in passing, from the chunk's context on.
    decoded: Vec<usize>,
    pub thumbnails: Vec<FrameThumbnail>,
    pub buffer: FrameBuffer,
    /// One for each producer that samples regularly, by its position in the plan.
    pub samplers: Vec<Option<Sampler>>,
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
            decoded: Vec::new(),
            thumbnails: Vec::new(),
            buffer: FrameBuffer::new(
                plan.video,
                plan.candidate_sides.clone(),
                plan.buffered_frames,
            ),
            samplers: Vec::new(),
        })
    }

    /// Moves to `first`, from which the chunks of `run` must then be scanned in order.
    pub fn begin(&mut self, run: &[Chunk], first: &Chunk) -> Result<()> {
        let Plan { video, timeline, .. } = *self.plan;
        let frames = run[0].start..run[run.len() - 1].end;
        let groups = timeline.seek_point_of(frames.end - 1) - timeline.seek_point_of(frames.start);
        let seconds = timeline.time_of(frames.end) - timeline.time_of(frames.start);
        self.may_skip =
            !self.is_exact() || seconds / groups.max(1) as f64 <= LONGEST_GROUP_TO_REVISIT;
        self.drop_before(usize::MAX);
        self.buffer.drop_before(usize::MAX);
        let sampler = |sampling: &Sampling| match *sampling {
            Sampling::Regular { rate, width, height } => {
                Some(Sampler::new(video, rate, (width, height)))
            }
            Sampling::Adaptive { .. } => None,
        };
        self.samplers = self.plan.samplings.iter().map(sampler).collect();
        self.reader.seek(timeline, with_context(timeline, first).start)
    }

    /// Decodes through the chunk and its context. False if it paused, because a sampler is full.
    pub fn advance_through(&mut self, chunk: &Chunk) -> Result<bool> {
        let (timeline, may_skip, is_exact) = (self.plan.timeline, self.may_skip, self.is_exact());
        let frames = with_context(timeline, chunk);
        self.drop_before(frames.start);
        self.buffer.drop_before(chunk.start);
        while self.decoded.last().is_none_or(|last| last + 1 < frames.end) {
            self.plan.events.check_cancelled()?;
            let needed = |frame: usize| {
                let is_telling = || {
                    frame + 1 == timeline.frame_count()
                        || is_long(timeline, frame)
                        || (is_exact && may_be_near_cut(timeline, frame))
                        || self.samplers.iter().flatten().any(|own| own.wants(timeline, frame))
                };
                frame >= frames.start && (!may_skip || is_telling())
            };
            let Some(frame) = self.reader.next(timeline, needed)? else { break };
            if frame.number >= frames.start {
                self.keep(frame)?;
            }
            if self.samplers.iter().flatten().any(Sampler::is_full) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn can_revisit(&self) -> bool {
        self.may_skip && self.is_exact()
    }

    pub fn revisit(&mut self, frames: &[usize]) -> Result<()> {
        for frame in self.second_reader.read_each(self.plan.timeline, frames) {
            self.thumbnails.push(thumbnail_of(&mut self.converter, &frame?)?);
        }
        self.thumbnails.sort_by_key(|decoded| decoded.frame);
        Ok(())
    }

    pub fn square(&mut self, frame: usize, side: u32) -> Result<RgbImage> {
        match self.buffer.square(frame, side)? {
            Some(square) => Ok(square),
            None => self.picture(frame, side, side),
        }
    }

    pub fn picture(&mut self, frame: usize, width: u32, height: u32) -> Result<RgbImage> {
        let frame = self.second_reader.read(self.plan.timeline, frame)?;
        self.converter.picture(&frame, width, height)
    }

    /// The stretches of the chunk that did not decode, or not cleanly.
    pub fn take_damage(&mut self, chunk: &Chunk) -> Vec<Range<usize>> {
        /// Skipping never leaves out this many frames in a row.
        const LONGEST_SKIP: usize = 32;
        let decoded = self.decoded.iter().copied().filter(|frame| chunk.contains(frame));
        let bounds: Vec<usize> =
            [chunk.start].into_iter().chain(decoded).chain([chunk.end]).collect();
        let gaps = bounds.windows(2).map(|pair| pair[0]..pair[1]);
        let mut damage = self.reader.take_damage(self.plan.timeline);
        damage.extend(gaps.filter(|gap| gap.len() > LONGEST_SKIP));
        damage
    }

    /// Whether changes of picture are wanted to the frame.
    fn is_exact(&self) -> bool {
        self.plan.quality.is_some_and(|quality| quality != Quality::Fast)
    }

    fn keep(&mut self, frame: DecodedFrame) -> Result<()> {
        let timeline = self.plan.timeline;
        let slot = |frame: usize| (timeline.time_of(frame) / CANDIDATE_SPACING).floor();
        let opens_slot = self.decoded.last().is_none_or(|&last| slot(last) < slot(frame.number));
        self.decoded.push(frame.number);
        self.samplers.iter_mut().flatten().try_for_each(|own| own.offer(timeline, &frame))?;
        if self.plan.quality.is_some() {
            self.thumbnails.push(thumbnail_of(&mut self.converter, &frame)?);
        }
        if opens_slot { self.buffer.put(frame) } else { Ok(()) }
    }

    fn drop_before(&mut self, frame: usize) {
        self.decoded.retain(|&decoded| decoded >= frame);
        self.thumbnails.retain(|decoded| decoded.frame >= frame);
    }
}

fn thumbnail_of(converter: &mut Converter, frame: &DecodedFrame) -> Result<FrameThumbnail> {
    Ok(FrameThumbnail { frame: frame.number, thumbnail: converter.thumbnail(frame)? })
}
