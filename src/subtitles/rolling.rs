//! Automatic captions scroll: each cue repeats the line above before it adds a new one.

use super::Cue;

/// Cues that scroll follow each other without a pause.
const MAX_GAP: f64 = 0.05;

/// Keeps each line of scrolling captions once, at the time it first appeared. Other subtitles
/// come back unchanged: when people say "No." twice, both count.
pub(super) fn unroll(cues: Vec<Cue>) -> Vec<Cue> {
    let repeats: Vec<bool> = cues.windows(2).map(|pair| repeats(&pair[0], &pair[1])).collect();
    let scrolls = |(cue, repeats): (&Cue, &bool)| *repeats && cue.text.contains('\n');
    let scrolling = cues.iter().skip(1).zip(&repeats).filter(|pair| scrolls(*pair)).count();
    if scrolling * 4 < cues.len() {
        return cues;
    }
    let marked = cues.into_iter().zip([false].into_iter().chain(repeats));
    let new_part = |(cue, repeats): (Cue, bool)| match repeats {
        true => Some(Cue { text: cue.text.split_once('\n')?.1.to_owned(), ..cue }),
        false => Some(cue),
    };
    marked.filter_map(new_part).collect()
}

fn repeats(before: &Cue, cue: &Cue) -> bool {
    cue.start - before.end < MAX_GAP && before.text.lines().last() == cue.text.lines().next()
}
