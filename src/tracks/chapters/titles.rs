//! Quoting a title and a sentence for a chapter.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::topics::{Sentence, word_count};
use crate::base::letters::is_unspaced;
use crate::base::text::capitalised;
use crate::base::vector::{centre, dot};
use crate::text::phrase::content_stems;

pub const MAX_TITLE_CHARACTERS: usize = 70;
const MAX_PHRASE_WORDS: usize = 5;
const MAX_UNSPACED_CHARACTERS: usize = 24;
/// So many phrases of a chapter are embedded.
const SHORTLIST: usize = 24;
/// Characters.
const QUOTABLE: std::ops::RangeInclusive<usize> = 30..=130;
/// What speech is padded with, besides the words that a search passes over.
const PADDING: &str = "actually ah almost already although always basically called even every gonna going \
    hello hey hi hm however know let like look lot maybe mean might more most must oh ok okay only \
    other own pretty quite really right see something still such thank thanks thing things think \
    today uh um wanna want well while yeah yes";
/// These may stand inside a phrase.
const LINKS: &str = "of the and for in on de du des la le del di da do der und von van en et y e";

pub type Embed<'a> = dyn Fn(&[&str]) -> Result<Vec<Vec<f32>>> + 'a;

/// The one that is most like them all, with a leaning to those that fit on a line, and to the
/// first ones, which tend to say what the rest is about.
pub fn central_sentence<'a>(sentences: &[&'a Sentence]) -> Option<&'a str> {
    let middle = centre(sentences.iter().map(|sentence| &sentence.meaning));
    let worth = |nth: usize| {
        let Sentence { cue, meaning } = sentences[nth];
        let fits = QUOTABLE.contains(&cue.text.chars().count());
        let is_fragment = cue.text.starts_with(char::is_lowercase)
            || [",", "...", "…", "e.g.", "i.e."].iter().any(|end| cue.text.ends_with(end));
        dot(meaning, &middle)
            + 0.1 * (f32::from(fits) - f32::from(is_fragment))
            + 0.15 / (1 + nth) as f32
    };
    let best = (0..sentences.len()).max_by(|&a, &b| worth(a).total_cmp(&worth(b)))?;
    Some(sentences[best].cue.text.as_str())
}

/// The phrase that is nearest in meaning to all the sentences, and is no earlier title.
pub fn key_phrase(
    sentences: &[&Sentence],
    is_taken: impl Fn(&str) -> bool,
    embed: &Embed<'_>,
) -> Result<Option<String>> {
    let middle = centre(sentences.iter().map(|sentence| &sentence.meaning));
    // A word counts for each sentence that has it, by how typical that is.
    let mut weights: BTreeMap<String, f32> = BTreeMap::new();
    for Sentence { cue, meaning } in sentences {
        for stem in content_stems(&cue.text) {
            *weights.entry(stem).or_default() += dot(meaning, &middle);
        }
    }
    let weigh = |phrase: String| {
        let stems = content_stems(&phrase);
        (stems.iter().filter_map(|stem| weights.get(stem)).sum::<f32>(), phrase)
    };
    let all = BTreeSet::from_iter(sentences.iter().flat_map(|own| phrases(&own.cue.text)));
    let mut all = Vec::from_iter(all.into_iter().filter(|own| !is_taken(own)).map(weigh));
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let shortlist = Vec::from_iter(all.iter().take(SHORTLIST).map(|(_, own)| own.as_str()));
    if shortlist.is_empty() {
        return Ok(None);
    }
    let cosines = embed(&shortlist)?.into_iter().map(|meaning| dot(&meaning, &middle));
    let best = cosines.zip(shortlist).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map(|(_, phrase)| phrase.to_owned()))
}

/// Runs of telling words inside a clause, alone or linked to the next run.
pub fn phrases(sentence: &str) -> Vec<String> {
    let is_mark = |c: char| ",;:.?!\"“”()¿¡…—".contains(c);
    if sentence.contains(is_unspaced) && !sentence.contains(' ') {
        let clauses = sentence.split(|c| is_mark(c) || "。，、？！".contains(c));
        let fits = |own: &&str| (2..=MAX_UNSPACED_CHARACTERS).contains(&own.chars().count());
        return clauses.filter(fits).map(str::to_owned).collect();
    }
    let words = Vec::from_iter(sentence.split_whitespace());
    let mut found = Vec::new();
    for clause in
        words.chunk_by(|word, next| !word.ends_with(is_mark) && !next.starts_with(is_mark))
    {
        let tells = Vec::from_iter(clause.iter().map(|word| is_telling(word)));
        let opens = |&at: &usize| tells[at] && (at == 0 || !tells[at - 1]);
        for first in (0..clause.len()).filter(opens) {
            let reach = (first..clause.len()).take(MAX_PHRASE_WORDS);
            for last in reach.take_while(|&at| tells[at] || is_among(LINKS, clause[at])) {
                if tells[last] && tells.get(last + 1) != Some(&true) {
                    found.push(capitalised(clause[first..=last].join(" ").trim_matches(is_mark)));
                }
            }
        }
    }
    found.retain(|phrase| (3..=MAX_TITLE_CHARACTERS).contains(&phrase.chars().count()));
    found
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
}

fn is_telling(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric()).replace('’', "'");
    // "We're" is as empty as "we", and "l'eau" as telling as "eau".
    let core = match word.split_once('\'') {
        Some((_, "t")) => return false,
        Some((before, "s" | "m" | "d" | "re" | "ve" | "ll")) => before,
        Some((_, after)) => after,
        None => &word,
    };
    !is_among(PADDING, core) && !content_stems(core).is_empty()
}

/// All of a text that is short enough for a title, or else its opening up to a telling word.
pub fn opening(text: &str) -> &str {
    let text = text.trim_end_matches(['.', ',', '…']);
    let Some((limit, _)) = text.char_indices().nth(MAX_TITLE_CHARACTERS) else { return text };
    let ends_phrase = |&at: &usize| {
        let last = text[..at].rsplit(' ').next().unwrap_or_default();
        let next = text[at + 1..].split(' ').next().unwrap_or_default();
        word_count(&text[..at]) >= 3 && is_telling(last) && !is_telling(next)
    };
    let spaces = || text[..limit].rmatch_indices(' ').map(|(at, _)| at);
    let end = spaces().find(ends_phrase).or_else(|| spaces().next()).unwrap_or(limit);
    text[..end].trim_end_matches(',')
}
