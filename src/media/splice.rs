//! Closing the jumps in the timestamps of recordings that were joined end to end.
//!
//! The scan and the reader each run a [`Splicer`] over the same packets, and so agree.

use std::ops::RangeInclusive;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Error, Packet, Stream};

use super::container::{VideoFile, may_jump};
use super::demuxer::any_packet;
use super::timeline::{Stamps, Timing};

/// The steps from one packet to the next that are no jump, in seconds. A longer step forward is
/// taken for a join, and a shorter one for a still picture or for lost data.
const ORDINARY_STEP: RangeInclusive<f64> = -0.5..=60.0;

pub(super) enum Placed {
    At(i64),
    /// The keyframe that a new recording starts with.
    AfterJump(i64),
    /// It belongs to a new recording, and needs pictures from before that was started.
    Nowhere,
}

pub(super) struct Splicer {
    /// In the time base; `None` where the format only ever jumps back, and at a keyframe.
    ordinary_step: Option<RangeInclusive<i64>>,
    /// How long a frame lasts if its packet does not say.
    frame_duration: i64,
    /// From the container's clock to the timeline's.
    shift: i64,
    /// On the container's clock.
    previous: Option<Previous>,
    /// The current recording so far, on the timeline's clock.
    start: i64,
    end: i64,
}

#[derive(Clone, Copy)]
struct Previous {
    pts: i64,
    dts: i64,
    key_pts: i64,
    highest_pts: i64,
}

impl Splicer {
    pub fn new(input: &Input, stream: &Stream<'_>) -> Self {
        let in_time_base = |seconds: &f64| (seconds / f64::from(stream.time_base())) as i64;
        let step = in_time_base(ORDINARY_STEP.start())..=in_time_base(ORDINARY_STEP.end());
        Self {
            ordinary_step: may_jump(input).then_some(step),
            frame_duration: frame_duration(stream),
            shift: 0,
            previous: None,
            start: i64::MIN,
            end: i64::MIN,
        }
    }

    /// `pts` is the packet's, on the container's clock.
    pub fn place(&mut self, packet: &Packet, pts: i64) -> Placed {
        if !self.is_jump(packet, pts) {
            let placed = self.accept(packet, pts);
            return if placed < self.start { Placed::Nowhere } else { Placed::At(placed) };
        }
        if !packet.is_key() || packet.position() < 0 {
            return Placed::Nowhere;
        }
        self.anchor(packet, pts, self.end);
        Placed::AfterJump(self.start)
    }

    /// Puts a keyframe at a known place.
    pub fn anchor(&mut self, packet: &Packet, pts: i64, place: i64) {
        let shift = place.saturating_sub(pts);
        if shift != self.shift || place < self.start {
            (self.shift, self.start) = (shift, place);
        }
        self.end = place;
        self.accept(packet, pts);
    }

    fn is_jump(&self, packet: &Packet, pts: i64) -> bool {
        let Some(previous) = self.previous else { return false };
        let dts = packet.dts().unwrap_or(pts);
        // A frame may be stored as two packets with one timestamp.
        let is_new_key = packet.is_key() && (pts, dts) != (previous.pts, previous.dts);
        let Some(ordinary) = &self.ordinary_step else {
            return is_new_key && pts <= previous.key_pts;
        };
        (is_new_key && pts <= previous.highest_pts)
            || !ordinary.contains(&dts.saturating_sub(previous.dts))
            || !ordinary.contains(&pts.saturating_sub(dts))
    }

    fn accept(&mut self, packet: &Packet, pts: i64) -> i64 {
        let (key_pts, highest_pts) = match self.previous.filter(|_| !packet.is_key()) {
            Some(previous) => (previous.key_pts, previous.highest_pts.max(pts)),
            None => (pts, pts),
        };
        self.previous =
            Some(Previous { pts, dts: packet.dts().unwrap_or(pts), key_pts, highest_pts });
        let placed = pts.saturating_add(self.shift);
        let duration = if packet.duration() > 0 { packet.duration() } else { self.frame_duration };
        self.end = self.end.max(placed.saturating_add(duration));
        placed
    }
}

/// Reads sound or subtitles from the start of a joined file, on the clock of its timeline.
pub(super) struct Follower {
    pictures: usize,
    splicer: Splicer,
    is_between_recordings: bool,
}

impl Follower {
    /// A packet further than this from the pictures, in seconds, is of the recording next to theirs.
    const LONGEST_LEAD: f64 = 2.0;

    /// `None` unless the file is joined. No stream of `input` may be discarded.
    pub fn new(video: &VideoFile, timing: &Timing, input: &Input) -> Option<Self> {
        let splicer = Splicer::new(input, &input.stream(video.stream)?);
        let follower = Self { pictures: video.stream, splicer, is_between_recordings: false };
        (timing.stamps == Stamps::Spliced).then_some(follower)
    }

    /// Takes the place of [`next_packet`](super::container::next_packet).
    pub fn next_packet(
        &mut self,
        input: &mut Input,
        stream: usize,
    ) -> Result<Option<Packet>, Error> {
        while let Some(mut packet) = any_packet(input)? {
            let Some(pts) = packet.pts().or(packet.dts()) else { continue };
            if packet.stream() == self.pictures {
                if packet.is_key() || self.splicer.previous.is_some() {
                    let placed = self.splicer.place(&packet, pts);
                    self.is_between_recordings = matches!(placed, Placed::Nowhere);
                }
            } else if packet.stream() == stream && !self.is_between_recordings {
                let time_base = |at| input.stream(at).map_or(1.0, |of| f64::from(of.time_base()));
                let (own, theirs) = (time_base(stream), time_base(self.pictures));
                let pts = pts.saturating_add((self.splicer.shift as f64 * theirs / own) as i64);
                let lead = pts as f64 * own - self.splicer.end as f64 * theirs;
                if self.splicer.previous.is_none() || lead.abs() < Self::LONGEST_LEAD {
                    packet.set_pts(Some(pts));
                    packet.set_dts(Some(pts));
                    return Ok(Some(packet));
                }
            }
        }
        Ok(None)
    }
}

/// How long a frame lasts at the stream's usual rate, or else at 25 a second.
pub(super) fn frame_duration(stream: &Stream<'_>) -> i64 {
    let rates = [stream.avg_frame_rate(), stream.rate()].map(f64::from);
    let rate = rates.into_iter().find(|rate| (0.001..1000.0).contains(rate)).unwrap_or(25.0);
    ((1.0 / (rate * f64::from(stream.time_base()))).round() as i64).max(1)
}
