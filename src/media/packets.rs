//! The picture stream's packets from any seek point on, stamped as the packet table stamps them.

use anyhow::Result;
use ffmpeg_next::Packet;
use ffmpeg_next::format::context::Input;

use super::container::{VideoFile, next_packet};
use super::ffi;
use super::splice::{Placed, Splicer};
use super::timeline::{SeekPoint, Stamps, Timeline};

pub(super) struct Packets {
    video: VideoFile,
    input: Input,
    splicer: Splicer,
    /// The keyframe that a seek found, not yet handed out.
    found: Option<Packet>,
}

impl Packets {
    pub fn new(video: &VideoFile, input: Input) -> Result<Self> {
        let splicer = Splicer::new(&input, &video.stream_in(&input)?);
        Ok(Self { video: video.clone(), input, splicer, found: None })
    }

    /// Makes seek point `wanted` the next packet, or returns false if the file does not hold it.
    pub fn seek(&mut self, timeline: &Timeline<'_>, wanted: usize) -> Result<bool> {
        let (key, stamps) = (timeline.seek_points[wanted], timeline.timing.stamps);
        // Demuxers without an index land late, so aim ever earlier until the keyframe comes by.
        let mut lead = 0;
        while lead < wanted {
            let (aim, input) = (timeline.seek_points[wanted - lead], &mut self.input);
            let sought = match stamps {
                Stamps::Exact => {
                    ffi::seek_back_to(input, self.video.stream, aim.address.min(aim.pts))
                }
                Stamps::InDecodingOrder => ffi::seek_back_to(input, self.video.stream, aim.pts),
                Stamps::Spliced | Stamps::Absent => ffi::seek_to_byte(input, aim.address),
            };
            if sought.is_ok() && self.skip_to(key, stamps) {
                return Ok(true);
            }
            lead = (lead * 4).max(1);
        }
        self.input = self.video.open_packets()?;
        Ok(self.skip_to(key, stamps))
    }

    pub fn next(&mut self, timeline: &Timeline<'_>) -> Option<Packet> {
        let stamps = timeline.timing.stamps;
        loop {
            let mut packet = self.found.take().or_else(|| self.read())?;
            let is_addressed = stamps != Stamps::Exact && packet.is_key();
            let point = is_addressed.then(|| timeline.seek_point_at(packet.position() as i64));
            let pts = match (stamps, point.flatten(), packet.pts()) {
                (Stamps::Spliced, Some(point), Some(pts)) => {
                    self.splicer.anchor(&packet, pts, point.pts);
                    Some(point.pts)
                }
                (Stamps::Spliced, None, Some(pts)) => match self.splicer.place(&packet, pts) {
                    Placed::At(pts) | Placed::AfterJump(pts) => Some(pts),
                    Placed::Nowhere => continue,
                },
                (_, Some(point), _) => Some(point.pts),
                (Stamps::Absent, None, _) => None,
                (_, None, pts) => pts,
            };
            packet.set_pts(pts);
            return Some(packet);
        }
    }

    /// Reads past packets until `key` is found, or it is clear that the demuxer is beyond it.
    fn skip_to(&mut self, key: SeekPoint, stamps: Stamps) -> bool {
        let order = |packet: &Packet| match stamps {
            Stamps::Exact => packet.pts().cmp(&Some(key.pts)),
            _ => (packet.position() as i64).cmp(&key.address),
        };
        // What an edit list hides between two of its parts has the times of both.
        let is_beyond = |packet: &Packet| order(packet).is_gt() && !ffi::is_hidden(packet);
        self.found = std::iter::from_fn(|| self.read())
            .find(|packet| packet.is_key() && (order(packet).is_eq() || is_beyond(packet)))
            .filter(|packet| order(packet).is_eq());
        self.found.is_some()
    }

    /// The packet table ends at the same read error, so nothing that it names is lost here.
    fn read(&mut self) -> Option<Packet> {
        let mut packet = next_packet(&mut self.input, self.video.stream).ok()??;
        self.video.settle_pts(&mut packet);
        Some(packet)
    }
}
