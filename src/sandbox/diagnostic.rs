//! Showing a script's error or warning at its place in the source.

use std::fmt::Write;

use super::script::Cell;
use crate::base::text::clip;

const MAX_MESSAGE_CHARACTERS: usize = 2000;
/// Characters shown each side of the caret, for lines that go on and on.
const REACH: usize = 80;

/// Both count from 1, within the cell.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

pub fn line_of(cell: &Cell, line: usize) -> &str {
    cell.source.lines().nth(line.saturating_sub(1)).unwrap_or_default()
}

pub fn render(cell: &Cell, place: Option<Place>, message: &str, hint: Option<&str>) -> String {
    let mut text = clip(message, MAX_MESSAGE_CHARACTERS);
    if let Some(place) = place {
        // An error at the end of the input lies past the last line.
        let last = cell.source.trim_end().lines().count().max(1);
        let (line, column) = match place.line > last {
            true => (last, line_of(cell, last).chars().count() + 1),
            false => (place.line, place.column.max(1)),
        };
        let skipped = column.saturating_sub(REACH + 1);
        let shown: String =
            line_of(cell, line).replace('\t', " ").chars().skip(skipped).take(2 * REACH).collect();
        let number = (line + cell.first_line - 1).to_string();
        let (margin, indent) = (" ".repeat(number.len()), " ".repeat(column - 1 - skipped));
        let _ = write!(
            text,
            "\n{margin}--> {}:{number}:{column}\n{number} | {shown}\n{margin} | {indent}^",
            cell.name
        );
    }
    if let Some(hint) = hint {
        let _ = write!(text, "\nhint: {hint}");
    }
    text
}
