//! One tool call's events: progress for the host, and remarks for the agent.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::UnboundedSender;

use crate::base::cache::lock;
use crate::base::{Event, Events};

/// MCP wants one number that only grows, and a call may have several tasks, so each adds 100.
#[derive(Debug, PartialEq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    pub message: String,
}

/// What the work behind one tool call reports to, and is stopped by.
pub struct Request {
    pub events: Events,
    pub cancelled: Arc<AtomicBool>,
    remarks: Arc<Mutex<Vec<String>>>,
}

impl Request {
    const MAX_REMARKS: usize = 20;

    pub fn new(progress: UnboundedSender<Progress>, cancelled: Arc<AtomicBool>) -> Self {
        let remarks = Arc::<Mutex<Vec<String>>>::default();
        let (kept, percents) = (Arc::clone(&remarks), Mutex::new(HashMap::<String, u64>::new()));
        let remark = move |text: String| {
            let mut kept = lock(&kept);
            if kept.len() < Self::MAX_REMARKS {
                kept.push(text);
            }
        };
        let events = Events::new(move |event| match event {
            Event::Progress { task, done, total } => {
                let percent = (done.saturating_mul(100) / total.max(1)).min(100);
                let mut percents = lock(&percents);
                let best = percents.entry(task.to_owned()).or_default();
                if percent > *best {
                    *best = percent;
                    let _ = progress.send(Progress {
                        done: percents.values().sum(),
                        total: 100 * percents.len() as u64,
                        message: format!("{task}: {percent}%"),
                    });
                }
            }
            Event::Note(text) => remark(format!("Note: {text}")),
            Event::Warning(text) => remark(format!("Warning: {text}")),
            _ => {}
        });
        Self { events: events.cancelled_by(Arc::clone(&cancelled)), cancelled, remarks }
    }

    /// The notes and warnings so far, a line each.
    pub fn take_remarks(&self) -> String {
        lock(&self.remarks).drain(..).map(|remark| remark + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_only_grows_over_tasks_that_overlap_or_start_again() {
        let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
        let request = Request::new(sender, Arc::default());
        for (task, done) in [("a", 2), ("a", 2), ("b", 1), ("a", 1), ("a", 4), ("b", 9)] {
            request.events.progress(task, done, 4);
        }
        let sent = std::iter::from_fn(|| receiver.try_recv().ok());
        let sent: Vec<_> = sent.map(|progress| (progress.done, progress.total)).collect();
        assert_eq!(sent, [(50, 100), (75, 200), (125, 200), (200, 200)]);
    }
}
