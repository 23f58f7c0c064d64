//! Reducing text to what a person means by it, so that two spellings of a phrase compare equal.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::base::letters::{is_accent, is_invisible, is_unspaced};

/// What is overlooked.
#[derive(Clone, Copy, PartialEq)]
pub enum Leniency {
    /// Case, the width and form of letters, and which punctuation parts two words.
    Form,
    /// Also accents, and punctuation inside a word: `cafe`, `dont`, `email`, `1000`.
    Spelling,
    /// Accents, apostrophes and symbols such as `$`. All other punctuation parts two words.
    Words,
}

/// Lower-case words with one space between them, and none in scripts that are written without.
pub struct Folded {
    pub text: String,
    /// For each byte of `text`, where the character that it came from starts.
    origins: Vec<u32>,
}

impl Folded {
    pub fn new(source: &str, leniency: Leniency) -> Self {
        let mut folded = Self { text: String::new(), origins: Vec::new() };
        let mut is_parted = false;
        for (origin, character) in source.char_indices() {
            let mut take = |part: char| match part {
                _ if is_invisible(part) => {}
                _ if leniency != Leniency::Form && is_accent(part) => {}
                _ if leniency == Leniency::Words && is_apostrophe(part) => {}
                _ if is_letter(part) || (leniency != Leniency::Words && is_symbol(part)) => {
                    folded.push(part, std::mem::take(&mut is_parted), origin)
                }
                _ => is_parted |= leniency != Leniency::Spelling || part.is_whitespace(),
            };
            match character {
                _ if character.is_ascii() => take(character.to_ascii_lowercase()),
                // These would decompose into a space and an accent, or keep a dot in lower case.
                '´' => take('\''),
                'İ' => take('i'),
                // Going by way of upper case unites ß with ss, ς with σ and ı with i.
                _ => decompose_compatible(character, |part| {
                    part.to_uppercase().flat_map(char::to_lowercase).for_each(&mut take)
                }),
            }
        }
        folded
    }

    /// Where `needle`, itself folded, lies in `source`, which this was made from.
    pub fn find<'a>(
        &'a self,
        needle: &'a str,
        source: &'a str,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        self.text.match_indices(needle).filter_map(move |(start, found)| {
            let end = start + found.len();
            let (first, last) = (self.origins[start], self.origins[end - 1]);
            // Half of a character is no match: `e` is not `é`, nor `하` `한`.
            let is_whole = self.origins[..start].last() != Some(&first)
                && self.origins.get(end) != Some(&last)
                && !self.text[end..].starts_with(is_combining_mark);
            is_whole.then(|| first as usize..source.ceil_char_boundary(last as usize + 1))
        })
    }

    /// Each with where it starts in the source. In a script without spaces, a character is a word.
    pub fn words(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            start += usize::from(self.text[start..].starts_with(' '));
            let rest = &self.text[start..];
            let first = rest.chars().next()?;
            let length = match is_unspaced(first) {
                true => first.len_utf8(),
                false => rest.find(|next| next == ' ' || is_unspaced(next)).unwrap_or(rest.len()),
            };
            let origin = self.origins[start] as usize;
            start += length;
            Some((&rest[..length], origin))
        })
    }

    fn push(&mut self, character: char, is_parted: bool, origin: usize) {
        let is_spaced = |character| !is_unspaced(character);
        if is_parted && is_spaced(character) && self.text.ends_with(is_spaced) {
            self.text.push(' ');
            self.origins.push(u32::MAX);
        }
        self.text.push(character);
        self.origins.resize(self.text.len(), origin as u32);
    }
}

fn is_letter(character: char) -> bool {
    (character.is_alphanumeric() && !is_apostrophe(character))
        || (!character.is_ascii() && is_combining_mark(character))
}

fn is_apostrophe(character: char) -> bool {
    matches!(character, '\'' | '’' | 'ʹ'..='ʽ')
}

/// Those that say something, unlike punctuation.
fn is_symbol(character: char) -> bool {
    matches!(character, '$' | '¢'..='¥' | '₠'..='⃀' | '+' | '#' | '%' | '&' | '@' | '=')
}
