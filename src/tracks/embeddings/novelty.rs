//! Spending the encoder on pictures that are new: finding those that the budget would miss, and
//! sparing those that repeat.

use image::RgbImage;

use crate::media::Thumbnail;

/// A thumbnail's pixel has changed if it moved by more levels than this.
const CHANGED_LEVELS: u8 = 10;
/// The fewest changed pixels that make an event: a quarter of a hundredth of the picture.
const SMALLEST_EVENT: usize = 6;
/// An event changes this many times more of the picture than the shot usually does.
const UNUSUAL: usize = 4;
/// One look stands for an event for this many seconds each way.
const EVENT_REACH: f64 = 1.2;

const BLOCK: usize = 8;
/// Compression moves a block by fewer levels than this, and a changed word or digit by more.
const SAME_LEVELS: usize = 3;

/// A frame that could be embedded.
pub struct Candidate<'a> {
    pub frame: usize,
    pub time: f64,
    pub thumbnail: &'a Thumbnail,
}

/// The frames that show something which none of the `chosen` do, in a shot that is otherwise calm.
pub fn events(candidates: &[Candidate<'_>], chosen: &[usize]) -> Vec<usize> {
    let seen: Vec<_> = candidates.iter().filter(|seen| chosen.contains(&seen.frame)).collect();
    let novelty = |new: &Candidate<'_>| {
        seen.iter().map(|seen| changed_pixels(seen.thumbnail, new.thumbnail)).min().unwrap_or(0)
    };
    let mut novelties: Vec<usize> = candidates.iter().map(novelty).collect();
    let mut sorted = novelties.clone();
    sorted.sort_unstable();
    let least = sorted.get(sorted.len() / 2).map_or(0, |usual| usual * UNUSUAL) + SMALLEST_EVENT;

    let mut events = Vec::new();
    while let Some(newest) =
        (0..candidates.len()).filter(|&at| novelties[at] >= least).max_by_key(|&at| novelties[at])
    {
        let event = &candidates[newest];
        events.push(event.frame);
        for (novelty, other) in novelties.iter_mut().zip(candidates) {
            *novelty = match (other.time - event.time).abs() <= EVENT_REACH {
                true => 0,
                false => changed_pixels(event.thumbnail, other.thumbnail).min(*novelty),
            };
        }
    }
    events
}

fn changed_pixels(a: &Thumbnail, b: &Thumbnail) -> usize {
    let changed = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).filter(|(a, b)| a.abs_diff(**b) > CHANGED_LEVELS).count()
    };
    changed(&a.luma, &b.luma).max(2 * changed(&a.chroma, &b.chroma))
}

/// Whether one vector will do for both: no part of them differs by more than noise.
pub fn are_near_identical(a: &RgbImage, b: &RgbImage) -> bool {
    let row = a.width() as usize * 3;
    a.chunks(row * BLOCK).zip(b.chunks(row * BLOCK)).all(|(a, b)| {
        let mut blocks = vec![0; row.div_ceil(BLOCK * 3)];
        for (at, (a, b)) in a.iter().zip(b).enumerate() {
            blocks[at % row / (BLOCK * 3)] += usize::from(a.abs_diff(*b));
        }
        blocks.iter().all(|&sum| sum <= SAME_LEVELS * BLOCK * BLOCK * 3)
    })
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// A minute at two frames a second, of which the budget took one every 8 s.
    fn events_in(bright_pixels: impl Fn(usize) -> std::ops::Range<usize>) -> Vec<usize> {
        let thumbnail = |frame| {
            let mut luma = vec![60; Thumbnail::WIDTH * Thumbnail::HEIGHT];
            luma[bright_pixels(frame)].fill(200);
            Thumbnail { luma, chroma: Vec::new() }
        };
        let thumbnails: Vec<Thumbnail> = (0..120).map(thumbnail).collect();
        let candidate =
            |(frame, thumbnail)| Candidate { frame, time: frame as f64 / 2.0, thumbnail };
        let candidates: Vec<_> = thumbnails.iter().enumerate().map(candidate).collect();
        events(&candidates, &(8..120).step_by(16).collect::<Vec<_>>())
    }

    #[test]
    fn each_brief_event_gets_a_look_at_its_height() {
        let passing = |frame| match frame {
            31 | 33 => 0..100,
            32 => 0..300,
            97 => 900..910,
            _ => 0..0,
        };
        assert_eq!(events_in(passing), [32, 97]);
    }

    #[test]
    fn steady_motion_and_a_ticking_clock_are_no_events() {
        assert_eq!(events_in(|frame| frame * 10..frame * 10 + 500), [0; 0]);
        assert_eq!(events_in(|frame| 0..frame % 5), [0; 0]);
    }

    #[test]
    fn noise_leaves_a_picture_the_same_and_a_small_mark_does_not() {
        let plain = RgbImage::from_pixel(224, 224, Rgb([200; 3]));
        let noisy = RgbImage::from_fn(224, 224, |x, y| Rgb([198 + ((x + y) % 5) as u8; 3]));
        let mut marked = plain.clone();
        (100..103).for_each(|y| marked[(50, y)] = Rgb([40; 3]));
        assert!(are_near_identical(&plain, &noisy));
        assert!(!are_near_identical(&plain, &marked));
    }
}
