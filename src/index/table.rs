//! A track's rows, stored column by column.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::column::{Column, Element, Field, Kind};
use super::manifest::Shape;
use super::section::Section;
use crate::text::Cue;

/// Clones share the columns' bytes. It is serialized only for checkpoints.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Table {
    pub rows: usize,
    pub columns: Vec<Column>,
}

impl Table {
    pub fn of_spans(spans: impl Iterator<Item = (f64, f64)>) -> Self {
        let (starts, ends): (Vec<f64>, Vec<f64>) = spans.unzip();
        Self { rows: starts.len(), columns: Vec::new() }.with("start", starts).with("end", ends)
    }

    /// The beginning of a series, or of vectors.
    pub fn of_times(times: Vec<f64>) -> Self {
        Self { rows: times.len(), columns: Vec::new() }.with("time", times)
    }

    pub fn of_cues(cues: &[Cue]) -> Result<Self> {
        let spans = Self::of_spans(cues.iter().map(|cue| (cue.start, cue.end)));
        Ok(spans.with_column(Column::of_texts("text", cues.iter().map(|cue| cue.text.as_str()))?))
    }

    /// `values` has as many for each row.
    pub fn with<T: Element>(self, name: &str, values: Vec<T>) -> Self {
        let width = values.len().checked_div(self.rows).unwrap_or(1);
        self.with_column(Column::new(name, T::KIND, width, Section::new(values)))
    }

    pub fn with_texts(self, name: &str, texts: &[&str]) -> Result<Self> {
        Ok(self.with_column(Column::of_texts(name, texts.iter().copied())?))
    }

    /// Takes the place of a column of the same name.
    pub fn with_column(mut self, column: Column) -> Self {
        match self.columns.iter_mut().find(|own| own.header.name == column.header.name) {
            Some(own) => *own = column,
            None => self.columns.push(column),
        }
        self
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.header.name == name)
    }

    /// One for each row. `None` if the column is missing, damaged or of another kind.
    pub fn numbers<T: Element>(&self, name: &str) -> Option<&[T]> {
        self.column(name).filter(|column| column.header.width == 1)?.numbers(self.rows)
    }

    /// Each row's start and end, which are equal in a series and for vectors.
    pub fn bounds(&self) -> Option<(&[f64], &[f64])> {
        match self.column("start") {
            Some(_) => self.numbers("start").zip(self.numbers("end")),
            None => self.numbers("time").zip(self.numbers("time")),
        }
    }

    pub fn fields(&self, row: usize) -> impl Iterator<Item = (&str, Field<'_>)> {
        self.columns.iter().filter_map(move |column| {
            Some((column.header.name.as_str(), column.field(self.rows, row)?))
        })
    }

    pub fn cues(&self) -> Option<Vec<Cue>> {
        let ((starts, ends), texts) = (self.bounds()?, self.column("text")?);
        let cue = |row: usize| {
            let text = texts.text(self.rows, row)?.to_owned();
            Some(Cue { start: starts[row], end: ends[row], text })
        };
        (0..self.rows).map(cue).collect()
    }

    /// Whether every column is whole, and the rows are of this shape and in time order.
    pub fn is_sound(&self, shape: Shape) -> bool {
        let required: &[&str] = match shape {
            Shape::Spans => &["start", "end"],
            Shape::Series => &["time", "value"],
            Shape::Vectors => &["time", "vector"],
        };
        let is_span = |(start, end): (&f64, &f64)| 0.0 <= *start && start <= end && end.is_finite();
        required.iter().all(|name| self.column(name).is_some())
            && self.bounds().is_some_and(|(starts, ends)| {
                starts.is_sorted() && starts.iter().zip(ends).all(is_span)
            })
            && self.columns.iter().all(|column| column.is_sound(self.rows))
    }

    /// Equal for equal tables. Nothing is read to tell it.
    pub fn checksum(&self) -> u32 {
        let checksums: Vec<u32> = self.columns.iter().map(|own| own.section.checksum()).collect();
        crc32fast::hash(bytemuck::cast_slice(&checksums))
    }

    pub fn byte_count(&self) -> usize {
        self.columns.iter().map(|column| column.section.unchecked().len()).sum()
    }

    /// The rows of all the parts, in time order. The parts are sound and have the same columns.
    pub fn merge(parts: &[Self]) -> Result<Self> {
        let mut rows: Vec<(f64, &Self, usize)> = Vec::new();
        for part in parts {
            let (starts, _) = part.bounds().context("a track's rows have no times")?;
            rows.extend(starts.iter().enumerate().map(|(row, &start)| (start, part, row)));
        }
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(_, model, _)) = rows.first() else {
            return parts.first().cloned().context("a track has no parts");
        };
        let merged = |Column { header, .. }: &Column| {
            let (mut texts, mut numbers) = (Vec::new(), Vec::new());
            for &(_, part, row) in &rows {
                let own = part.column(&header.name).context("a track's parts differ")?;
                ensure!(
                    own.header.width == header.width,
                    "every `{}` must have the same length, not {} and {}",
                    header.name,
                    header.width,
                    own.header.width
                );
                match own.row_bytes() {
                    Some(size) => numbers.push(&own.section.unchecked()[row * size..][..size]),
                    None => texts.push(own.text(part.rows, row).unwrap_or_default()),
                }
            }
            match header.kind {
                Kind::Text => Column::of_texts(&header.name, texts.into_iter()),
                _ => Ok(Column { header: header.clone(), section: Section::joined(&numbers) }),
            }
        };
        let columns = model.columns.iter().map(merged).collect::<Result<_>>()?;
        Ok(Self { rows: rows.len(), columns })
    }

    /// Leaves out the optional columns in which no row has anything.
    pub fn without_empty_columns(mut self) -> Self {
        let rows = self.rows;
        self.columns.retain(|column| {
            ["start", "end", "time", "value", "vector"].contains(&column.header.name.as_str())
                || (0..rows).any(|row| column.field(rows, row).is_some())
        });
        self
    }

    /// The same rows at other times. `None` if the times are damaged.
    pub fn retimed(&self, new_time: impl Fn(f64) -> f64) -> Option<Self> {
        let mut present = ["start", "end", "time"].into_iter().filter(|n| self.column(n).is_some());
        present.try_fold(self.clone(), |table, name| {
            let times = self.numbers::<f64>(name)?.iter().map(|&time| new_time(time));
            Some(table.with(name, times.collect()))
        })
    }
}
