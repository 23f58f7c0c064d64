//! The pixels of a line, by which it is known in other pictures without reading it.

use image::GrayImage;
use rten_imageproc::Rect;

use super::changes::{changed_columns, has_stroke, strokes};

/// The share of a patch's strokes that a line keeps while the picture behind it moves.
const KEPT_STROKES: f64 = 0.55;

pub struct Patch {
    pub bounds: Rect,
    rows: Vec<Vec<u8>>,
}

impl Patch {
    pub fn cut(luma: &GrayImage, bounds: Rect) -> Self {
        Self { bounds, rows: rows_in(luma, bounds).map(<[u8]>::to_vec).collect() }
    }

    pub fn is_unchanged_in(&self, luma: &GrayImage) -> bool {
        let (own, width) = (self.rows.iter().map(Vec::as_slice), self.bounds.width() as usize);
        !changed_columns(own, rows_in(luma, self.bounds), width).contains(&true)
    }

    /// Whether most of its strokes are there, whatever has happened around them.
    pub fn shows_in(&self, luma: &GrayImage) -> bool {
        self.strokes_kept_in(luma) > KEPT_STROKES || self.is_unchanged_in(luma)
    }

    /// As a share of all its strokes.
    pub fn strokes_kept_in(&self, luma: &GrayImage) -> f64 {
        let (mut all, mut kept) = (0.0, 0.0);
        for (own, other) in self.rows.iter().zip(rows_in(luma, self.bounds)) {
            for stroke in strokes(own) {
                all += 1.0;
                kept += f64::from(has_stroke(other, stroke));
            }
        }
        kept / f64::max(all, 1.0)
    }

    /// For how many of these pictures, from the first on, the line is there.
    pub fn lasts_through(&self, pictures: &[&GrayImage]) -> usize {
        let shown = &pictures[..pictures.iter().take_while(|luma| self.shows_in(luma)).count()];
        // Where nothing moves behind the line, any change is to the line, if only to one digit.
        match shown.windows(2).any(|pair| is_unchanged(pair[0], pair[1], self.bounds)) {
            true => {
                shown.iter().take_while(|luma| is_unchanged(shown[0], luma, self.bounds)).count()
            }
            false => shown.len(),
        }
    }
}

pub fn is_unchanged(before: &GrayImage, after: &GrayImage, bounds: Rect) -> bool {
    let width = bounds.width() as usize;
    !changed_columns(rows_in(before, bounds), rows_in(after, bounds), width).contains(&true)
}

fn rows_in(luma: &GrayImage, bounds: Rect) -> impl Iterator<Item = &[u8]> {
    let [top, left, bottom, right] = bounds.tlbr().map(|edge| edge as usize);
    luma.chunks(luma.width() as usize).take(bottom).skip(top).map(move |row| &row[left..right])
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    /// Twelve upright strokes, of which the first `count` are drawn, over a plain ground.
    fn line(count: u32, ground: u8) -> GrayImage {
        let level = |x: u32| if x % 8 / 2 == 2 && x / 8 < count { 255 } else { ground };
        GrayImage::from_fn(100, 12, |x, _| Luma([level(x)]))
    }

    #[test]
    fn a_line_outlasts_a_moving_ground_but_not_the_change_of_one_letter() {
        let patch = Patch::cut(&line(12, 50), Rect::from_hw(12, 100));
        let lasts = |pictures: [(u32, u8); 4]| {
            patch.lasts_through(&pictures.map(|(count, ground)| line(count, ground)).each_ref())
        };
        assert_eq!(lasts([(12, 50), (12, 90), (12, 10), (0, 50)]), 3);
        assert_eq!(lasts([(12, 50), (12, 50), (11, 50), (11, 50)]), 2);
    }
}
