//! Runs of cues that are long enough to mean something.

use std::ops::Range;

use super::Cue;

/// A passage takes cues until a sentence ends, a pause comes, or it has this many words.
const ENOUGH_WORDS: usize = 6;
const PAUSE_SECONDS: f64 = 2.0;

/// The one that opens with the cue `first`. Every cue opens one, because sentences begin anywhere in
/// subtitles that have no punctuation. The `passages` track holds a vector for each.
pub fn passage(cues: &[Cue], first: usize) -> Range<usize> {
    let mut words = 0;
    let last = (first..cues.len()).find(|&at| {
        words += cues[at].text.split_whitespace().count().max(1);
        let is_pause =
            cues.get(at + 1).is_none_or(|next| next.start - cues[at].end > PAUSE_SECONDS);
        words >= ENOUGH_WORDS || is_pause || cues[at].text.ends_with(['.', '?', '!', '。'])
    });
    first..last.unwrap_or(first) + 1
}

pub fn passage_texts(cues: &[Cue]) -> Vec<String> {
    (0..cues.len()).map(|first| text_of(&cues[passage(cues, first)])).collect()
}

/// On one line.
pub fn text_of(cues: &[Cue]) -> String {
    cues.iter().map(|cue| cue.text.replace('\n', " ")).collect::<Vec<_>>().join(" ")
}
