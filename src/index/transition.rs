//! How one shot gives way to the next. It is stored in the next one's row.

use anyhow::Result;
use serde::Serialize;

use super::column::Column;
use super::table::Table;

const KIND: &str = "transition";
const BOUNDS: [&str; 2] = ["transition_start", "transition_end"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TransitionKind {
    Cut,
    /// Through black or white.
    Fade,
    /// A dissolve or a wipe.
    Gradual,
}

/// From the last clean frame before it to the first after. A cut starts and ends with the next shot's start.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Transition {
    pub kind: TransitionKind,
    pub start: f64,
    pub end: f64,
}

impl Transition {
    /// The one that opens a row of the shots.
    pub fn before(shots: &Table, row: usize) -> Self {
        let kind = match shots.column(KIND).and_then(|kinds| kinds.text(shots.rows, row)) {
            None | Some("") => TransitionKind::Cut,
            Some("fade") => TransitionKind::Fade,
            Some(_) => TransitionKind::Gradual,
        };
        let cut = shots.bounds().map_or(0.0, |(starts, _)| starts[row]);
        let [start, end] = BOUNDS.map(|name| {
            let time = shots.numbers::<f64>(name).map(|times| times[row]);
            time.filter(|time| time.is_finite()).unwrap_or(cut)
        });
        Self { kind, start, end }
    }

    /// One for each row. A cut is stored as nothing.
    pub fn store(shots: Table, transitions: &[Self]) -> Result<Table> {
        let kinds = transitions.iter().map(|transition| match transition.kind {
            TransitionKind::Cut => "",
            TransitionKind::Fade => "fade",
            TransitionKind::Gradual => "gradual",
        });
        let times = |time: fn(&Self) -> f64| -> Vec<f64> {
            let stored =
                |own: &Self| if own.kind == TransitionKind::Cut { f64::NAN } else { time(own) };
            transitions.iter().map(stored).collect()
        };
        let table = shots.with_column(Column::of_texts(KIND, kinds)?);
        Ok(table.with(BOUNDS[0], times(|own| own.start)).with(BOUNDS[1], times(|own| own.end)))
    }

    /// Whether the picture at `time` is a mixture.
    pub fn holds(&self, time: f64) -> bool {
        self.start < time && time < self.end
    }
}
