//! SRT and WebVTT. Both are a line of times followed by text, and files mix their conventions,
//! so one parser keyed on the timing lines reads both.

use std::sync::LazyLock;

use regex::Regex;

use super::markup;
use super::parsed::Parsed;
use crate::base::clock;
use crate::text::Cue;

/// Machine translation leaves spaces and wide punctuation in the times, and some converters put a
/// colon before the milliseconds.
static TIMING: LazyLock<Regex> = LazyLock::new(|| {
    let field = r"[0-9]+[:：]\s?";
    let time =
        format!(r"((?:{field}){{3}}[0-9]{{3}}|(?:{field}){{1,2}}[0-9]+(?:[.,，]\s?[0-9]+)?)");
    let arrow = r"(?:[-–—][-–—\s]*(?:>|&gt;)|→)";
    Regex::new(&format!(r"^\s*(?:[0-9]+\s+)?{time}\s*{arrow}\s*{time}(?:\s|$)"))
        .expect("a valid pattern")
});

/// A line that was meant as a timing line, whether or not it can be read.
static ATTEMPTED_TIMING: LazyLock<Regex> = LazyLock::new(|| {
    let arrow = r"^[\s0-9:.,;-]*[0-9]:[0-9]\S*\s*-+>|-->\s*[0-9]+:[0-9]";
    let no_arrow = r"^\s*[0-9]+:[0-9]{2}:[0-9]{2}[.,][0-9]{3}[\s0-9:.,;>=–—-]*$";
    Regex::new(&format!("{arrow}|{no_arrow}")).expect("a valid pattern")
});

pub(super) fn parse(text: &str) -> Parsed {
    let is_vtt = text.trim_start().starts_with("WEBVTT");
    // Joined files carry a byte-order mark at each seam, and right-to-left ones direction marks.
    let lines: Vec<&str> =
        text.lines().map(|line| line.trim_matches(markup::is_invisible)).collect();
    let is_timing =
        |&at: &usize| TIMING.is_match(lines[at]) || ATTEMPTED_TIMING.is_match(lines[at]);
    let timings: Vec<usize> = (0..lines.len()).filter(is_timing).collect();

    let mut parsed = Parsed::default();
    for (nth, &at) in timings.iter().enumerate() {
        let label = at.checked_sub(1).and_then(|above| number(lines[above]));
        let next_label = label.and_then(|label| label.checked_add(1));
        let mut body = match timings.get(nth + 1) {
            Some(&next) => without_next_label(&lines[at + 1..next], next_label, is_vtt),
            None => &lines[at + 1..],
        };
        // The next cue's number without its times: the line is lost, or the file is cut short.
        let is_orphan = |pair: &[&str]| {
            pair[0].trim().is_empty() && next_label.is_some() && number(pair[1]) == next_label
        };
        let orphan = body.windows(2).skip(1).position(is_orphan).map(|blank| blank + 2);
        body = &body[..orphan.unwrap_or(body.len())];
        body = if is_vtt { before_other_blocks(body) } else { body };
        match times_of(lines[at]) {
            Some((start, end)) => {
                parsed.cues.push(Cue { start, end, text: markup::strip_html(&body.join("\n")) })
            }
            None => parsed.skipped_lines.push(at + 1),
        }
        parsed.skipped_lines.extend(orphan.map(|line| at + 3 + line));
    }
    parsed
}

fn times_of(line: &str) -> Option<(f64, f64)> {
    let times = TIMING.captures(line)?;
    Some((seconds(&times[1])?, seconds(&times[2])?))
}

fn seconds(time: &str) -> Option<f64> {
    let time = time.replace(char::is_whitespace, "").replace('：', ":").replace('，', ",");
    match time.rsplit_once(':').filter(|_| time.matches(':').count() == 3) {
        Some((whole, milliseconds)) => clock::parse(&format!("{whole}.{milliseconds}")).ok(),
        None => clock::parse(&time).ok(),
    }
}

fn number(line: &str) -> Option<u64> {
    line.trim().parse().ok()
}

/// Drops the number or name that belongs to the next cue. A cue that only says "42" is kept.
fn without_next_label<'a>(
    body: &'a [&'a str],
    expected: Option<u64>,
    is_vtt: bool,
) -> &'a [&'a str] {
    let is_blank = |line: &&str| line.trim().is_empty();
    let Some(last) = body.iter().rposition(|line| !is_blank(line)) else { return body };
    let touches_timing = last + 1 == body.len();
    let stands_apart = last > 0 && is_blank(&body[last - 1]);
    let is_label = match number(body[last]) {
        Some(found) => stands_apart || (touches_timing && (last > 0 || expected == Some(found))),
        None => is_vtt && touches_timing && last > 0 && body[last - 1].is_empty(),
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
