//! Following the text through one chunk. Only rows that changed go to the detector, and only lines
//! that changed go to the recogniser. Pixels then tell when each came and went.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use image::{GrayImage, RgbImage};
use rten_imageproc::{Rect, RotatedRect};

use super::changes::{Changes, PATIENCE_SECONDS, luma_of};
use super::patch::{Patch, is_unchanged};
use crate::index::Row;
use crate::models::ocr::{Ocr, Reading, bounds_of, fractions_of};
use crate::tracks::pictures::TimedPicture;
use crate::tracks::producer::Context;

/// Pictures a second, which is how exact a line's times are.
pub const RATE: f64 = 2.0;
/// Enough to reach back to before any change that is still unread.
const RECENT_PICTURES: usize = (PATIENCE_SECONDS * RATE) as usize + 2;
/// The detector sees two thirds of each side, or this many pixels of the longer if that is more.
const DETECTION_SIDE: u32 = 960;
/// The heights, in the detector's pixels, of the bands that it is given short of the whole picture.
const BAND_HEIGHTS: [f32; 3] = [96.0, 192.0, 352.0];
/// Rows that the detector sees above and below a change.
const MARGIN: u32 = 24;
/// Stricter than for a single frame, since a long video offers many patterns that look like text.
const LEAST_SCORE: f32 = 0.8;

#[derive(Default)]
pub struct Watcher {
    /// Oldest first.
    recent: VecDeque<(f64, GrayImage)>,
    /// The last of those, in colour.
    picture: Arc<RgbImage>,
    changes: Option<Changes>,
    shown: Vec<Shown>,
    ended: Vec<Row>,
}

struct Shown {
    /// Its `end` is the time at which it was read.
    sighting: Row,
    patch: Patch,
}

impl Watcher {
    pub fn see(&mut self, seen: &TimedPicture, ocr: &Ocr, context: Context<'_>) -> Result<()> {
        let luma = context.stopwatch.time("watching text", || luma_of(&seen.picture));
        let due = match self.changes.as_mut().zip(self.recent.back()) {
            Some((changes, (_, previous))) => {
                context.stopwatch.time("watching text", || changes.due(seen.time, &luma, previous))
            }
            None => Some(0..luma.height()),
        };
        if self.recent.len() == RECENT_PICTURES {
            self.recent.pop_front();
        }
        self.recent.push_back((seen.time, luma));
        self.picture = Arc::clone(&seen.picture);
        due.map_or(Ok(()), |rows| self.read(&rows, ocr, context))
    }

    /// The sightings of a chunk that ends at this time.
    pub fn finish(mut self, end: f64, ocr: &Ocr, context: Context<'_>) -> Result<Vec<Row>> {
        if let Some(rows) = self.changes.as_ref().and_then(Changes::pending) {
            self.read(&rows, ocr, context)?;
        }
        let still_shown = self.shown.into_iter().map(|line| line.sighting);
        self.ended.extend(still_shown.map(|row| Row { end: end.max(row.start), ..row }));
        Ok(self.ended)
    }

    fn read(&mut self, rows: &Range<u32>, ocr: &Ocr, context: Context<'_>) -> Result<()> {
        let Some((_, luma)) = self.recent.back() else { return Ok(()) };
        let size = luma.dimensions();
        let area = Rect::from_tlbr(rows.start as i32, 0, rows.end as i32, size.0 as i32);
        let is_touched =
            |line: &Shown| line.patch.bounds.intersects(area) && !line.patch.is_unchanged_in(luma);
        let touched: Vec<Rect> =
            self.shown.iter().filter(|line| is_touched(line)).map(|own| own.patch.bounds).collect();
        let around = touched.iter().fold(area, |all, bounds| all.union(*bounds));

        let mut lines = context.stopwatch.time("finding text", || self.detect(around, ocr))?;
        lines.retain(|line| {
            let bounds = bounds_of(line, size);
            let is_old = |changes: &Changes| is_unchanged(changes.last_read(), luma, bounds);
            touched.iter().any(|&other| share_place(bounds, other))
                || (bounds.intersects(area) && !self.changes.as_ref().is_some_and(is_old))
        });
        let recognise = || ocr.recognise(&self.picture, &lines, context.events);
        let mut readings = context.stopwatch.time("reading text", recognise)?;
        readings.retain(|reading| {
            reading.score >= LEAST_SCORE && reading.text.contains(char::is_alphanumeric)
        });

        // The detector may overlook a line that is plainly still there.
        let has_ended = |line: &mut Shown| {
            readings.iter().any(|reading| share_place(reading.bounds, line.patch.bounds))
                || (is_touched(line) && !line.patch.shows_in(luma))
        };
        let ended: Vec<Shown> = self.shown.extract_if(.., has_ended).collect();
        let mut begun: Vec<Shown> = readings.into_iter().map(|new| self.begin(new, luma)).collect();
        for line in ended {
            let sighting = self.end(line, &mut begun);
            self.ended.push(sighting);
        }
        self.shown.extend(begun);
        match &mut self.changes {
            Some(changes) => changes.mark_read(luma, rows),
            None => self.changes = Some(Changes::after_reading(luma)),
        }
        Ok(())
    }

