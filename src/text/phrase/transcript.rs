//! Cues that can be searched.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use anyhow::Result;

use super::folding::Leniency;
use super::joined::Joined;
use super::keywords::{KeywordMatch, Keywords, Stem};
use super::misread;
use super::pattern::Pattern;
use crate::text::Cue;

/// It keeps what its first search prepares.
pub struct Transcript {
    cues: Vec<Cue>,
    joined: OnceLock<Joined>,
}

pub struct Found<'a> {
    pub cues: RangeInclusive<usize>,
    pub text: &'a str,
    /// The text of those cues, widened to whole sentences.
    pub context: &'a str,
}

impl Transcript {
    pub fn new(cues: Vec<Cue>) -> Self {
        Self { cues, joined: OnceLock::new() }
    }

    pub fn cues(&self) -> &[Cue] {
        &self.cues
    }

    /// Every match, in order. Other spellings count only if the one that was typed is nowhere, so
    /// that `well` does not also find "we'll". `go_on` is asked often.
    pub fn find(
        &self,
        pattern: &Pattern,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Vec<Found<'_>>> {
        let joined = self.joined();
        let mut hits = joined.find_regex(&pattern.regex, &go_on)?;
        hits.extend(joined.find_phrases(pattern.phrases(), Leniency::Form, &go_on)?);
        if hits.is_empty() {
            hits = joined.find_phrases(pattern.phrases(), Leniency::Spelling, &go_on)?;
        }
        hits.sort_by_key(|hit| hit.start);
        hits.dedup_by(|next, kept| next.start < kept.end);
        let describe = |hit: Range<usize>| {
            let cues = joined.cue_at(hit.start)..=joined.cue_at(hit.end - 1);
            Found { context: joined.context_of(&hit), text: &joined.text[hit], cues }
        };
        Ok(hits.into_iter().map(describe).collect())
    }

    /// The runs of cues that hold a plain phrase but for its spacing and one letter, in order.
    pub fn find_misread(&self, phrase: &str) -> Vec<RangeInclusive<usize>> {
        let joined = self.joined();
        let (words, bytes): (Vec<_>, Vec<_>) = joined.folded(Leniency::Words).words().unzip();
        let cues =
            |run: Range<usize>| joined.cue_at(bytes[run.start])..=joined.cue_at(bytes[run.end - 1]);
        misread::runs_like(phrase, &words).into_iter().map(cues).collect()
    }

    /// Runs of cues that hold most of the keywords. They share no cue, and the best come first.
    pub fn rank(&self, keywords: &Keywords) -> Vec<KeywordMatch> {
        let joined = self.joined();
        let words = joined.folded(Leniency::Words).words();
        let spoken: Vec<_> =
            words.map(|(word, byte)| (Stem::of(word), joined.cue_at(byte))).collect();
        keywords.matches(&spoken, &self.cues)
    }

    /// All its words, for [`Keywords::scores_in`].
    pub fn stems(&self) -> Box<[Stem]> {
        self.joined().folded(Leniency::Words).words().map(|(word, _)| Stem::of(word)).collect()
    }

    fn joined(&self) -> &Joined {
        self.joined.get_or_init(|| Joined::new(&self.cues))
    }
}
