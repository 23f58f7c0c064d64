//! A line, or one sighting of it, while the track is put together.

use crate::base::Rect;
use crate::index::Row;

/// A line that is back within this long never left: what moves is read only so often.
const GAP_SECONDS: f64 = 2.0;
/// What is gone after this long was seen by one reading at most.
const BRIEF_SECONDS: f64 = 2.5;

pub struct Line {
    pub start: f64,
    pub end: f64,
    pub text: String,
    /// `text` without its spaces, which the recogniser is least steady about.
    pub characters: Vec<char>,
    pub is_clock: bool,
    /// The probability of its least certain character.
    pub certainty: f64,
    /// Where it came, and where it was last.
    pub first_place: [f64; 4],
    pub place: [f64; 4],
}

impl Line {
    pub fn is_brief(&self) -> bool {
        self.end - self.start <= BRIEF_SECONDS
    }

    pub fn shares_place(&self, other: &Self) -> bool {
        let (a, b) = (Rect::from(self.place), Rect::from(other.place));
        2.0 * a.intersection(b).area() > a.area().min(b.area())
    }

    pub fn digits(&self) -> impl Iterator<Item = &char> {
        self.characters.iter().filter(|character| character.is_numeric())
    }
}

impl From<Row> for Line {
    fn from(Row { start, end, text, score, region, .. }: Row) -> Self {
        let (text, place) = (text.unwrap_or_default(), region.unwrap_or_default());
        let characters = text.chars().filter(|character| !character.is_whitespace()).collect();
        let certainty = score.unwrap_or_default();
        Self { start, end, text, characters, is_clock: false, certainty, first_place: place, place }
    }
}

impl From<Line> for Row {
    fn from(line: Line) -> Self {
        Self {
            text: Some(line.text),
            label: line.is_clock.then(|| "clock".to_owned()),
            region: Some(line.first_place),
            ..Self::span(line.start, line.end)
        }
    }
}

/// Puts each of the lines, which are in time order, after the one that `fit` likes best among
/// those that have not been gone for long.
pub fn chain(lines: Vec<Line>, fit: impl Fn(&Line, &Line) -> Option<u8>) -> Vec<Vec<Line>> {
    let (mut chains, mut open): (Vec<Vec<Line>>, Vec<usize>) = Default::default();
    for line in lines {
        let last = |at: usize| &chains[at][chains[at].len() - 1];
        open.retain(|&at| line.start - last(at).end <= GAP_SECONDS);
        match open.iter().filter_map(|&at| Some((fit(last(at), &line)?, at))).max() {
            Some((_, at)) => chains[at].push(line),
            None => {
                open.push(chains.len());
                chains.push(vec![line]);
            }
        }
    }
    chains
}
