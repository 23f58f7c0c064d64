//! The units in which a reply is compared with an option, so that "man" is not in "woman", nor 1 in 1.5.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub struct Word {
    /// In lower case.
    pub text: String,
    pub bytes: Range<usize>,
}

/// Numbers, words and the signs that change a meaning. In a script without spaces, each character.
pub fn words_in(text: &str) -> Vec<Word> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
            [\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}] | [+<>≤≥%]
            | (?:\B-)? [0-9]+ (?:[.,:/–-][0-9]+)* \p{Latin}*
            | [\pL\pM\pN--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+ (?:['’-]\p{Latin}+|-[0-9]+)*";
        Regex::new(pattern).expect("a valid pattern")
    });
    let word = |found: regex::Match<'_>| Word {
        text: found.as_str().to_lowercase().replace('’', "'"),
        bytes: found.range(),
    };
    WORD.find_iter(text).map(word).collect()
}

pub fn spelling(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// Enough of the text on each side of `bytes` to hold the clause.
pub fn around<'a>(text: &'a str, bytes: &Range<usize>) -> (&'a str, &'a str) {
    const REACH: usize = 200;
    let start = text.ceil_char_boundary(bytes.start.saturating_sub(REACH));
    let end = text.ceil_char_boundary((bytes.end + REACH).min(text.len()));
    (&text[start..bytes.start], &text[bytes.end..end])
}

/// Its spaces and case do not count.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?ix){source}")).expect("a valid pattern")
}
