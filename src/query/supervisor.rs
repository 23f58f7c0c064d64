//! Whoever a query is run for.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::{Cancelled, Events};

pub trait Supervisor {
    fn warn(&mut self, text: String);

    /// Asked between steps. An error ends the query.
    fn go_on(&self) -> Result<()>;

    /// That long went into a model or a decoder, which a time limit may leave out.
    fn waited(&mut self, _: Duration) {}
}

impl Supervisor for &Events {
    fn warn(&mut self, text: String) {
        Events::warn(self, text);
    }

    fn go_on(&self) -> Result<()> {
        self.check_cancelled()
    }
}

impl dyn Supervisor + '_ {
    pub fn wait<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.waited(start.elapsed());
        result
    }
}

/// For a part of a query that the rest can do without.
pub(super) fn or_warn<T: Default>(
    result: Result<T>,
    loss: &str,
    supervisor: &mut dyn Supervisor,
) -> Result<T> {
    result.or_else(|error| {
        if error.is::<Cancelled>() {
            return Err(error);
        }
        supervisor.go_on()?;
        supervisor.warn(format!("{loss}: {error:#}"));
        Ok(T::default())
    })
}
