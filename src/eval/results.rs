//! The folder that an evaluation writes to, and resumes from.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::metrics::text_of;
use super::sets::read_records;
use crate::api::Usage;
use crate::base::Fingerprint;
use crate::base::cache::lock;

/// A line of `results.jsonl`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub id: String,
    pub answer: Value,
    pub evidence: Vec<[f64; 2]>,
    pub usage: Usage,
    /// The video's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// From the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A judge's count of items. An open answer is one item.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub matched: usize,
    pub given: usize,
    pub expected: usize,
}

pub struct ResultsFolder {
    pub path: PathBuf,
    /// Locked for as long as the evaluation runs.
    _settings: File,
    state: Mutex<(File, HashMap<String, Row>)>,
}

impl ResultsFolder {
    /// Results made with other `settings` are not mixed in. Failed ones are dropped if `retries_failed`.
    pub fn open(path: &Path, settings: &Value, retries_failed: bool) -> Result<Self> {
        let name = path.display();
        fs::create_dir_all(path.join("recordings"))
            .with_context(|| format!("cannot create {name}"))?;
        let mut settings_file =
            File::options().create(true).append(true).open(path.join("settings.json"))?;
        settings_file.try_lock().map_err(|_| {
            anyhow!("another evaluation is writing to {name}; wait for it, or choose another --out")
        })?;
        let results = path.join("results.jsonl");
        let (stored, lines) =
            (fs::read(path.join("settings.json"))?, fs::read(&results).unwrap_or_default());
        if stored.is_empty() && lines.is_empty() {
            writeln!(settings_file, "{settings:#}")?;
        } else {
            let stored: Value = serde_json::from_slice(&stored)
                .with_context(|| format!("{name} holds other files; choose another --out"))?;
            if let Some((key, _)) = settings
                .as_object()
                .into_iter()
                .flatten()
                .find(|(key, value)| stored[key] != **value)
            {
                bail!(
                    "{name} holds results made with another setting of `{key}`; repeat those in its settings.json, or choose another --out"
                );
            }
        }

        // A line that an interruption cut short has no end, and is dropped.
        let (mut rows, mut kept) = (HashMap::new(), Vec::new());
        for (number, line) in (1..)
            .zip(lines.split_inclusive(|&byte| byte == b'\n'))
            .filter(|(_, line)| line.ends_with(b"\n"))
        {
            let row: Row = serde_json::from_slice(line).with_context(|| {
                format!("{} is damaged on line {number}; delete that line", results.display())
            })?;
            if !(retries_failed && row.error.is_some()) {
                rows.insert(row.id.clone(), row);
                kept.extend(line);
            }
        }
        if kept != lines {
            let temporary = results.with_extension("new");
            fs::write(&temporary, kept).and_then(|()| fs::rename(&temporary, &results))?;
        }
        let file = File::options().create(true).append(true).open(&results)?;
        Ok(Self {
            path: path.to_owned(),
            _settings: settings_file,
            state: Mutex::new((file, rows)),
        })
    }

    pub fn get(&self, id: &str) -> Option<Row> {
        lock(&self.state).1.get(id).cloned()
    }

    pub fn add(&self, row: Row) -> Result<()> {
        let (file, rows) = &mut *lock(&self.state);
        file.write_all((serde_json::to_string(&row)? + "\n").as_bytes())
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        rows.insert(row.id.clone(), row);
        Ok(())
    }
}

/// A file name for any text: the text if it is plain, and else what is plain of it with a digest.
pub fn file_name_for(text: &str) -> String {
    let plain: String =
        text.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(80).collect();
    let digest = Fingerprint::of_bytes(text.as_bytes()).digest() as u32;
    if plain == text { plain } else { format!("{plain}.{digest:08x}") }
}

/// Answers made elsewhere: lines like those of `results.jsonl`, or QVHighlights' predictions.
pub fn read_predictions(path: &Path) -> Result<Vec<Row>> {
    let row = |record: Result<Value, String>| {
        let mut record = record.map_err(anyhow::Error::msg)?;
        let id = text_of(record.get("id").or(record.get("qid")).context("it has no `id`")?);
        record["id"] = id.into();
        if let Some(windows) = record.get("pred_relevant_windows").cloned() {
            record["answer"] = windows;
        }
        anyhow::Ok(serde_json::from_value(record)?)
    };
    let numbered = (1..).zip(read_records(path)?);
    numbered
        .map(|(number, record)| {
            row(record)
                .with_context(|| format!("cannot read record {number} of {}", path.display()))
        })
        .collect()
}
