//! A clip's sound: stereo AAC that keeps time with the source, with silence where that has none.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use ffmpeg_next::format::context::{Input, Output};
use ffmpeg_next::{ChannelLayout, Packet, codec, decoder, encoder, frame};

use super::stream::OutputStream;
use crate::media::audio::open_decoder;
use crate::media::container::{next_packet, open_input};
use crate::media::downmix::{Downmix, FORMAT};
use crate::media::splice::Follower;
use crate::media::{Timing, VideoFile, ffi};

const RATE: u32 = 48_000;
const LAYOUT: ChannelLayout = ChannelLayout::STEREO;
const BITS_A_SECOND: usize = 160_000;

/// A decoder needs the packets before the first one that is heard.
const RUN_UP_SECONDS: f64 = 1.0;
/// Containers round their timestamps. Only a step of more samples than this is a gap or an overlap.
const JITTER: i64 = RATE as i64 / 50;

pub struct Sound {
    /// They are added together.
    sources: Vec<Source>,
    encoder: encoder::audio::Encoder,
    output_stream: OutputStream,
    written: i64,
    length: i64,
}

/// Samples in the clip's format. `at` counts samples from the clip's start.
struct Piece {
    at: i64,
    samples: frame::Audio,
}

impl Sound {
    /// `span` is on the container's clock. `None` if there are no `streams`.
    pub fn open(
        path: &Path,
        streams: &[usize],
        pictures: Option<(&VideoFile, &Timing)>,
        span: Range<f64>,
        output: &mut Output,
    ) -> Result<Option<Self>> {
        if streams.is_empty() {
            return Ok(None);
        }
        let open = |&stream: &usize| {
            let source = Source::open(path, stream, pictures, span.start, true)?;
            // A demuxer without an index can land late.
            match source.piece.as_ref().is_none_or(|piece| piece.at > 0) {
                true => Source::open(path, stream, pictures, span.start, false),
                false => Ok(source),
            }
        };
        let sources = streams.iter().map(open).collect::<Result<_>>()?;

        let codec = encoder::find(codec::Id::AAC).context("this FFmpeg has no AAC encoder")?;
        let mut encoder = codec::Context::new_with_codec(codec).encoder().audio()?;
        encoder.set_rate(RATE as i32);
        encoder.set_format(FORMAT);
        encoder.set_channel_layout(LAYOUT);
        encoder.set_bit_rate(BITS_A_SECOND);
        encoder.set_time_base((1, RATE as i32));
        encoder.set_flags(codec::Flags::GLOBAL_HEADER);
        let encoder = encoder.open()?;
        let (output_stream, length) =
            (OutputStream::add(&encoder, output)?, samples_in(span.end - span.start));
        Ok(Some(Self { sources, encoder, output_stream, written: 0, length }))
    }

    /// `seconds` count from the clip's start.
    pub fn play_until(&mut self, seconds: f64, output: &mut Output) -> Result<()> {
        while self.written < samples_in(seconds).min(self.length) {
            let end = (self.written + i64::from(self.encoder.frame_size())).min(self.length);
            let block = self.block(self.written..end)?;
            self.encoder.send_frame(&block)?;
            self.output_stream.drain(&mut self.encoder, output, |_| {})?;
            self.written = end;
        }
        Ok(())
    }

    pub fn finish(mut self, output: &mut Output) -> Result<()> {
        self.play_until(f64::INFINITY, output)?;
        self.encoder.send_eof()?;
        self.output_stream.drain(&mut self.encoder, output, |_| {})
    }

    fn block(&mut self, wanted: Range<i64>) -> Result<frame::Audio> {
        let mut block = frame::Audio::new(FORMAT, (wanted.end - wanted.start) as usize, LAYOUT);
        block.set_rate(RATE);
        block.set_pts(Some(wanted.start));
        (0..block.planes()).for_each(|channel| block.plane_mut::<f32>(channel).fill(0.0));
        self.sources.iter_mut().try_for_each(|source| source.add_to(&mut block, &wanted))?;
        Ok(block)
    }
}

