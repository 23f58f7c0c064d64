//! Making lines of sightings. A line is sighted anew in each chunk, and whenever it or the picture
//! behind it moves.

use super::clocks;
use super::line::{Line, chain};
use crate::index::Row;

/// Two readings that are this sure of every character, and differ, are of different text.
const SURE: f64 = 0.9;
/// An unsure reading may have one character in this many wrong.
const CHARACTERS_PER_SLIP: usize = 8;
const SHORTEST_TO_SLIP: usize = 4;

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
        let steps = [1, 2, 3, 4, 5, 6].map(|step| (2.0 * f64::from(step), format!("Step {step}")));
        assert_eq!(
            lines(&steps.each_ref().map(|(at, text)| (*at, at + 2.0, &text[..], 0, 0.99))).len(),
            6
        );
        assert_eq!(ticking(&|second| format!("error E{}", 1000 + second * 2777 % 8999)).len(), 100);
    }
}
