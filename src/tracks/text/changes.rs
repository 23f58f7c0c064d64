//! Which rows of the picture have changed since they were read, and when to read them again.

use std::ops::Range;

use image::{GrayImage, RgbImage};

/// Pictures are compared in squares of this side.
const CELL: usize = 16;
/// Compression moves a pixel by less than this many levels, and legible ink by more.
const NOISE: u8 = 32;
/// It takes this many such pixels to make a change.
const FEW_PIXELS: usize = 4;
/// The levels across the edge of a stroke.
const STROKE: i16 = 48;
/// This many pixels of new strokes, within so many cells side by side, look like a word.
const WORD_PIXELS: usize = 120;
const WORD_CELLS: usize = 6;
/// A change that does not look like writing waits this long. Since it is noticed one picture
/// late, whatever moves is read every two seconds.
pub const PATIENCE_SECONDS: f64 = 1.5;

pub fn luma_of(picture: &RgbImage) -> GrayImage {
    let mut luma = GrayImage::new(picture.width(), picture.height());
    for (level, pixel) in luma.iter_mut().zip(picture.as_raw().as_chunks::<3>().0) {
        let [red, green, blue] = *pixel;
        *level = ((77 * red as u16 + 150 * green as u16 + 29 * blue as u16) >> 8) as u8;
    }
    luma
}

/// For each cell's width of these rows, whether it differs between the two pictures.
pub fn changed_columns<'a>(
    before: impl Iterator<Item = &'a [u8]>,
    after: impl Iterator<Item = &'a [u8]>,
    width: usize,
) -> Vec<bool> {
    let mut counts = vec![0; width.div_ceil(CELL)];
    for (before, after) in before.zip(after) {
        let cells = counts.iter_mut().zip(before.chunks(CELL).zip(after.chunks(CELL)));
        for (count, (before, after)) in cells.filter(|(_, (before, after))| before != after) {
            *count += before.iter().zip(after).filter(|(a, b)| a.abs_diff(**b) > NOISE).count();
        }
    }
    counts.into_iter().map(|count| count >= FEW_PIXELS).collect()
}

/// The slope at each pixel of a row that lies on the edge of a stroke, with its place.
pub fn strokes(row: &[u8]) -> impl Iterator<Item = (usize, i16)> {
    let slopes = (0..row.len().saturating_sub(2)).map(|x| (x, slope(row, x)));
    slopes.filter(|(_, slope)| slope.abs() >= STROKE)
}

/// Whether a row has, at that place, about the same stroke.
pub fn has_stroke(row: &[u8], (x, own): (usize, i16)) -> bool {
    3 * (slope(row, x) - own).abs() <= own.abs()
}

fn slope(row: &[u8], x: usize) -> i16 {
    i16::from(row[x + 2]) - i16::from(row[x])
}

pub struct Changes {
    /// Each cell as it was when it was last read.
    read: GrayImage,
    /// For each row of cells, since when it has differed from that.
    since: Vec<Option<f64>>,
}

impl Changes {
    pub fn after_reading(luma: &GrayImage) -> Self {
        Self { read: luma.clone(), since: vec![None; (luma.height() as usize).div_ceil(CELL)] }
    }

    pub fn last_read(&self) -> &GrayImage {
        &self.read
    }

    /// The rows to read now: those with fresh writing that holds still, and those that have waited.
    pub fn due(&mut self, time: f64, luma: &GrayImage, previous: &GrayImage) -> Option<Range<u32>> {
        for strip in 0..self.since.len() {
            let has_changed = self.changed_cells(luma, strip).contains(&true);
            self.since[strip] = has_changed.then(|| self.since[strip].unwrap_or(time));
        }
        self.rows_around(|strip, since| {
            time - since >= PATIENCE_SECONDS
                || (since < time && self.has_writing(luma, previous, strip))
        })
    }

    /// The rows that have changed at all.
    pub fn pending(&self) -> Option<Range<u32>> {
        self.rows_around(|_, _| true)
    }

