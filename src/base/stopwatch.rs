//! Where the time goes, for the benchmark.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Events;
use super::cache::lock;

/// Set it to have the times reported. It is a tool for working on probe, and no part of its interface.
const VARIABLE: &str = "PROBE_STAGE_TIMES";

/// Time and calls by stage, summed over the threads.
#[derive(Default)]
pub struct Stopwatch(Mutex<BTreeMap<&'static str, (Duration, usize)>>);

impl Stopwatch {
    pub fn time<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        let mut stages = lock(&self.0);
        let (time, calls) = stages.entry(stage).or_default();
        (*time, *calls) = (*time + started.elapsed(), *calls + 1);
        result
    }

    pub fn report(&self, events: &Events) {
        if std::env::var_os(VARIABLE).is_some() {
            for (stage, (time, calls)) in lock(&self.0).iter() {
                events.note(format!("stage {stage}: {:.3} s in {calls}", time.as_secs_f64()));
            }
        }
    }
}
