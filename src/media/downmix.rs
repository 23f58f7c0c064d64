//! Mixing any number of channels down to one or two, so that none is left out or cancelled.
//!
//! FFmpeg's resampler only changes the rate here. It refuses ambisonic and partly named layouts, and
//! its wrapper keeps a pointer into the frame for a custom one.

use std::f32::consts::FRAC_1_SQRT_2;

use anyhow::{Result, bail, ensure};
use ffmpeg_next::format::sample::{Sample, Type};
use ffmpeg_next::software::resampling;
use ffmpeg_next::{ChannelLayout, frame};

pub const FORMAT: Sample = Sample::F32(Type::Planar);

/// The layouts whose channels are placed. In any other, they all go to the centre.
const PLACED: [ChannelLayout; 15] = [
    ChannelLayout::STEREO,
    ChannelLayout::_2POINT1,
    ChannelLayout::_2_1,
    ChannelLayout::SURROUND,
    ChannelLayout::_3POINT1,
    ChannelLayout::_4POINT0,
    ChannelLayout::_2_2,
    ChannelLayout::QUAD,
    ChannelLayout::_5POINT0,
    ChannelLayout::_5POINT0_BACK,
    ChannelLayout::_5POINT1,
    ChannelLayout::_5POINT1_BACK,
    ChannelLayout::_6POINT1,
    ChannelLayout::_7POINT1,
    ChannelLayout::_7POINT1_WIDE,
];
const CENTRE: [f32; 2] = [FRAC_1_SQRT_2; 2];
/// Left and right, for each bit of a layout's mask. The bass channel is kept, because recorders put
/// a microphone on whichever channel is next.
const PLACES: [[f32; 2]; 11] = [
    [1.0, 0.0],
    [0.0, 1.0],
    CENTRE,
    [0.35, 0.35],
    [FRAC_1_SQRT_2, 0.0],
    [0.0, FRAC_1_SQRT_2],
    [1.0, 0.0],
    [0.0, 1.0],
    [0.5, 0.5],
    [FRAC_1_SQRT_2, 0.0],
    [0.0, FRAC_1_SQRT_2],
];

/// Channels are compared at this rate, which leaves little but the voice's band.
const COMPARED_RATE: u32 = 4000;
const COMPARED_SECONDS: f32 = 0.2;
/// A channel that cancels the others stays out for this long, which bridges a speaker's pauses.
const LEFT_OUT_SECONDS: f32 = 3.0;
/// How fast the level comes back after a sum of many channels was too loud.
const RECOVERY_SECONDS: f32 = 2.0;

/// It keeps no layout, since from FFmpeg 7 on one holds pointers and cannot go to another thread.
pub struct Downmix {
    rate: u32,
    /// For each output, each channel of the source.
    shares: Vec<Vec<Share>>,
    /// What the sum is divided by.
    overload: f32,
    resampler: Option<resampling::Context>,
}

impl Downmix {
    /// `layout` is mono or stereo.
    pub fn new(layout: ChannelLayout, rate: u32) -> Self {
        let shares = vec![Vec::new(); layout.channels() as usize];
        Self { rate, shares, overload: 1.0, resampler: None }
    }

    /// The frame in [`FORMAT`]. A broadcast may change its layout and rate from one to the next.
    pub fn convert(&mut self, frame: &frame::Audio) -> Result<frame::Audio> {
        let (count, rate) = (frame.samples(), frame.rate());
        ensure!(count > 0 && rate > 0 && frame.channels() > 0, "a frame of sound is empty");
        let layout = ChannelLayout::default(self.shares.len() as i32);
        let mut mixed = frame::Audio::new(FORMAT, count, layout);
        mixed.set_rate(rate);
        for (plane, samples) in
            self.mix(&channels_of(frame)?, &places_of(frame), rate).iter().enumerate()
        {
            mixed.plane_mut(plane).copy_from_slice(samples);
        }
        let resampler = match self.resampler.take().filter(|known| known.input().rate == rate) {
            Some(known) => known,
            None => resampling::Context::get(FORMAT, layout, rate, FORMAT, layout, self.rate)?,
        };
        let capacity = (count + 256) * self.rate as usize / rate as usize + 256;
        let mut resampled = frame::Audio::new(FORMAT, capacity, layout);
        self.resampler.insert(resampler).run(&mixed, &mut resampled)?;
        Ok(resampled)
    }

