//! A file's sound, as the samples that speech recognition takes.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{ChannelLayout, Stream, codec, decoder, frame, media};

use super::container::{SoundOnly, VideoFacts, VideoFile, may_jump, next_packet, open_input};
use super::downmix::Downmix;
use super::ffi;
use super::splice::Follower;
use super::timeline::Timeline;
use crate::base::{Events, clock};

pub const SAMPLE_RATE: usize = 16_000;

/// A file that has sound and no moving picture.
pub struct SoundFile {
    path: PathBuf,
    pub facts: VideoFacts,
    /// The container's clock at the first sample.
    pub origin: f64,
}

impl SoundFile {
    pub fn open(path: &Path) -> Result<Self> {
        let input = open_input(path)?;
        let stream = main_stream(&input, path)?;
        let codec = stream.parameters().id().name().to_owned();
        Ok(Self {
            path: path.to_owned(),
            facts: VideoFacts { width: 0, height: 0, codec, has_audio: true },
            origin: SoundClock::new(&input, &stream, None).origin,
        })
    }

    /// The length comes from the packets, because an MP3's header often only estimates it.
    pub fn timeline(&self, events: &Events) -> Result<Timeline<'static>> {
        let (name, mut input) = (self.path.display(), open_input(&self.path)?);
        let stream = main_stream(&input, &self.path)?;
        let (mut clock, stream) = (SoundClock::new(&input, &stream, None), stream.index());
        ffi::read_only_stream(&mut input, stream);
        let mut end = 0.0;
        loop {
            match next_packet(&mut input, stream) {
                Ok(Some(packet)) => {
                    end +=
                        clock.gap(packet.pts(), end) + packet.duration() as f64 * clock.time_base;
                }
                Ok(None) => break,
                Err(error) => {
                    let end = clock::format(end);
                    events.warn(format!("{name} cannot be read past {end} ({error})"));
                    break;
                }
            }
        }
        ensure!(end > 0.0, "{name} holds no sound; check that it plays");
        Timeline::still(end).with_context(|| format!("cannot index {name}"))
    }
}

/// Keeps the sound in step with its timestamps, across dropouts and joined recordings.
struct SoundClock {
    time_base: f64,
    /// The container's clock at time 0.
    origin: f64,
    duration: f64,
    longest_gap: f64,
}

impl SoundClock {
    /// Timestamps are rounded, and some are only guessed.
    const TOLERANCE: f64 = 0.1;
    const LONGEST_OVERLAP: f64 = 0.5;
    const LONGEST_BROADCAST_GAP: f64 = 60.0;
    const LONGEST_SOUND: f64 = 200.0 * 3600.0;

    /// Time 0 is that of the `pictures`, if there are any, and else the first sample.
    fn new(input: &Input, stream: &Stream<'_>, pictures: Option<&Timeline<'_>>) -> Self {
        let time_base = f64::from(stream.time_base());
        let start = Some(stream.start_time()).filter(|&start| start != i64::MIN).unwrap_or(0);
        Self {
            time_base,
            origin: pictures.map_or(start as f64 * time_base, Timeline::origin),
            duration: pictures.map_or(Self::LONGEST_SOUND, Timeline::duration),
            longest_gap: if may_jump(input) { Self::LONGEST_BROADCAST_GAP } else { f64::INFINITY },
        }
    }

    /// The silence before sound stamped `pts`, when the sound so far ends at `end`. Negative if it
    /// overlaps, or comes before time 0.
    fn gap(&mut self, pts: Option<i64>, end: f64) -> f64 {
        let gap = pts.map_or(0.0, |pts| pts as f64 * self.time_base - self.origin - end);
        let goes_back = end > 0.0 && gap < -Self::LONGEST_OVERLAP;
        let leaps = gap > self.longest_gap || (gap > 0.0 && end + gap > self.duration);
        if goes_back || leaps {
            self.origin += gap;
            return 0.0;
        }
        if gap.abs() < Self::TOLERANCE && end > 0.0 { 0.0 } else { gap }
    }
}

/// Mono samples at [`SAMPLE_RATE`] from time 0 on, with silence wherever the file has no sound.
pub struct SoundReader {
    input: Input,
    stream: usize,
    decoder: decoder::Audio,
    downmix: Downmix,
    clock: SoundClock,
    /// For joined recordings.
    follower: Option<Follower>,
    /// Zeros that come before `ready`.
    silence: usize,
    ready: VecDeque<f32>,
    /// Samples so far: read, silent and ready.
    length: usize,
    is_over: bool,
    /// From the first to the last time at which sound was lost.
    pub damage: Option<Range<f64>>,
}

