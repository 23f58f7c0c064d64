//! The formats that are times and words: subtitles, plain text and chapter lists.

use std::fmt::Write;

use super::listing::{Excerpt, Listing, Sort, one_line};
use crate::base::{Events, clock};

/// YouTube shows no chapters unless there are so many, each so long.
const FEWEST_CHAPTERS: usize = 3;
const SHORTEST_CHAPTER: f64 = 10.0;

pub fn srt(listing: &Listing) -> String {
    let cue = |(number, row): (usize, &Excerpt)| {
        // SRT has no escapes. A space of no width keeps an arrow from opening another cue.
        let text = lines(&row.text).replace("-->", "--\u{200b}>");
        format!("{number}\n{}\n{text}\n\n", timing(row, ','))
    };
    (1..).zip(&listing.rows).map(cue).collect()
}

pub fn vtt(listing: &Listing) -> String {
    let cue = |row: &Excerpt| {
        format!("\n{}\n{}\n", timing(row, '.'), html_escape::encode_text(&lines(&row.text)))
    };
    ["WEBVTT\n".to_owned()].into_iter().chain(listing.rows.iter().map(cue)).collect()
}

/// A transcript is its words alone.
pub fn plain(listing: &Listing) -> String {
    let line = |row: &Excerpt| {
        let [start, end] = milliseconds(row).map(|at| stamp(at, '.'));
        let line = match listing.sort {
            Sort::Speech => one_line(&row.text),
            Sort::Moments => {
                format!(
                    "{}\t{start}\t{end}\t{}",
                    one_line(&row.source.file_name()),
                    one_line(&row.text)
                )
            }
            _ => format!("{start}\t{end}\t{}", one_line(&row.text)),
        };
        line + "\n"
    };
    listing.rows.iter().map(line).collect()
}

pub fn chapter_lines(listing: &Listing, events: &Events) -> String {
    let rows = &listing.rows;
    if rows.len() < FEWEST_CHAPTERS || rows.iter().any(|row| row.span.duration() < SHORTEST_CHAPTER)
    {
        events.warn(format!(
            "video sites want at least {FEWEST_CHAPTERS} chapters, each of {SHORTEST_CHAPTER} s or more"
        ));
    }
    let line =
        |row: &Excerpt| format!("{} {}\n", clock::format(row.span.start), one_line(&row.text));
    rows.iter().map(line).collect()
}

pub fn ffmetadata(listing: &Listing) -> String {
    let mut text = ";FFMETADATA1\n".to_owned();
    for row in &listing.rows {
        let escape = |title: String, mark: char| title.replace(mark, &format!("\\{mark}"));
        // FFmpeg takes any backslash before a line's end to continue the line.
        let title =
            one_line(&row.text) + if row.text.trim_end().ends_with('\\') { " " } else { "" };
        let title = ['\\', '=', ';', '#'].into_iter().fold(title, escape);
        let [start, end] = milliseconds(row);
        let _ =
            write!(text, "\n[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}\n");
    }
    text
}

/// A blank line would end the cue.
fn lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(one_line).filter(|line| !line.is_empty())).join("\n")
}

fn timing(row: &Excerpt, mark: char) -> String {
    milliseconds(row).map(|at| stamp(at, mark)).join(" --> ")
}

/// Rounded down, so that a row is on screen from its first frame and not at the one after its last.
/// A moment lasts a frame.
fn milliseconds(row: &Excerpt) -> [u64; 2] {
    let (start, frame) = (row.span.start, row.source.counting.rate.recip());
    let end = if row.span.duration() < 1e-3 { start + frame } else { row.span.end };
    [start, end].map(|seconds| (seconds * 1e6).round() as u64 / 1000)
}

fn stamp(milliseconds: u64, mark: char) -> String {
    let (seconds, rest) = (milliseconds / 1000, milliseconds % 1000);
    format!("{:02}:{:02}:{:02}{mark}{rest:03}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
