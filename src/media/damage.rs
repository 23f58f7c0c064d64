//! Noticing that part of a file is missing, and naming the times that are lost.
//!
//! A gap in the timestamps may be a still picture, and a stated length may be wrong, so neither
//! counts as a loss without a sign of trouble in the bytes.

use std::collections::BTreeSet;
use std::ops::Range;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Error, Packet};

use super::container::{VideoFile, is_moving_picture};
use super::ffi;
use super::timeline::{FramePacket, MAX_HOURS, Timeline};
use crate::base::{Events, clock};

/// More bytes than this between two packets are not a container's own.
const LONGEST_FILLER: i64 = 2048;
/// How many frames from a sign of trouble its gap may lie, since frames are stored out of order.
const REACH: usize = 16;
/// By how many seconds a whole file may fall short of its stated length.
const SLACK: f64 = 0.1;
const MOST_LISTED: usize = 8;

/// Follows the packets of every stream.
pub(super) struct Watch {
    stream: usize,
    pictures: i64,
    /// The bytes at which there was trouble, and that no picture has passed yet.
    troubles: BTreeSet<i64>,
    /// Where the furthest packet starts, and where the next one should have started by.
    furthest: Range<i64>,
    /// Packets of other picture streams since the last of ours.
    other_pictures: usize,
    reached: f64,
}

/// How a file ends.
pub(super) struct Ending {
    /// The latest time in any stream, in seconds on the container's clock.
    pub reached: f64,
    /// Why the pictures stop early, if they do.
    cause: Option<String>,
    /// The length that the file states, in seconds.
    stated: Option<f64>,
}

impl Watch {
    pub fn new(video: &VideoFile) -> Self {
        Self {
            stream: video.stream,
            pictures: 0,
            troubles: BTreeSet::new(),
            furthest: 0..0,
            other_pictures: 0,
            reached: 0.0,
        }
    }

    /// Takes each packet in turn, and tells whether it is the first picture after trouble.
    pub fn follows_trouble(&mut self, input: &Input, packet: &Packet) -> bool {
        let (byte, size) = (packet.position() as i64, packet.size() as i64);
        self.troubles.extend(ffi::take_complaints().iter().map(|complaint| complaint.position));
        if packet.is_corrupt() {
            self.troubles.insert(byte.max(self.furthest.start) + 1);
        }
        let is_after_hole = self.pictures > 0 && byte > self.furthest.end;
        if byte >= self.furthest.start {
            self.furthest = byte..byte + size + size / 8 + LONGEST_FILLER;
        }
        let Some(stream) = input.stream(packet.stream()) else { return false };
        if let Some(pts) = packet.pts().or(packet.dts()) {
            let end = pts.saturating_add(packet.duration()) as f64 * f64::from(stream.time_base());
            self.reached = self.reached.max(end);
        }
        if packet.stream() != self.stream {
            self.other_pictures += usize::from(is_moving_picture(&stream));
            return is_after_hole;
        }
        (self.pictures, self.other_pictures) = (self.pictures + 1, 0);
        let ahead = self.troubles.split_off(&(byte + 1));
        !std::mem::replace(&mut self.troubles, ahead).is_empty() || is_after_hole
    }

    /// `failure` is the error that ended the reading, if one did.
    pub fn finish(self, input: &Input, failure: Option<Error>) -> Ending {
        let (format, stream) = (input.format(), input.stream(self.stream));
        let stated_frames = stream.as_ref().map_or(0, |stream| stream.frames());
        let stated = match (format.name(), &stream) {
            // FFmpeg shortens an AVI's duration to match its size, but not its count of frames.
            ("avi", Some(stream)) => Some(stated_frames as f64 * f64::from(stream.time_base())),
            _ => ffi::stated_duration(input),
        };
        let stated = stated.filter(|&seconds| seconds > 0.0 && seconds < MAX_HOURS * 3600.0);
        let has_trouble = !self.troubles.is_empty()
            || !ffi::take_complaints().is_empty()
            || (stated.is_some() && self.pictures < stated_frames)
            // Its stated length is the only sign that FLV gives.
            || (stated.is_some() && format.name() == "flv")
            || (format.name() == "mpegts" && self.ends_in_a_broken_packet(input));
        let is_short = stated.is_none_or(|stated| self.reached + SLACK < stated);
        let is_replaced = super::container::may_jump(input) && self.other_pictures > 4 * REACH;
        let cause = match failure {
            Some(error) if is_short => Some(format!("cannot be read to its end ({error})")),
            _ if is_replaced => {
                Some("goes on in another picture stream, as joined files do".into())
            }
            _ => (has_trouble && is_short).then(|| "is cut short or damaged at its end".into()),
        };
        Ending { reached: self.reached, cause, stated }
    }

