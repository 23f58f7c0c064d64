//! Cutting cues into sentences that are short enough to quote.

use std::ops::Range;

use super::Cue;
use crate::base::letters::is_unspaced;

/// A longer sentence is cut at a comma, at a cue's end or else at a space.
const MAX_CHARACTERS: usize = 230;
pub(super) const PAUSE_SECONDS: f64 = 2.0;
const TITLES: [&str; 9] = ["Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "St.", "Sr.", "Sra.", "vs."];

/// Each has the times of the cues that hold it.
pub fn sentences(cues: &[Cue]) -> Vec<Cue> {
    let mut sentences: Vec<Cue> = Vec::new();
    for cue in cues {
        let text = cue.text.split_whitespace().collect::<Vec<_>>().join(" ");
        for clause in clauses(&text) {
            let goes_on = |last: &&mut Cue| {
                !ends_sentence(&last.text)
                    && cue.start - last.end <= PAUSE_SECONDS
                    && last.text.chars().count() + clause.chars().count() < MAX_CHARACTERS
            };
            match sentences.last_mut().filter(goes_on) {
                Some(last) => {
                    last.text.extend((!clause.starts_with(is_unspaced)).then_some(' '));
                    last.text.push_str(clause);
                    last.end = last.end.max(cue.end);
                }
                None => sentences.push(Cue { start: cue.start, end: cue.end, text: clause.into() }),
            }
        }
    }
    sentences
}

/// Widens `part` of a text to whole sentences, within `reach`. An end of `reach` that `is_edge` also
/// ends a sentence. Where none ends, as in subtitles with no punctuation, that side stays as it is.
pub(super) fn widened(
    text: &str,
    part: Range<usize>,
    reach: Range<usize>,
    is_edge: [bool; 2],
) -> Range<usize> {
    let is_stop = |&at: &usize| {
        text.get(reach.start..at).is_some_and(|head| {
            let is_parted = text[at..].starts_with(' ') || head.ends_with(['。', '？', '！']);
            is_parted && ends_sentence(head)
        })
    };
    let start = (reach.start..=part.start).rev().find(is_stop);
    let end = (part.end..=reach.end).find(is_stop);
    start.or(is_edge[0].then_some(reach.start)).unwrap_or(part.start)
        ..end.or(is_edge[1].then_some(reach.end)).unwrap_or(part.end)
}

fn clauses(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = rest.char_indices().nth(MAX_CHARACTERS).map(|(at, _)| at);
        let head = &rest[..limit.unwrap_or(rest.len())];
        let mut ends = head.char_indices().map(|(at, mark)| (mark, at + mark.len_utf8()));
        let stop = ends.find(|&(mark, end)| {
            "。？！，".contains(mark) || (".?!,;\"”".contains(mark) && rest[end..].starts_with(' '))
        });
        let end = stop.map(|(_, end)| end).or_else(|| limit.and_then(|_| head.rfind(' ')));
        let (clause, after) = rest.split_at(end.unwrap_or(head.len()));
        rest = after.trim_start();
        (!clause.is_empty()).then_some(clause)
    })
}

fn ends_sentence(text: &str) -> bool {
    let word = text.rsplit(' ').next().unwrap_or(text).trim_end_matches(['"', '”']);
    let is_initial = word.len() == 2 && word.ends_with('.') && word.starts_with(char::is_uppercase);
    word.ends_with(['.', '?', '!', '。', '？', '！']) && !is_initial && !TITLES.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(lines: &[(f64, &str)]) -> Vec<(f64, f64, String)> {
        let cue = |&(start, text): &(f64, &str)| Cue { start, end: start + 2.0, text: text.into() };
        let found = sentences(&Vec::from_iter(lines.iter().map(cue))).into_iter();
        found.map(|cue| (cue.start, cue.end, cue.text)).collect()
    }

    #[test]
    fn a_sentence_runs_across_cues_until_a_stop_or_a_pause() {
        let found =
            cut(&[(0.0, "Hello. Dr. Lee paid,\nwell,"), (2.0, "3.5 euros! and"), (9.0, "so")]);
        let expected = [
            (0.0, 2.0, "Hello."),
            (0.0, 4.0, "Dr. Lee paid, well, 3.5 euros!"),
            (2.0, 4.0, "and"),
            (9.0, 11.0, "so"),
        ];
        assert_eq!(found, expected.map(|(start, end, text)| (start, end, text.to_owned())));
    }

    #[test]
    fn text_with_no_stop_is_cut_and_none_is_lost() {
        for (text, between) in [("word ".repeat(200), " "), ("語".repeat(1000), "")] {
            let parts = Vec::from_iter(cut(&[(0.0, &text)]).into_iter().map(|(.., text)| text));
            assert!(parts.iter().all(|part| part.chars().count() <= MAX_CHARACTERS));
            assert_eq!(parts.join(between), text.trim());
        }
    }
}