struct Source {
    input: Input,
    /// Recordings that were joined are read from the start, to follow the jumps of their clock.
    follower: Option<Follower>,
    stream: usize,
    time_base: f64,
    decoder: decoder::Audio,
    downmix: Downmix,
    /// Read and not yet used up.
    piece: Option<Piece>,
    /// The clip's start, on the container's clock.
    start: f64,
    /// Where the last piece ended.
    position: Option<i64>,
}

impl Source {
    fn open(
        path: &Path,
        stream: usize,
        pictures: Option<(&VideoFile, &Timing)>,
        start: f64,
        seeks: bool,
    ) -> Result<Self> {
        let mut input = open_input(path)?;
        let found = input.stream(stream).context("its sound is missing")?;
        let (time_base, decoder) = (found.time_base().into(), open_decoder(&found)?);
        let follower = pictures.and_then(|(video, timing)| Follower::new(video, timing, &input));
        if seeks && follower.is_none() {
            let microseconds = ((start - RUN_UP_SECONDS) * 1e6) as i64;
            // The caller checks where it landed.
            let _ = input.seek(microseconds, ..microseconds);
        }
        if follower.is_none() {
            ffi::read_only_stream(&mut input, stream);
        }
        let mut source = Self {
            input,
            follower,
            stream,
            time_base,
            decoder,
            downmix: Downmix::new(LAYOUT, RATE),
            piece: None,
            start,
            position: None,
        };
        source.piece = source.next_piece()?;
        Ok(source)
    }

    /// `block` holds the samples that are `wanted`.
    fn add_to(&mut self, block: &mut frame::Audio, wanted: &Range<i64>) -> Result<()> {
        while let Some(Piece { at, samples }) = &self.piece {
            let end = at.saturating_add(samples.samples() as i64);
            let shared = wanted.start.max(*at)..wanted.end.min(end);
            let from =
                |origin: i64| (shared.start - origin) as usize..(shared.end - origin) as usize;
            for channel in (0..block.planes()).filter(|_| !shared.is_empty()) {
                let sums = block.plane_mut::<f32>(channel)[from(wanted.start)].iter_mut();
                sums.zip(&samples.plane::<f32>(channel)[from(*at)])
                    .for_each(|(sum, own)| *sum += own);
            }
            if end >= wanted.end {
                break;
            }
            self.piece = self.next_piece()?;
        }
        Ok(())
    }

    fn next_piece(&mut self) -> Result<Option<Piece>> {
        let Some(decoded) = self.decode() else { return Ok(None) };
        let stamped =
            decoded.timestamp().map(|pts| samples_in(pts as f64 * self.time_base - self.start));
        let at = match (stamped, self.position) {
            (Some(stamped), Some(next)) if stamped.abs_diff(next) <= JITTER as u64 => next,
            _ => stamped.or(self.position).context("its sound has no timestamps")?,
        };
        let samples = self.downmix.convert(&decoded)?;
        self.position = Some(at.saturating_add(samples.samples() as i64));
        Ok(Some(Piece { at, samples }))
    }

    /// A packet that does not decode leaves a silence.
    fn decode(&mut self) -> Option<frame::Audio> {
        let mut decoded = frame::Audio::empty();
        while self.decoder.receive_frame(&mut decoded).is_err() {
            let packet = match &mut self.follower {
                Some(follower) => follower.next_packet(&mut self.input, self.stream),
                None => next_packet(&mut self.input, self.stream),
            };
            match packet {
                Ok(Some(packet)) if self.is_long_before(&packet) => {}
                Ok(Some(packet)) => drop(self.decoder.send_packet(&packet)),
                _ => self.decoder.send_eof().ok()?,
            }
        }
        Some(decoded)
    }

    fn is_long_before(&self, packet: &Packet) -> bool {
        let end = |pts: i64| pts.saturating_add(packet.duration()) as f64 * self.time_base;
        packet.pts().is_some_and(|pts| end(pts) < self.start - RUN_UP_SECONDS)
    }
}

fn samples_in(seconds: f64) -> i64 {
    (seconds * f64::from(RATE)).round() as i64
}
