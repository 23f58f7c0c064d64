//! From the detector's rectangles to lines: straightened, joined, ordered and cut out.

use image::{RgbImage, imageops};
use rten_imageproc::{BoundingRect, Rect, RectF, RotatedRect, Vec2};

const UP: Vec2 = Vec2 { x: 0.0, y: -1.0 };
/// A line whose ends differ by less than this share of its height is level.
const LEVEL: f32 = 0.25;
/// A rectangle this many times as tall as wide is read from the top down.
const TALL: f32 = 1.5;
/// The widest gap inside a line, as a share of its height.
const WORD_GAP: f32 = 0.5;

/// In reading order. The detector parts some lines at a space, as in `$ make`, and they are joined.
pub fn lines_of(found: Vec<RotatedRect>) -> Vec<RotatedRect> {
    let (level, slanted): (Vec<_>, Vec<_>) =
        found.iter().map(|line| line.orient_towards(UP)).partition(is_level);
    let mut pieces: Vec<RectF> = level.iter().map(BoundingRect::bounding_rect).collect();
    pieces.sort_by(|a, b| a.left().total_cmp(&b.left()));
    let mut joined: Vec<RectF> = Vec::new();
    for piece in pieces {
        match joined.iter_mut().find(|line| continues(**line, piece)) {
            Some(line) => *line = line.union(piece),
            None => joined.push(piece),
        }
    }
    // On whole pixels, small letters are cut out without blurring.
    let upright = joined.into_iter().map(|line| {
        let line = line.integral_bounding_rect().to_f32();
        RotatedRect::new(line.center(), UP, line.width(), line.height())
    });
    let mut lines: Vec<RotatedRect> = upright.chain(slanted).collect();
    lines.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
    let share_row = |a: &RotatedRect, b: &RotatedRect| {
        b.center().y - a.center().y < a.height().min(b.height()) / 3.0
    };
    for row in lines.chunk_by_mut(share_row) {
        row.sort_by(|a, b| a.center().x.total_cmp(&b.center().x));
    }
    lines
}

fn is_level(line: &RotatedRect) -> bool {
    line.up_axis().x.abs() * line.width().max(line.height())
        < LEVEL * line.width().min(line.height())
}

fn continues(line: RectF, piece: RectF) -> bool {
    let shared = line.bottom().min(piece.bottom()) - line.top().max(piece.top());
    let is_column = |rect: RectF| rect.height() > 2.0 * rect.width();
    shared > 0.65 * line.height().max(piece.height())
        && piece.left() - line.right() < WORD_GAP * shared
        && !(is_column(line) || is_column(piece))
}

/// The line, turned so that it reads from left to right.
pub fn cut_out(picture: &RgbImage, line: &RotatedRect) -> RgbImage {
    let rightwards = |up: Vec2| Vec2::from_xy(-up.y, up.x);
    let line = match line.height() >= TALL * line.width() {
        true => line.orient_towards(rightwards(line.up_axis())),
        false => *line,
    };
    let (centre, up, along) = (line.center(), line.up_axis(), rightwards(line.up_axis()));
    let (width, height) = (line.width().round().max(1.0), line.height().round().max(1.0));
    let (last_x, last_y) = ((picture.width() - 1) as f32, (picture.height() - 1) as f32);
    RgbImage::from_fn(width as u32, height as u32, |x, y| {
        let offset = along * (x as f32 + 0.5 - width / 2.0) + up * (height / 2.0 - y as f32 - 0.5);
        let x = (centre.x + offset.x - 0.5).clamp(0.0, last_x);
        let y = (centre.y + offset.y - 0.5).clamp(0.0, last_y);
        imageops::interpolate_bilinear(picture, x, y).unwrap_or(picture[(0, 0)])
    })
}

/// The pixels around a line that are inside a picture of this size.
pub fn bounds_of(line: &RotatedRect, (width, height): (u32, u32)) -> Rect {
    let around = line.bounding_rect().integral_bounding_rect();
    around.intersection(Rect::from_hw(height as i32, width as i32))
}

/// `[x, y, width, height]` in fractions of the picture, to four decimals.
pub fn fractions_of(bounds: Rect, (width, height): (u32, u32)) -> [f64; 4] {
    let share = |pixels: i32, side: u32| (f64::from(pixels) / f64::from(side) * 1e4).floor() / 1e4;
    let [top, left, down, across] = bounds.tlhw();
    [share(left, width), share(top, height), share(across, width), share(down, height)]
}

#[cfg(test)]
mod tests {
    use image::Rgb;
    use rten_imageproc::PointF;

    use super::*;

    fn upright(left: f32, top: f32, width: f32, height: f32) -> RotatedRect {
        RotatedRect::from_rect(RectF::from_tlhw(top, left, height, width))
    }

    #[test]
    fn words_join_and_columns_stay_apart_in_reading_order() {
        let found = vec![
            upright(10.0, 40.0, 100.0, 20.0),
            upright(300.0, 8.0, 80.0, 20.0),
            upright(30.0, 11.0, 120.0, 20.0),
            upright(10.0, 10.0, 14.0, 20.0),
        ];
        let lines = lines_of(found);
        let bounds: Vec<_> = lines.iter().map(|line| bounds_of(line, (640, 360)).tlhw()).collect();
        assert_eq!(bounds, [[10, 10, 21, 140], [8, 300, 20, 80], [40, 10, 20, 100]]);
    }

    #[test]
    fn a_level_line_is_copied_and_a_tall_one_is_read_downwards() {
        let picture = RgbImage::from_fn(40, 40, |x, y| Rgb([x as u8, y as u8, 0]));
        let level = cut_out(&picture, &lines_of(vec![upright(4.0, 6.0, 20.0, 10.0)])[0]);
        assert_eq!(level, imageops::crop_imm(&picture, 4, 6, 20, 10).to_image());
        let tall = cut_out(&picture, &RotatedRect::new(PointF::from_yx(20.0, 10.0), UP, 8.0, 30.0));
        assert_eq!(tall, imageops::rotate270(&*imageops::crop_imm(&picture, 6, 5, 8, 30)));
    }
}
