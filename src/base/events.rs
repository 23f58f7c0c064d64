//! How the library reports on its work. It never prints; the caller decides what to show.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Something that happened on the way to a result.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A long task has advanced. It is over when `done` reaches `total`.
    Progress {
        /// What is being done, such as "indexing talk.mp4".
        task: &'a str,
        /// Work finished, in the task's own unit.
        done: u64,
        /// All the work, in the same unit.
        total: u64,
    },
    /// A step that nobody asked for by name, such as building a missing index.
    Note(&'a str),
    /// The result may not be what was meant.
    Warning(&'a str),
    /// A line that a script printed.
    Print(&'a str),
    /// The LLM's reply that opens a turn.
    Turn {
        /// Counts from 1.
        number: u32,
        /// The reply, with its fenced cells.
        text: &'a str,
    },
    /// A cell failed, and the run goes on.
    CellFailed(&'a str),
}

#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// A shared handle to whoever is listening, who may also call the work off.
#[derive(Clone)]
pub struct Events {
    listener: Arc<dyn Fn(Event<'_>) + Send + Sync>,
    is_cancelled: Arc<AtomicBool>,
}

impl Events {
    pub fn new(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), is_cancelled: Arc::default() }
    }

    /// The same listener, for work that stops soon after `flag` is set.
    pub fn cancelled_by(self, flag: Arc<AtomicBool>) -> Self {
        Self { is_cancelled: flag, ..self }
    }

    /// Long tasks call this between their steps.
    pub fn check_cancelled(&self) -> anyhow::Result<()> {
        anyhow::ensure!(!self.is_cancelled.load(Ordering::Relaxed), Cancelled);
        Ok(())
    }

    pub fn emit(&self, event: Event<'_>) {
        (self.listener)(event);
    }

    pub fn progress(&self, task: &str, done: u64, total: u64) {
        self.emit(Event::Progress { task, done, total });
    }

    pub fn note(&self, text: impl AsRef<str>) {
        self.emit(Event::Note(text.as_ref()));
    }

    pub fn warn(&self, text: impl AsRef<str>) {
        self.emit(Event::Warning(text.as_ref()));
    }
}

impl Default for Events {
    fn default() -> Self {
        Self::new(|_| {})
    }
}
