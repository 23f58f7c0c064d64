//! Drawing time onto pictures, for models that can read it there and nowhere else.

use anyhow::Result;
use font8x8::{BASIC_FONTS, UnicodeFonts};
use image::{Rgb, RgbImage, imageops};

use super::picture::resize;

const WHITE: Rgb<u8> = Rgb([255, 255, 255]);
const BLACK: Rgb<u8> = Rgb([0, 0, 0]);
const TRACK: Rgb<u8> = Rgb([150, 150, 150]);
const HIGHLIGHT: Rgb<u8> = Rgb([255, 200, 0]);
const MARKER: Rgb<u8> = Rgb([230, 0, 0]);

const GLYPH: u32 = 8;
/// Narrower pictures are enlarged, or the labels would not fit.
const MIN_BAR_WIDTH: u32 = 320;
const SHEET_WIDTH: u32 = 1536;

/// The picture above a bar for the whole video, with `time` marked and written in seconds.
pub fn with_bar(
    picture: &RgbImage,
    time: f64,
    duration: f64,
    highlights: &[[f64; 2]],
) -> Result<RgbImage> {
    let width = picture.width().max(MIN_BAR_WIDTH);
    let top = (u64::from(picture.height()) * u64::from(width) / u64::from(picture.width()))
        .min(16_384) as u32;
    let scale = (width / 240).max(2);
    let (line, margin) = (GLYPH * scale, 2 * scale);
    let mut canvas = RgbImage::from_pixel(width, top + 3 * line + 4 * margin, WHITE);
    imageops::replace(&mut canvas, &resize(picture, width, top)?, 0, 0);

    let x_of =
        |time: f64| line + ((time / duration).clamp(0.0, 1.0) * f64::from(width - 2 * line)) as u32;
    let track = top + line + 2 * margin;
    fill(&mut canvas, [line, track, width - 2 * line, line], TRACK);
    for &[start, end] in highlights {
        fill(
            &mut canvas,
            [x_of(start), track, x_of(end).saturating_sub(x_of(start)).max(scale), line],
            HIGHLIGHT,
        );
    }
    fill(&mut canvas, [x_of(time) - scale, track - margin, 2 * scale, line + 2 * margin], MARKER);
    let mut label = |time: f64, y: u32, colour| {
        let text = seconds(time);
        let length = text.len() as u32 * line;
        write(
            &mut canvas,
            &text,
            x_of(time).saturating_sub(length / 2).min(width.saturating_sub(length)),
            y,
            scale,
            colour,
        );
    };
    label(time, top + margin, MARKER);
    label(0.0, track + line + margin, BLACK);
    label(duration, track + line + margin, BLACK);
    Ok(canvas)
}

/// A grid in reading order, each cell labelled with its time. The pictures come one at a time.
pub fn contact_sheet(
    pictures: impl ExactSizeIterator<Item = Result<(f64, RgbImage)>>,
) -> Result<RgbImage> {
    let count = pictures.len() as u32;
    let columns = (f64::from(count).sqrt().ceil() as u32).max(1);
    let (mut sheet, mut cell) = (RgbImage::new(1, 1), (0, 0));
    for (nth, picture) in (0..).zip(pictures) {
        let (time, picture) = picture?;
        if nth == 0 {
            let shrink = (f64::from(SHEET_WIDTH / columns)
                / f64::from(picture.width().max(picture.height())))
            .min(1.0);
            let side = |pixels: u32| ((f64::from(pixels) * shrink) as u32).max(1);
            cell = (side(picture.width()), side(picture.height()));
            sheet = RgbImage::new(columns * cell.0, count.div_ceil(columns) * cell.1);
        }
        let (x, y) = (nth % columns * cell.0, nth / columns * cell.1);
        imageops::replace(&mut sheet, &resize(&picture, cell.0, cell.1)?, x.into(), y.into());
        let (text, scale) = (seconds(time), (cell.0 / 160).max(1));
        fill(
            &mut sheet,
            [x, y, (text.len() as u32 * GLYPH + 2) * scale, (GLYPH + 2) * scale],
            BLACK,
        );
        write(&mut sheet, &text, x + scale, y + scale, scale, WHITE);
    }
    Ok(sheet)
}

fn seconds(time: f64) -> String {
    format!("{}s", format!("{:.1}", time.clamp(0.0, 1e7)).trim_end_matches(".0"))
}

fn write(canvas: &mut RgbImage, text: &str, left: u32, top: u32, scale: u32, colour: Rgb<u8>) {
    for (nth, rows) in (0..).zip(text.chars().filter_map(|character| BASIC_FONTS.get(character))) {
        let dots = (0..GLYPH).flat_map(|y| (0..GLYPH).map(move |x| (x, y)));
        for (x, y) in dots.filter(|&(x, y)| rows[y as usize] >> x & 1 == 1) {
            fill(canvas, [left + (nth * GLYPH + x) * scale, top + y * scale, scale, scale], colour);
        }
    }
}

fn fill(canvas: &mut RgbImage, [left, top, width, height]: [u32; 4], colour: Rgb<u8>) {
    for y in top..(top + height).min(canvas.height()) {
        for x in left..(left + width).min(canvas.width()) {
            canvas.put_pixel(x, y, colour);
        }
    }
}