impl SoundReader {
    pub fn open(path: &Path, timeline: &Timeline<'_>, stream: usize) -> Result<Self> {
        let video = match VideoFile::open(path) {
            Err(error) if error.is::<SoundOnly>() => None,
            video => Some(video?),
        };
        let mut input = open_input(path)?;
        let undecodable = || format!("cannot decode the sound of {}", path.display());
        let stream = input.stream(stream).with_context(undecodable)?;
        let decoder = open_decoder(&stream).with_context(undecodable)?;
        let clock = SoundClock::new(&input, &stream, video.is_some().then_some(timeline));
        let follower = video.and_then(|video| Follower::new(&video, &timeline.timing, &input));
        let stream = stream.index();
        if follower.is_none() {
            ffi::read_only_stream(&mut input, stream);
        }
        Ok(Self {
            clock,
            follower,
            input,
            stream,
            decoder,
            downmix: Downmix::new(ChannelLayout::MONO, SAMPLE_RATE as u32),
            silence: 0,
            ready: VecDeque::new(),
            length: 0,
            is_over: false,
            damage: None,
        })
    }

    /// The next `count` samples, or fewer at the end.
    pub fn read(&mut self, count: usize) -> Vec<f32> {
        let mut samples = Vec::with_capacity(count);
        while samples.len() < count {
            let missing = count - samples.len();
            if self.silence > 0 {
                samples.resize(samples.len() + missing.min(self.silence), 0.0);
                self.silence -= missing.min(self.silence);
            } else if !self.ready.is_empty() {
                samples.extend(self.ready.drain(..missing.min(self.ready.len())));
            } else if !self.advance() {
                break;
            }
        }
        samples
    }

    /// Takes a frame from the decoder or gives it a packet. False at the end.
    fn advance(&mut self) -> bool {
        let mut frame = frame::Audio::empty();
        let is_sound = if self.decoder.receive_frame(&mut frame).is_ok() {
            self.take(&frame).is_ok()
        } else if self.is_over {
            return false;
        } else {
            let next = match &mut self.follower {
                Some(follower) => follower.next_packet(&mut self.input, self.stream),
                None => next_packet(&mut self.input, self.stream),
            };
            match next {
                Ok(Some(packet)) => self.decoder.send_packet(&packet).is_ok(),
                end => {
                    self.is_over = true;
                    self.decoder.send_eof().is_ok() && end.is_ok()
                }
            }
        };
        if !is_sound {
            let now = self.length as f64 / SAMPLE_RATE as f64;
            self.damage.get_or_insert(now..now).end = now;
        }
        true
    }

    fn take(&mut self, frame: &frame::Audio) -> Result<()> {
        let resampled = self.downmix.convert(frame)?;
        let gap = self.clock.gap(frame.timestamp(), self.length as f64 / SAMPLE_RATE as f64);
        let gap = gap * SAMPLE_RATE as f64;
        let samples = resampled.plane::<f32>(0).iter().skip(-gap as usize);
        self.silence = gap as usize;
        self.ready.extend(samples);
        self.length += self.silence + self.ready.len();
        Ok(())
    }
}

pub(super) fn open_decoder(stream: &Stream<'_>) -> Result<decoder::Audio> {
    let mut decoder = codec::Context::from_parameters(stream.parameters())?.decoder();
    decoder.set_packet_time_base(stream.time_base());
    Ok(decoder.audio()?)
}

pub(super) fn sound_streams(input: &Input) -> impl Iterator<Item = Stream<'_>> {
    input.streams().filter(|stream| stream.parameters().medium() == media::Type::Audio)
}

pub(super) fn is_aside(stream: &Stream<'_>) -> bool {
    stream.disposition().intersects(Disposition::COMMENT | Disposition::VISUAL_IMPAIRED)
}

/// The lowest is what a player would choose.
pub(super) fn rank(stream: &Stream<'_>) -> (bool, bool) {
    (is_aside(stream), !stream.disposition().contains(Disposition::DEFAULT))
}

/// The one that a file of sound alone is timed by.
fn main_stream<'a>(input: &'a Input, path: &Path) -> Result<Stream<'a>> {
    let best = sound_streams(input).min_by_key(|own| (open_decoder(own).is_err(), rank(own)));
    best.with_context(|| format!("{} has no sound", path.display()))
}
