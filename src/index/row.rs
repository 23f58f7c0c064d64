//! One row of a track as a value, for producers and programs.

use anyhow::{Result, ensure};

use super::column::{Column, Field, NO_NUMBER};
use super::manifest::Shape;
use super::table::Table;
use crate::base::clock;

/// One row of a track. Times are in seconds.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// When a span begins, or the time of a value or a vector.
    pub start: f64,
    /// When a span ends. For a value or a vector it equals `start`.
    pub end: f64,
    /// The number, in a series.
    pub value: Option<f64>,
    /// The vector, in a track of vectors.
    pub vector: Option<Vec<f32>>,
    /// What is said or written.
    pub text: Option<String>,
    /// What kind of thing it is.
    pub label: Option<String>,
    /// How sure or how strong it is.
    pub score: Option<f64>,
    /// Where it is: `[x, y, width, height]` in fractions of the picture. Scripts know it as `box`.
    pub region: Option<[f64; 4]>,
    /// Equal for rows that are about the same thing.
    pub id: Option<u32>,
}

impl Row {
    /// A row of [`Shape::Spans`].
    pub fn span(start: f64, end: f64) -> Self {
        Self { start, end, ..Self::default() }
    }

    /// A row of a [`Shape::Series`].
    pub fn value(time: f64, value: f64) -> Self {
        Self { value: Some(value), ..Self::span(time, time) }
    }

    /// A row of [`Shape::Vectors`].
    pub fn vector(time: f64, vector: Vec<f32>) -> Self {
        Self { vector: Some(vector), ..Self::span(time, time) }
    }

    /// Refuses what would not read back as it is.
    fn check(&self, shape: Shape) -> Result<()> {
        let Self { start, end, .. } = *self;
        ensure!(
            0.0 <= start && start <= end && end.is_finite(),
            "a row runs from {start} to {end} s, but times start at 0 and go forward"
        );
        let (is_of_shape, maker) = match (shape, self.value, &self.vector) {
            (Shape::Spans, value, vector) => (value.is_none() && vector.is_none(), "span"),
            (Shape::Series, value, vector) => {
                (value.is_some() && vector.is_none() && start == end, "value")
            }
            (Shape::Vectors, value, vector) => {
                let has_numbers = vector.as_ref().is_some_and(|vector| !vector.is_empty());
                (has_numbers && value.is_none() && start == end, "vector")
            }
        };
        ensure!(
            is_of_shape,
            "the row at {start} s does not fit a track of {shape}; make it with `Row::{maker}`"
        );
        let mut numbers = self.value.iter().chain(&self.score).chain(self.region.iter().flatten());
        ensure!(
            numbers.all(|number| number.is_finite())
                && self.vector.iter().flatten().all(|number| number.is_finite()),
            "the row at {start} s holds a number that is not finite"
        );
        ensure!(
            self.id != Some(NO_NUMBER),
            "the row at {start} s has an id past {}",
            NO_NUMBER - 1
        );
        Ok(())
    }
}

impl Table {
    /// With every optional column, so that the tables of one track can be merged.
    pub fn of_rows(shape: Shape, mut rows: Vec<Row>) -> Result<Self> {
        rows.iter().try_for_each(|row| row.check(shape))?;
        rows.sort_by(|a, b| a.start.total_cmp(&b.start));
        let times = || Self::of_times(rows.iter().map(|row| clock::tidy(row.start)).collect());
        let table = match shape {
            Shape::Spans => Self::of_spans(
                rows.iter().map(|row| (clock::tidy(row.start), clock::tidy(row.end))),
            ),
            Shape::Series => times().with("value", rows.iter().flat_map(|row| row.value).collect()),
            Shape::Vectors => {
                let vectors: Vec<&[f32]> = rows.iter().flat_map(|r| r.vector.as_deref()).collect();
                if let Some([a, b]) = vectors.windows(2).find(|two| two[0].len() != two[1].len()) {
                    let (a, b) = (a.len(), b.len());
                    anyhow::bail!("every `vector` must have the same length, not {a} and {b}");
                }
                times().with("vector", vectors.concat())
            }
        };
        let texts = rows.iter().map(|row| row.text.as_deref().unwrap_or_default());
        let labels = rows.iter().map(|row| row.label.as_deref().unwrap_or_default());
        Ok(table
            .with_column(Column::of_texts("text", texts)?)
            .with_column(Column::of_texts("label", labels)?)
            .with("score", rows.iter().map(|row| row.score.unwrap_or(f64::NAN)).collect())
            .with("box", rows.iter().flat_map(|row| row.region.unwrap_or([f64::NAN; 4])).collect())
            .with("id", rows.iter().map(|row| row.id.unwrap_or(NO_NUMBER)).collect()))
    }

    pub fn to_rows(&self) -> Vec<Row> {
        (0..self.rows).map(|at| self.row(at)).collect()
    }

    pub fn row(&self, at: usize) -> Row {
        let mut row = Row::default();
        for field in self.fields(at) {
            match field {
                ("time", Field::Number(time)) => (row.start, row.end) = (time, time),
                ("start", Field::Number(start)) => row.start = start,
                ("end", Field::Number(end)) => row.end = end,
                ("value", Field::Number(value)) => row.value = Some(value),
                ("vector", Field::Numbers(vector)) => {
                    row.vector = Some(vector.into_iter().map(|x| x as f32).collect());
                }
                ("text", Field::Text(text)) => row.text = Some(text.to_owned()),
                ("label", Field::Text(label)) => row.label = Some(label.to_owned()),
                ("score", Field::Number(score)) => row.score = Some(score),
                ("box", Field::Numbers(region)) => row.region = region.try_into().ok(),
                ("id", Field::Whole(id)) => row.id = Some(id),
                _ => {}
            }
        }
        row
    }
}
