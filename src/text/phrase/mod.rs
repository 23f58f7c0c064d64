//! Matching a pattern against subtitles, whose sentences break across lines and cues anywhere.

mod folding;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use self::folding::{Folded, Leniency};
use crate::text::Cue;

pub const MAX_PATTERN_BYTES: usize = 10_000;
pub const MAX_COMPILED_BYTES: usize = 4 << 20;
/// How far past its first cue a match may run. Without a bound, `a.*b` would match the whole film.
const REACH_BYTES: usize = 300;

/// Regex syntax that no sentence has. A `$` has to end a phrase to count, and a `|` to be bracketed.
static REGEX_SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\\\[{*^]|\$($|[|)])|\(\?|\(.*\|").expect("a valid pattern"));
/// Sentences that would be misread as regexes: `who?` would find every "wh", and `[music]` every
/// "m". A closing `s?` is left to mean an optional plural.
static PLAIN_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[^\\\[{*^|]*([\pL\pN--sS]\?+\s*$|(^|\s)\[[\pL ]{2,}\](\s[^\\\[{*^|]*)?$)")
        .expect("a valid pattern")
});

/// Every reading of what was asked for. All of them ignore case.
pub struct Pattern {
    /// Its meaning as a regex, if it has one, and the text itself.
    regex: Regex,
    /// Its meaning as one phrase or as several, `this|or that`.
    phrases: Vec<String>,
}

pub fn compile(pattern: &str) -> Result<Pattern> {
    ensure!(!pattern.trim().is_empty(), "`pattern` is empty");
    ensure!(
        pattern.len() <= MAX_PATTERN_BYTES,
        "`pattern` is past the limit of {MAX_PATTERN_BYTES} bytes"
    );
    let pattern: String = pattern.replace(['\n', '\r'], " ").nfc().collect();
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).case_insensitive(true).size_limit(MAX_COMPILED_BYTES).build()
    };
    let too_large = "`pattern` is past the size limit for a regex; simplify it";
    let is_regex = match build(&pattern) {
        Ok(_) => !PLAIN_SYNTAX.is_match(&pattern),
        Err(regex::Error::CompiledTooBig(_)) => bail!(too_large),
        Err(_) => false,
    };
    let literal = regex::escape(&pattern);
    let readings = if is_regex { format!("(?:{pattern})|{literal}") } else { literal };
    let phrases = match is_regex {
        true if REGEX_SYNTAX.is_match(&pattern) => Vec::new(),
        true => pattern.split('|').map(str::to_owned).collect(),
        false => vec![pattern],
    };
    Ok(Pattern { regex: build(&readings).or_else(|_| bail!(too_large))?, phrases })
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
            text.extend(cue.text.replace('\n', " ").nfc());
            text.push(' ');
            start..text.len() - 1
        };
        let cues = cues.iter().map(&mut place).collect();
        Self { text, cues }
    }

    /// Every match, in order. Other spellings count only if the one that was typed is nowhere, so
    /// that `well` does not also find "we'll". `go_on` is asked often.
    pub fn find(
        &self,
        pattern: &Pattern,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Vec<Found<'_>>> {
        let mut hits = self.find_regex(&pattern.regex, &go_on)?;
        hits.extend(self.find_phrases(&pattern.phrases, Leniency::Form, &go_on)?);
        if hits.is_empty() {
            hits = self.find_phrases(&pattern.phrases, Leniency::Spelling, &go_on)?;
        }
        hits.sort_by_key(|hit| hit.start);
        hits.dedup_by(|next, kept| next.start < kept.end);
        let cue_at = |byte: usize| self.cues.partition_point(|cue| cue.start <= byte) - 1;
        let describe = |hit: Range<usize>| {
            let (first, last) = (cue_at(hit.start), cue_at(hit.end - 1));
            let context = &self.text[self.cues[first].start..self.cues[last].end];
            Found { cues: first..=last, text: &self.text[hit], context }
        };
        Ok(hits.into_iter().map(describe).collect())
    }

    fn find_phrases(
        &self,
        phrases: &[String],
        leniency: Leniency,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Vec<Range<usize>>> {
        let needles = phrases.iter().map(|phrase| Folded::new(phrase, leniency).text);
        let folded = LazyCell::new(|| Folded::new(&self.text, leniency));
        let mut hits = Vec::new();
        for needle in needles.filter(|needle| !needle.is_empty()).collect::<BTreeSet<_>>() {
            go_on()?;
            hits.extend(folded.find(&needle, &self.text));
        }
        Ok(hits)
    }

    /// Each match lies within as few cues as it can.
    fn find_regex(
        &self,
        regex: &Regex,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Vec<Range<usize>>> {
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
                let Some((_, hit)) = narrower.filter_map(within).find(starts_no_later).or(widest)
                else {
                    break;
                };
                position = self.text.ceil_char_boundary(hit.end.max(hit.start + 1));
                if !hit.is_empty() {
                    found.push(hit);
                }
            }
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests;
