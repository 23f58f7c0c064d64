//! Automatic captions scroll: each cue repeats the lines above before it adds a new one.

use crate::text::Cue;

/// Cues that scroll follow each other without a pause, and YouTube's have one of 10 ms between.
const MOMENT: f64 = 0.05;
const MOST_REPEATED_LINES: usize = 3;

/// Keeps each line of scrolling captions once, at the time it first appeared. Other subtitles
/// come back unchanged: when people say "No." twice, both count.
pub(super) fn unroll(cues: Vec<Cue>) -> Vec<Cue> {
    let repeats: Vec<usize> = cues.windows(2).map(|pair| repeats(&pair[0], &pair[1])).collect();
    let scrolls = |(pair, &repeats): (&[Cue], &usize)| {
        let (before, cue) = (&pair[0], &pair[1]);
        let adds_a_line = cue.text.lines().count() > repeats;
        repeats > 0 && adjoin(before, cue) && (adds_a_line || cue.end - cue.start < MOMENT)
    };
    if cues.windows(2).zip(&repeats).filter(|pair| scrolls(*pair)).count() * 4 < cues.len() {
        return cues;
    }
    let new_part = |(cue, repeats): (Cue, usize)| {
        let text = cue.text.splitn(repeats + 1, '\n').nth(repeats)?.to_owned();
        Some(Cue { text, ..cue })
    };
    cues.into_iter().zip([0].into_iter().chain(repeats)).filter_map(new_part).collect()
}

/// How many of the cue's first lines ended the one before. After a pause, a lone line is said anew.
fn repeats(before: &Cue, cue: &Cue) -> usize {
    let (old, new): (Vec<&str>, Vec<&str>) =
        (before.text.lines().collect(), cue.text.lines().collect());
    let most = (new.len() - usize::from(!adjoin(before, cue))).min(MOST_REPEATED_LINES);
    (1..=most).rfind(|&count| old.ends_with(&new[..count])).unwrap_or(0)
}

fn adjoin(before: &Cue, cue: &Cue) -> bool {
    cue.start - before.end < MOMENT
}
