//! Matching a pattern against subtitles, whose sentences break across lines and cues anywhere.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail, ensure};
use regex::{Regex, RegexBuilder};

use crate::subtitles::Cue;

pub const MAX_PATTERN_BYTES: usize = 10_000;
pub const MAX_COMPILED_BYTES: usize = 4 << 20;
/// How far past its first cue a match may run. Without a bound, `a.*b` would match the whole film.
const REACH_BYTES: usize = 300;

/// Ignores case. Besides its meaning as a regex, if it has one, the pattern matches itself; and one
/// that reads as a plain phrase matches its words whatever punctuation lies between them.
pub fn compile(pattern: &str) -> Result<Regex> {
    let pattern = pattern.replace(['\n', '\r'], " ");
    ensure!(!pattern.trim().is_empty(), "`pattern` is empty");
    ensure!(
        pattern.len() <= MAX_PATTERN_BYTES,
        "`pattern` is past the limit of {MAX_PATTERN_BYTES} bytes"
    );
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build()
    };
    let too_large = "`pattern` is past the size limit for a regex; simplify it";
    let mut readings = vec![regex::escape(&pattern)];
    match build(&pattern) {
        Ok(_) => readings.insert(0, format!("(?:{pattern})")),
        Err(regex::Error::CompiledTooBig(_)) => bail!(too_large),
        Err(_) => {}
    }
    let words: Vec<&str> = pattern.split(is_separator).filter(|word| !word.is_empty()).collect();
    if !words.is_empty() && !pattern.contains(['\\', '|', '[', '{', '*', '+', '^', '$']) {
        let words: Vec<String> = words.into_iter().map(regex::escape).collect();
        readings.push(words.join(r"[ [:punct:]\x{2010}-\x{2027}«»¡¿、。，！？]+"));
    }
    build(&readings.join("|")).or_else(|_| bail!(too_large))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace()
        || c.is_ascii_punctuation()
        || matches!(
            c,
            '\u{2010}'..='\u{2027}' | '«' | '»' | '¡' | '¿' | '、' | '。' | '，' | '！' | '？'
        )
}

/// All the cues as one line of text.
pub struct Transcript {
    text: String,
    /// Where each cue lies in `text`.
    cues: Vec<Range<usize>>,
}

pub struct Found<'a> {
    pub cues: RangeInclusive<usize>,
    pub text: &'a str,
    /// All the text of those cues.
    pub context: &'a str,
}

impl Transcript {
    pub fn new(cues: &[Cue]) -> Self {
        let mut text = String::new();
        let mut place = |cue: &Cue| {
            let start = text.len();
            text.push_str(&cue.text.replace('\n', " "));
            text.push(' ');
            start..text.len() - 1
        };
        let cues = cues.iter().map(&mut place).collect();
        Self { text, cues }
    }

    /// Every match, each within as few cues as it can be. `go_on` is asked at each cue.
    pub fn find(&self, regex: &Regex, go_on: impl Fn() -> Result<()>) -> Result<Vec<Found<'_>>> {
        let mut found = Vec::new();
        let mut position = 0;
        for (first, cue) in self.cues.iter().enumerate() {
            let furthest =
                self.cues.partition_point(|next| next.start <= cue.end + REACH_BYTES) - 1;
            position = position.max(cue.start);
            while position < cue.end {
                go_on()?;
                let within = |last: usize| {
                    let hit = regex.find_at(
                        &self.text[cue.start..self.cues[last].end],
                        position - cue.start,
                    )?;
                    Some((last, cue.start + hit.start()..cue.start + hit.end()))
                        .filter(|(_, hit)| hit.start < cue.end)
                };
                let widest = within(furthest);
                let narrower =
                    if widest.is_some() { first..furthest } else { first..furthest.min(first + 1) };
                let starts_no_later = |(_, hit): &(usize, Range<usize>)| {
                    widest.as_ref().is_none_or(|(_, wide)| hit.start <= wide.start)
                };
                let Some((last, hit)) =
                    narrower.filter_map(within).find(starts_no_later).or(widest)
                else {
                    break;
                };
                position = self.text.ceil_char_boundary(hit.end.max(hit.start + 1));
                if !hit.is_empty() {
                    let last = first
                        + self.cues[first + 1..=last].partition_point(|next| next.start < hit.end);
                    found.push(Found {
                        cues: first..=last,
                        text: &self.text[hit],
                        context: &self.text[cue.start..self.cues[last].end],
                    });
                }
            }
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str) -> Vec<(usize, usize, String)> {
        let lines = [
            "The pilot forgot",
            "the\nladder.",
            "Don’t, I said!",
            "It costs $5 (or so",
            "the pilot left",
        ];
        let transcript =
            Transcript::new(&lines.map(|text| Cue { start: 0.0, end: 0.0, text: text.into() }));
        let found = transcript.find(&compile(pattern).unwrap(), || Ok(())).unwrap();
        found
            .iter()
            .map(|found| (*found.cues.start(), *found.cues.end(), found.text.to_owned()))
            .collect()
    }

    #[test]
    fn matches_run_across_lines_and_cues() {
        assert_eq!(find("FORGOT the ladder"), [(0, 1, "forgot the ladder".into())]);
        assert_eq!(
            find(r"pilot \w+"),
            [(0, 0, "pilot forgot".into()), (4, 4, "pilot left".into())]
        );
    }

    #[test]
    fn a_greedy_pattern_takes_no_more_cues_than_it_needs() {
        assert_eq!(find("pilot.*the"), [(0, 1, "pilot forgot the".into())]);
        assert_eq!(find("forgot$"), [(0, 0, "forgot".into())]);
    }

    #[test]
    fn text_is_found_as_it_was_typed() {
        assert_eq!(find("$5 (or"), [(3, 3, "$5 (or".into())]);
        assert_eq!(find("don't I said?"), [(2, 2, "Don’t, I said".into())]);
        assert_eq!(find(r"\d{2}"), []);
        assert_eq!(find("x*"), []);
    }
}
