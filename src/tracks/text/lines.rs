//! Making lines of sightings. A line is sighted anew in each chunk, and whenever it or the picture
//! behind it moves.

use super::clocks;
use crate::index::Row;

/// A line that is back within this long never left: what moves is read only so often.
pub const GAP_SECONDS: f64 = 2.0;
/// What is gone after this long was seen by one reading at most.
pub const BRIEF_SECONDS: f64 = 2.5;
/// Two readings that are this sure of every character, and differ, are of different text.
const SURE: f64 = 0.9;
/// An unsure reading may have one character in this many wrong.
const CHARACTERS_PER_SLIP: usize = 8;
const SHORTEST_TO_SLIP: usize = 4;

pub struct Line {
    pub start: f64,
    pub end: f64,
    pub text: String,
    /// `text` without its spaces, which the recogniser is least steady about.
    pub characters: Vec<char>,
    pub is_clock: bool,
    certainty: f64,
    /// Where it came, and where it was last.
    first_place: [f64; 4],
    place: [f64; 4],
}

/// In the order in which they came, and those that came together in reading order.
pub fn of_sightings(sightings: Vec<Row>) -> Vec<Row> {
    let sightings = sightings.into_iter().map(Line::from).collect();
    let lines = chain(sightings, Line::likeness)
        .into_iter()
        .filter_map(|seen| seen.into_iter().reduce(Line::absorb));
    let mut lines = without_drafts(clocks::collapse(lines.collect()));
    // Corners and stripes are often read as one letter.
    lines.retain(|line| line.characters.len() > 1 || !line.is_brief());
    let middle = |line: &Line| line.first_place[1] + line.first_place[3] / 2.0;
    lines.sort_by(|a, b| a.start.total_cmp(&b.start).then(middle(a).total_cmp(&middle(b))));
    let share_row = |a: &Line, b: &Line| {
        a.start == b.start && middle(b) - middle(a) < a.first_place[3].min(b.first_place[3]) / 3.0
    };
    for row in lines.chunk_by_mut(share_row) {
        row.sort_by(|a, b| a.first_place[0].total_cmp(&b.first_place[0]));
    }
    lines.into_iter().map(Row::from).collect()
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

/// Leaves out what was caught while it was being typed.
fn without_drafts(lines: Vec<Line>) -> Vec<Line> {
    let grows = |draft: &Line, next: &Line| {
        // The last character may be the cursor.
        let typed = &draft.characters[..draft.characters.len().saturating_sub(1).max(1)];
        let is_longer = next.characters.len() > draft.characters.len();
        (draft.is_brief() && draft.shares_place(next) && is_longer)
            .then_some(0)
            .filter(|_| next.characters.starts_with(typed))
    };
    chain(lines, grows).into_iter().filter_map(|mut drafts| drafts.pop()).collect()
}

impl Line {
    pub fn is_brief(&self) -> bool {
        self.end - self.start <= BRIEF_SECONDS
    }

    pub fn shares_place(&self, other: &Self) -> bool {
        let (a, b) = (self.place, other.place);
        let shared = |axis: usize| {
            ((a[axis] + a[axis + 2]).min(b[axis] + b[axis + 2]) - a[axis].max(b[axis])).max(0.0)
        };
        2.0 * shared(0) * shared(1) > (a[2] * a[3]).min(b[2] * b[3])
    }

    pub fn digits(&self) -> impl Iterator<Item = &char> {
        self.characters.iter().filter(|character| character.is_numeric())
    }

    /// How good a next sighting of this line the other is, if it can be one.
    fn likeness(&self, next: &Self) -> Option<u8> {
        let stays = self.shares_place(next);
        // A line may move, but the same words in two places at once are two lines.
        if !stays && next.start < self.end {
            return None;
        }
        if self.characters == next.characters {
            return Some(2 + u8::from(stays));
        }
        let length = self.characters.len().min(next.characters.len());
        let may_be_misread = self.certainty.min(next.certainty) < SURE
            && length >= SHORTEST_TO_SLIP
            && (self.digits().eq(next.digits()) || self.digits().count() != next.digits().count());
        let slips = || strsim::generic_levenshtein(&self.characters, &next.characters);
        (may_be_misread && slips() <= length.div_ceil(CHARACTERS_PER_SLIP))
            .then_some(u8::from(stays))
    }

    /// The surer reading stands for both.
    fn absorb(self, next: Self) -> Self {
        let (start, end) = (self.start, self.end.max(next.end));
        let (first_place, place) = (self.first_place, next.place);
        let surer = if next.certainty > self.certainty { next } else { self };
        Self { start, end, first_place, place, ..surer }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a start, an end, a text, a row of the screen and a certainty.
    type Sighting<'a> = (f64, f64, &'a str, u8, f64);

    fn lines(sightings: &[Sighting<'_>]) -> Vec<String> {
        let row = |&(start, end, text, row, certainty): &Sighting<'_>| Row {
            text: Some(text.to_owned()),
            score: Some(certainty),
            region: Some([0.1, 0.1 * f64::from(row), 0.5, 0.08]),
            ..Row::span(start, end)
        };
        let describe = |line: Row| {
            let label = line.label.map(|label| format!(" ({label})")).unwrap_or_default();
            format!("{}-{} {}{label}", line.start, line.end, line.text.unwrap())
        };
        of_sightings(sightings.iter().map(row).collect()).into_iter().map(describe).collect()
    }

    #[test]
    fn a_line_is_one_across_chunks_scrolling_and_slips_until_it_has_left() {
        let found = lines(&[
            (0.0, 10.2, "Quick s0rt", 5, 0.6),
            (10.5, 20.0, "Quick sort", 5, 0.99),
            (20.0, 25.0, "Quicksort", 4, 0.95),
            (40.0, 45.0, "Quick sort", 4, 0.99),
        ]);
        assert_eq!(found, ["0-25 Quick sort", "40-45 Quick sort"]);
    }

    #[test]
    fn another_number_another_sure_word_and_a_twin_are_other_lines() {
        for [first, second] in [
            [(0.0, 5.0, "error E4821", 1, 0.6), (5.0, 9.0, "error E4822", 1, 0.6)],
            [(0.0, 5.0, "the red cat", 1, 0.99), (5.0, 9.0, "the red car", 1, 0.99)],
            [(0.0, 9.0, "passed", 1, 0.99), (5.0, 9.0, "passed", 2, 0.99)],
            [(0.0, 5.0, "Result:", 1, 0.99), (5.0, 9.0, "Result: 42", 1, 0.99)],
        ] {
            assert_eq!(lines(&[first, second]).len(), 2, "{first:?}");
        }
    }

    #[test]
    fn a_typed_line_is_kept_as_it_ends_up() {
        let typing = [(0.0, 1.0, "$ ca|", 1, 0.9), (1.0, 2.0, "$ cargo t", 1, 0.9)];
        let all = [&typing[..], &[(2.0, 9.0, "$ cargo test --release", 1, 0.9)]].concat();
        assert_eq!(lines(&all), ["2-9 $ cargo test --release"]);
    }

    #[test]
    fn a_clock_is_one_line_and_numbers_that_do_not_count_are_many() {
        let ticking = |text: &dyn Fn(u32) -> String| {
            let texts: Vec<String> = (0..100).map(|tick| text(2 * tick)).collect();
            let seen = |(tick, text): (u32, _)| {
                (f64::from(2 * tick), f64::from(2 * tick + 1), String::as_str(text), 0, 0.99)
            };
            lines(&(0..).zip(&texts).map(seen).collect::<Vec<_>>())
        };
        let clock = |second: u32| format!("CAM 1 12:{:02}:{:02}", second / 60, second % 60);
        assert_eq!(ticking(&clock), ["0-199 CAM 1 12:00:00 (clock)"]);
        assert_eq!(ticking(&|second| format!("{} left", 200 - second)), ["0-199 200 left (clock)"]);
        assert_eq!(ticking(&|second| format!("error E{}", 1000 + second * 2777 % 8999)).len(), 100);
    }
}
