//! Decoding exactly the frames that the packet table names.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail};
use ffmpeg_next::codec::profile::{H264, Profile};
use ffmpeg_next::{Discard, Error, Packet, decoder, frame};

use super::container::{VideoFile, open_decoder};
use super::ffi;
use super::packets::Packets;
use super::timeline::Timeline;
use crate::base::clock;

/// A picture as the decoder gave it, with its number in the [`Timeline`].
pub struct DecodedFrame {
    pub number: usize,
    pub(super) pixels: frame::Video,
}

/// Ways to decode faster, which leave pictures a little wrong until the next keyframe.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shortcuts {
    pub skips_deblocking: bool,
    /// Leave out B-frames that are not needed, even if other frames refer to them.
    pub skips_b_frames: bool,
}

/// A demuxer and a decoder that stay open between requests.
pub struct FrameReader {
    video: VideoFile,
    packets: Packets,
    decoder: decoder::Video,
    /// The number of the frame that came out last.
    position: Option<usize>,
    /// The latest timestamp among the packets sent or skipped since the last seek.
    furthest_pts: Option<i64>,
    /// The frames whose pictures the decoder owes. From FFmpeg 7 on, it may drop one with no error.
    awaited: BTreeSet<usize>,
    /// Which frames may be left out when they are not needed.
    skippable: Discard,
    /// The timestamp of the keyframe that was sought last.
    start_pts: i64,
    /// The frames that the decoder refused or had to patch up.
    damaged: BTreeSet<usize>,
    /// Old releases of x264 wrote 4:4:4 wrongly. The decoder allows for that once it has read the
    /// release's number, which only the first frame holds.
    needs_first_frame: bool,
}

impl FrameReader {
    pub fn open(video: &VideoFile, threads: usize) -> Result<Self> {
        let input = video.open_packets()?;
        let decoder = open_decoder(&video.stream_in(&input)?, threads)?;
        Ok(Self {
            needs_first_frame: decoder.profile() == Profile::H264(H264::High444Predictive),
            video: video.clone(),
            packets: Packets::new(video, input)?,
            decoder,
            position: None,
            furthest_pts: None,
            awaited: BTreeSet::new(),
            skippable: Discard::NonReference,
            start_pts: i64::MIN,
            damaged: BTreeSet::new(),
        })
    }

    pub fn take_shortcuts(&mut self, shortcuts: Shortcuts) {
        let unsmoothed = if shortcuts.skips_deblocking { Discard::All } else { Discard::Default };
        ffi::skip_deblocking(&mut self.decoder, unsmoothed);
        self.skippable =
            if shortcuts.skips_b_frames { Discard::Bidirectional } else { Discard::NonReference };
    }

    /// The picture on screen during frame `number`: that frame, or the last good one before it.
    pub fn read(&mut self, timeline: &Timeline<'_>, number: usize) -> Result<DecodedFrame> {
        if !self.can_continue_to(timeline, number) {
            self.seek(timeline, number)?;
        }
        if let Some(frame) = self.decode_up_to(timeline, number, |n| n >= number)?
            && frame.number == number
        {
            return Ok(frame);
        }
        // Its packet gave no picture, so an earlier one stays up, and that may have been skipped.
        let mut start = number;
        loop {
            self.seek(timeline, start)?;
            if let Some(frame) = self.decode_up_to(timeline, number, |_| true)? {
                return Ok(frame);
            }
            if timeline.seek_point_of(start) == timeline.seek_point_of(0) {
                let (name, time) = (self.video.path.display(), timeline.time_of(number));
                bail!("{name} is damaged at {}: no picture decodes there", clock::format(time));
            }
            let key = timeline.frame_with_pts(self.start_pts).unwrap_or(start);
            start = key.saturating_sub(number - key + 1);
        }
    }

    /// The stretches that were found damaged since the last call.
    pub fn take_damage(&mut self, timeline: &Timeline<'_>) -> Vec<Range<usize>> {
        let damaged = std::mem::take(&mut self.damaged);
        damaged.into_iter().map(|frame| timeline.spoiled_by(frame)).collect()
    }

