//! Writing a run down as it goes: always in memory, and to a file if it is recorded.

use std::path::Path;

use anyhow::Result;

use super::entry::Entry;
use super::outline::Outline;
use super::recorder::Recorder;

#[derive(Default)]
pub struct Journal {
    /// As text, which takes a tenth of the memory that the values would.
    lines: Vec<String>,
    bytes: usize,
    recorder: Option<Recorder>,
}

impl Journal {
    pub fn recorded_by(recorder: Recorder) -> Self {
        Self { recorder: Some(recorder), ..Self::default() }
    }

    pub fn path(&self) -> Option<&Path> {
        self.recorder.as_ref().map(Recorder::path)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry)? + "\n";
        if let Some(recorder) = &mut self.recorder {
            recorder.append(entry, &line)?;
        }
        self.bytes += line.len();
        if matches!(entry, Entry::Cell(_) | Entry::Call(_) | Entry::CellEnd { .. }) {
            self.lines.push(line);
        }
        // A killed cell leaves no state to restore.
        if matches!(entry, Entry::CellEnd { end: crate::sandbox::CellEnd::Killed(_), .. }) {
            let cell = self.lines.iter().rposition(|line| line.starts_with(r#"{"type":"cell","#));
            self.lines.truncate(cell.unwrap_or(0));
        }
        Ok(())
    }

    /// The cells that made the worker's state, with their calls.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        Outline::of(&self.lines)
    }
}
