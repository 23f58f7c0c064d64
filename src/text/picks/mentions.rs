//! Where a reply speaks of an option, by its letter or by its text.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{Word, around, pattern, spelling, words_in};

pub struct Mention {
    pub option: usize,
    /// A letter's take in its option's text, if that follows.
    pub bytes: Range<usize>,
    pub is_letter: bool,
    /// It needs no "answer" before it to be one: "B." or "Yes".
    pub stands_apart: bool,
}

/// What comes before a letter that is an option's, and not that of "vitamin C".
static BEFORE_LETTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?: ^ | [\n.,;:!?/(\[*"“=—–] | -\s | (?:n['’]t|['’]s) \s
        | \b(?: options? | choices? | letter | answer | is | be | so | therefore | thus | hence | but | not
            | or | and | nor | n?either | both | than | of | out | with | pick | choose | select | say
            | think | probably | definitely | between | except | because | since ) \s
        ) [\s'‘]* $"#,
    )
});
static LABELLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:option|choice|letter)\W*$"));
static APART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?: [)\].,:;!?*"”'’/。，] | [\ \t\r]*(?:\n|$) | \s*[–—(] | \s- )"#)
});
/// "A" and "I" are words too, but not before these.
static AFTER_LETTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s+(?:is|isn['’]t|or|and|nor|but|because|since|as|seems|looks|does|doesn['’]t)\b")
});
static AFTER_NO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s+(?:it|there|he|she|they|the|this|that|or|and)\b"));
/// As in "a.m." and "D.C.".
static ABBREVIATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[a-z]\.[a-z]\b"));

/// In order. One that lies inside another, as "red" does in "dark red", is none.
pub fn mentions_in(text: &str, options: &[String]) -> Vec<Mention> {
    let words = words_in(text);
    let said = spelling(&words);
    let options: Vec<Vec<Word>> = options.iter().map(|option| words_in(option)).collect();
    let options: Vec<Vec<&str>> = options.iter().map(|option| spelling(option)).collect();
    let end_of = |first: usize, option: &[&str]| {
        let is_there = !option.is_empty() && said[first..].starts_with(option);
        is_there.then(|| words[first + option.len() - 1].bytes.end)
    };
    let mut mentions = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let (start, after) = (word.bytes.start, around(text, &word.bytes).1);
        if let Some(option) = letter_of(text, word).filter(|&option| option < options.len()) {
            let bytes = start..end_of(at + 1, &options[option]).unwrap_or(word.bytes.end);
            let stands_apart = APART.is_match(after);
            mentions.push(Mention { option, bytes, is_letter: true, stands_apart });
        }
        for (option, own) in options.iter().enumerate() {
            let (bare, stands_apart) = match own[..] {
                [letter] if letter.len() == 1 && letter.starts_with(char::is_alphabetic) => {
                    continue;
                }
                // "No idea" is no answer.
                ["no"]
                    if word.text != "no"
                        || !(APART.is_match(after) || AFTER_NO.is_match(after)) =>
                {
                    continue;
                }
                ["yes" | "no"] => (&own[..], true),
                ["a" | "an" | "the", _, ..] => (&own[1..], false),
                _ => (&own[..], false),
            };
            if let Some(end) = end_of(at, own).or_else(|| end_of(at, bare)) {
                mentions.push(Mention {
                    option,
                    bytes: start..end,
                    is_letter: false,
                    stands_apart,
                });
            }
        }
    }
    mentions.sort_by_key(|mention| (mention.bytes.start, Reverse(mention.bytes.end)));
    mentions.dedup_by(|next, kept| {
        // "The dog" is as much "a dog" as it is "dog".
        let is_rival = next.bytes == kept.bytes && options[next.option] != options[kept.option];
        next.bytes.end <= kept.bytes.end && !is_rival
    });
    mentions
}

fn letter_of(text: &str, word: &Word) -> Option<usize> {
    let &[letter] = text[word.bytes.clone()].as_bytes() else { return None };
    let (before, after) = around(text, &word.bytes);
    let is_apart = APART.is_match(after);
    let is_letter = match letter {
        b'A' | b'I' => is_apart || AFTER_LETTER.is_match(after) || LABELLED.is_match(before),
        b'B'..=b'Z' => true,
        b'a'..=b'z' => is_apart,
        _ => false,
    };
    let start = text.ceil_char_boundary(word.bytes.start.saturating_sub(2));
    let near = &text[start..text.ceil_char_boundary((word.bytes.end + 3).min(text.len()))];
    (is_letter && BEFORE_LETTER.is_match(before) && !ABBREVIATION.is_match(near))
        .then(|| usize::from(letter.to_ascii_uppercase() - b'A'))
}
