//! Deciding where the cuts are. A cut is a change that stands out from the changes around it,
//! and that lasts.

use std::ops::RangeInclusive;

use super::change::{change, is_caption};
use crate::media::Timeline;
use crate::tracks::pictures::{CLOSE_FRAMES, FrameThumbnail};

/// The seconds each side in which a large change must stand out, and a flash must be over.
const NEAR: f64 = 0.3;
/// The same for a small change: choppy footage stands still between its updates, as slides do.
pub const FAR: f64 = 0.6;

/// A new line on a slide is about this much; a moved pointer is less.
const SMALLEST_CUT: f32 = 0.25;
const LARGE_CHANGE: f32 = 15.0;
/// Two unrelated pictures differ by at least this much.
const NEW_PICTURE: f32 = 25.0;

/// How much a step is overrated in deciding whether to decode the frames that it skipped.
const BENEFIT_OF_THE_DOUBT: f32 = 1.3;

/// The changes from each decoded frame to the next, some of which may lie a few frames apart.
pub struct Changes<'a> {
    timeline: &'a Timeline<'a>,
    decoded: &'a [FrameThumbnail],
    /// `amounts[i]` is the change on reaching `decoded[i]`.
    amounts: Vec<f32>,
}

/// The largest changes around one step.
struct Surroundings {
    largest: f32,
    /// Used as the usual level, so that one other cut nearby hides nothing.
    second_largest: f32,
    /// The largest on the side that has less.
    calmer_side: f32,
}

impl<'a> Changes<'a> {
    pub fn new(timeline: &'a Timeline<'a>, decoded: &'a [FrameThumbnail]) -> Self {
        let steps = decoded.windows(2).map(|pair| change(&pair[0].thumbnail, &pair[1].thumbnail));
        Self { timeline, decoded, amounts: [0.0].into_iter().chain(steps).collect() }
    }

    /// Frames that were skipped, but are needed to confirm a possible cut and place it exactly.
    pub fn missing_frames(&self) -> Vec<usize> {
        (1..self.decoded.len())
            .filter(|&step| self.stands_out(step, self.amounts[step] * BENEFIT_OF_THE_DOUBT))
            .flat_map(|step| self.decoded[step - 1].frame + 1..self.decoded[step].frame)
            .collect()
    }

    /// The first frame of each new shot.
    pub fn cuts(&self) -> Vec<usize> {
        let steps: Vec<usize> = (1..self.decoded.len())
            .filter(|&step| self.stands_out(step, self.level(step)) && self.lasts(step))
            .filter(|&step| {
                self.amounts[step] >= LARGE_CHANGE
                    || !is_caption(&self.decoded[step - 1].thumbnail, &self.decoded[step].thumbnail)
            })
            .collect();
        // A frame that blends two shots makes two changes in a row; the larger is the cut.
        let is_outdone = |step: usize, other: usize| {
            steps.contains(&other)
                && (self.time(step) - self.time(other)).abs() < 0.1
                && (self.amounts[other], step) > (self.amounts[step], other)
        };
        let kept = steps
            .iter()
            .filter(|&&step| !is_outdone(step, step - 1) && !is_outdone(step, step + 1));
        kept.map(|&step| self.likeliest_frame(step)).collect()
    }

    /// Among a few skipped frames, the middle one is never far off. More of them are damage.
    fn likeliest_frame(&self, step: usize) -> usize {
        let (before, after) = (self.decoded[step - 1].frame, self.decoded[step].frame);
        if after - before <= 2 * CLOSE_FRAMES { (before + after) / 2 + 1 } else { after }
    }

    /// Whether a change of `amount` would stand out at `step`.
    fn stands_out(&self, step: usize, amount: f32) -> bool {
        if amount < SMALLEST_CUT {
            return false;
        }
        // Keeps a ratio to a perfectly still picture finite.
        let over = |level: f32, factor: f32| amount > (level + 0.03) * factor;
        if amount < LARGE_CHANGE {
            return over(self.surroundings(step, FAR).second_largest, 5.0);
        }
        let around = self.surroundings(step, NEAR);
        let ends_or_starts_action =
            amount >= NEW_PICTURE && over(around.largest, 1.1) && over(around.calmer_side, 3.0);
        over(around.second_largest, 3.5) || ends_or_starts_action
    }

    /// False for a flash, where the picture soon comes back, and for its end, where it has.
    fn lasts(&self, step: usize) -> bool {
        let picture = |at: usize| &self.decoded[at].thumbnail;
        let is_same = |a, b| change(picture(a), picture(b)) < self.amounts[step] * 0.4;
        let is_near = |&at: &usize| (self.time(at) - self.time(step)).abs() <= NEAR;
        let comes_back = (step + 1..self.decoded.len())
            .take_while(is_near)
            .any(|later| is_same(step - 1, later));
        let came_back = (0..step - 1)
            .rev()
            .take_while(|at| is_near(&(at + 1)))
            .any(|earlier| is_same(earlier, step));
        !comes_back && !came_back
    }

