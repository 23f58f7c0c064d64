//! The pass over a file's packets that makes its [`Timeline`].

use anyhow::{Context, Result, ensure};
use ffmpeg_next::{Packet, Rational, format};

use super::container::{VideoFile, open_decoder, open_input};
use super::damage;
use super::demuxer::any_packet;
use super::ffi;
use super::order::DisplayOrder;
use super::splice::{Placed, Splicer, frame_duration};
use super::timeline::{FramePacket, MAX_HOURS, SeekPoint, Stamps, Timeline, Timing};
use super::watch::{Ending, Watch};
use crate::base::Events;

const MAX_FRAMES: usize = 50_000_000;

impl Timeline<'_> {
    /// The first frames only, but more of them than any codec reorders.
    pub(super) fn scan_opening(video: &VideoFile) -> Result<Timeline<'static>> {
        Table::read(video, 64, &Events::default())?.0.into_timeline_of(video)
    }

    pub fn scan(video: &VideoFile, events: &Events) -> Result<Timeline<'static>> {
        let name = video.path.display();
        let (table, ending) = Table::read(video, usize::MAX, events)?;
        let joins = table.joins.clone();
        let mut timeline = table.into_timeline_of(video)?;
        if timeline.frame_count() == 1 {
            // A picture that sound was laid under stays up until that ends.
            let (numerator, denominator) = timeline.timing.time_base;
            let end = ending.reached / (f64::from(numerator) / f64::from(denominator));
            timeline.timing.end_pts = timeline.timing.end_pts.max(end as i64);
        }
        ensure!(timeline.is_sound(), too_long(video));

        if timeline.timing.stamps == Stamps::Absent {
            let rate = timeline.frame_rate();
            events.warn(format!(
                "{name} has no timestamps, so its times assume {rate:.2} frames a second; for \
                 another rate, run `ffmpeg -r RATE -i IN -c copy OUT.mp4`"
            ));
        }
        if !joins.is_empty() {
            let times = joins.iter().map(|&pts| damage::tenths(timeline.since_start(pts)));
            events.warn(format!(
                "the timestamps of {name} jump at {}, as in joined recordings; times run on \
                 without a gap",
                damage::listed(times.collect())
            ));
        }
        ending.warn(video, &timeline, events);
        Ok(timeline)
    }
}

fn too_long(video: &VideoFile) -> String {
    let name = video.path.display();
    format!("{name} is longer than the limit of {MAX_HOURS} hours, or its timestamps are damaged")
}

struct Keyframe {
    pts: i64,
    dts: i64,
    byte: i64,
    /// Its place among the frames, unless an edit list hides it.
    frame: Option<usize>,
    /// How many of the packets after it are shown before it.
    leading: usize,
}

/// The picture stream in the order in which it is stored.
struct Table {
    time_base: Rational,
    frame_duration: i64,
    /// The next timestamp, if they are being made up.
    invented: Option<i64>,
    splicer: Splicer,
    /// Followed while the timestamps might be in decoding order.
    order: Option<DisplayOrder>,
    frames: Vec<FramePacket>,
    keys: Vec<Keyframe>,
    unstamped: usize,
    /// The timestamp and the duration of the frame that is shown last.
    last: (i64, i64),
    joins: Vec<i64>,
    /// The timestamps near which data may be missing.
    suspects: Vec<i64>,
}

impl Table {
    /// Stops after `most_frames`.
    fn read(video: &VideoFile, most_frames: usize, events: &Events) -> Result<(Self, Ending)> {
        match Self::read_once(video, most_frames, false, events)? {
            (table, _) if table.lacks_stamps() => Self::read_once(video, most_frames, true, events),
            read => Ok(read),
        }
    }

    fn read_once(
        video: &VideoFile,
        most_frames: usize,
        invents_stamps: bool,
        events: &Events,
    ) -> Result<(Self, Ending)> {
        // Every stream is read, because damage and the true end may lie in any of them.
        let mut input = open_input(&video.path)?;
        let stream = video.stream_in(&input)?;
        let is_raw = ffi::format_flags(&input).contains(format::Flags::NO_TIMESTAMPS)
            && ffi::OrderParser::new(&stream).is_some();
        let invents_stamps = invents_stamps || is_raw;
        let may_reorder = invents_stamps || open_decoder(&stream, 1)?.has_b_frames();
        let mut table = Self {
            time_base: stream.time_base(),
            frame_duration: frame_duration(&stream),
            invented: invents_stamps.then(|| stream.start_time().max(0)),
            splicer: Splicer::new(&input, &stream),
            order: may_reorder.then(|| DisplayOrder::new(&stream)),
            frames: Vec::new(),
            keys: Vec::new(),
            unstamped: 0,
            last: (i64::MIN, 0),
            joins: Vec::new(),
            suspects: Vec::new(),
        };
        let mut watch = Watch::new(video, &input);
        let failure = loop {
            let mut packet = match any_packet(&mut input) {
                Ok(Some(packet)) => packet,
                ended => break ended.err(),
            };
            events.check_cancelled()?;
            if watch.follows_trouble(&input, &packet) {
                table.suspects.push(table.last.0);
            }
            if packet.stream() == video.stream {
                video.settle_pts(&mut packet);
                table.add(&packet);
                table.check_limits(video)?;
            }
            if table.frames.len() >= most_frames {
                break None;
            }
        };
        Ok((table, watch.finish(&input, failure)))
    }

