//! Clocks, timecodes and counters, which would otherwise be a new line at every reading.

use super::line::{Line, chain};

/// The readings that make a clock of a time such as `1:05`, and of any other number. Fewer may be
/// slides that differ only in a number.
const TICKS_OF_TIME: usize = 5;
const TICKS_OF_NUMBER: usize = 15;
/// A clock is read every two seconds, and one reading lasts at most until the next but one.
const LONGEST_TICK: f64 = 4.0;
/// The share of steps that go one way. The rest are misreadings, or midnight.
const ONE_WAY: f64 = 0.8;
/// Digits that may be misread as letters.
const SLIPS: usize = 2;

/// Each clock becomes one line, with its first reading for a text. Time order is kept.
pub fn collapse(lines: Vec<Line>) -> Vec<Line> {
    let mut kept = Vec::new();
    for mut run in chain(lines, |last, next| ticks(last, next).then_some(0)) {
        if run.len() >= least_ticks(&run[0]) && counts(&run) {
            // One that has stopped shows a result, which is worth a line.
            kept.extend(run.pop_if(|last| last.end - last.start > LONGEST_TICK));
            (run[0].end, run[0].is_clock) = (run[run.len() - 1].end, true);
            run.truncate(1);
        }
        kept.extend(run);
    }
    kept.sort_by(|a, b| a.start.total_cmp(&b.start));
    kept
}

fn least_ticks(line: &Line) -> usize {
    let is_time = |three: &[char]| matches!(three, ['0'..='9', ':' | '：', '0'..='9']);
    if line.characters.windows(3).any(is_time) { TICKS_OF_TIME } else { TICKS_OF_NUMBER }
}

/// Whether `next` soon takes the place of `last`, and differs in little but digits.
fn ticks(last: &Line, next: &Line) -> bool {
    let letters = |line: &Line| -> Vec<char> {
        line.characters.iter().copied().filter(|character| character.is_alphabetic()).collect()
    };
    last.end - last.start <= LONGEST_TICK
        && last.shares_place(next)
        && [last, next].iter().all(|line| line.digits().next().is_some())
        && strsim::generic_levenshtein(&letters(last), &letters(next)) <= SLIPS
}

/// Whether the digits, taken as one number, run up or down.
fn counts(run: &[Line]) -> bool {
    let number = |line: &Line| (line.digits().count(), line.digits().collect::<String>());
    let rises = run.windows(2).filter(|pair| number(&pair[0]) < number(&pair[1])).count();
    let steps = run.len() - 1;
    rises.max(steps - rises) as f64 >= ONE_WAY * steps as f64
}
