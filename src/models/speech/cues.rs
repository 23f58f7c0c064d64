//! From placed pieces of text to cues: one for each sentence, and none across a pause.

use serde::{Deserialize, Serialize};

use super::timing::Piece;
use super::vad::{AudioFrame, FRAMES_A_SECOND};
use crate::base::clock;
use crate::base::letters::is_unspaced;
use crate::text::{Cue, LanguageTag};

// These are in frames.
/// A cue ends at a pause this long, or where a word's neighbour is this far from it.
const PAUSE: usize = 35;
const FAR: usize = 100;
/// A shorter one will do before a capital letter, because the model may leave out all full stops.
const BREATH: usize = 14;
/// A cue this long ends at a comma, and one twice as long anywhere.
const LONG: usize = 5 * FRAMES_A_SECOND;
/// A phrase begins and ends at this much quiet, if that is within `REACH` of its outer words.
const QUIET: usize = 8;
const REACH: usize = 45;
/// Otherwise a word is taken to reach this far.
const HALF_WORD: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Transcript {
    pub cues: Vec<Cue>,
    pub language: Option<LanguageTag>,
}

struct Phrase {
    text: String,
    first: usize,
    last: usize,
}

pub fn cues(pieces: &[Piece], frames: &[AudioFrame]) -> Vec<Cue> {
    let phrases = phrases(pieces, frames);
    let mut cues: Vec<Cue> = Vec::new();
    for (nth, phrase) in phrases.iter().enumerate() {
        let earliest = nth.checked_sub(1).map_or(0, |before| phrases[before].last);
        let latest = phrases.get(nth + 1).map_or(frames.len() - 1, |next| next.first);
        let start = frames[edge(frames, phrase.first, (earliest..phrase.first).rev())].time();
        let end = frames[edge(frames, phrase.last, phrase.last + 1..=latest)].time();
        if let Some(before) = cues.last_mut() {
            before.end = before.end.min(start).max(before.start);
        }
        let end = clock::tidy(end + 1.0 / FRAMES_A_SECOND as f64);
        let text = phrase
            .text
            .trim_start_matches([' ', '-'])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        cues.push(Cue { start, end, text });
    }
    cues
}

fn phrases(pieces: &[Piece], frames: &[AudioFrame]) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    // Text waits here until a word shows which phrase it belongs to: an opening quote, say.
    let mut waiting = String::new();
    for piece in pieces {
        let opens = piece.text.starts_with(' ') || !waiting.is_empty();
        match phrases.last_mut() {
            Some(phrase) if !piece.is_spoken() && !opens => phrase.text += &piece.text,
            _ if !piece.is_spoken() => waiting += &piece.text,
            last => {
                let text = std::mem::take(&mut waiting) + piece.text.as_str();
                let starts_word = |letter: char| is_unspaced(letter) && letter.is_alphanumeric();
                let may_break = opens || text.starts_with(starts_word);
                match last.filter(|last| !(may_break && last.ends_before(piece, frames))) {
                    Some(phrase) => {
                        phrase.text += &text;
                        // The rest of a word cannot lie beyond a pause.
                        if may_break || !is_pause(&frames[phrase.last..=piece.position], PAUSE) {
                            phrase.last = piece.position;
                        }
                    }
                    None => {
                        phrases.push(Phrase { text, first: piece.position, last: piece.position })
                    }
                }
            }
        }
    }
    phrases.last_mut().into_iter().for_each(|last| last.text += &waiting);
    phrases
}

impl Phrase {
    fn ends_before(&self, next: &Piece, frames: &[AudioFrame]) -> bool {
        let is_capital = next.text.trim_start().starts_with(char::is_uppercase);
        let text = self.text.trim_end_matches(['"', '\'', '”', '’', '»', '」', ')']);
        let word = text.rsplit(' ').next().unwrap_or(text);
        let is_title = matches!(word, "Mr." | "Mrs." | "Ms." | "Dr." | "St.");
        let length = frames[next.position].number - frames[self.first].number;
        (text.ends_with(['.', '?', '!', '…', '。', '？', '！', '؟', '।']) && !is_title)
            || (text.ends_with([',', ';', ':', '，', '、', '،']) && length > LONG)
            || length > 2 * LONG
            || is_pause(&frames[self.last..=next.position], if is_capital { BREATH } else { PAUSE })
    }
}

fn is_pause(between: &[AudioFrame], shortest: usize) -> bool {
    let stretches = between.split(|frame| frame.is_active);
    between.len() > FAR || stretches.map(<[AudioFrame]>::len).any(|quiet| quiet >= shortest)
}

/// Where the sound of the word at `position` ends, going `outward` from it.
fn edge(frames: &[AudioFrame], position: usize, outward: impl Iterator<Item = usize>) -> usize {
    let (mut active, mut near) = (position, position);
    for at in outward.take(REACH) {
        if frames[at].is_active {
            active = at;
        } else if at.abs_diff(active) >= QUIET {
            return active;
        }
        if at.abs_diff(position) <= HALF_WORD || at == 0 || at + 1 == frames.len() {
            near = active;
        }
    }
    near
}
