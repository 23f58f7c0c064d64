//! Taking only the names from a prompted transcript.
//!
//! A prompt also makes Whisper drop sentences, change its style, and recite the prompt over noise.
//! So a name may take the place of words that were heard without it, and nothing else changes.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::timing::Piece;
use super::vocabulary::{letters, words_of};
use crate::base::letters::is_unspaced;

/// Two spellings of one sound differ in length by at most half, and this many letters.
const SPARE_LETTERS: usize = 3;

pub fn respell(plain: &[Piece], prompted: &[Piece], names: &[String]) -> Vec<Piece> {
    let (old, new) = (words(plain), words(prompted));
    let spellings = |words: &[&[Piece]]| -> Vec<String> {
        words.iter().map(|word| text_of(word).matches(char::is_alphanumeric).collect()).collect()
    };
    let parts: Vec<String> = names.iter().flat_map(|name| words_of(name)).map(letters).collect();
    let mut pieces = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &spellings(&old), &spellings(&new)) {
        let (tag, from, to) = change.as_tag_tuple();
        let (heard, hinted) = (old[from].concat(), new[to].concat());
        let [before, after] = [&heard, &hinted].map(|side| letters(&text_of(side)));
        let lengths = [&before, &after].map(|side| side.chars().count());
        let is_name = parts.iter().any(|part| {
            after.contains(part) || (part.contains(is_unspaced) && part.contains(&after))
        });
        let is_as_long =
            lengths[0].abs_diff(lengths[1]) <= lengths[0].min(lengths[1]) / 2 + SPARE_LETTERS;
        if tag == DiffTag::Replace && is_name && is_as_long && !lengths.contains(&0) {
            let (first, last) = (heard[0].position, heard[heard.len() - 1].position);
            let placed =
                |piece: Piece| Piece { position: piece.position.min(last).max(first), ..piece };
            pieces.extend(hinted.into_iter().map(placed));
        } else {
            pieces.extend(heard);
        }
    }
    pieces
}

pub fn text_of(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| piece.text.as_str()).collect()
}

fn words(pieces: &[Piece]) -> Vec<&[Piece]> {
    let opens_word = |letter: char| letter == ' ' || is_unspaced(letter);
    pieces.chunk_by(|_, next| !next.text.starts_with(opens_word)).collect()
}
