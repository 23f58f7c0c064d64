//! Voice activity detection by energy: audio frames of 20 ms, each judged against the background,
//! with the long pauses left out.

use std::collections::VecDeque;

use crate::media::audio::SAMPLE_RATE;

/// The rate of Whisper's encoder, so that a frame is one of its positions.
pub const FRAMES_A_SECOND: usize = 50;
pub const FRAME_SAMPLES: usize = SAMPLE_RATE / FRAMES_A_SECOND;

/// Speech dips between syllables within any stretch this long, and the dip shows the background.
const BLOCK_FRAMES: usize = 3 * FRAMES_A_SECOND;
/// 4 dB, which the level of a hiss or a hum does not vary by.
const ABOVE_BACKGROUND: f32 = 2.5;
/// -80 dB of full scale.
const FAINTEST: f32 = 1e-8;
/// The coefficients of one-pole low-pass filters at about 3 kHz and 250 Hz.
const VOICE_BAND: [f32; 2] = [0.7, 0.1];

pub struct AudioFrame {
    /// From the start of the video.
    pub number: usize,
    pub samples: [f32; FRAME_SAMPLES],
    /// The mean square in the voice's band.
    pub power: f32,
    /// It stands out from the background, so it could be speech.
    pub is_active: bool,
}

impl AudioFrame {
    pub fn time(&self) -> f64 {
        self.number as f64 / FRAMES_A_SECOND as f64
    }
}

pub fn count_active(frames: &[AudioFrame]) -> usize {
    frames.iter().filter(|frame| frame.is_active).count()
}

/// The active frames of a source, and those within `margin` of one.
pub struct VoiceDetector<Source> {
    read: Source,
    margin: usize,
    filters: [f32; 2],
    background: f32,
    count: usize,
    ahead: VecDeque<AudioFrame>,
    last_active: Option<usize>,
}

impl<Source: FnMut(usize) -> Vec<f32>> VoiceDetector<Source> {
    /// `read` gives as many samples as it is asked for, or fewer at the end.
    pub fn new(read: Source, margin: usize) -> Self {
        let (filters, ahead) = Default::default();
        Self { read, margin, filters, background: f32::MAX, count: 0, ahead, last_active: None }
    }

    fn read_block(&mut self) -> bool {
        let samples = (self.read)(BLOCK_FRAMES * FRAME_SAMPLES);
        let (block, _) = samples.as_chunks::<FRAME_SAMPLES>();
        let powers: Vec<f32> = block.iter().map(|samples| self.power_of(samples)).collect();
        let smooth = |at: usize| {
            let near = &powers[at.saturating_sub(1)..powers.len().min(at + 2)];
            near.iter().sum::<f32>() / near.len() as f32
        };
        // The last block may be too short to have a dip of its own.
        let known = if block.len() < BLOCK_FRAMES { self.background } else { f32::MAX };
        self.background = (0..block.len()).map(smooth).fold(known, f32::min);
        let threshold = (self.background * ABOVE_BACKGROUND).max(FAINTEST);
        self.ahead.extend(block.iter().enumerate().map(|(at, &samples)| AudioFrame {
            number: self.count + at,
            samples,
            power: powers[at],
            is_active: smooth(at) > threshold,
        }));
        self.count += block.len();
        !block.is_empty()
    }

    fn power_of(&mut self, samples: &[f32]) -> f32 {
        let [wide, low] = &mut self.filters;
        let mut sum = 0.0;
        for sample in samples {
            // The offset keeps digital silence from decaying into slow subnormal numbers.
            *wide += VOICE_BAND[0] * (sample + 1e-9 - *wide);
            *low += VOICE_BAND[1] * (*wide - *low);
            sum += (*wide - *low) * (*wide - *low);
        }
        sum / samples.len() as f32
    }
}

impl<Source: FnMut(usize) -> Vec<f32>> Iterator for VoiceDetector<Source> {
    type Item = AudioFrame;

    fn next(&mut self) -> Option<AudioFrame> {
        loop {
            while self.ahead.len() <= self.margin && self.read_block() {}
            let frame = self.ahead.pop_front()?;
            if frame.is_active {
                self.last_active = Some(frame.number);
            }
            let follows = self.last_active.is_some_and(|last| frame.number - last <= self.margin);
            if follows || self.ahead.iter().take(self.margin).any(|frame| frame.is_active) {
                return Some(frame);
            }
        }
    }
}
