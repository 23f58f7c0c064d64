//! What differs between two thumbnails, once the light is allowed for.

use super::cells::{Cells, HEIGHT, WIDTH};
use super::light::Light;
use crate::media::Thumbnail;

/// Noise and compression move a cell by fewer levels than these.
const LUMA_NOISE: f32 = 10.0;
const CHROMA_NOISE: f32 = 8.0;
/// The most that light moves the median level.
const LUMA_DRIFT: f32 = 80.0;
const CHROMA_DRIFT: f32 = 20.0;
/// A camera that trembles moves a cell by up to this share of the contrast around it.
const TREMBLE: f32 = 0.5;
/// Light is not quite linear, so this share of its effect is uncertain.
const LIGHT_ERROR: f32 = 0.2;

/// The camera's motion is judged in blocks of so many cells.
const BLOCK: (usize, usize) = (8, 6);
/// The mean gradient, in levels, under which a block would look the same if it moved.
const PLAIN: f32 = 3.0;
/// Of the blocks that can tell, the share that have shifted if the camera has moved.
const MOSTLY: f32 = 0.7;
/// Fewer shifted blocks than this may be one thing before a plain wall.
const FEWEST_SHIFTED: usize = 12;

pub struct Difference<'a> {
    before: &'a Thumbnail,
    after: &'a Thumbnail,
    light: Light,
}

impl<'a> Difference<'a> {
    pub fn new(before: &'a Thumbnail, after: &'a Thumbnail) -> Self {
        Self { before, after, light: Light::between(&before.luma, &after.luma, LUMA_DRIFT) }
    }

    pub fn cells(&self) -> Cells {
        let (before, after) = (self.before, self.after);
        let luma =
            Planes { before: &before.luma, after: &after.luma, width: WIDTH, light: self.light };
        let size = WIDTH * HEIGHT / 4;
        let mut is_recoloured = vec![false; size];
        for (before, after) in before.chroma.chunks(size).zip(after.chroma.chunks(size)) {
            let light = Light::between(before, after, CHROMA_DRIFT);
            let chroma = Planes { before, after, width: WIDTH / 2, light };
            for (at, is_recoloured) in is_recoloured.iter_mut().enumerate() {
                *is_recoloured |= chroma.differ(at, CHROMA_NOISE);
            }
        }
        Cells::such_that(|x, y| {
            is_recoloured[y / 2 * WIDTH / 2 + x / 2] || luma.differ(y * WIDTH + x, LUMA_NOISE)
        })
    }

    /// Whether the camera has moved, or there was a cut.
    pub fn is_another_view(&self) -> bool {
        let (before, after) = (&self.before.luma, &self.after.luma);
        let (mut textured, mut shifted) = (0, 0);
        for top in (0..HEIGHT).step_by(BLOCK.1) {
            for left in (0..WIDTH).step_by(BLOCK.0) {
                let (mut gradients, mut error) = ([0, 0], 0.0);
                for y in top..top + BLOCK.1 - 1 {
                    for at in y * WIDTH + left..y * WIDTH + left + BLOCK.0 - 1 {
                        gradients[0] += gradient(before, at);
                        gradients[1] += gradient(after, at);
                        error += unexplained(self.light, before[at], after[at]);
                    }
                }
                let count = ((BLOCK.0 - 1) * (BLOCK.1 - 1)) as f32;
                let texture = gradients[0].min(gradients[1]) as f32 / count;
                if texture > PLAIN {
                    textured += 1;
                    shifted += usize::from(error / count > texture * TREMBLE / 2.0 + 0.7);
                }
            }
        }
        (shifted >= FEWEST_SHIFTED && shifted as f32 >= MOSTLY * textured as f32)
            || self.cells().share() > 0.5
    }
}

/// The levels by which a cell has changed, past what the light may have done to it.
#[inline]
fn unexplained(light: Light, before: u8, after: u8) -> f32 {
    let (before, after) = (f32::from(before), f32::from(after));
    let expected = light.apply(before);
    (after - expected).abs() - LIGHT_ERROR * (expected - before).abs()
}

fn gradient(luma: &[u8], at: usize) -> u32 {
    u32::from(luma[at].abs_diff(luma[at + 1])) + u32::from(luma[at].abs_diff(luma[at + WIDTH]))
}

struct Planes<'a> {
    before: &'a [u8],
    after: &'a [u8],
    width: usize,
    light: Light,
}

impl Planes<'_> {
    #[inline]
    fn differ(&self, at: usize, noise: f32) -> bool {
        let excess = unexplained(self.light, self.before[at], self.after[at]) - noise;
        excess > 0.0
            && excess > TREMBLE * self.contrast(self.before, at).min(self.contrast(self.after, at))
    }

    /// The largest step to one of a cell's four neighbours.
    fn contrast(&self, plane: &[u8], at: usize) -> f32 {
        let (width, x) = (self.width, at % self.width);
        let left = if x > 0 { at - 1 } else { at };
        let right = if x + 1 < width { at + 1 } else { at };
        let neighbours = [left, right, at.wrapping_sub(width), at + width];
        let steps = neighbours.iter().filter_map(|&other| plane.get(other));
        steps.map(|level| level.abs_diff(plane[at])).max().unwrap_or(0).into()
    }
}