    /// A line that was just read, dated back to the first picture that has it.
    fn begin(&self, reading: Reading, luma: &GrayImage) -> Shown {
        let patch = Patch::cut(luma, reading.bounds);
        let (times, pictures): (Vec<f64>, Vec<_>) =
            self.recent.iter().rev().map(|(time, luma)| (time, luma)).unzip();
        let sighting = Row {
            text: Some(reading.text),
            score: Some(reading.certainty.into()),
            region: Some(fractions_of(reading.bounds, luma.dimensions())),
            ..Row::span(times[patch.lasts_through(&pictures).saturating_sub(1)], times[0])
        };
        Shown { sighting, patch }
    }

    /// The sighting of a line that has gone, or whose place one of those just `begun` has taken.
    fn end(&self, Shown { sighting, patch }: Shown, begun: &mut [Shown]) -> Row {
        let since = self.recent.iter().filter(|(time, _)| *time >= sighting.end);
        let (times, pictures): (Vec<f64>, Vec<_>) = since.map(|(time, luma)| (time, luma)).unzip();
        let last = times.len() - 1;
        let mut end = times[patch.lasts_through(&pictures).min(last)];
        // Over a moving picture, a line and its like both seem to be there. The better fit wins.
        for next in begun.iter_mut().filter(|next| share_place(next.patch.bounds, patch.bounds)) {
            if next.sighting.start < end {
                let fits = |luma| next.patch.strokes_kept_in(luma) > patch.strokes_kept_in(luma);
                let is_next = |&at: &usize| times[at] > sighting.end && fits(pictures[at]);
                end =
                    times[(0..last).find(is_next).unwrap_or(last)].clamp(next.sighting.start, end);
                next.sighting.start = end;
            }
        }
        Row { end, ..sighting }
    }

    /// Bands are as wide as the picture, so no level line loses an end.
    fn detect(&self, area: Rect, ocr: &Ocr) -> Result<Vec<RotatedRect>> {
        let (size, height) = (self.picture.dimensions(), self.picture.height());
        let scale = Ocr::scale_for(size, DETECTION_SIDE.max(size.0.max(size.1) * 2 / 3));
        let fits = |&band: &u32| area.height() as u32 + 2 * MARGIN <= band && band < height;
        if let Some(band) = BAND_HEIGHTS.map(|band| (band / scale) as u32).into_iter().find(fits) {
            let top = (area.center().y as u32).saturating_sub(band / 2).min(height - band);
            let lines = ocr.detect(&self.picture, top..top + band, scale)?;
            let is_cut = |bounds: Rect| {
                (top > 0 && bounds.top() <= top as i32)
                    || (top + band < height && bounds.bottom() >= (top + band) as i32)
            };
            let mut bounds = lines.iter().map(|line| bounds_of(line, size));
            if !bounds.any(|bounds| bounds.intersects(area) && is_cut(bounds)) {
                return Ok(lines);
            }
        }
        ocr.detect(&self.picture, 0..height, scale)
    }
}

/// Half of the smaller lies in the other. Neighbouring lines overlap by less.
fn share_place(a: Rect, b: Rect) -> bool {
    a.intersects(b) && 2 * a.intersection(b).area() > a.area().min(b.area())
}