    /// The change from one frame to the next, which a step over skipped frames overstates.
    fn level(&self, step: usize) -> f32 {
        let frames = self.decoded[step].frame - self.decoded[step - 1].frame;
        self.amounts[step] / (frames as f32).sqrt()
    }

    fn surroundings(&self, step: usize, seconds: f64) -> Surroundings {
        let level = |at: usize| self.level(at);
        let window = self.window(step, seconds);
        let before: Vec<f32> = (*window.start()..step).map(level).collect();
        let after: Vec<f32> = (step + 1..=*window.end()).map(level).collect();
        let largest_of =
            |side: &[f32]| side.iter().copied().reduce(f32::max).unwrap_or(f32::INFINITY);
        let calmer_side = largest_of(&before).min(largest_of(&after));
        let mut all = [before, after, vec![0.0; 2]].concat();
        all.sort_by(|a, b| b.total_cmp(a));
        Surroundings { largest: all[0], second_largest: all[1], calmer_side }
    }

    /// The steps within `seconds`, and at least the close ones, unless the picture stood still
    /// in between, as it does in a screen recording that stores a frame only when something changes.
    fn window(&self, step: usize, seconds: f64) -> RangeInclusive<usize> {
        let is_near = |&at: &usize| {
            let apart = (self.time(at) - self.time(step)).abs();
            apart <= seconds
                || (at.abs_diff(step) <= CLOSE_FRAMES && apart <= 1.1 * at.abs_diff(step) as f64)
        };
        let first = (1..step).rev().take_while(is_near).last();
        let last = (step + 1..self.decoded.len()).take_while(is_near).last();
        first.unwrap_or(step)..=last.unwrap_or(step)
    }

    fn time(&self, at: usize) -> f64 {
        self.timeline.time_of(self.decoded[at].frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::Thumbnail;

    /// A texture of its own for each `scene`, moved sideways by `shift` pixels.
    fn picture(scene: u64, shift: usize) -> Thumbnail {
        let mut random = fastrand::Rng::with_seed(scene);
        let cells: Vec<u8> = (0..1000).map(|_| random.u8(30..200)).collect();
        let level = |at: usize| {
            cells[((at % Thumbnail::WIDTH + shift) / 4 + at / Thumbnail::WIDTH / 4 * 97)
                % cells.len()]
        };
        let pixels = Thumbnail::WIDTH * Thumbnail::HEIGHT;
        Thumbnail { luma: (0..pixels).map(level).collect(), chroma: vec![128; pixels / 2] }
    }

    fn decoded(
        frames: impl Iterator<Item = usize>,
        picture: impl Fn(usize) -> Thumbnail,
    ) -> Vec<FrameThumbnail> {
        frames.map(|frame| FrameThumbnail { frame, thumbnail: picture(frame) }).collect()
    }

    fn cuts(picture: impl Fn(usize) -> Thumbnail) -> Vec<usize> {
        Changes::new(&Timeline::synthetic(&[1; 100], 100), &decoded(0..100, picture)).cuts()
    }

    #[test]
    fn a_cut_is_found_in_a_pan_and_a_pan_is_no_cut() {
        assert_eq!(cuts(|frame| picture(u64::from(frame >= 37), frame * 2)), [37]);
        assert_eq!(cuts(|frame| picture(0, frame.saturating_sub(50) * 3)), [0; 0]);
    }

    #[test]
    fn a_cut_can_be_on_any_frame() {
        for cut in 1..100 {
            assert_eq!(cuts(|frame| picture(u64::from(frame >= cut), 0)), [cut]);
        }
    }

    #[test]
    fn a_flash_is_no_cut() {
        for length in 1..=5 {
            let flashing = |frame| {
                let mut picture = picture(0, 0);
                if (40..40 + length).contains(&frame) {
                    picture.luma.fill(235);
                }
                picture
            };
            assert_eq!(cuts(flashing), [0; 0], "{length} frames");
        }
    }

    #[test]
    fn a_new_line_on_a_slide_is_a_cut_and_a_pointer_is_not() {
        let slide = |frame: usize| {
            let mut slide = picture(0, 0);
            slide.luma.fill(235);
            slide.luma[frame / 30 * 100] = 100;
            if frame >= 45 {
                slide.luma[650..690].fill(120);
            }
            slide
        };
        assert_eq!(cuts(slide), [45]);
    }

    #[test]
    fn a_cut_among_skipped_frames_asks_for_them() {
        let timeline = Timeline::synthetic(&[1; 100], 100);
        let decoded = decoded((0..100).step_by(4), |frame| picture(u64::from(frame >= 38), 0));
        assert_eq!(Changes::new(&timeline, &decoded).missing_frames(), [37, 38, 39]);
    }
}