    /// MPEG-TS states no length, but it is made of packets of one size.
    fn ends_in_a_broken_packet(&self, input: &Input) -> bool {
        let size = input.io_size().unwrap_or(0);
        let is_whole = |bytes: i64| [188, 192, 204].iter().any(|packet| bytes % packet == 0);
        size - self.furthest.end > size / 50
            || !(is_whole(size) || is_whole(size - self.furthest.start))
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

/// Flags the frames near each of the `suspects` that stay up for much longer than is usual.
pub(super) fn mark_losses(frames: &mut [FramePacket], suspects: &[i64]) {
    if suspects.is_empty() || frames.len() < 2 {
        return;
    }
    let steps: Vec<i64> =
        frames.windows(2).map(|pair| pair[1].pts.saturating_sub(pair[0].pts)).collect();
    let usual = *steps.clone().select_nth_unstable(steps.len() / 2).1;
    for &suspect in suspects.iter().filter(|&&suspect| suspect > i64::MIN) {
        let near = frames.partition_point(|frame| frame.pts < suspect);
        for at in near.saturating_sub(REACH)..(near + REACH).min(steps.len()) {
            if steps[at] as f64 > usual as f64 * 1.9 {
                frames[at].flags |= FramePacket::BEFORE_LOSS;
            }
        }
    }
}

impl Timeline<'_> {
    /// A frame and those that may be built on it: all up to the next keyframe.
    pub(super) fn spoiled_by(&self, frame: usize) -> Range<usize> {
        let next_key = self.seek_points.get(self.seek_point_of(frame) + 1);
        let end = next_key.map(|key| self.frames.partition_point(|frame| frame.pts < key.pts));
        frame..end.unwrap_or(self.frame_count())
    }

    /// One warning for the stretches that did not decode and those that the file lacks.
    pub fn warn_of_damage(
        &self,
        video: &VideoFile,
        undecodable: impl IntoIterator<Item = Range<usize>>,
        events: &Events,
    ) {
        let missing = (0..self.frame_count())
            .filter(|&frame| self.frames[frame].flags & FramePacket::BEFORE_LOSS != 0);
        let mut stretches: Vec<_> =
            missing.map(|frame| self.spoiled_by(frame)).chain(undecodable).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = kept.end.max(if touches { next.end } else { 0 });
            touches
        });
        let spell = |stretch: &Range<usize>| {
            let [start, end] =
                [stretch.start, stretch.end].map(|frame| tenths(self.time_of(frame)));
            format!("{start} to {end}")
        };
        if !stretches.is_empty() {
            events.warn(format!(
                "{} is damaged: pictures are lost or spoiled from {}",
                video.path.display(),
                listed(stretches.iter().map(spell).collect())
            ));
        }
    }
}

/// `1:02.5`
pub(super) fn tenths(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round();
    format!("{}.{}", clock::format(tenths / 10.0), tenths as u64 % 10)
}

/// The first few times and the last, which say where to look.
pub(super) fn listed(mut times: Vec<String>) -> String {
    if times.len() > MOST_LISTED {
        let left_out = MOST_LISTED - 2..times.len() - 1;
        times.splice(left_out.clone(), [format!("{} more", left_out.len())]);
    }
    match times.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => times.concat(),
    }
}
