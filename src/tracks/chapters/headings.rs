//! The headings of slides, from the lines of the `text` track.

use crate::base::Rect;
use crate::index::Row;
use crate::text::Cue;
use crate::text::phrase::content_stems;

/// Of the picture's height.
const SMALLEST: f64 = 0.04;
const LOWEST: f64 = 0.55;
const BRIEFEST_SECONDS: f64 = 1.5;
const MAX_LINES: usize = 3;
/// A line that stays for this share of the video may be a logo or a running header.
const RUNNING_SHARE: f64 = 0.7;

struct Line<'a> {
    start: f64,
    end: f64,
    text: &'a str,
    place: Rect,
}

/// In order, each once for as long as slides carry it.
pub fn headings(rows: &[Row], duration: f64) -> Vec<Cue> {
    let lines = Vec::from_iter(rows.iter().filter_map(steady_words));
    let mut times = Vec::from_iter(lines.iter().flat_map(|line| [line.start, line.end]));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let mut coming = lines.iter().peekable();
    let mut shown: Vec<&Line<'_>> = Vec::new();
    let mut found = Vec::new();
    for (&start, &end) in times.iter().zip(times.iter().skip(1)) {
        shown.extend(std::iter::from_fn(|| coming.next_if(|line| line.start <= start)));
        shown.retain(|line| line.end > start);
        found.extend(heading(&shown, duration).map(|text| Cue { start, end, text }));
    }
    let mut found = merged(found);
    found.retain(|heading| heading.end - heading.start >= BRIEFEST_SECONDS);
    merged(found)
}

fn steady_words(row: &Row) -> Option<Line<'_>> {
    let (text, place) = (row.text.as_deref()?, Rect::from(row.region?));
    let has_words = text.chars().filter(|c| c.is_alphabetic()).count() >= 2;
    let is_steady = row.end - row.start >= BRIEFEST_SECONDS && row.label.is_none();
    (has_words && is_steady).then_some(Line { start: row.start, end: row.end, text, place })
}

/// The large line nearest the top, with those that it wraps to.
fn heading(shown: &[&Line<'_>], duration: f64) -> Option<String> {
    let weight = |line: &Line<'_>| {
        let is_running = line.end - line.start > RUNNING_SHARE * duration;
        line.place.height() * (1.5 - line.place.top) * if is_running { 0.6 } else { 1.0 }
    };
    let large = shown.iter().filter(|line| line.place.height() >= SMALLEST);
    let highest = large.clone().map(|line| line.place.top).reduce(f64::min)?;
    // A running header yields only to a line that stands as high as a heading does.
    let high = large.filter(|line| line.place.top <= LOWEST.min(highest + 0.2));
    let main = *high.max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
    let mut parts = vec![main];
    while parts.len() < MAX_LINES {
        let wraps = |line: &&&Line<'_>| {
            let (own, height) = (line.place, main.place.height());
            let touches = |part: &&Line<'_>| {
                let step = (own.top - part.place.top).abs();
                let shares_column = own.left < part.place.right && part.place.left < own.right;
                shares_column && step < 1.4 * height
            };
            !parts.iter().any(|part| std::ptr::eq(*part, **line))
                && own.height() > 0.8 * height
                && (line.start - main.start).abs().max((line.end - main.end).abs()) < 1.0
                && parts.iter().any(touches)
        };
        let Some(&line) = shown.iter().find(wraps) else { break };
        parts.push(line);
    }
    parts.sort_by(|a, b| a.place.top.total_cmp(&b.place.top));
    Some(Vec::from_iter(parts.iter().map(|line| line.text)).join(" "))
}

/// Neighbours with the same words are one, since a heading is not read alike on every slide.
fn merged(mut headings: Vec<Cue>) -> Vec<Cue> {
    headings.dedup_by(|next, last| {
        let stems = content_stems(&last.text);
        let is_same =
            next.text == last.text || (!stems.is_empty() && stems == content_stems(&next.text));
        if is_same {
            last.end = next.end;
        }
        is_same
    });
    headings
}
