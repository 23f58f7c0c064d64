//! Decoding exactly the frames that the packet table names.

use anyhow::{Context, Result, bail};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Discard, Error, Packet, decoder, frame};

use super::container::{VideoFile, next_packet, open_decoder};
use super::ffi;
use super::timeline::{SeekPoint, Timeline};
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
    input: Input,
    decoder: decoder::Video,
    /// The keyframe that a seek found, not yet sent to the decoder.
    first_packet: Option<Packet>,
    /// The number of the frame that came out last.
    position: Option<usize>,
    /// The latest timestamp among the packets sent or skipped since the last seek.
    furthest_pts: Option<i64>,
    /// Which frames may be left out when they are not needed.
    skippable: Discard,
}

impl FrameReader {
    pub fn open(video: &VideoFile, threads: usize) -> Result<Self> {
        let input = video.open_packets()?;
        let decoder = open_decoder(&video.stream_in(&input)?, threads)?;
        let video = video.clone();
        Ok(Self {
            video,
            input,
            decoder,
            first_packet: None,
            position: None,
            furthest_pts: None,
            skippable: Discard::NonReference,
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
        // Its packet gave no picture, so the one before stays up, and that may have been skipped.
        self.seek(timeline, number)?;
        self.decode_up_to(timeline, number, |_| true)?.with_context(|| {
            let time = clock::format(timeline.time_of(number));
            format!("{} is damaged at {time}: no picture decodes there", self.video.path.display())
        })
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
        let key = timeline.seek_points[wanted];
        self.decoder.flush();
        self.position = None;
        self.furthest_pts = None;
        // Demuxers without an index land late, so aim ever earlier until the keyframe comes by.
        let mut lead = 0;
        while lead < wanted {
            let aim = timeline.seek_points[wanted - lead];
            let sought =
                ffi::seek_back_to(&mut self.input, self.video.stream, aim.dts.min(aim.pts));
            if sought.is_ok() && self.skip_to(key) {
                return Ok(());
            }
            lead = (lead * 4).max(1);
        }
        self.input = self.video.open_packets()?;
        if !self.skip_to(key) {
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
                        return Ok(Some(DecodedFrame { number, pixels }));
                    }
                    None => continue,
                },
                Err(Error::Eof) => return Ok(None),
                Err(_) if is_draining => return Ok(None),
                Err(_) => {}
            }
            // A decoder refuses damaged packets and recovers at a later one, so errors are not fatal.
            match self.first_packet.take().or_else(|| self.read_packet()) {
                Some(packet) => {
                    let pts = packet.pts();
                    self.furthest_pts = self.furthest_pts.max(pts);
                    let is_needed = timeline.timing.frames_are_counted
                        || pts.and_then(|pts| timeline.frame_with_pts(pts)).is_none_or(&needed);
                    let skipped = if is_needed { Discard::Default } else { self.skippable };
                    ffi::skip_frames(&mut self.decoder, skipped);
                    let _ = self.decoder.send_packet(&packet);
                }
                None => {
                    is_draining = true;
                    let _ = self.decoder.send_eof();
                }
            }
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
        let labelled = || timeline.frame_with_pts(pixels.pts().or(pixels.timestamp())?);
        let number = match self.position {
            Some(position) if timeline.timing.frames_are_counted && !pixels.is_key() => {
                position + 1
            }
            _ => labelled()?,
        };
        (number < timeline.frame_count() && Some(number) > self.position).then_some(number)
    }

    /// Reads past packets until `key` is found, or it is clear that the demuxer is beyond it.
    fn skip_to(&mut self, key: SeekPoint) -> bool {
        self.first_packet = std::iter::from_fn(|| self.read_packet())
            .find(|packet| packet.is_key() && packet.pts() >= Some(key.pts))
            .filter(|packet| packet.pts() == Some(key.pts));
        self.first_packet.is_some()
    }

    /// The packet table ends at the first read error too, so nothing that it names is lost here.
    fn read_packet(&mut self) -> Option<Packet> {
        let mut packet = next_packet(&mut self.input, self.video.stream).ok()??;
        packet.set_pts(packet.pts().or(packet.dts()));
        Some(packet)
    }
}