    /// Cells that changed too little to count keep their past, so that a slow fade adds up.
    pub fn mark_read(&mut self, luma: &GrayImage, rows: &Range<u32>) {
        let width = luma.width() as usize;
        for strip in rows.start as usize / CELL..(rows.end as usize).div_ceil(CELL) {
            let changed = self.changed_cells(luma, strip);
            let read = self.read.chunks_mut(width).skip(strip * CELL);
            for (read, now) in read.zip(rows_of(luma, strip)) {
                let cells = read.chunks_mut(CELL).zip(now.chunks(CELL)).zip(&changed);
                cells
                    .filter(|(_, changed)| **changed)
                    .for_each(|((to, from), _)| to.copy_from_slice(from));
            }
            self.since[strip] = None;
        }
    }

    /// From the first changed strip that is due to the last, with the changed ones that adjoin.
    fn rows_around(&self, is_due: impl Fn(usize, f64) -> bool) -> Option<Range<u32>> {
        let is_due = |&strip: &usize| self.since[strip].is_some_and(|since| is_due(strip, since));
        let first = (0..self.since.len()).find(is_due)?;
        let last = (first + 1..self.since.len()).rfind(is_due).unwrap_or(first);
        let start = self.since[..first].iter().rposition(Option::is_none).map_or(0, |at| at + 1);
        let end = last + self.since[last..].iter().take_while(|since| since.is_some()).count();
        Some((start * CELL) as u32..self.read.height().min((end * CELL) as u32))
    }

    fn changed_cells(&self, luma: &GrayImage, strip: usize) -> Vec<bool> {
        changed_columns(rows_of(&self.read, strip), rows_of(luma, strip), luma.width() as usize)
    }

    /// Strokes that the previous picture had too, and that were not there to be read.
    fn has_writing(&self, luma: &GrayImage, previous: &GrayImage, strip: usize) -> bool {
        let mut counts = vec![0; (luma.width() as usize).div_ceil(CELL).max(WORD_CELLS)];
        let earlier = rows_of(previous, strip).zip(rows_of(&self.read, strip));
        for (now, (previous, read)) in rows_of(luma, strip).zip(earlier) {
            let is_fresh = |&(x, own): &(usize, i16)| 2 * (slope(read, x) - own).abs() > own.abs();
            let steady = strokes(now).filter(|&stroke| has_stroke(previous, stroke));
            steady.filter(is_fresh).for_each(|(x, _)| counts[x / CELL] += 1);
        }
        counts.windows(WORD_CELLS).any(|cells| cells.iter().sum::<usize>() >= WORD_PIXELS)
    }
}

fn rows_of(luma: &GrayImage, strip: usize) -> impl Iterator<Item = &[u8]> {
    luma.chunks(luma.width() as usize).skip(strip * CELL).take(CELL)
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    /// When and where a video is read, whose pixels are a function of the time.
    fn readings(seconds: usize, level: impl Fn(f64, u32, u32) -> u8) -> Vec<(f64, Range<u32>)> {
        let at = |time| GrayImage::from_fn(320, 240, |x, y| Luma([level(time, x, y)]));
        let mut changes = Changes::after_reading(&at(0.0));
        let read = |time: f64| {
            let rows = changes.due(time, &at(time), &at(time - 0.5))?;
            changes.mark_read(&at(time), &rows);
            Some((time, rows))
        };
        (1..2 * seconds).map(|step| step as f64 / 2.0).filter_map(read).collect()
    }

    #[test]
    fn a_still_picture_is_not_read_again_for_its_noise() {
        assert_eq!(readings(10, |time, x, y| 200 + ((time as u32 * 7 + x * y) % 20) as u8), []);
    }

    #[test]
    fn writing_is_read_at_once_and_a_moving_speaker_every_two_seconds() {
        let level = |time: f64, x: u32, y: u32| match y {
            34..46 if time >= 2.5 && x < 150 && x % 6 < 2 => 0,
            160..224 if x / 20 == (2.0 * time) as u32 => 100,
            _ => 255,
        };
        assert_eq!(readings(5, level), [(2.0, 160..224), (3.0, 32..48), (4.0, 160..224)]);
    }
}