    fn mix(&mut self, channels: &[Vec<f32>], places: &[[f32; 2]], rate: u32) -> Vec<Vec<f32>> {
        let (count, is_mono) = (channels[0].len(), self.shares.len() == 1);
        let seconds = count as f32 / rate as f32;
        let bands: Vec<Vec<f32>> = channels.iter().map(|own| voice_band(own, rate)).collect();
        let mut outputs = Vec::new();
        for (side, shares) in self.shares.iter_mut().enumerate() {
            if shares.len() != channels.len() {
                *shares = vec![Share::default(); channels.len()];
            }
            let (mut sum, mut band_sum) = (vec![0.0; count], vec![0.0; bands[0].len()]);
            for (at, share) in shares.iter_mut().enumerate() {
                let place = places[at];
                let weight =
                    if is_mono { (place[0] + place[1]) * FRAC_1_SQRT_2 } else { place[side] };
                let was = share.weight(weight);
                share.compare(&bands[at], weight, &band_sum, seconds);
                let now = share.weight(weight);
                add_fading(&mut sum, &channels[at], [was, now]);
                add_fading(&mut band_sum, &bands[at], [now, now]);
            }
            outputs.push(sum);
        }
        if channels.len() > 2 {
            let eased = (self.overload * (-seconds / RECOVERY_SECONDS).exp()).max(1.0);
            self.overload = outputs.iter().flatten().fold(eased, |peak, own| own.abs().max(peak));
            outputs.iter_mut().flatten().for_each(|sample| *sample /= self.overload);
        }
        outputs
    }
}

/// How one channel has lately compared with the sum of those before it.
#[derive(Clone, Default)]
struct Share {
    own_power: f32,
    their_power: f32,
    product: f32,
    left_out_for: f32,
}

impl Share {
    fn weight(&self, full: f32) -> f32 {
        if self.left_out_for > 0.0 { 0.0 } else { full }
    }

    /// A channel in opposite phase is left out, not turned round: that would cancel whatever else
    /// the two have in common, such as music.
    fn compare(&mut self, band: &[f32], weight: f32, theirs: &[f32], seconds: f32) {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let kept = (-seconds / COMPARED_SECONDS).exp();
        self.own_power = self.own_power * kept + dot(band, band) * weight * weight;
        self.their_power = self.their_power * kept + dot(theirs, theirs);
        self.product = self.product * kept + dot(band, theirs) * weight;
        let apart = self.own_power + self.their_power;
        let together = apart + 2.0 * self.product;
        self.left_out_for = match self.own_power > 4.0 * self.their_power {
            true => 0.0,
            false if together < apart * 2.0 / 3.0 => LEFT_OUT_SECONDS,
            false => (self.left_out_for - seconds).max(0.0),
        };
    }
}

fn add_fading(sum: &mut [f32], samples: &[f32], [from, to]: [f32; 2]) {
    let step = (to - from) / samples.len() as f32;
    for (at, (sum, sample)) in (0_i32..).zip(sum.iter_mut().zip(samples)) {
        *sum += sample * (from + step * at as f32);
    }
}

/// Sums take out the hiss, and their differences the rumble.
fn voice_band(samples: &[f32], rate: u32) -> Vec<f32> {
    let step = (rate / COMPARED_RATE).max(1) as usize;
    let sums: Vec<f32> = samples.chunks_exact(step).map(|part| part.iter().sum()).collect();
    sums.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// Each channel's weight on the left and on the right.
fn places_of(frame: &frame::Audio) -> Vec<[f32; 2]> {
    let (stated, count) = (frame.channel_layout(), i32::from(frame.channels()));
    let layout = if stated.is_empty() { ChannelLayout::default(count) } else { stated };
    match PLACED.iter().find(|known| **known == layout && known.channels() == count) {
        Some(known) => {
            let places = PLACES.iter().enumerate();
            places.filter(|(bit, _)| known.bits() >> bit & 1 == 1).map(|(_, own)| *own).collect()
        }
        None => vec![CENTRE; count as usize],
    }
}

fn channels_of(frame: &frame::Audio) -> Result<Vec<Vec<f32>>> {
    Ok(match frame.format() {
        Sample::U8(_) => read(frame, |[byte]| f32::from(byte) / 128.0 - 1.0),
        Sample::I16(_) => read(frame, |own| f32::from(i16::from_ne_bytes(own)) / 32_768.0),
        Sample::I32(_) => read(frame, |own| i32::from_ne_bytes(own) as f32 / i32::MAX as f32),
        Sample::I64(_) => read(frame, |own| i64::from_ne_bytes(own) as f32 / i64::MAX as f32),
        Sample::F32(_) => read(frame, |own| sane(f32::from_ne_bytes(own))),
        Sample::F64(_) => read(frame, |own| sane(f64::from_ne_bytes(own) as f32)),
        Sample::None => bail!("a frame of sound has no format"),
    })
}

fn read<const N: usize>(frame: &frame::Audio, value: impl Fn([u8; N]) -> f32) -> Vec<Vec<f32>> {
    let channels = usize::from(frame.channels());
    let channel = |at: usize| {
        let (plane, first, step) = if frame.is_planar() { (at, 0, 1) } else { (0, at, channels) };
        let (all, _) = frame.data(plane).as_chunks();
        (0..frame.samples()).map(|nth| value(all[first + nth * step])).collect()
    };
    (0..channels).map(channel).collect()
}

/// Damage can decode to anything.
fn sane(sample: f32) -> f32 {
    if sample.abs() < 1e6 { sample } else { 0.0 }
}
