//! Cues as one line of text, since their sentences break across lines and cues anywhere.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::folding::{Folded, Leniency};
use crate::text::Cue;
use crate::text::sentences::{PAUSE_SECONDS, widened};

/// How far past its first cue a match may run. Without a bound, `a.*b` would match the whole film.
const REACH_BYTES: usize = 300;
/// How much of a long cue is kept on each side of a match, and how far a sentence is then followed.
const CONTEXT_BYTES: usize = 400;

pub struct Joined {
    pub text: String,
    /// Where each cue lies in `text`.
    cues: Vec<Range<usize>>,
    /// Each run of cues between two pauses, in `text`.
    runs: Vec<Range<usize>>,
    /// For each leniency.
    folded: [OnceLock<Folded>; 3],
}

impl Joined {
    pub fn new(cues: &[Cue]) -> Self {
        let mut text = String::new();
        let mut place = |cue: &Cue| {
            let (start, line) = (text.len(), cue.text.replace('\n', " "));
            match line.is_ascii() {
                true => text.push_str(&line),
                false => text.extend(line.nfc()),
            }
            text.push(' ');
            start..text.len() - 1
        };
        let runs = cues.chunk_by(|cue, next| next.start - cue.end <= PAUSE_SECONDS);
        let runs: Vec<Vec<_>> = runs.map(|run| run.iter().map(&mut place).collect()).collect();
        let cues = runs.concat();
        let runs = runs.iter().map(|run| run[0].start..run[run.len() - 1].end).collect();
        Self { text, cues, runs, folded: Default::default() }
    }

    pub fn folded(&self, leniency: Leniency) -> &Folded {
        self.folded[leniency as usize].get_or_init(|| Folded::new(&self.text, leniency))
    }

    pub fn cue_at(&self, byte: usize) -> usize {
        self.cues.partition_point(|cue| cue.start <= byte) - 1
    }

    /// The text of the cues that hold `hit`, widened to whole sentences.
    pub fn context_of(&self, hit: &Range<usize>) -> &str {
        let holding = |spans: &[Range<usize>]| {
            let at = |byte| &spans[spans.partition_point(|span| span.start <= byte) - 1];
            at(hit.start).start..at(hit.end - 1).end
        };
        let near = |bytes: &Range<usize>, bounds: &Range<usize>| {
            let start = bytes.start.saturating_sub(CONTEXT_BYTES).max(bounds.start);
            let end = (bytes.end + CONTEXT_BYTES).min(bounds.end);
            self.text.ceil_char_boundary(start)..self.text.ceil_char_boundary(end)
        };
        let (part, run) = (near(hit, &holding(&self.cues)), holding(&self.runs));
        let reach = near(&part, &run);
        let is_edge = [reach.start == run.start, reach.end == run.end];
        self.text[widened(&self.text, part, reach, is_edge)].trim()
    }

    pub fn find_phrases(
        &self,
        phrases: &[String],
        leniency: Leniency,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Vec<Range<usize>>> {
        let needles = phrases.iter().map(|phrase| Folded::new(phrase, leniency).text);
        let mut hits = Vec::new();
        for needle in needles.filter(|needle| !needle.is_empty()).collect::<BTreeSet<_>>() {
            go_on()?;
            hits.extend(self.folded(leniency).find(&needle, &self.text));
        }
        Ok(hits)
    }

    /// Each match lies within as few cues as it can.
    pub fn find_regex(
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
