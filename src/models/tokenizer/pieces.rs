//! The vocabulary and the merges of a `tokenizer.json`, read without an allocation for each piece.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Strings in their file's order, each with a value.
#[derive(Default)]
pub struct Pieces<T> {
    text: String,
    pieces: Vec<Piece<T>>,
}

/// The value is a piece's id under BPE, and its log probability under Unigram.
pub type Vocabulary = Pieces<f64>;
/// A merge is kept as its result, with the length of its left part.
pub type Merges = Pieces<u32>;

struct Piece<T> {
    bytes: u64,
    start: u32,
    end: u32,
    value: T,
}

impl<T: Copy> Pieces<T> {
    /// Each piece with its place and its value.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str, T)> {
        self.pieces.iter().enumerate().map(|numbered| self.describe(numbered))
    }

    /// The same for those that occur in `text`.
    pub fn within<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a str, T)> {
        let present = byte_set(text);
        (self.pieces.iter().enumerate())
            .filter(move |(_, piece)| piece.bytes & !present == 0)
            .map(|numbered| self.describe(numbered))
            .filter(move |&(_, piece, _)| text.contains(piece))
    }

    fn describe(&self, (place, piece): (usize, &Piece<T>)) -> (usize, &str, T) {
        (place, &self.text[piece.start as usize..piece.end as usize], piece.value)
    }

    fn push(&mut self, parts: &[&str], value: T) {
        let start = self.text.len();
        parts.iter().for_each(|part| self.text.push_str(part));
        let bytes = byte_set(&self.text[start..]);
        self.pieces.push(Piece { bytes, start: start as u32, end: self.text.len() as u32, value });
    }
}

/// A Bloom filter of the text's bytes, which rules out most pieces without a search.
fn byte_set(text: &str) -> u64 {
    text.bytes().fold(0, |set, byte| set | 1 << (byte % 64))
}

/// A bare `Cow` would always copy.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Vocabulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Vocabulary {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("pieces with their ids or scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((Text(piece), id)) = entries.next_entry()? {
            self.push(&[&piece], id);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((Text(piece), score)) = entries.next_element()? {
            self.push(&[&piece], score);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Merges {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Merges {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("pairs of pieces")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut pairs: A) -> Result<Self, A::Error> {
        while let Some((Text(left), Text(right))) = pairs.next_element()? {
            self.push(&[&left, &right], left.len() as u32);
        }
        Ok(self)
    }
}
