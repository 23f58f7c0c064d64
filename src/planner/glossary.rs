//! A question's words in plain English, which is all that the VLM and the detector know.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::examples;

macro_rules! files {
    ($($name:literal),*) => {
        [$(include_str!(concat!("../../scripts/planner/glossary/", $name, ".txt"))),*]
    };
}

const ENGLISH: &str = files!("english")[0];
const OTHERS: [&str; 6] = files!("german", "french", "spanish", "italian", "portuguese", "dutch");
const ENDINGS: [&str; 7] = ["", "s", "e", "n", "en", "es", "er"];
const SHORTEST_STEM: usize = 4;

/// With the apostrophe or hyphen that joins it to the next.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\p{L}+)(['’-]\b)?").expect("a valid pattern"));

pub enum Glossary {
    /// Only slips of the fingers are mended.
    English,
    Other(HashMap<&'static str, &'static str>),
}

impl Glossary {
    /// That of the language which has most of the text's words, or an empty one if none has half.
    pub fn for_text(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = Vec::from_iter(WORD.captures_iter(&text).map(|found| found[1].to_owned()));
        let known = |entries: &HashMap<_, _>| {
            words.iter().filter(|word| entries.contains_key(word.as_str())).count()
        };
        let best = OTHERS.into_iter().map(entries_of).max_by_key(known);
        Self::Other(best.filter(|entries| 3 * known(entries) >= words.len()).unwrap_or_default())
    }

    /// Word for word. What it does not know stays as it is.
    pub fn render(&self, text: &str) -> String {
        let replace = |found: &Captures<'_>| {
            let (word, joint) =
                (found[1].to_lowercase(), found.get(2).map_or("", |joint| joint.as_str()));
            let english = match self {
                Self::English => mended(&word).map(|word| format!("{word}{joint}")),
                Self::Other(entries) => look_up(entries, &word).map(|english| {
                    english.replace('_', " ") + if joint.is_empty() { "" } else { " " }
                }),
            };
            english.unwrap_or_else(|| found[0].to_owned())
        };
        let rendered = WORD.replace_all(text, replace).replace(['¿', '¡'], "");
        Vec::from_iter(rendered.split_whitespace()).join(" ")
    }
}

fn words_of(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

fn entries_of(file: &'static str) -> HashMap<&'static str, &'static str> {
    let entries = words_of(file).filter_map(|entry| entry.split_once('='));
    entries.flat_map(|(forms, english)| forms.split(',').map(move |form| (form, english))).collect()
}

/// It forgives an ending, and another last vowel.
fn look_up(entries: &HashMap<&str, &'static str>, word: &str) -> Option<&'static str> {
    let stems = ENDINGS.iter().filter_map(|ending| word.strip_suffix(ending));
    let stems = Vec::from_iter(stems.filter(|stem| stem.len() >= SHORTEST_STEM - 1));
    let roots = stems.iter().filter_map(|stem| stem.strip_suffix(['a', 'e', 'i', 'o']));
    let variants = roots
        .filter(|root| root.len() >= SHORTEST_STEM - 1)
        .flat_map(|root| ['o', 'a', 'e'].map(|vowel| format!("{root}{vowel}")));
    let mut forms =
        [word].into_iter().chain(stems.iter().copied()).map(str::to_owned).chain(variants);
    forms.find_map(|form| entries.get(form.as_str()).copied())
}

/// Two letters swapped, or one of a pair left out. Any other difference is too often another word.
fn mended(word: &str) -> Option<&'static str> {
    let is_slip = |meant: &&str| match meant.len().checked_sub(word.len()) {
        Some(0) => strsim::osa_distance(meant, word) == 1 && strsim::hamming(meant, word) == Ok(2),
        Some(1) => (1..meant.len()).any(|at| {
            meant.as_bytes()[at] == meant.as_bytes()[at - 1]
                && [&meant[..at], &meant[at + 1..]].concat() == word
        }),
        _ => false,
    };
    let meant = words_of(ENGLISH).find(is_slip).filter(|_| word.len() > SHORTEST_STEM)?;
    // The examples have slips too, but none twice.
    let uses = examples::ENGLISH.iter().flat_map(|file| file.split(|c: char| !c.is_alphabetic()));
    let is_a_word =
        words_of(ENGLISH).any(|own| own == word) || uses.filter(|own| *own == word).count() > 2;
    (!is_a_word).then_some(meant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_languages_are_glossed_word_for_word() {
        for (question, part, english) in [
            ("Wo steht das rote Fahrrad?", "das rote Fahrrad", "the red bicycle"),
            ("Quand voit-on l'oiseau noir ?", "l'oiseau noir", "the bird black"),
            ("¿Cuándo sale la vaca de Zubiri?", "la vaca de Zubiri", "the cow of Zubiri"),
        ] {
            assert_eq!(Glossary::for_text(question).render(part), english);
        }
    }

    #[test]
    fn slips_are_mended_and_other_words_left() {
        let mend = |text| Glossary::English.render(text);
        assert_eq!(mend("the umbrela's shaodw"), "the umbrella's shadow");
        for text in ["a carton of mutton", "could a Horde of T-shirts", "the broad trail"] {
            assert_eq!(mend(text), text);
        }
    }
}
