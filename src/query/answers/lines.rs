//! The sentences in which an answer is sought, and the few stretches of them that are worth reading.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::query::span::Span;
use crate::text::Cue;
use crate::text::phrase::content_stems;
use crate::text::sentences::sentences;

/// A stretch grows around its line to about this size, so that "she" and "there" can be followed.
const STRETCH_CHARACTERS: usize = 330;
/// What is said after a longer silence is another passage.
const SILENCE_SECONDS: f64 = 20.0;
/// In fusing two rankings, the larger this is, the less a first place counts.
const RANK_OFFSET: f32 = 10.0;

pub struct Line {
    pub text: String,
    pub span: Span,
    pub passage: usize,
    /// It opens a line of a passage that was given with line breaks.
    is_on_new_row: bool,
}

pub struct Lines(pub Vec<Line>);

impl Lines {
    pub fn spoken(cues: &[Cue]) -> Self {
        let (mut passage, mut last_end) = (0, f64::MAX);
        let lines = sentences(cues).into_iter().map(|Cue { start, end, text }| {
            passage += usize::from(start - std::mem::replace(&mut last_end, end) > SILENCE_SECONDS);
            Line { text, span: Span { start, end }, passage, is_on_new_row: false }
        });
        Self(lines.collect())
    }

    pub fn written(passages: &[&str]) -> Self {
        let mut lines = Vec::new();
        for (passage, text) in passages.iter().enumerate() {
            for row in text.lines() {
                let own = sentences(&[Cue { start: 0.0, end: 0.0, text: row.to_owned() }]);
                lines.extend(own.into_iter().enumerate().map(|(nth, Cue { text, .. })| Line {
                    text,
                    span: (0.0, 0.0).into(),
                    passage,
                    is_on_new_row: nth == 0,
                }));
            }
        }
        Self(lines)
    }

    /// For each line, the weight of the stems that it has. A rare stem weighs more.
    pub fn shared_words(&self, stems: &BTreeSet<String>) -> Vec<f32> {
        let own: Vec<_> = self.0.iter().map(|line| content_stems(&line.text)).collect();
        let mut scores = vec![0.0; own.len()];
        for stem in stems {
            let holders: Vec<_> = (0..own.len()).filter(|&at| own[at].contains(stem)).collect();
            let weight = (1.0 + own.len() as f32 / holders.len().max(1) as f32).ln();
            holders.into_iter().for_each(|at| scores[at] += weight);
        }
        scores
    }

    /// At most `count`, around the lines that the rankings put first between them. A score of 0 or
    /// less earns nothing.
    pub fn stretches(&self, rankings: &[Vec<f32>], count: usize) -> Vec<Range<usize>> {
        let mut fused = vec![0.0; self.0.len()];
        for scores in rankings {
            for (place, at) in
                best_first(scores).into_iter().take_while(|&at| scores[at] > 0.0).enumerate()
            {
                fused[at] += 1.0 / (RANK_OFFSET + place as f32);
            }
        }
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for at in best_first(&fused) {
            if stretches.len() < count && !stretches.iter().any(|stretch| stretch.contains(&at)) {
                stretches.push(self.around(at));
            }
        }
        stretches
    }

    /// With where each line starts in it.
    pub fn text_of(&self, run: Range<usize>) -> (String, Vec<usize>) {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for line in &self.0[run] {
            text.extend((!text.is_empty()).then_some(if line.is_on_new_row { '\n' } else { ' ' }));
            starts.push(text.len());
            text.push_str(&line.text);
        }
        (text, starts)
    }

    fn around(&self, middle: usize) -> Range<usize> {
        let own = |at: usize| self.0.get(at).filter(|line| line.passage == self.0[middle].passage);
        let length = |line: &Line| line.text.chars().count() + 1;
        let (mut run, mut size) = (middle..middle + 1, length(&self.0[middle]));
        while size < STRETCH_CHARACTERS {
            let (before, after) = (run.start.checked_sub(1).and_then(own), own(run.end));
            if before.or(after).is_none() {
                break;
            }
            run = run.start - usize::from(before.is_some())..run.end + usize::from(after.is_some());
            size += before.into_iter().chain(after).map(length).sum::<usize>();
        }
        run
    }
}

/// Equal scores keep their order.
pub fn best_first(scores: &[f32]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..scores.len());
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}
