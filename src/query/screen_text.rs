//! What is written on screen, and when.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::span::Span;
use super::supervisor::Supervisor;
use crate::index::Row;
use crate::text::Cue;
use crate::text::passages::text_of;
use crate::text::phrase::{self, Keywords, Stem, Transcript};

/// The score of the whole query with a letter forgiven: under any match of all its words.
const FORGIVEN_SCORE: f32 = 0.85;

/// The track `text`, ready to be searched.
pub struct ScreenText {
    lines: Vec<Row>,
    /// A cue for each line.
    transcript: Transcript,
}

pub struct ScreenMatch {
    /// While all of it is on screen. It starts at the moment to look at.
    pub span: Span,
    /// The lines that hold it.
    pub text: String,
    /// As for subtitles, 1 is the query word for word, and 0.9 all its keywords.
    pub score: f32,
    /// A letter differs from the query's.
    pub is_forgiven: bool,
}

impl ScreenText {
    pub(super) fn new(lines: Vec<Row>) -> Self {
        let cue = |line: &Row| Cue {
            start: line.start,
            end: line.end,
            text: line.text.clone().unwrap_or_default(),
        };
        Self { transcript: Transcript::new(lines.iter().map(cue).collect()), lines }
    }

    pub(super) fn stems(&self) -> Box<[Stem]> {
        self.transcript.stems()
    }

    pub fn lines_within(&self, range: Span) -> impl Iterator<Item = &Row> {
        self.lines.iter().filter(move |line| range.overlaps((line.start, line.end).into()))
    }

    /// The texts that belong to a shot or the like. A line's end is up to half a second late, so
    /// one that lingers no longer than that is left to the shot before.
    pub fn during(&self, span: Span) -> Vec<&str> {
        let belongs = |line: &&Row| {
            line.start < span.end
                && (line.start >= span.start || line.end > span.start + 0.5 || line.end >= span.end)
        };
        self.lines.iter().filter(belongs).filter_map(|line| line.text.as_deref()).collect()
    }

    /// The lines that hold any part of a match of a phrase or regex, and whether a letter had to be
    /// forgiven, which is done only if there is no match without.
    pub fn search(&self, pattern: &str, supervisor: &dyn Supervisor) -> Result<(Vec<&Row>, bool)> {
        let (pattern, go_on) = (phrase::compile(pattern)?, || supervisor.go_on());
        let exact = self.transcript.find(&pattern, go_on)?.into_iter().map(|found| found.cues);
        let mut runs: Vec<_> = exact.filter(|run| self.together(run).is_some()).collect();
        let forgives = runs.is_empty();
        for phrase in pattern.phrases().iter().filter(|_| forgives) {
            go_on()?;
            runs.extend(self.transcript.find_misread(phrase));
        }
        runs.retain(|run| self.together(run).is_some());
        let mut touched: Vec<usize> = runs.into_iter().flatten().collect();
        touched.sort_unstable();
        touched.dedup();
        let is_forgiven = forgives && !touched.is_empty();
        Ok((touched.into_iter().map(|at| &self.lines[at]).collect(), is_forgiven))
    }

    /// Matches of a query in plain words, best first, and equal ones in time order. They share no line.
    pub fn rank(&self, query: &str) -> Vec<ScreenMatch> {
        let by_words = self
            .transcript
            .rank(&Keywords::new(query))
            .into_iter()
            .map(|found| (found.cues.start..=found.cues.end - 1, found.score, false));
        let mut found: Vec<_> = by_words.filter(|(run, ..)| self.together(run).is_some()).collect();
        if found.iter().all(|&(_, score, ..)| score < 1.0) {
            let misread = self.transcript.find_misread(query).into_iter();
            found.extend(misread.map(|run| (run, FORGIVEN_SCORE, true)));
        }
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.start().cmp(b.0.start())));
        let mut is_taken = vec![false; self.lines.len()];
        let describe = |(run, score, is_forgiven): (RangeInclusive<usize>, _, _)| {
            let span = self.together(&run).filter(|_| !is_taken[run.clone()].contains(&true))?;
            is_taken[run.clone()].fill(true);
            let text = text_of(&self.transcript.cues()[run]);
            Some(ScreenMatch { span, text, score, is_forgiven })
        };
        found.into_iter().filter_map(describe).collect()
    }

    /// When all these lines are on screen. A phrase may wrap, but not from one slide to the next.
    fn together(&self, run: &RangeInclusive<usize>) -> Option<Span> {
        let lines = &self.lines[run.clone()];
        let start = lines.last()?.start;
        let end = lines.iter().map(|line| line.end).fold(f64::MAX, f64::min);
        (start < end || lines.len() == 1).then_some(Span { start, end })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Events;

    fn screen() -> ScreenText {
        let lines = [
            (0.0, 9.0, "Sorting in linear"),
            (0.0, 9.0, "time is possible"),
            (9.0, 20.0, "$ make"),
            (12.0, 20.0, "error E4821: no rule"),
            (15.0, 20.0, "error E7733: disk ful1"),
        ];
        let row = |(start, end, text): (f64, f64, &str)| Row {
            text: Some(text.to_owned()),
            ..Row::span(start, end)
        };
        ScreenText::new(lines.map(row).into())
    }

    #[test]
    fn a_phrase_wraps_on_one_screen_and_a_slip_is_forgiven_only_when_needed() {
        let screen = screen();
        let search = |pattern| {
            let (lines, is_forgiven) = screen.search(pattern, &&Events::default()).unwrap();
            (lines.iter().map(|line| line.start).collect::<Vec<_>>(), is_forgiven)
        };
        assert_eq!(search("linear time"), (vec![0.0, 0.0], false));
        assert_eq!(search(r"E\d{4}"), (vec![12.0, 15.0], false));
        assert_eq!(search("disk full"), (vec![15.0], true));
        assert_eq!(search("disk full|no rule"), (vec![12.0], false));
        for absent in ["possible $ make", "error E4822", "quicksort"] {
            assert_eq!(search(absent), (vec![], false), "{absent}");
        }
    }

    #[test]
    fn ranking_gives_the_time_at_which_a_line_came() {
        let rank = |query| {
            let found = screen().rank(query).into_iter();
            found.map(|hit| (hit.span.start, hit.score, hit.is_forgiven)).collect::<Vec<_>>()
        };
        assert_eq!(rank("error E4821"), [(12.0, 1.0, false)]);
        assert_eq!(rank("disk full"), [(15.0, FORGIVEN_SCORE, true)]);
        assert_eq!(rank("error E4822"), []);
        assert_eq!(rank("possible make"), []);
    }
}
