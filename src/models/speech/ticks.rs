//! Sound in steps of 20 ms, each judged against the background, with the long pauses left out.

use std::collections::VecDeque;

use crate::media::audio::SAMPLE_RATE;

/// The rate of Whisper's encoder, so that a tick is one of its positions.
pub const TICKS_A_SECOND: usize = 50;
pub const TICK_SAMPLES: usize = SAMPLE_RATE / TICKS_A_SECOND;

/// Speech dips between syllables within any stretch this long, and the dip shows the background.
const BLOCK_TICKS: usize = 3 * TICKS_A_SECOND;
/// 4 dB, which the level of a hiss or a hum does not vary by.
const ABOVE_BACKGROUND: f32 = 2.5;
/// -70 dB of full scale.
const FAINTEST: f32 = 1e-7;
/// The coefficients of one-pole low-pass filters at about 3 kHz and 250 Hz.
const VOICE_BAND: [f32; 2] = [0.7, 0.1];

pub struct Tick {
    /// From the start of the video.
    pub number: usize,
    pub samples: [f32; TICK_SAMPLES],
    /// The mean square in the voice's band.
    pub power: f32,
    /// It stands out from the background, so it could be speech.
    pub is_active: bool,
}

impl Tick {
    pub fn time(&self) -> f64 {
        self.number as f64 / TICKS_A_SECOND as f64
    }
}

pub fn count_active(ticks: &[Tick]) -> usize {
    ticks.iter().filter(|tick| tick.is_active).count()
}

/// The active ticks of a source, and those within `margin` of one.
pub struct Ticks<Source> {
    read: Source,
    margin: usize,
    filters: [f32; 2],
    background: f32,
    count: usize,
    ahead: VecDeque<Tick>,
    last_active: Option<usize>,
}

impl<Source: FnMut(usize) -> Vec<f32>> Ticks<Source> {
    /// `read` gives as many samples as it is asked for, or fewer at the end.
    pub fn new(read: Source, margin: usize) -> Self {
        let (filters, ahead) = Default::default();
        Self { read, margin, filters, background: f32::MAX, count: 0, ahead, last_active: None }
    }

    fn read_block(&mut self) -> bool {
        let samples = (self.read)(BLOCK_TICKS * TICK_SAMPLES);
        let (block, _) = samples.as_chunks::<TICK_SAMPLES>();
        let powers: Vec<f32> = block.iter().map(|samples| self.power_of(samples)).collect();
        let smooth = |at: usize| {
            let near = &powers[at.saturating_sub(1)..powers.len().min(at + 2)];
            near.iter().sum::<f32>() / near.len() as f32
        };
        // The last block may be too short to have a dip of its own.
        let known = if block.len() < BLOCK_TICKS { self.background } else { f32::MAX };
        self.background = (0..block.len()).map(smooth).fold(known, f32::min);
        let threshold = (self.background * ABOVE_BACKGROUND).max(FAINTEST);
        self.ahead.extend(block.iter().enumerate().map(|(at, &samples)| Tick {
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

impl<Source: FnMut(usize) -> Vec<f32>> Iterator for Ticks<Source> {
    type Item = Tick;

    fn next(&mut self) -> Option<Tick> {
        loop {
            while self.ahead.len() <= self.margin && self.read_block() {}
            let tick = self.ahead.pop_front()?;
            if tick.is_active {
                self.last_active = Some(tick.number);
            }
            let follows = self.last_active.is_some_and(|last| tick.number - last <= self.margin);
            if follows || self.ahead.iter().take(self.margin).any(|tick| tick.is_active) {
                return Some(tick);
            }
        }
    }
}
