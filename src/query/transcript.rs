//! What is said when.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::span::Span;
use super::supervisor::Supervisor;
use crate::base::clock;
use crate::base::text::abbreviate;
use crate::text::Cue;
use crate::text::passages::text_of;
use crate::text::phrase::{self, Transcript};

const DIGEST_LINE_CHARACTERS: usize = 200;

/// One match of a phrase or regex.
pub struct Mention<'a> {
    /// That of the cues which hold it.
    pub span: Span,
    pub text: &'a str,
    /// All the text of those cues.
    pub context: &'a str,
    cues: RangeInclusive<usize>,
}

pub fn cues_within(cues: &[Cue], range: Span) -> Vec<&Cue> {
    cues.iter().filter(|cue| range.overlaps((cue.start, cue.end).into())).collect()
}

/// In order.
pub fn mentions<'a>(
    transcript: &'a Transcript,
    pattern: &str,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Mention<'a>>> {
    let found = transcript.find(&phrase::compile(pattern)?, || supervisor.go_on())?;
    let mentions = found.into_iter().map(|found| Mention {
        span: span_of(&transcript.cues()[found.cues.clone()]),
        text: found.text,
        context: found.context,
        cues: found.cues,
    });
    Ok(mentions.collect())
}

/// The cues that hold any part of a match, each once.
pub fn matching_cues<'a>(
    transcript: &'a Transcript,
    pattern: &str,
    supervisor: &dyn Supervisor,
) -> Result<Vec<&'a Cue>> {
    let found = mentions(transcript, pattern, supervisor)?;
    let mut touched: Vec<usize> = found.into_iter().flat_map(|mention| mention.cues).collect();
    touched.dedup();
    Ok(touched.into_iter().map(|at| &transcript.cues()[at]).collect())
}

/// Timed lines, each of which opens an equal share of the cues.
pub fn digest(cues: &[Cue], max_lines: usize) -> String {
    let count = max_lines.min(cues.len());
    let line = |nth: usize| {
        let group = &cues[nth * cues.len() / count..(nth + 1) * cues.len() / count];
        let text = abbreviate(&text_of(group), DIGEST_LINE_CHARACTERS);
        format!("[{}] {text}", clock::format(group[0].start))
    };
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

/// Of one cue or more. Cues may overlap, so the last need not end last.
pub(super) fn span_of(cues: &[Cue]) -> Span {
    Span { start: cues[0].start, end: cues.iter().map(|cue| cue.end).fold(0.0, f64::max) }
}
