//! A table as a spreadsheet saves it, as one JSON record a row.

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use serde_json::Value;

/// Spreadsheets separate with whatever their locale does not use in numbers.
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// Every table that probe reads has one of these columns, and a title above it has none.
const LANDMARKS: [&str; 4] = ["question", "video_id", "id", "qid"];
const MOST_TITLE_ROWS: usize = 20;
/// Put after the text, where it is a row of its own unless a quote was left open.
const LAST_ROW: &str = "\u{0}";

/// `None` if no row near the top is a heading.
pub fn read(text: &str) -> Result<Option<Vec<Result<Value, String>>>> {
    let heading_with = |separator: u8| {
        let mut rows = rows_of(text, separator).map_while(Result::ok).take(MOST_TITLE_ROWS);
        Some((rows.position(|row| is_heading(&row))?, separator))
    };
    let Some((titles, separator)) = SEPARATORS.into_iter().filter_map(heading_with).min() else {
        return Ok(None);
    };
    let text = format!("{text}\n{LAST_ROW}");
    let mut rows = rows_of(&text, separator).skip(titles).collect::<csv::Result<Vec<_>>>()?;
    let last = rows.pop().context("it is empty")?;
    let line = last.position().map_or(0, csv::Position::line);
    ensure!(&last[0] == LAST_ROW, "a quote in the row on line {line} is never closed");

    let heading = rows.remove(0);
    let names: Vec<String> = heading.iter().map(field_name).collect();
    for (at, name) in names.iter().enumerate() {
        ensure!(name.is_empty() || !names[..at].contains(name), "two columns are named {name}");
    }
    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let is_remark = |row: &StringRecord| row.len() == 1 && is_remark(&row[0]);
    rows.retain(|row| {
        *row != heading && row.iter().any(|cell| !cell.is_empty()) && !is_remark(row)
    });
    // A column of whole numbers may have been saved as `1.0`, `2.0`, which would change its ids.
    let is_whole = |cell: &str| {
        cell.is_empty()
            || cell.strip_suffix(".0").is_some_and(|digits| digits.parse::<u64>().is_ok())
    };
    let endings: Vec<&str> = (0..width)
        .map(|at| if rows.iter().filter_map(|row| row.get(at)).all(is_whole) { ".0" } else { "" })
        .collect();
    let record = |row: &StringRecord| match row.len() >= width
        && row.iter().skip(width).all(str::is_empty)
    {
        true => {
            let cells = row
                .iter()
                .zip(&endings)
                .map(|(cell, ending)| cell.strip_suffix(ending).unwrap_or(cell));
            Ok(names.iter().cloned().zip(cells).collect())
        }
        false => Err(format!("it has {} cells, and the heading {width}", row.len())),
    };
    Ok(Some(rows.iter().map(record).collect()))
}

/// A comment, or the fence that is left around text copied from a chat.
pub fn is_remark(line: &str) -> bool {
    ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
}

fn rows_of(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
}

fn is_heading(row: &StringRecord) -> bool {
    row.iter().filter(|cell| !cell.is_empty()).count() > 1
        && row.iter().any(|cell| LANDMARKS.contains(&field_name(cell).as_str()))
}

/// `Video ID` is `video_id`.
fn field_name(heading: &str) -> String {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