    fn add(&mut self, packet: &Packet) {
        let is_hidden = ffi::is_hidden(packet);
        // Between two parts of an edit list, hidden frames have the times of shown ones.
        if is_hidden && !self.frames.is_empty() {
            return;
        }
        let Some(pts) = self.stamp(packet) else { return };
        if self.frames.last().is_some_and(|previous| pts < previous.pts) {
            self.order.take_if(|order| !order.is_packed());
        }
        let is_leading = self.order.as_mut().is_some_and(|order| order.is_leading(packet));
        match self.keys.last_mut() {
            Some(key) if is_leading => key.leading += 1,
            Some(key) if key.pts >= pts => {}
            _ if packet.is_key() => self.keys.push(Keyframe {
                pts,
                dts: packet.dts().unwrap_or(pts),
                byte: packet.position() as i64,
                frame: (!is_hidden).then_some(self.frames.len()),
                leading: 0,
            }),
            _ => {}
        }
        // What precedes the first keyframe refers to pictures that the file does not have.
        if !is_hidden && self.keys.first().is_some_and(|first| pts >= first.pts) {
            self.last = self.last.max((pts, packet.duration()));
            let flags = if packet.is_key() && !is_leading { FramePacket::KEY } else { 0 };
            self.frames.push(FramePacket { pts, bytes: packet.size() as u32, flags });
        }
    }

    fn stamp(&mut self, packet: &Packet) -> Option<i64> {
        if let Some(next) = &mut self.invented {
            let duration =
                if packet.duration() > 0 { packet.duration() } else { self.frame_duration };
            return Some(std::mem::replace(next, next.saturating_add(duration)));
        }
        let Some(pts) = packet.pts() else {
            self.unstamped += 1;
            return None;
        };
        if self.keys.is_empty() && !packet.is_key() {
            return None;
        }
        match self.splicer.place(packet, pts) {
            Placed::At(pts) => Some(pts),
            Placed::AfterJump(pts) => {
                self.joins.push(pts);
                Some(pts)
            }
            Placed::Nowhere => None,
        }
    }

    fn check_limits(&self, video: &VideoFile) -> Result<()> {
        ensure!(
            self.frames.len() <= MAX_FRAMES,
            "{} has more than the limit of {MAX_FRAMES} frames; split it",
            video.path.display()
        );
        let length = self.frames.first().map_or(0, |first| self.last.0.saturating_sub(first.pts));
        ensure!(length as f64 * f64::from(self.time_base) <= MAX_HOURS * 3600.0, too_long(video));
        Ok(())
    }

    /// Damage leaves a few packets without a stamp, and the second fields of interlaced frames are
    /// half of them. Any other share means that frames have none.
    fn lacks_stamps(&self) -> bool {
        let share = self.unstamped as f64 / (self.unstamped + self.frames.len()) as f64;
        share > 0.05 && !(0.48..0.52).contains(&share)
    }

    fn into_timeline_of(self, video: &VideoFile) -> Result<Timeline<'static>> {
        let mut timeline = self.into_timeline().with_context(|| {
            format!(
                "{} holds no frame that can be shown: it is damaged, or only refers to other \
                 files; check that it plays",
                video.path.display()
            )
        })?;
        timeline.timing.lead = Some(video.lead(timeline.origin())?);
        Ok(timeline)
    }

    fn into_timeline(mut self) -> Option<Timeline<'static>> {
        let stamps = match &self.order {
            _ if self.invented.is_some() => Stamps::Absent,
            _ if !self.joins.is_empty() => Stamps::Spliced,
            Some(order) if order.may_differ() => Stamps::InDecodingOrder,
            _ => Stamps::Exact,
        };
        if matches!(stamps, Stamps::Absent | Stamps::InDecodingOrder) {
            self.label_places();
        }
        let mut seek_points: Vec<SeekPoint> = Vec::new();
        for key in &self.keys {
            let previous = seek_points.last().map_or(-1, |point| point.address);
            match stamps {
                Stamps::Exact => seek_points.push(SeekPoint { pts: key.pts, address: key.dts }),
                _ if key.byte > previous => {
                    seek_points.push(SeekPoint { pts: key.pts, address: key.byte })
                }
                _ => {}
            }
        }
        let (mut frames, first) = (self.frames, seek_points.first()?.pts);
        frames.retain(|frame| frame.pts >= first);
        frames.sort_by_key(|frame| frame.pts);
        frames.dedup_by_key(|frame| frame.pts);
        damage::mark_losses(&mut frames, &self.suspects);

        let last_duration = match frames[..] {
            [] => return None,
            _ if self.last.1 > 0 => self.last.1,
            [.., before, last] => last.pts.saturating_sub(before.pts),
            _ => self.frame_duration,
        };
        let timing = Timing {
            time_base: (self.time_base.numerator() as u32, self.time_base.denominator() as u32),
            end_pts: self.last.0.saturating_add(last_duration),
            stamps,
            lead: None,
        };
        Some(Timeline { timing, frames: frames.into(), seek_points: seek_points.into() })
    }

    /// Makes the timestamps label places in the output, and gives each keyframe its place.
    fn label_places(&mut self) {
        let mut labels: Vec<i64> = self.frames.iter().map(|frame| frame.pts).collect();
        labels.sort_unstable();
        for key in &mut self.keys {
            let Some(stored) = key.frame.filter(|&stored| stored < labels.len()) else { continue };
            let shown = (stored + key.leading).min(labels.len() - 1);
            self.frames.swap(stored, shown);
            key.pts = labels[shown];
        }
        self.frames.iter_mut().zip(labels).for_each(|(frame, label)| frame.pts = label);
        self.keys.dedup_by_key(|key| key.pts);
    }
}
