//! A run's entries as they are held in memory: with the calls and thumbnails spooled.

use anyhow::Result;

use super::entry::{Entry, Spooled};
use super::spool::Spool;

pub(super) struct Outline {
    entries: Vec<Entry>,
    spool: Spool,
}

impl Outline {
    pub fn new() -> Self {
        Self { entries: Vec::new(), spool: Spool::new() }
    }

    pub fn of(lines: &[String]) -> Result<Vec<Entry>> {
        let mut outline = Self::new();
        lines.iter().try_for_each(|line| outline.add(Entry::parse(line.as_bytes())?, line))?;
        outline.finish()
    }

    /// `line` is the text of `entry`.
    pub fn add(&mut self, entry: Entry, line: &str) -> Result<()> {
        if !matches!(entry, Entry::Call(_) | Entry::Thumbnail { .. }) {
            self.entries.push(entry);
            return Ok(());
        }
        let lines = self.spool.add(line)?;
        let last_call = matches!(entry, Entry::Call(_)).then(|| lines.clone());
        match self.entries.last_mut() {
            Some(Entry::Spooled(earlier)) => {
                earlier.lines.extend_to(&lines);
                earlier.last_call = last_call.or(earlier.last_call.take());
            }
            _ => self.entries.push(Entry::Spooled(Spooled { lines, last_call })),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Entry>> {
        self.spool.finish()?;
        Ok(self.entries)
    }
}
