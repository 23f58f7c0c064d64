//! Numbers as people write them: `1,200`, `7 million`, `twenty-one`, `twice`, `zwei`.

mod digits;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use text2num::{Token, find_numbers};

use vocabulary::{Vocabulary, lists};

/// The numbers of a text, in order. Ordinals, clock times and the digit in `mp4` are none.
pub fn numbers_in(text: &str) -> Vec<f64> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
            [A-Za-z][0-9A-Za-z]* | [0-9]+ (?:st|nd|rd|th)\b | [0-9]+ (?: :[0-9]{2})+ (?:\.[0-9]+)?
            | ( (?:\B-)? [0-9]+ (?:\.[0-9]+)? )";
        Regex::new(pattern).expect("a valid pattern")
    });
    let value = |found: Captures<'_>| found.get(1)?.as_str().parse::<f64>().ok();
    let plain = with_digits(text);
    NUMBER.captures_iter(&plain).filter_map(value).filter(|value| value.is_finite()).collect()
}

/// The text with each number in plain digits: "two and a half minutes" becomes "2.5 minutes".
/// Ordinals and clock times stay as they are.
pub fn with_digits(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"[0-9]+(?:[.,:'’\u{a0}\u{202f}][0-9]+| [0-9]{3}\b)*|[\p{L}\p{M}]+|[^ \-]";
        Regex::new(pattern).expect("a valid pattern")
    });
    let (places, words): (Vec<_>, Vec<_>) =
        WORD.find_iter(text).map(|word| (word.range(), word.as_str().to_lowercase())).unzip();
    let sentence = Sentence { vocabulary: Vocabulary::of(&words), words };
    let (mut rewritten, mut copied) = (String::new(), 0);
    for Number { words, value } in sentence.numbers() {
        rewritten += &text[copied..places[words.start].start];
        rewritten += &value.to_string();
        copied = places[words.end - 1].end;
    }
    rewritten + &text[copied..]
}

struct Number {
    words: Range<usize>,
    value: f64,
}

struct Sentence {
    /// In lower case, with punctuation, and without spaces and hyphens.
    words: Vec<String>,
    vocabulary: &'static Vocabulary,
}

impl Sentence {
    fn numbers(&self) -> Vec<Number> {
        let mut spelled = self.spelled().into_iter().peekable();
        let mut numbers: Vec<Number> = Vec::new();
        let mut at = 0;
        while at < self.words.len() {
            while spelled.next_if(|number| number.words.start < at).is_some() {}
            match spelled.next_if(|number| number.words.start == at).or_else(|| self.other(at)) {
                Some(number) => numbers.push(self.extended(number)),
                None => at += 1,
            }
            at = numbers.last().map_or(at, |last| last.words.end.max(at));
        }
        // In "three, and none of them red", the word is no second count.
        if numbers.is_empty() { self.nothing().into_iter().collect() } else { numbers }
    }

    fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    fn before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |at| self.word(at))
    }

    /// Where the words from `at` end, if they are `phrase`.
    fn after(&self, at: usize, phrase: &str) -> Option<usize> {
        phrase.split('_').try_fold(at, |at, word| (self.word(at) == word).then_some(at + 1))
    }

    fn after_any(&self, at: usize, phrases: &str) -> Option<usize> {
        phrases.split_whitespace().find_map(|phrase| self.after(at, phrase))
    }

    /// The cardinals that `text2num` reads.
    fn spelled(&self) -> Vec<Number> {
        let Vocabulary { language, articles, units, .. } = self.vocabulary;
        let tokens = self.words.iter().map(|text| Word { text, is_other: lists(units, text) });
        let found = find_numbers(tokens, language, 0.0);
        let is_count = |at: usize| {
            let (word, next) = (self.word(at), self.word(at + 1));
            let is_article = lists(articles, word) && next.starts_with(char::is_alphabetic);
            let is_pronoun = word == "one" && lists(vocabulary::BEFORE_PRONOUN, self.before(at));
            lists(units, next) || !(is_article || is_pronoun || lists(vocabulary::VAGUE, word))
        };
        found
            .into_iter()
            .filter(|found| !found.is_ordinal)
            .filter(|found| found.end - found.start > 1 || is_count(found.start))
            .filter_map(|found| {
                let value = found.text.replace(',', ".").parse().ok()?;
                Some(Number { words: found.start..found.end, value })
            })
            .map(|number| self.with_article(number))
            .collect()
    }

    /// "A hundred" starts at its article.
    fn with_article(&self, Number { words, value }: Number) -> Number {
        let has_article =
            self.before(words.start) == "a" && self.scale(self.word(words.start)).is_some();
        Number { words: words.start - usize::from(has_article)..words.end, value }
    }

    /// Digits, and the words that `text2num` does not know.
    fn other(&self, at: usize) -> Option<Number> {
        let Vocabulary { articles, units, counts, has_decimal_comma, .. } = self.vocabulary;
        let (word, next) = (self.word(at), self.word(at + 1));
        let one_word = |value| Number { words: at..at + 1, value };
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            return digits::value(word, *has_decimal_comma).map(one_word);
        }
        let is_conjunction = word == "once"
            && (self.before(at) == "at" || lists(vocabulary::AFTER_CONJUNCTION, next));
        let count = counts.iter().find_map(|&(phrases, value)| {
            Some(Number { words: at..self.after_any(at, phrases)?, value })
        });
        let is_measure = |word| lists(units, word) || self.scale(word).is_some();
        // "A second dog" is no length of time.
        let is_one = lists(articles, word) && is_measure(next) && next != "second";
        let is_lone_scale = self.scale(word).is_some() && !lists(vocabulary::VAGUE, word);
        count
            .filter(|count| count.value >= 1.0 || is_measure(self.word(count.words.end)))
            .filter(|_| !is_conjunction)
            .or_else(|| is_one.then(|| one_word(1.0)))
            .or_else(|| self.scale(word).filter(|_| is_lone_scale).map(one_word))
    }

    /// Takes in what follows a number, as in "7 million" and "two and a half".
    fn extended(&self, Number { mut words, mut value }: Number) -> Number {
        if let Some(end) = self.after_any(words.end, self.vocabulary.and_a_half) {
            (words.end, value) = (end, value + 0.5);
        }
        while let Some(scale) = self.scale(self.word(words.end)) {
            // 1.1 times 100 is not quite 110.
            (words.end, value) = (words.end + 1, (value * scale * 1e3).round() / 1e3);
        }
        Number { words, value }
    }

    fn scale(&self, word: &str) -> Option<f64> {
        self.vocabulary.scales.iter().find(|(words, _)| lists(words, word)).map(|&(_, size)| size)
    }

    fn nothing(&self) -> Option<Number> {
        (0..self.words.len()).find_map(|at| {
            Some(Number { words: at..self.after_any(at, self.vocabulary.nothing)?, value: 0.0 })
        })
    }
}

struct Word<'a> {
    text: &'a str,
    is_other: bool,
}

impl Token for Word<'_> {
    fn text(&self) -> Cow<'_, str> {
        self.text.into()
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        self.text.into()
    }

    fn not_a_number_part(&self) -> bool {
        self.is_other
    }
}
