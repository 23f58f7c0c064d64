//! Showing HDR and wide-gamut pictures in ordinary RGB, where they would otherwise look grey.
//!
//! The signal curves are those of ITU-R BT.2100. Light is measured in units of diffuse white,
//! which BT.2408 puts at 203 cd/m².

use std::sync::LazyLock;

use ffmpeg_next::color::{Primaries, TransferCharacteristic};
use ffmpeg_next::frame;

const WHITE_NITS: f32 = 203.0;
/// The brightest that an HLG signal is taken to be.
const HLG_PEAK_NITS: f32 = 1000.0;
/// Light up to here is shown as it is, and all above is squeezed into the rest.
const KNEE: f32 = 0.7;
const DISPLAY_GAMMA: f32 = 2.4;
const BT2020_LUMA: [f32; 3] = [0.2627, 0.6780, 0.0593];
const BT2020_TO_BT709: [[f32; 3]; 3] =
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]];

/// A function from 0 to 1, looked up: a 4K picture would need 50 million powers.
struct Curve(Vec<f32>);

impl Curve {
    const LAST: usize = 4095;

    fn new(function: fn(f32) -> f32) -> Self {
        Self((0..=Self::LAST).map(|step| function(step as f32 / Self::LAST as f32)).collect())
    }

    fn at(&self, x: f32) -> f32 {
        self.0[((x * Self::LAST as f32 + 0.5) as usize).min(Self::LAST)]
    }
}

static PQ: LazyLock<Curve> = LazyLock::new(|| {
    Curve::new(|signal| {
        let power = signal.powf(32.0 / 2523.0);
        let ratio = (power - 107.0 / 128.0).max(0.0) / (2413.0 / 128.0 - 2392.0 / 128.0 * power);
        ratio.powf(8192.0 / 1305.0) * 10_000.0 / WHITE_NITS
    })
});
static HLG: LazyLock<Curve> = LazyLock::new(|| {
    Curve::new(|signal| match signal <= 0.5 {
        true => signal * signal / 3.0,
        false => (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
    })
});
static GAMMA: LazyLock<Curve> = LazyLock::new(|| Curve::new(|signal| signal.powf(DISPLAY_GAMMA)));
// These two take the square root of the light, which gives the shadows enough steps.
static HLG_GAIN: LazyLock<Curve> =
    LazyLock::new(|| Curve::new(|root| root.powf(0.4) * HLG_PEAK_NITS / WHITE_NITS));
static DISPLAY: LazyLock<Curve> =
    LazyLock::new(|| Curve::new(|root| root.powf(2.0 / DISPLAY_GAMMA) * 255.0 + 0.5));

pub(super) struct ToneMap {
    to_light: &'static Curve,
    /// HLG holds the scene's light, which a display brightens by how bright it is.
    gain: Option<&'static Curve>,
    has_highlights: bool,
    is_wide_gamut: bool,
}

impl ToneMap {
    /// `None` for a frame that needs none.
    pub fn of(frame: &frame::Video) -> Option<Self> {
        let primaries = frame.color_primaries();
        let (to_light, gain, has_highlights) = match frame.color_transfer_characteristic() {
            TransferCharacteristic::SMPTE2084 => (&*PQ, None, true),
            TransferCharacteristic::ARIB_STD_B67 => (&*HLG, Some(&*HLG_GAIN), true),
            _ if primaries == Primaries::BT2020 => (&*GAMMA, None, false),
            _ => return None,
        };
        let is_wide_gamut = matches!(primaries, Primaries::BT2020 | Primaries::Unspecified);
        Some(Self { to_light, gain, has_highlights, is_wide_gamut })
    }

    /// From RGB of 16 bits, little-endian, to RGB of 8.
    pub fn map_row(&self, from: &[u8], to: &mut [u8]) {
        let display = &*DISPLAY;
        let pixels = from.as_chunks::<2>().0.as_chunks::<3>().0;
        for (to, from) in to.as_chunks_mut::<3>().0.iter_mut().zip(pixels) {
            let signal = from.map(|bytes| f32::from(u16::from_le_bytes(bytes)) / 65_535.0);
            *to = self.light_of(signal).map(|light| display.at(light.max(0.0).sqrt()) as u8);
        }
    }

    fn light_of(&self, signal: [f32; 3]) -> [f32; 3] {
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let mut light = signal.map(|signal| self.to_light.at(signal));
        if let Some(gain) = self.gain {
            let gain = gain.at(dot(light, BT2020_LUMA).sqrt());
            light = light.map(|light| light * gain);
        }
        if self.is_wide_gamut {
            light = BT2020_TO_BT709.map(|row| dot(row, light));
        }
        // All three channels are dimmed alike, which keeps the hue.
        let brightest = light[0].max(light[1]).max(light[2]);
        if self.has_highlights && brightest > KNEE {
            let (excess, headroom) = (brightest - KNEE, 1.0 - KNEE);
            let dimming = (KNEE + headroom * excess / (excess + headroom)) / brightest;
            light = light.map(|light| light * dimming);
        }
        light
    }
}
