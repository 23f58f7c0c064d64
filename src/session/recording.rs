//! Reading a recording back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::entry::{Entry, RECORDING_VERSION, Start};
use crate::api::ModelCall;
use crate::base::text;

const MAX_BYTES: u64 = 1 << 30;

pub struct Recording {
    pub path: PathBuf,
    pub start: Start,
    /// Everything after the first line.
    pub entries: Vec<Entry>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Opening {
            version: u32,
        }
        let name = path.display();
        let foreign =
            || format!("{name} is not a probe recording; make one with `probe run --record FILE`");
        let text = text::decode(&text::read_bounded(path, MAX_BYTES)?, encoding_rs::UTF_8)
            .with_context(foreign)?;
        let Opening { version } = serde_json::from_str(text.lines().next().unwrap_or_default())
            .ok()
            .with_context(foreign)?;
        ensure!(
            version <= RECORDING_VERSION,
            "{name} is in recording format {version}, newer than this probe's {RECORDING_VERSION}; upgrade probe"
        );

        let mut entries = Vec::new();
        for (number, line) in
            (1..).zip(text.split_inclusive('\n')).filter(|(_, line)| !line.trim().is_empty())
        {
            match serde_json::from_str(line) {
                Ok(entry) => entries.push(entry),
                // The run was killed in the middle of its last line.
                Err(error) if error.is_eof() && !line.ends_with('\n') => {}
                Err(error) => {
                    bail!("{name} is damaged on line {number} ({error}); record the run again")
                }
            }
        }
        let mut entries = entries.into_iter();
        let Some(Entry::Start(start)) = entries.next() else { bail!(foreign()) };
        Ok(Self { path: path.to_owned(), start: *start, entries: entries.collect() })
    }

    /// The replies that scripts got from models.
    pub fn model_calls(&self) -> impl Iterator<Item = &ModelCall> {
        self.entries.iter().flat_map(|entry| {
            if let Entry::Call(call) = entry { &call.model_calls[..] } else { &[] }
        })
    }
}
