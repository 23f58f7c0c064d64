//! The sentences of the speech, and where their subject changes.

use std::sync::LazyLock;

use regex::Regex;

use super::boundaries::Change;
use crate::base::letters::is_unspaced;
use crate::base::vector::dot;
use crate::text::Cue;
use crate::text::sentences::sentences;

/// A shorter sentence, such as "Yes, I see.", has no subject.
const FEWEST_WORDS: usize = 4;
/// The contrast between two subjects that have nothing to do with each other.
const FULL_CONTRAST: f32 = 0.16;
/// What chance gives, divided by the number of sentences on the shorter side.
const NOISE: f32 = 0.1;

pub struct Sentence {
    pub cue: Cue,
    pub meaning: Vec<f32>,
}

/// A word of a script without spaces has about two characters.
pub fn word_count(text: &str) -> usize {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.count().max(text.chars().filter(|&c| is_unspaced(c)).count() / 2)
}

/// Without notes on the sound, such as `[music]`, and without short ones unless all are.
pub fn spoken_sentences(cues: &[Cue]) -> Vec<Cue> {
    static NOTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[[^\]]*\]|^\s*[(*][^)*]*[)*]|[♪♫]|>>").expect("a valid pattern")
    });
    let bare = |cue: &Cue| Cue { text: NOTE.replace_all(&cue.text, " ").into_owned(), ..*cue };
    let mut all = sentences(&Vec::from_iter(cues.iter().map(bare)));
    let longest = all.iter().map(|sentence| word_count(&sentence.text)).max().unwrap_or(0);
    all.retain(|sentence| word_count(&sentence.text) >= longest.clamp(1, FEWEST_WORDS));
    all
}

/// As in TextTiling, the sentences before each gap are compared with those after it. A subject
/// changes where each side is more like itself than like the other, and more so than nearby.
pub fn changes(sentences: &[Sentence], chapters: usize) -> Vec<Change> {
    let reach = (sentences.len() / chapters / 2).clamp(3, 15);
    let contrast = |gap: usize| {
        let before = &sentences[gap.saturating_sub(reach)..gap];
        let after = &sentences[gap..sentences.len().min(gap + reach)];
        let fewest = before.len().min(after.len());
        if fewest < 2 {
            return f32::MIN;
        }
        let within = likeness(before, before).midpoint(likeness(after, after));
        within - likeness(before, after) - NOISE / fewest as f32
    };
    let contrasts = Vec::from_iter((0..sentences.len()).map(contrast));
    let change = |gap: usize| {
        let near = reach.div_ceil(2);
        let around = &contrasts[gap.saturating_sub(near)..contrasts.len().min(gap + near + 1)];
        let is_peak = around.iter().all(|&other| other <= contrasts[gap]);
        let strength = (contrasts[gap] / FULL_CONTRAST).clamp(0.0, 1.0);
        (is_peak && contrasts[gap] > f32::MIN)
            .then_some(Change { time: sentences[gap].cue.start, strength })
    };
    (0..sentences.len()).filter_map(change).collect()
}

/// The mean cosine of two different sentences, which does not grow with their number.
fn likeness(some: &[Sentence], others: &[Sentence]) -> f32 {
    let pairs = some.iter().flat_map(|a| others.iter().map(move |b| (a, b)));
    let pairs = pairs.filter(|&(a, b)| !std::ptr::eq(a, b));
    let cosines = Vec::from_iter(pairs.map(|(a, b)| dot(&a.meaning, &b.meaning)));
    cosines.iter().sum::<f32>() / cosines.len() as f32
}
