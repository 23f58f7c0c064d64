//! The names that a transcript should spell rightly: those that the user gives, and those on screen.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use crate::text::Cue;

/// Whisper reads at most 223 tokens before a window, and a name takes one for two or three bytes.
const MAX_BYTES: usize = 400;
/// A slide's words are spoken also a while before it comes, and after it goes.
const SCREEN_REACH_SECONDS: f64 = 30.0;
const MAX_SCREEN_WORDS: usize = 8;
const WORD_LETTERS: RangeInclusive<usize> = 3..=24;
/// A name may be heard as this many words.
const MAX_PARTS: usize = 3;
/// The share of its letters that a misheard name keeps.
const LEAST_LIKENESS: f64 = 0.5;

/// Names and terms, as they are written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Vocabulary(Vec<String>);

impl Vocabulary {
    /// `list` has commas or line ends between the names.
    pub fn parse(list: &str) -> Result<Self> {
        let names = list.split([',', '，', '、', '\n']).filter(|name| !letters(name).is_empty());
        let tidy = |name: &str| name.split_whitespace().collect::<Vec<_>>().join(" ");
        let vocabulary = Self(names.map(tidy).collect());
        let length = vocabulary.list().map_or(0, |list| list.len());
        ensure!(
            length <= MAX_BYTES,
            "the vocabulary has {length} bytes, past the limit of {MAX_BYTES}; keep the names that are misheard"
        );
        Ok(vocabulary)
    }

    /// As [`Self::parse`] reads it, if there are any names.
    pub fn list(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.join(", "))
    }

    /// Whether `text` is only two or more of the names, as when a model reads its prompt back.
    pub(super) fn is_echoed_by(&self, text: &str) -> bool {
        let (said, names) = (letters(text), Vec::from_iter(self.0.iter().map(|own| letters(own))));
        !said.is_empty() && !names.contains(&said) && {
            let rest = names.iter().fold(said, |rest, name| rest.replace(name, ""));
            rest.is_empty()
        }
    }
}

#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub vocabulary: &'a Vocabulary,
    /// The lines of screen text. They never leave this machine.
    pub screen: &'a [Cue],
}

impl Hints<'_> {
    /// The names to prompt with for a window that was `heard` thus without any. Of the words on
    /// screen, only those count that are not `is_common`, and that something heard resembles.
    pub(super) fn names(
        &self,
        heard: &str,
        (start, end): (f64, f64),
        is_common: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let words: Vec<String> = words_of(heard).map(letters).collect();
        let runs = (1..=MAX_PARTS).flat_map(|parts| words.windows(parts).map(<[String]>::concat));
        let runs: Vec<String> = runs.collect();
        let is_near = |line: &&Cue| {
            line.start < end + SCREEN_REACH_SECONDS && line.end > start - SCREEN_REACH_SECONDS
        };
        let lines = self.screen.iter().filter(is_near);
        let mut written: Vec<&str> = lines.flat_map(|line| words_of(&line.text)).collect();
        written.retain(|word| {
            word.contains(char::is_uppercase) && WORD_LETTERS.contains(&word.chars().count())
        });
        written.sort_by_cached_key(|word| letters(word));
        written.dedup_by_key(|word| letters(word));
        let likeness = |word: &str| {
            let word = letters(word);
            runs.iter().map(|run| strsim::normalized_levenshtein(run, &word)).fold(0.0, f64::max)
        };
        let mut misheard: Vec<(f64, &str)> = (written.into_iter())
            .filter(|word| !words.contains(&letters(word)) && !is_common(word))
            .map(|word| (likeness(word), word))
            .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
            .collect();
        misheard.sort_by(|a, b| b.0.total_cmp(&a.0));
        let on_screen = misheard.into_iter().take(MAX_SCREEN_WORDS).map(|(_, word)| word.into());
        on_screen.chain(self.vocabulary.0.iter().cloned()).collect()
    }
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// In lower case, with the digits.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
