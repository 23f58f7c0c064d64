//! Which of a question's options a reply picks. Where it is in doubt, it picks none or several.

mod mentions;
mod stance;
#[cfg(test)]
mod tests;
mod words;

use self::mentions::{Mention, mentions_in};
use self::stance::{Stance, stances};
use self::words::{spelling, words_in};
use super::numbers::{numbers_in, with_digits};

/// As many as there are letters.
const MAX_OPTIONS: usize = 26;

#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub option: usize,
    /// The byte of the reply at which it stands, where that is known.
    pub place: Option<usize>,
    /// By its letter, and not by its text.
    pub is_letter: bool,
    /// It is given as the answer, and does not merely come up in a sentence.
    pub is_outright: bool,
}

impl Pick {
    pub fn letter(&self) -> char {
        char::from(b'A' + self.option as u8)
    }
}

/// The option that the reply picks, if it picks just one.
pub fn pick_in(reply: &str, options: &[String]) -> Option<Pick> {
    let picks = picks_in(reply, options);
    picks.first().copied().filter(|_| picks.len() == 1)
}

/// In the options' order. Of two options with one text, the text picks the first.
pub fn picks_in(reply: &str, options: &[String]) -> Vec<Pick> {
    let options = &options[..options.len().min(MAX_OPTIONS)];
    if let Some(pick) = repeated(reply, options) {
        return vec![pick];
    }
    let has_numbers = options.iter().any(|option| !numbers_in(option).is_empty());
    let plain = |text: &str| if has_numbers { with_digits(text) } else { text.to_owned() };
    let (text, options) = (plain(reply), Vec::from_iter(options.iter().map(|own| plain(own))));
    let mut picks = same_in_other_words(&text, &options);
    if picks.is_empty() {
        picks = upheld(&text, &mentions_in(&text, &options));
    }
    for pick in &mut picks {
        pick.place = pick.place.and_then(|place| place_in(reply, &text, place));
    }
    picks.sort_by_key(|pick| pick.option);
    picks.dedup_by(|next, kept| {
        next.option == kept.option
            || !next.is_letter && options[next.option] == options[kept.option]
    });
    picks
}

/// The reply is one letter, or an option's very text.
fn repeated(reply: &str, options: &[String]) -> Option<Pick> {
    let simple = |text: &str| text.trim().trim_end_matches('.').to_lowercase();
    let lettered = match reply.trim().to_ascii_uppercase().as_bytes() {
        [letter @ b'A'..=b'Z'] => Some(usize::from(letter - b'A')).filter(|&at| at < options.len()),
        _ => None,
    };
    let said = simple(reply);
    let named = || options.iter().position(|option| !said.is_empty() && simple(option) == said);
    let place = Some(reply.len() - reply.trim_start().len());
    let option = lettered.or_else(named)?;
    Some(Pick { option, place, is_letter: lettered.is_some(), is_outright: true })
}

/// The options that differ from the text only in punctuation, or as "3" does from "3 times".
fn same_in_other_words(text: &str, options: &[String]) -> Vec<Pick> {
    let words = words_in(text);
    let (said, place) = (spelling(&words), words.first().map(|word| word.bytes.start));
    let is_counted = |number: &[&str], counted: &[&str]| {
        matches!((number, counted), ([number], [same, noun]) if number == same
            && number.starts_with(|first: char| first.is_ascii_digit())
            && noun.starts_with(char::is_alphabetic))
    };
    let those = |is_same: &dyn Fn(&[&str]) -> bool| {
        let same = (0..options.len()).filter(|&at| is_same(&spelling(&words_in(&options[at]))));
        Vec::from_iter(same.map(|option| Pick {
            option,
            place,
            is_letter: false,
            is_outright: true,
        }))
    };
    // "(B)" is a letter, even if another option's text is "B".
    if said.iter().all(|word| word.len() == 1 && word.starts_with(char::is_alphabetic)) {
        return Vec::new();
    }
    let equal = those(&|own| own == said.as_slice());
    match equal.is_empty() {
        true => those(&|own| is_counted(own, &said) || is_counted(&said, own)),
        false => equal,
    }
}

/// The mentions that carry most weight, of those that the reply does not reject then or later.
fn upheld(text: &str, mentions: &[Mention]) -> Vec<Pick> {
    let (mut standing, mut withdrawn) = (Vec::new(), [false; MAX_OPTIONS]);
    for (stance, group) in stances(text, mentions).into_iter().rev() {
        if stance == Stance::Rejected {
            // "The dog is not moving" does not take back the answer "dog".
            let letters = group.iter().filter(|mention| mention.is_letter);
            letters.for_each(|mention| withdrawn[mention.option] = true);
        } else if group.iter().any(|mention| !withdrawn[mention.option]) {
            standing.push((stance, Vec::from_iter(group.iter().filter(|m| !withdrawn[m.option]))));
        }
    }
    let Some(best) = standing.iter().map(|(stance, _)| *stance).max() else { return Vec::new() };
    // Of several stated answers the last counts.
    let count = if best == Stance::Stated { 1 } else { usize::MAX };
    let groups = standing.into_iter().filter(|(stance, _)| *stance == best).take(count);
    let pick = |mention: &Mention| Pick {
        option: mention.option,
        place: Some(mention.bytes.start),
        is_letter: mention.is_letter,
        is_outright: best > Stance::Named,
    };
    groups.flat_map(|(_, group)| group).map(pick).collect()
}

/// Where the byte `place` of `rewritten` is in `original`, if either side of it is unchanged.
fn place_in(original: &str, rewritten: &str, place: usize) -> Option<usize> {
    let (before, after) = rewritten.split_at(place);
    let from_start = original.starts_with(before).then_some(place);
    from_start.or_else(|| original.strip_suffix(after).map(str::len))
}
