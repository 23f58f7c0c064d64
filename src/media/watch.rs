//! Noticing, while its packets are read, that part of a file is missing.
//!
//! A gap in the timestamps may be a still picture, and a stated length may be wrong, so neither
//! counts as a loss without a sign of trouble in the bytes.

use std::collections::BTreeSet;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Error, Packet, media};

use super::container::{VideoFile, is_moving_picture, may_jump};
use super::damage::tenths;
use super::ffi;
use super::timeline::{MAX_HOURS, Timeline};
use crate::base::Events;

/// The most that a container adds to a packet, besides a share of its size, and between two.
const PACKET_OVERHEAD: i64 = 400;
const LONGEST_FILLER: i64 = 2048;
/// This many pictures of another stream after the last of ours are more than interleaving.
const MOST_STRAGGLERS: usize = 64;
/// By how many seconds a whole file may fall short of its stated length.
const SLACK: f64 = 0.1;

/// Follows the packets of every stream.
pub(super) struct Watch {
    stream: usize,
    pictures: i64,
    /// The bytes at which there was trouble, and that no picture has passed yet.
    troubles: BTreeSet<i64>,
    bytes: Bytes,
    /// Whether the demuxer passes over damage without a word.
    is_silent: bool,
    /// Packets of other picture streams since the last of ours.
    other_pictures: usize,
    /// In seconds on the container's clock.
    pictures_end: f64,
    sound_end: f64,
}

/// Compares the bytes that were passed with those that came out as packets.
#[derive(Default)]
struct Bytes {
    /// Where the furthest packet starts.
    furthest: i64,
    largest_packet: i64,
    /// Passed, and not yet seen in a packet. A demuxer holds back a few.
    owed: i64,
}

impl Bytes {
    /// Takes each packet in turn, and tells whether bytes were left out before it.
    fn follows_hole(&mut self, byte: i64, size: i64) -> bool {
        self.largest_packet = self.largest_packet.max(size);
        let passed = (byte - self.furthest).max(0);
        self.furthest += passed;
        self.owed = (self.owed + passed - size - size / 8 - PACKET_OVERHEAD).max(0);
        let is_hole = self.owed > self.allowance();
        self.owed = if is_hole { 0 } else { self.owed };
        is_hole
    }

    fn allowance(&self) -> i64 {
        LONGEST_FILLER + 3 * self.largest_packet
    }
}

/// How a file ends.
pub(super) struct Ending {
    /// The end of the pictures or the sound, in seconds on the container's clock.
    pub reached: f64,
    /// Why the pictures stop early, if they do.
    cause: Option<String>,
    /// The length that the file states, in seconds.
    stated: Option<f64>,
}

impl Watch {
    pub fn new(video: &VideoFile, input: &Input) -> Self {
        Self {
            stream: video.stream,
            pictures: 0,
            troubles: BTreeSet::new(),
            bytes: Bytes::default(),
            is_silent: may_jump(input) || input.format().name() == "asf",
            other_pictures: 0,
            pictures_end: 0.0,
            sound_end: 0.0,
        }
    }

    /// Takes each packet in turn, and tells whether it is the first picture after trouble.
    pub fn follows_trouble(&mut self, input: &Input, packet: &Packet) -> bool {
        let (byte, size) = (packet.position() as i64, packet.size() as i64);
        self.troubles.extend(ffi::take_complaints().iter().map(|complaint| complaint.position));
        if packet.is_corrupt() {
            self.troubles.insert(byte.max(self.bytes.furthest) + 1);
        }
        let is_after_hole = self.bytes.follows_hole(byte, size) && self.is_silent;
        let Some(stream) = input.stream(packet.stream()) else { return false };
        let end_pts = packet.pts().or(packet.dts()).unwrap_or(0).saturating_add(packet.duration());
        let end = end_pts as f64 * f64::from(stream.time_base());
        if packet.stream() != self.stream {
            // One packet of subtitles or timecode may span the file, and says nothing of its end.
            if stream.parameters().medium() == media::Type::Audio {
                self.sound_end = self.sound_end.max(end);
            }
            self.other_pictures += usize::from(is_moving_picture(&stream));
            return is_after_hole;
        }
        self.pictures_end = self.pictures_end.max(end);
        (self.pictures, self.other_pictures) = (self.pictures + 1, 0);
        let ahead = self.troubles.split_off(&(byte + 1));
        !std::mem::replace(&mut self.troubles, ahead).is_empty() || is_after_hole
    }

    /// `failure` is the error that ended the reading, if one did.
    pub fn finish(self, input: &Input, failure: Option<Error>) -> Ending {
        let (frames, duration, time_base) =
            input.stream(self.stream).map_or((0, 0, 0.0), |stream| {
                (stream.frames(), stream.duration(), f64::from(stream.time_base()))
            });
        let reached = self.pictures_end.max(self.sound_end);
        // The length that the file states, and how much of that was found.
        let (mut stated, mut found) = (ffi::stated_duration(input), reached);
        let size = input.io_size().unwrap_or(0);
        let unread = size - self.bytes.furthest;
        let is_end_unread = unread > self.bytes.allowance() + size / 50;
        // Besides what all demuxers report, each format has its own sign of a missing end.
        let lacks_end = match input.format().name().split(',').next() {
            Some("avi") => {
                // FFmpeg shortens the duration to match the size, but not the count of frames.
                stated = Some(frames as f64 * time_base).filter(|&seconds| seconds > 0.0);
                found = self.pictures_end;
                self.pictures < frames
            }
            Some("mov") if frames > 0 => {
                (stated, found) = (Some(duration as f64 * time_base), self.pictures_end);
                self.pictures < frames
            }
            // It is in fragments, and its length is only that of those that were found.
            Some("mov") => {
                let is_in_fragment = stated.take().is_some_and(|end| found + SLACK < end);
                is_in_fragment || is_end_unread
            }
            Some("mpegts") => {
                let is_whole =
                    |bytes: i64| [188, 192, 204].iter().any(|packet| bytes % packet == 0);
                is_end_unread || !(is_whole(size) || is_whole(unread))
            }
            Some("flv") => stated.is_some(),
            // FFmpeg drops the stated length of a file that is not of its stated size.
            Some("asf") => stated.is_none(),
            _ => false,
        };
        let stated = stated.filter(|&seconds| seconds < MAX_HOURS * 3600.0);
        let has_trouble =
            lacks_end || !self.troubles.is_empty() || !ffi::take_complaints().is_empty();
        let is_short = stated.is_none_or(|stated| found + SLACK < stated);
        let is_replaced = may_jump(input) && self.other_pictures > MOST_STRAGGLERS;
        let cause = match failure {
            Some(error) if is_short => Some(format!("cannot be read to its end ({error})")),
            _ if is_replaced => {
                Some("goes on in another picture stream, as joined files do".into())
            }
            _ => (has_trouble && is_short).then(|| "is cut short or damaged at its end".into()),
        };
        Ending { reached, cause, stated }
    }
}

impl Ending {
    pub fn warn(&self, video: &VideoFile, timeline: &Timeline<'_>, events: &Events) {
        let Some(cause) = &self.cause else { return };
        let (name, end) = (video.path.display(), tenths(timeline.duration()));
        events.warn(match self.stated.filter(|&stated| stated > timeline.duration()) {
            Some(stated) => format!("{name} {cause}: {end} to {} is lost", tenths(stated)),
            None => format!("{name} {cause}: whatever follows {end} is lost"),
        });
    }
}
