//! Waiting before another attempt, for no longer than the run that asked allows.
//!
//! Models are shared between runs and load deep inside other work, so a run's limits go with its
//! thread instead of through every call.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use crate::base::Events;

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_WAIT: Duration = Duration::from_secs(120);
/// The user is told of a wait from this length on.
const ANNOUNCED_WAIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

thread_local! {
    static CURRENT: RefCell<Patience> = RefCell::default();
}

/// What ends a run's waits. By default, nothing does.
#[derive(Clone, Default)]
pub struct Patience {
    pub interrupted: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}

impl Patience {
    /// Does `work` with this thread's waits so limited.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Patience);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.clone());
            }
        }
        let _outer = Restore(CURRENT.replace(self));
        work()
    }

    fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }
}

/// `rayon::join` for work that may download.
pub(super) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let patience = Patience::current();
    rayon::join(|| patience.clone().during(first), || patience.clone().during(second))
}

/// Whether the run wants no further request.
pub(super) fn has_run_out() -> bool {
    let Patience { interrupted, deadline } = Patience::current();
    interrupted.load(Ordering::Relaxed) || deadline.is_some_and(|end| end <= Instant::now())
}

pub(super) fn check_interrupted(events: &Events) -> Result<()> {
    events.check_cancelled()?;
    ensure!(!Patience::current().interrupted.load(Ordering::Relaxed), "the run was interrupted");
    Ok(())
}

/// A wait that would outlast the run is not begun.
pub(super) fn wait(time: Duration, events: &Events) -> Result<()> {
    check_in_time(time)?;
    let end = Instant::now() + time;
    loop {
        check_interrupted(events)?;
        match end.checked_duration_since(Instant::now()) {
            Some(left) => std::thread::sleep(left.min(POLL)),
            None => return Ok(()),
        }
    }
}

fn check_in_time(wait: Duration) -> Result<()> {
    let left = Patience::current().deadline.map(|end| end.duration_since(Instant::now()));
    ensure!(
        left.is_none_or(|left| wait <= left),
        "the budget of seconds leaves no time to wait {:.1} s (--max-seconds)",
        wait.as_secs_f64()
    );
    Ok(())
}

/// The failed attempts at one request.
#[derive(Default)]
pub(super) struct Retries {
    failures: u32,
}

impl Retries {
    /// Waits for as long as the server `asked`, or else for longer each time. The error says why
    /// there is to be no further attempt.
    pub fn wait_after(
        &mut self,
        failure: &str,
        asked: Option<Duration>,
        events: &Events,
    ) -> Result<()> {
        let jitter = 0.75 + fastrand::f64() / 2.0;
        let time = asked.unwrap_or(FIRST_BACKOFF.mul_f64(f64::from(1 << self.failures) * jitter));
        self.failures += 1;
        ensure!(self.failures < MAX_ATTEMPTS, "it failed {MAX_ATTEMPTS} times, so try again later");
        if time > MAX_WAIT {
            bail!("it asks for a wait of {} s, so try again later", time.as_secs());
        }
        check_in_time(time)?;
        if time >= ANNOUNCED_WAIT {
            events.note(format!("{failure}; trying again in {} s", time.as_secs()));
        }
        wait(time, events)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_follow_joined_work_and_end_with_their_scope() {
        let events = Events::default();
        let pause = || wait(Duration::from_millis(1), &events).map_err(|error| error.to_string());
        let spent = Patience { deadline: Some(Instant::now()), ..Patience::default() };
        let (first, second) = spent.during(|| join(pause, pause));
        assert!(first.unwrap_err().contains("--max-seconds") && second.is_err());

        let interrupted = Patience { interrupted: Arc::new(true.into()), deadline: None };
        assert_eq!(interrupted.during(pause), Err("the run was interrupted".into()));
        assert_eq!(pause(), Ok(()));
    }
}
