//! Finding a query's words in subtitles. No model is needed, so a thousand videos take a moment.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use super::folding::{Folded, Leniency};
use crate::base::Logistic;
use crate::text::Cue;

/// The score of all the keywords, if they are not the query word for word.
const SCATTERED: f32 = 0.9;
/// A match has more than this share of the keywords, and a good one has at least the next.
const SOME: f32 = 0.5;
const MOST: f32 = 0.75;
/// How many other words may lie among those of a match, besides the query's own length.
const SLACK_WORDS: usize = 8;
const PAUSE_SECONDS: f64 = 10.0;

const FILLERS: &str = "a about an and are as at be by did do does for from had has have he her his how i in is \
    it its of on or our she that the their they this to was we were what when where which who why with you your";

/// A word, less its ending, as a number. So the words of a whole library fit in memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stem(u64);

impl Stem {
    /// A final `s` is dropped, which makes most plurals and possessives equal to their word.
    pub(super) fn of(word: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher
            .write(word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).as_bytes());
        Self(hasher.finish())
    }
}

pub struct Keywords {
    words: Vec<Stem>,
    /// What is not a filler, each once. In a script without spaces, one is a run of characters.
    keywords: BTreeSet<Vec<Stem>>,
}

pub struct KeywordMatch {
    pub cues: Range<usize>,
    /// 1 for the query word for word.
    pub score: f32,
}

impl Keywords {
    pub fn new(query: &str) -> Self {
        let fillers = stems(FILLERS);
        let pieces =
            query.split(|c: char| c.is_whitespace() || ",;/-、，。".contains(c)).map(stems);
        let keywords = pieces.filter(|piece| !piece.iter().all(|word| fillers.contains(word)));
        Self { words: stems(query), keywords: keywords.collect() }
    }

    /// That a match of this score is what was sought. A short query is also said by chance. The
    /// slopes are a judgement, which puts a quotation above any picture and one word below a sure one.
    pub fn probability(&self, score: f32) -> f32 {
        let is_distinctive = self.keywords.len() > 1 || self.words.len() > 2;
        let slope = if is_distinctive { 25.0 } else { 6.0 };
        Logistic { midpoint: SCATTERED * MOST, slope }.probability(score)
    }

    /// The scores of the matches in `spoken`, as if it had no pauses and each word were a cue.
    pub fn scores_in(&self, spoken: &[Stem]) -> Vec<f32> {
        let (mut scores, mut end) = (Vec::<f32>::new(), 0);
        for (at, length, score) in self.openings(spoken) {
            match scores.last_mut().filter(|_| at < end) {
                Some(last) => *last = last.max(score),
                None => scores.push(score),
            }
            end = at + length;
        }
        scores
    }

    /// Matches that share no cue, best first. Each of the `spoken` words comes with its cue.
    pub(super) fn matches(&self, spoken: &[(Stem, usize)], cues: &[Cue]) -> Vec<KeywordMatch> {
        let is_close = |&(_, before): &(Stem, usize), &(_, after): &(Stem, usize)| {
            (before..after).all(|cue| cues[cue + 1].start - cues[cue].end <= PAUSE_SECONDS)
        };
        let mut passages = Vec::new();
        for run in spoken.chunk_by(is_close) {
            let stems: Vec<Stem> = run.iter().map(|&(stem, _)| stem).collect();
            passages.extend(self.openings(&stems).map(|(at, length, score)| KeywordMatch {
                cues: run[at].1..run[at + length - 1].1 + 1,
                score,
            }));
        }
        passages.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.cues.len().cmp(&b.cues.len())));
        let mut taken = BTreeSet::new();
        passages.retain(|passage| {
            let is_free = taken.range(passage.cues.clone()).next().is_none();
            taken.extend(passage.cues.clone().filter(|_| is_free));
            is_free
        });
        passages
    }

    /// The first word, the length and the score of every match.
    fn openings(&self, spoken: &[Stem]) -> impl Iterator<Item = (usize, usize, f32)> {
        // Two bits for each word that may open a match rule out most others at a glance.
        let bits = |stem: &Stem| 1_u64 << (stem.0 % 64) | 1 << (stem.0 >> 58);
        let firsts = self.keywords.iter().chain([&self.words]).filter_map(|words| words.first());
        let openers = firsts.fold(0, |all, stem| all | bits(stem));
        let starts = spoken.iter().enumerate().filter(move |(_, stem)| bits(stem) & !openers == 0);
        starts.filter_map(|(at, _)| {
            self.opening(&spoken[at..]).map(|(length, score)| (at, length, score))
        })
    }

    /// The length and the score of the match that starts at the first of these words.
    fn opening(&self, spoken: &[Stem]) -> Option<(usize, f32)> {
        let is_at =
            |at: usize, words: &[Stem]| !words.is_empty() && spoken[at..].starts_with(words);
        if is_at(0, &self.words) {
            return Some((self.words.len(), 1.0));
        }
        self.keywords.iter().find(|keyword| is_at(0, keyword))?;
        let reach = spoken.len().min(self.words.len() + SLACK_WORDS);
        let end_of =
            |keyword: &Vec<Stem>| Some((0..reach).find(|&at| is_at(at, keyword))? + keyword.len());
        let found: Vec<usize> = self.keywords.iter().filter_map(end_of).collect();
        let share = found.len() as f32 / self.keywords.len() as f32;
        (share > SOME).then_some((*found.iter().max()?, SCATTERED * share))
    }
}

fn stems(text: &str) -> Vec<Stem> {
    Folded::new(text, Leniency::Words).words().map(|(word, _)| Stem::of(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::phrase::Transcript;

    fn find(query: &str) -> Vec<(Range<usize>, f32)> {
        let lines = [
            (0.0, "The pilot forgot"),
            (2.0, "the\nladder."),
            (4.0, "Don’t go to the CAFÉ!"),
            (6.0, "東京に行きます"),
            (8.0, "Ladders, says the pilot"),
            (60.0, "overslept"),
        ];
        let cues = lines.map(|(start, text)| Cue { start, end: start + 2.0, text: text.into() });
        let found = Transcript::new(cues.into()).rank(&Keywords::new(query)).into_iter();
        found.map(|passage| (passage.cues, (passage.score * 100.0).round())).collect()
    }

    #[test]
    fn a_quotation_runs_across_cues_and_beats_its_scattered_words() {
        assert_eq!(find("pilot forgot the ladder"), [(0..2, 100.0), (4..5, 60.0)]);
        assert_eq!(find("a ladder for the pilot"), [(4..5, 90.0), (0..2, 90.0)]);
    }

    #[test]
    fn case_accents_and_punctuation_do_not_matter() {
        for query in ["don't go", "dont go", "cafe", "cafe\u{301}", "(café)", "to the"] {
            assert_eq!(find(query), [(2..3, 100.0)], "{query}");
        }
        assert_eq!(find("東京"), [(3..4, 100.0)]);
        assert_eq!(find("行きます 東京"), [(3..4, 90.0)]);
    }

    #[test]
    fn fillers_parts_of_words_and_words_far_apart_are_no_match() {
        for query in ["the zebra", "lad", "pilot overslept", "?!", "of the", "京東"] {
            assert_eq!(find(query), [], "{query}");
        }
    }
}
