//! The words of a question beside those of a text: which matter, which are shared, and which are slips.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use super::folding::{Folded, Leniency};

/// Words that tell a language and say little else, without their accents.
const ENGLISH: &str = "a about after all also am an and any are as at be because been before both but by can \
    could did do does for from get go got had has have he her here him his how i if in into is it its just kind \
    many me much my no not now of on one or our out say says said she should so some than that the their them \
    then there these they this those to too up us very was we were what whats when where which who whom whose \
    why will with would you your";
const OTHER: &str = "aus auf bei das dem den der des die ein eine einen er es fur gibt hat ich ihr im ist man \
    mit nach nicht sich sie sind und viel viele vom von wann war warum was welche welchem welchen welcher welches \
    wer werden wie wird wo wofur woher wurde wurden zu zum an am in so also will \
    au avec ce cette combien dans de du elle est et ete il ils la le les ont ou par pas pour pourquoi quand que \
    quel quelle quelles quels qui quoi sont sur un une a on me \
    como con cual cuales cuando cuanta cuantas cuanto cuantos del donde el en fue las los para por quien se su una y no \
    che chi cosa dei della di dove e gli ha non perche qual quale quando quanta quante quanti quanto sono \
    ao com da dos ela ele em foi na nao o onde os quais quantas quantos quem sao um uma do as \
    een heeft het hoe hoeveel niet op te van voor waar waarom wanneer wat welk welke werd wordt ze zijn is of we";

static FILLERS: LazyLock<[HashSet<&str>; 2]> =
    LazyLock::new(|| [ENGLISH, OTHER].map(|list| list.split(' ').collect()));

/// Words that agree so far are taken for forms of one.
const STEM_CHARACTERS: usize = 5;

fn words(text: &str) -> Vec<String> {
    Folded::new(text, Leniency::Words).words().map(|(word, _)| word.to_owned()).collect()
}

fn is_filler(word: &str) -> bool {
    FILLERS.iter().any(|list| list.contains(word))
}

/// Text with no telling word counts as English if it is in English's letters.
pub fn is_english(text: &str) -> bool {
    let words = words(text);
    let [english, other] = FILLERS
        .each_ref()
        .map(|list| words.iter().filter(|word| list.contains(word.as_str())).count());
    let has_other_letters = |word: &&str| word.chars().any(|c| c.is_alphabetic() && !c.is_ascii());
    english >= other + text.split_whitespace().filter(has_other_letters).count()
}

/// The stems of the words that are no fillers.
pub fn content_stems(text: &str) -> BTreeSet<String> {
    let stem = |word: String| {
        let bare = ["ing", "ed", "es", "s", "e"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
        match word.contains(char::is_numeric) {
            true => word,
            false => bare.unwrap_or(&word).chars().take(STEM_CHARACTERS).collect(),
        }
    };
    words(text).into_iter().filter(|word| !is_filler(word)).map(stem).collect()
}

/// The question, with each word that the texts lack replaced by one of theirs that it may be a slip
/// for, or that may be it misheard. Two words that are both known, as horse and house, are two words.
pub fn respelled<'a>(
    question: &str,
    texts: impl Iterator<Item = &'a str>,
    is_known: impl Fn(&str) -> bool,
) -> String {
    let runs = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    let written: BTreeSet<&str> =
        runs.filter(|word| word.chars().all(char::is_alphabetic)).collect();
    let vocabulary: Vec<_> = written.into_iter().map(|word| (word.to_lowercase(), word)).collect();
    let respell = |word: &str| {
        let (own, length) = (word.to_lowercase(), word.chars().count());
        let slips = match length {
            _ if word.contains(char::is_numeric) || is_filler(&own) => return None,
            0..4 => return None,
            4..8 => 1,
            _ => 2,
        };
        let said = sound(&own);
        let near = vocabulary
            .iter()
            .filter(|(other, _)| other.len() > 3 && other.len().abs_diff(own.len()) <= 2 * slips)
            .map(|(other, written)| (strsim::osa_distance(&own, other), other, *written))
            .filter(|&(distance, other, _)| {
                let heard = sound(other);
                distance == 0
                    || distance <= slips + usize::from(heard == said)
                        && heard.first() == said.first()
                        && !(is_filler(other) || is_known(&own) && is_known(other))
            });
        near.min().filter(|&(distance, ..)| distance > 0).map(|(.., written)| written)
    };
    let pieces = question.split_inclusive(|c: char| !c.is_alphanumeric()).flat_map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        [respell(word).unwrap_or(word), &piece[word.len()..]]
    });
    pieces.collect()
}

/// Roughly what is heard: one letter for all vowels and for consonants that sound alike, and none twice.
fn sound(word: &str) -> Vec<char> {
    let heard = |letter| match letter {
        'h' => None,
        'e' | 'i' | 'o' | 'u' | 'y' => Some('a'),
        'k' | 'q' | 's' | 'z' => Some('c'),
        other => Some(other),
    };
    let mut sound: Vec<char> = word.replace("ph", "f").chars().filter_map(heard).collect();
    sound.dedup();
    sound
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn english_is_told_from_its_neighbours() {
        for text in ["what was the profit", "ferry times", "Who is in the café?", "error E4821"] {
            assert!(is_english(text), "{text}");
        }
        for text in
            ["Was war der Gewinn?", "¿Dónde vive?", "Wat is de prijs?", "東京はどこ", "Chi parla?"]
        {
            assert!(!is_english(text), "{text}");
        }
    }

    #[test]
    fn slips_are_mended_but_no_known_word_or_number_becomes_another() {
        let known = ["house", "horse", "profit"];
        let respell = |question| {
            let texts = ["Katherine's house made a profit of 4821."].into_iter();
            respelled(question, texts, |word| known.contains(&word))
        };
        assert_eq!(respell("Catharine's proffit?"), "Katherine's profit?");
        assert_eq!(respell("the horse, 4822, HOUSE"), "the horse, 4822, HOUSE");
    }
}
