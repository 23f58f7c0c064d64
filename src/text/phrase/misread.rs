//! Finding a phrase in text that a machine has read, and may have read a letter of wrongly.

use std::ops::Range;

use super::folding::{Folded, Leniency};

/// One letter away from a shorter phrase lie too many other words.
const SHORTEST: usize = 5;

/// The runs of whole `words` that are `phrase` but for one letter, however they are spaced.
pub fn runs_like(phrase: &str, words: &[&str]) -> Vec<Range<usize>> {
    let folded = Folded::new(phrase, Leniency::Words).text;
    let wanted: Vec<char> = folded.chars().filter(|&character| character != ' ').collect();
    if wanted.len() < SHORTEST {
        return Vec::new();
    }
    let run_from = |first: usize| {
        let mut read = Vec::new();
        for (at, word) in words.iter().enumerate().skip(first) {
            read.extend(word.chars());
            if read.len() > wanted.len() + 1 {
                break;
            } else if is_one_slip(&wanted, &read) {
                return Some(first..at + 1);
            }
        }
        None
    };
    (0..words.len()).filter_map(run_from).collect()
}

/// A letter may be lost, added, swapped with the next or taken for another, or for a digit. But a number with another
/// digit, or with one more, is another number.
fn is_one_slip(wanted: &[char], read: &[char]) -> bool {
    let head = wanted.iter().zip(read).take_while(|(a, b)| a == b).count();
    let (wanted, read) = (&wanted[head..], &read[head..]);
    let tail = wanted.iter().rev().zip(read.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&wanted[..wanted.len() - tail], &read[..read.len() - tail]) {
        ([], []) => true,
        ([only], []) | ([], [only]) => !only.is_numeric(),
        ([a], [b]) => !(a.is_numeric() && b.is_numeric()),
        ([a, b], [c, d]) => (a, b) == (d, c) && !a.is_numeric() && !b.is_numeric(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_letter_is_forgiven_and_no_digit() {
        let finds = |phrase, line: &str| {
            !runs_like(phrase, &line.split(' ').collect::<Vec<_>>()).is_empty()
        };
        for line in
            ["an eror e4821 here", "error e482l", "errore4821", "erorr e4821", "errors e 4821"]
        {
            assert!(finds("Error: E4821", line), "{line}");
        }
        for line in [
            "error e4822",
            "error e4812",
            "error e482",
            "error e48210",
            "eror e482l",
            "terrors e4821",
        ] {
            assert!(!finds("error E4821", line), "{line}");
        }
        assert!(!finds("cart", "card"));
    }
}
