//! A file's sound, as the samples that speech recognition takes.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::format::{Sample, sample};
use ffmpeg_next::software::resampling;
use ffmpeg_next::{ChannelLayout, Stream, codec, decoder, frame, media};

use super::container::{next_packet, open_input};
use super::{Timeline, VideoFacts, ffi};
use crate::base::{Events, clock};

pub const SAMPLE_RATE: usize = 16_000;
const FORMAT: Sample = Sample::F32(sample::Type::Packed);

/// A file that has sound and no moving picture.
pub struct SoundFile {
    path: PathBuf,
    stream: usize,
    codec: &'static str,
    /// The container's clock at the first sample.
    pub origin: f64,
}

impl SoundFile {
    pub fn open(path: &Path) -> Result<Self> {
        let input = open_input(path)?;
        let stream = sound_stream(&input, path, |_| false)?;
        let start = Some(stream.start_time()).filter(|&start| start != i64::MIN).unwrap_or(0);
        Ok(Self {
            path: path.to_owned(),
            stream: stream.index(),
            codec: stream.parameters().id().name(),
            origin: start as f64 * f64::from(stream.time_base()),
        })
    }

    pub fn facts(&self) -> VideoFacts {
        VideoFacts { width: 0, height: 0, codec: self.codec.to_owned(), has_audio: true }
    }

    /// The length comes from the packets, because an MP3's header often only estimates it.
    pub fn timeline(&self, events: &Events) -> Result<Timeline<'static>> {
        let (name, mut input) = (self.path.display(), open_input(&self.path)?);
        let mut clock = SoundClock::new(&input, self.stream, self.origin..f64::INFINITY);
        ffi::read_only_stream(&mut input, self.stream);
        let mut end = 0.0;
        loop {
            match next_packet(&mut input, self.stream) {
                Ok(Some(packet)) => {
                    end += clock.gap(packet.pts(), end) + packet.duration() as f64 * clock.tick;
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
    tick: f64,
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

    fn new(input: &Input, stream: usize, span: Range<f64>) -> Self {
        Self {
            tick: input.stream(stream).map_or(0.0, |stream| stream.time_base().into()),
            origin: span.start,
            duration: span.end - span.start,
            longest_gap: if input.format().name().starts_with("mpeg") {
                Self::LONGEST_BROADCAST_GAP
            } else {
                f64::INFINITY
            },
        }
    }

    /// The silence before sound stamped `pts`, when the sound so far ends at `end`. Negative if it
    /// overlaps, or comes before time 0.
    fn gap(&mut self, pts: Option<i64>, end: f64) -> f64 {
        let gap = pts.map_or(0.0, |pts| pts as f64 * self.tick - self.origin - end);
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
    resampler: Option<resampling::Context>,
    clock: SoundClock,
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
    /// `span` is the video's start and end on the container's clock. Of several streams, one whose
    /// language `is_wanted` comes first.
    pub fn open(path: &Path, span: Range<f64>, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut input = open_input(path)?;
        let stream = sound_stream(&input, path, is_wanted)?;
        let mut decoder = codec::Context::from_parameters(stream.parameters())?.decoder();
        decoder.set_packet_time_base(stream.time_base());
        let decoder = decoder.audio().with_context(|| {
            let codec = stream.parameters().id().name();
            format!("this FFmpeg cannot decode the sound of {} ({codec})", path.display())
        })?;
        let stream = stream.index();
        ffi::read_only_stream(&mut input, stream);
        Ok(Self {
            clock: SoundClock::new(&input, stream, span),
            input,
            stream,
            decoder,
            resampler: None,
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
            self.take(frame).is_ok()
        } else if self.is_over {
            return false;
        } else {
            match next_packet(&mut self.input, self.stream) {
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

    fn take(&mut self, mut frame: frame::Audio) -> Result<()> {
        if frame.channel_layout().is_empty() {
            frame.set_channel_layout(ChannelLayout::default(frame.channels().into()));
        }
        let (format, layout, rate) = (frame.format(), frame.channel_layout(), frame.rate());
        // A broadcast changes between stereo and surround as it goes.
        self.resampler.take_if(|resampler| {
            let known = resampler.input();
            (known.format, known.channel_layout, known.rate) != (format, layout, rate)
        });
        let mono = ChannelLayout::MONO;
        let resampler = match &mut self.resampler {
            Some(resampler) => resampler,
            none => none.insert(resampling::Context::get(
                format,
                layout,
                rate,
                FORMAT,
                mono,
                SAMPLE_RATE as u32,
            )?),
        };
        let room = frame.samples() * SAMPLE_RATE / rate.max(1) as usize + 256;
        let mut resampled = frame::Audio::new(FORMAT, room, mono);
        resampler.run(&frame, &mut resampled)?;

        let gap = self.clock.gap(frame.timestamp(), self.length as f64 / SAMPLE_RATE as f64);
        let gap = gap * SAMPLE_RATE as f64;
        let samples = resampled.plane::<f32>(0).iter().skip(-gap as usize);
        self.silence = gap as usize;
        self.ready.extend(samples.map(|&value| if value.abs() < 1e6 { value } else { 0.0 }));
        self.length += self.silence + self.ready.len();
        Ok(())
    }
}

fn sound_stream<'a>(
    input: &'a Input,
    path: &Path,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Stream<'a>> {
    let preference = |stream: &Stream<'_>| {
        let marked = |flags| stream.disposition().intersects(flags);
        (
            !stream.metadata().get("language").is_some_and(&is_wanted),
            marked(Disposition::COMMENT | Disposition::VISUAL_IMPAIRED),
            !marked(Disposition::DEFAULT),
        )
    };
    let sounds = input.streams().filter(|s| s.parameters().medium() == media::Type::Audio);
    sounds.min_by_key(preference).with_context(|| format!("{} has no sound", path.display()))
}
