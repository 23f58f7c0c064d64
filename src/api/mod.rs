//! The probing functions, free of any script language: JSON values in, a JSON value out.
//!
//! `table` declares them. Each family of functions has a file; the other files serve them.

mod answer;
mod appearance;
mod args;
mod embedding;
mod footage;
mod frames;
mod ledger;
mod llm;
mod models;
mod passages;
mod scoring;
mod search;
mod signature;
mod structure;
mod subsets;
mod table;
mod thresholds;
mod transcript;
mod utility;
mod values;
mod vlm;

use std::time::{Duration, Instant};

pub use answer::{Answer, option_letter};
pub use footage::Footage;
pub use frames::frames_in;
pub use ledger::{Budget, Ledger, ModelCall, ModelRole, ModelUsage, Usage};
pub use models::{ModelChoice, Models};
pub use scoring::{Query, Scoring};
pub use search::score_shots;
pub use signature::Signature;
pub use table::{Ability, Body, Cost, FUNCTIONS, Function};
pub use thresholds::with_thresholds;
pub use values::{Frame, Span};

/// What one call of a function has to work with, and what it leaves behind besides its result.
pub struct Call<'a> {
    pub footage: &'a Footage,
    pub models: &'a Models,
    pub ledger: &'a mut Ledger,
    pub scoring: Scoring,
    /// When the cell's time for computing runs out, if nothing is waited for.
    pub deadline: Instant,
    pub trace: Trace,
}

#[derive(Default)]
pub struct Trace {
    pub warnings: Vec<String>,
    pub model_calls: Vec<ModelCall>,
    /// Time spent on a model or a decoder, which is not held against the script.
    pub waited: Duration,
}

impl Call<'_> {
    fn warn(&mut self, text: String) {
        self.trace.warnings.push(text);
    }

    fn wait<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.trace.waited += start.elapsed();
        result
    }

    /// For loops whose length a script controls: the host is not killed with the worker.
    fn check_deadline(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            Instant::now() < self.deadline + self.trace.waited,
            "the cell's time limit ran out"
        );
        self.ledger.check_time()
    }
}
