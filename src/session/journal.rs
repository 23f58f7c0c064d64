//! Writing a run down as it goes: always in memory, and to a file if it is recorded.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::entry::Entry;
use super::recording::Seal;

const OPENING: &[u8] = br#"{"type":"start""#;

#[derive(Default)]
pub struct Journal {
    /// As text, which takes a tenth of the memory that the values would.
    lines: Vec<String>,
    bytes: usize,
    file: Option<(File, PathBuf)>,
    seal: Seal,
}

impl Journal {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let mut opening = Vec::new();
            if path.is_file() {
                File::open(path)?.take(OPENING.len() as u64).read_to_end(&mut opening)?;
            }
            ensure!(
                OPENING.starts_with(&opening),
                "the file exists and is no recording; choose another name"
            );
            fs::create_dir_all(std::path::absolute(path)?.parent().unwrap_or(path))?;
            Ok((File::create(path)?, path.to_owned()))
        };
        let file = create().with_context(|| format!("cannot record to {}", path.display()))?;
        Ok(Self { file: Some(file), ..Self::default() })
    }

    pub fn is_recorded(&self) -> bool {
        self.file.is_some()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// One unbuffered write a line, so that a kill loses nothing that was paid for.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry)? + "\n";
        if let Some((file, path)) = &mut self.file {
            file.write_all(self.seal.close(&line).as_bytes())
                .with_context(|| format!("cannot record to {}", path.display()))?;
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
        Ok(self.lines.iter().map(|line| serde_json::from_str(line)).collect::<Result<_, _>>()?)
    }
}
