//! The context of one call from a script.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::ledger::{Ledger, ModelCall};
use super::models::Models;
use crate::query::{Footage, Scoring, Supervisor};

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

impl Supervisor for Call<'_> {
    fn warn(&mut self, text: String) {
        self.trace.warnings.push(text);
    }

    /// The host is not killed with the worker, so it has to stop by itself.
    fn go_on(&self) -> Result<()> {
        ensure!(
            Instant::now() < self.deadline + self.trace.waited,
            "the cell's time limit ran out"
        );
        self.ledger.check_time()
    }

    fn waited(&mut self, time: Duration) {
        self.trace.waited += time;
    }
}
