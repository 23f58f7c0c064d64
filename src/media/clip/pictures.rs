//! A clip's pictures: upright, in square pixels, and in the format that every player takes.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::format::context::Output;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{Dictionary, Rational, codec, color, encoder, frame, picture, threading};

use super::stream::OutputStream;
use crate::media::container::Orientation;
use crate::media::{Converter, DecodedFrame, VideoFile, fitted};

/// The usual frame rates divide it, and MPEG-4 allows no more than 65,535.
const TIMESCALE: i32 = 60_000;

/// Best first. Every FFmpeg has the last, which browsers do not play.
const ENCODERS: [&str; 3] = ["libx264", "libopenh264", "mpeg4"];

/// For the encoders that aim at a size and not at a quality.
const BITS_A_PIXEL: f64 = 0.2;

/// More than 1440p.
const LARGE_PIXELS: u32 = 4_000_000;

/// Whether the pictures are so large that as few as possible should be in memory at once.
pub fn is_large(video: &VideoFile) -> bool {
    video.facts.width * video.facts.height > LARGE_PIXELS
}

/// The longer side of a stream's pictures.
const STREAMED_SIDE: u32 = 1280;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Keeping,
    /// A piece that a browser joins to its neighbours: quick to make, and cut exactly where asked.
    Streaming,
}

pub struct Pictures {
    encoder: encoder::video::Encoder,
    output_stream: OutputStream,
    converter: Converter,
    to_yuv: scaling::Context,
    /// Whether decoded frames can go to the encoder as they are.
    is_direct: bool,
    /// By timestamp, for the frames inside the encoder, which forgets them.
    durations: HashMap<i64, i64>,
    last_pts: i64,
}

impl Pictures {
    pub fn open(
        video: &VideoFile,
        first: &DecodedFrame,
        rate: f64,
        purpose: Purpose,
        output: &mut Output,
    ) -> Result<Self> {
        let even = |side: u32| (side & !1).max(2);
        let side = if purpose == Purpose::Streaming { STREAMED_SIDE } else { u32::MAX };
        let (width, height) = fitted(video.facts.width, video.facts.height, side);
        let (width, height) = (even(width), even(height));
        let Orientation { transposed, mirrored_x, mirrored_y } = video.orientation;
        let is_direct =
            !(transposed || mirrored_x || mirrored_y) && fits(&first.pixels, width, height);

        let codec = ENCODERS.into_iter().find_map(encoder::find_by_name);
        let codec =
            codec.context("this FFmpeg has no H.264 or MPEG-4 encoder; install a fuller build")?;
        ensure!(
            purpose == Purpose::Keeping || codec.id() == codec::Id::H264,
            "this FFmpeg has no H.264 encoder, which a browser needs; install a fuller build"
        );
        let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
        encoder.set_width(width);
        encoder.set_height(height);
        encoder.set_format(Pixel::YUV420P);
        encoder.set_aspect_ratio((1, 1));
        encoder.set_time_base((1, TIMESCALE));
        encoder.set_frame_rate(Some(Rational::from(rate)));
        encoder.set_flags(codec::Flags::GLOBAL_HEADER);
        let preset = if purpose == Purpose::Streaming { "ultrafast" } else { "veryfast" };
        let mut options = Dictionary::from_iter([("preset", preset), ("crf", "20")]);
        if is_large(video) {
            // The threads share one picture, and none is held back to look ahead.
            options.set("tune", "zerolatency");
            encoder.set_threading(threading::Config::kind(threading::Type::Slice));
        } else {
            encoder.set_threading(threading::Config::kind(threading::Type::Frame));
        }
        // Reordered frames need an edit list to start on time, and not every player reads one.
        encoder.set_max_b_frames(0);
        if is_direct {
            encoder.set_colorspace(first.pixels.color_space());
            encoder.set_color_range(first.pixels.color_range());
            encoder.set_color_primaries(first.pixels.color_primaries());
            encoder.set_color_transfer_characteristic(first.pixels.color_transfer_characteristic());
        } else {
            // What the scaler makes of RGB.
            encoder.set_colorspace(color::Space::SMPTE170M);
            encoder.set_color_range(color::Range::MPEG);
        }
        if codec.name() != "libx264" {
            encoder.set_bit_rate((f64::from(width * height) * rate * BITS_A_PIXEL) as usize);
        }
        let encoder = encoder.open_with(options)?;
        let (from, to) = (Pixel::RGB24, Pixel::YUV420P);
        Ok(Self {
            output_stream: OutputStream::add(&encoder, output)?,
            encoder,
            converter: Converter::new(video),
            to_yuv: scaling::Context::get(from, width, height, to, width, height, Flags::BICUBIC)?,
            is_direct,
            durations: HashMap::new(),
            last_pts: -1,
        })
    }

    /// `seconds` count from the clip's start.
    pub fn show(
        &mut self,
        frame: DecodedFrame,
        seconds: Range<f64>,
        output: &mut Output,
    ) -> Result<()> {
        let (width, height) = (self.encoder.width(), self.encoder.height());
        let mut pixels = match self.is_direct && fits(&frame.pixels, width, height) {
            true => frame.pixels,
            false => self.convert(&frame, width, height)?,
        };
        let pts_at = |seconds: f64| (seconds * f64::from(TIMESCALE)).round() as i64;
        self.last_pts = pts_at(seconds.start).max(self.last_pts + 1);
        self.durations.insert(self.last_pts, (pts_at(seconds.end) - self.last_pts).max(1));
        pixels.set_pts(Some(self.last_pts));
        // The encoder would take the source's frame type as an order.
        pixels.set_kind(picture::Type::None);
        self.encoder.send_frame(&pixels)?;
        self.drain(output)
    }

    pub fn finish(mut self, output: &mut Output) -> Result<()> {
        self.encoder.send_eof()?;
        self.drain(output)
    }

    fn convert(&mut self, frame: &DecodedFrame, width: u32, height: u32) -> Result<frame::Video> {
        let picture = self.converter.picture(frame, width, height)?;
        let (mut rgb, mut yuv) =
            (frame::Video::new(Pixel::RGB24, width, height), frame::Video::empty());
        let stride = rgb.stride(0);
        for (to, from) in rgb.data_mut(0).chunks_mut(stride).zip(picture.chunks(width as usize * 3))
        {
            to[..from.len()].copy_from_slice(from);
        }
        self.to_yuv.run(&rgb, &mut yuv)?;
        Ok(yuv)
    }

    fn drain(&mut self, output: &mut Output) -> Result<()> {
        self.output_stream.drain(&mut self.encoder, output, |packet| {
            let duration = packet.pts().and_then(|pts| self.durations.remove(&pts));
            packet.set_duration(duration.unwrap_or(0));
        })
    }
}

fn fits(pixels: &frame::Video, width: u32, height: u32) -> bool {
    (pixels.format(), pixels.width(), pixels.height()) == (Pixel::YUV420P, width, height)
        && !Converter::retouches(pixels)
}