    /// Those of the ascending `numbers` that decode.
    pub fn read_each<'a>(
        &'a mut self,
        timeline: &'a Timeline<'_>,
        numbers: &'a [usize],
    ) -> impl Iterator<Item = Result<DecodedFrame>> + 'a {
        let mut read = move |number: usize| {
            if !self.can_continue_to(timeline, number) {
                self.seek(timeline, number)?;
            }
            let frame =
                self.decode_up_to(timeline, number, |n| numbers.binary_search(&n).is_ok())?;
            Ok(frame.filter(|frame| frame.number == number))
        };
        numbers.iter().filter_map(move |&number| read(number).transpose())
    }

    /// Moves to the keyframe from which frame `number` decodes.
    pub fn seek(&mut self, timeline: &Timeline<'_>, number: usize) -> Result<()> {
        let wanted = timeline.seek_point_of(number);
        if std::mem::take(&mut self.needs_first_frame) && wanted > 0 {
            self.seek(timeline, 0)?;
            self.next(timeline, |_| true)?;
        }
        self.decoder.flush();
        self.position = None;
        self.furthest_pts = None;
        self.awaited.clear();
        self.start_pts = timeline.seek_points[wanted].pts;
        if !self.packets.seek(timeline, wanted)? {
            let time = clock::format(timeline.time_of(number));
            bail!(
                "cannot seek to {time} in {}; it is damaged or has changed",
                self.video.path.display()
            );
        }
        Ok(())
    }

    /// The next frame in display order, or `None` at the end. A frame that is not `needed` is
    /// left out if no other frame refers to it, and so is one that is too damaged to decode.
    pub fn next(
        &mut self,
        timeline: &Timeline<'_>,
        needed: impl Fn(usize) -> bool,
    ) -> Result<Option<DecodedFrame>> {
        let mut pixels = frame::Video::empty();
        let mut is_draining = false;
        loop {
            match self.decoder.receive_frame(&mut pixels) {
                Ok(()) => match self.identify(timeline, &pixels) {
                    Some(number) => {
                        self.position = Some(number);
                        self.damaged.extend(self.awaited.range(..number));
                        self.awaited.retain(|&own| own > number);
                        if pixels.has_decode_errors() {
                            self.damaged.insert(number);
                        }
                        return Ok(Some(DecodedFrame { number, pixels }));
                    }
                    None => continue,
                },
                Err(error) if error == Error::Eof || is_draining => {
                    self.damaged.append(&mut self.awaited);
                    return Ok(None);
                }
                Err(_) => {}
            }
            match self.packets.next(timeline) {
                Some(packet) => self.send(timeline, &packet, &needed),
                None => {
                    is_draining = true;
                    let _ = self.decoder.send_eof();
                }
            }
        }
    }

    fn send(&mut self, timeline: &Timeline<'_>, packet: &Packet, needed: impl Fn(usize) -> bool) {
        let pts = packet.pts();
        self.furthest_pts = self.furthest_pts.max(pts);
        let number = pts.and_then(|pts| timeline.frame_with_pts(pts));
        let is_needed = timeline.timing.frames_are_counted() || number.is_none_or(needed);
        let skipped = if is_needed { Discard::Default } else { self.skippable };
        ffi::skip_frames(&mut self.decoder, skipped);
        if is_needed && !timeline.timing.frames_are_counted() && pts >= Some(self.start_pts) {
            self.awaited.extend(number.filter(|&own| Some(own) > self.position));
        }
        // A decoder refuses damaged packets and recovers at a later one, so errors are not fatal.
        // Those of frames before the keyframe only lack what they refer to.
        if self.decoder.send_packet(packet).is_err() && pts.is_none_or(|pts| pts >= self.start_pts)
        {
            self.damaged.extend(number.or(self.position));
        }
    }

    /// Whether the frame is still ahead, with no keyframe on the way that would be a shortcut.
    fn can_continue_to(&self, timeline: &Timeline<'_>, number: usize) -> bool {
        let key = timeline.seek_points[timeline.seek_point_of(number)];
        self.position.is_some_and(|position| position < number)
            && self.furthest_pts >= Some(key.pts)
    }

    fn decode_up_to(
        &mut self,
        timeline: &Timeline<'_>,
        number: usize,
        needed: impl Fn(usize) -> bool,
    ) -> Result<Option<DecodedFrame>> {
        let mut shown = None;
        while let Some(frame) = self.next(timeline, &needed)? {
            if frame.number > number {
                break;
            }
            if shown.insert(frame).number == number {
                break;
            }
        }
        Ok(shown)
    }

    fn identify(&self, timeline: &Timeline<'_>, pixels: &frame::Video) -> Option<usize> {
        let labelled = pixels.pts().and_then(|pts| timeline.frame_with_pts(pts));
        let is_landmark =
            pixels.is_key() && labelled.is_some_and(|number| timeline.frames[number].is_key());
        let number = match self.position {
            Some(position) if timeline.timing.frames_are_counted() && !is_landmark => position + 1,
            _ => labelled?,
        };
        (number < timeline.frame_count() && Some(number) > self.position).then_some(number)
    }
}
