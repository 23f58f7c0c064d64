//! How much two pictures differ, apart from what motion and noise explain.

use crate::media::Thumbnail;

const WIDTH: usize = Thumbnail::WIDTH;
const HEIGHT: usize = Thumbnail::HEIGHT;
const BLOCK_WIDTH: usize = 16;
const BLOCK_HEIGHT: usize = 9;
/// How far a block may have moved, in thumbnail pixels: about a twentieth of the picture.
const REACH_X: usize = 3;
const REACH_Y: usize = 2;
const PADDED_WIDTH: usize = WIDTH + 2 * REACH_X;
/// Differences up to this many levels are compression, as when a keyframe refreshes a still view.
const NOISE: u8 = 3;

/// The mean difference in levels (0 to 255) that is left after each block finds its best match
/// nearby, plus the mean difference in colour.
pub fn change(before: &Thumbnail, after: &Thumbnail) -> f32 {
    let padded = pad(&before.luma);
    let mut luma = 0;
    for top in (0..HEIGHT).step_by(BLOCK_HEIGHT) {
        for left in (0..WIDTH).step_by(BLOCK_WIDTH) {
            let residual = |dx: usize, dy: usize| -> u32 {
                let row = |y: usize| {
                    let moved = &padded[(y + dy) * PADDED_WIDTH + left + dx..][..BLOCK_WIDTH];
                    excess(moved, &after.luma[y * WIDTH + left..][..BLOCK_WIDTH])
                };
                (top..top + BLOCK_HEIGHT).map(row).sum()
            };
            if residual(REACH_X, REACH_Y) > 0 {
                let shifts =
                    (0..=2 * REACH_Y).flat_map(|dy| (0..=2 * REACH_X).map(move |dx| (dx, dy)));
                luma += shifts.map(|(dx, dy)| residual(dx, dy)).min().unwrap_or(0);
            }
        }
    }
    let chroma = excess(&before.chroma, &after.chroma);
    luma as f32 / after.luma.len() as f32 + chroma as f32 / after.chroma.len() as f32
}

/// The mean difference in levels, plus the mean difference in colour, whatever its cause.
pub fn distance(a: &Thumbnail, b: &Thumbnail) -> f32 {
    mean_difference(&a.luma, &b.luma) + mean_difference(&a.chroma, &b.chroma)
}

pub fn mean_difference(a: &[u8], b: &[u8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>() as f32 / a.len() as f32
}

/// Whether little changed but the edges, where captions and tickers lie. On a slide, which is mostly
/// one flat colour, a line there is as good as any other.
pub fn is_caption(before: &Thumbnail, after: &Thumbnail) -> bool {
    /// The centre lies between the top sixth and the lower third, and is three tenths of the picture.
    const CENTRE_ROWS: std::ops::Range<usize> = HEIGHT / 6..HEIGHT * 2 / 3;
    const MARGIN: usize = WIDTH / 5;
    const MOST_IN_CENTRE: f32 = 0.15;
    const FLAT_SHARE_OF_A_SLIDE: f32 = 0.5;
    let mut counts = [0_usize; 256];
    after.luma.iter().for_each(|&level| counts[usize::from(level)] += 1);
    let flat =
        counts.windows(2 * NOISE as usize + 1).map(|near| near.iter().sum()).fold(0, usize::max);
    if flat as f32 >= FLAT_SHARE_OF_A_SLIDE * after.luma.len() as f32 {
        return false;
    }
    let mut centre_only = before.clone();
    for row in CENTRE_ROWS {
        let luma = row * WIDTH + MARGIN..(row + 1) * WIDTH - MARGIN;
        centre_only.luma[luma.clone()].copy_from_slice(&after.luma[luma]);
        for row in [row / 2, (HEIGHT + row) / 2] {
            let chroma = (row * WIDTH + MARGIN) / 2..((row + 1) * WIDTH - MARGIN) / 2;
            centre_only.chroma[chroma.clone()].copy_from_slice(&after.chroma[chroma]);
        }
    }
    change(before, &centre_only) < MOST_IN_CENTRE * change(before, after)
}

#[inline(always)]
fn excess(a: &[u8], b: &[u8]) -> u32 {
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b).saturating_sub(NOISE))).sum()
}

/// Repeats the edges outwards, so that every shift of every block lies inside.
fn pad(luma: &[u8]) -> Vec<u8> {
    let mut padded = Vec::with_capacity(PADDED_WIDTH * (HEIGHT + 2 * REACH_Y));
    for y in 0..HEIGHT + 2 * REACH_Y {
        let row = &luma[y.saturating_sub(REACH_Y).min(HEIGHT - 1) * WIDTH..][..WIDTH];
        padded.extend([row[0]; REACH_X]);
        padded.extend(row);
        padded.extend([row[WIDTH - 1]; REACH_X]);
    }
    padded
}
