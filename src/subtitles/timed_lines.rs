//! SRT and WebVTT. Both are a line of times followed by text, and files mix their conventions,
//! so one parser keyed on the timing lines reads both.

use std::sync::LazyLock;

use regex::Regex;

use super::{Cue, Parsed, markup};
use crate::base::clock;

static TIMING: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"((?:[0-9]+:)?[0-9]+:[0-9]+(?:[.,][0-9]+)?)";
    Regex::new(&format!(r"^\s*(?:[0-9]+\s+)?{time}\s*(?:[-–—]+\s*>|→)\s*{time}(?:\s|$)"))
        .expect("a valid pattern")
});

/// A line that was meant as a timing line, whether or not it can be read.
static ATTEMPTED_TIMING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[\s0-9:.,;-]*[0-9]:[0-9]\S*\s*-+>|-->\s*[0-9]+:[0-9]").expect("a valid pattern")
});

pub(super) fn parse(text: &str) -> Parsed {
    let is_vtt = text.trim_start().starts_with("WEBVTT");
    // Joined files carry a byte-order mark at each seam.
    let lines: Vec<&str> = text.lines().map(|line| line.trim_start_matches('\u{feff}')).collect();
    let is_timing =
        |&at: &usize| TIMING.is_match(lines[at]) || ATTEMPTED_TIMING.is_match(lines[at]);
    let timings: Vec<usize> = (0..lines.len()).filter(is_timing).collect();

    let mut parsed = Parsed::default();
    for (nth, &at) in timings.iter().enumerate() {
        let body = match timings.get(nth + 1) {
            Some(&next) => without_next_label(&lines[at + 1..next], is_vtt),
            None => &lines[at + 1..],
        };
        let body = if is_vtt { before_other_blocks(body) } else { body };
        match times_of(lines[at]) {
            Some((start, end)) => {
                parsed.cues.push(Cue { start, end, text: markup::strip_html(&body.join("\n")) })
            }
            None => parsed.skipped_lines.push(at + 1),
        }
    }
    parsed
}

fn times_of(line: &str) -> Option<(f64, f64)> {
    let times = TIMING.captures(line)?;
    Some((clock::parse(&times[1]).ok()?, clock::parse(&times[2]).ok()?))
}

/// Drops the number or name that belongs to the next cue. A cue that only says "42" is kept.
fn without_next_label<'a>(body: &'a [&'a str], is_vtt: bool) -> &'a [&'a str] {
    let is_blank = |line: &&str| line.trim().is_empty();
    let Some(last) = body.iter().rposition(|line| !is_blank(line)) else { return body };
    let is_number = body[last].trim().bytes().all(|byte| byte.is_ascii_digit());
    let touches_timing = last + 1 == body.len();
    let stands_apart = last > 0 && is_blank(&body[last - 1]);
    let is_label = match is_number {
        true => stands_apart || (touches_timing && last > 0),
        false => is_vtt && touches_timing && last > 0 && body[last - 1].is_empty(),
    };
    if is_label { &body[..last] } else { body }
}

fn before_other_blocks<'a>(body: &'a [&'a str]) -> &'a [&'a str] {
    let opens_block = |line: &str| {
        matches!(line.split_whitespace().next(), Some("NOTE" | "STYLE" | "REGION" | "WEBVTT"))
    };
    let block = body.windows(2).position(|pair| pair[0].trim().is_empty() && opens_block(pair[1]));
    &body[..block.unwrap_or(body.len())]
}
