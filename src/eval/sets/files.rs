//! JSON, JSON Lines, CSV, Parquet and plain lines, all as JSON records.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::table;
use crate::base::housekeeping::is_housekeeping;
use crate::base::text;

pub const MAX_BYTES: u64 = 512 << 20;

/// One bad line or row spoils only itself.
pub fn read_records(path: &Path) -> Result<Vec<Result<Value, String>>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let unreadable = || format!("cannot read {}", path.display());
    if extension == "parquet" {
        return read_parquet(path).with_context(unreadable);
    }
    ensure!(
        !["xlsx", "xls", "ods", "numbers"].contains(&extension.as_str()),
        "{} is a workbook; save it as CSV in UTF-8",
        path.display()
    );
    let text = text::read(path, MAX_BYTES)?;
    // Files that were joined keep their byte-order marks.
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    let lines = lines.filter(|line| !line.is_empty() && !table::is_remark(line));
    let records: Vec<Result<Value, String>> =
        match lines.clone().next().and_then(|line| line.chars().next()) {
            Some('[') => serde_json::from_str::<Vec<Value>>(&text)
                .with_context(unreadable)?
                .into_iter()
                .map(Ok)
                .collect(),
            _ if extension == "txt" && text.contains("##") => {
                lines.map(|line| Ok(json!({"charades_line": line}))).collect()
            }
            Some('{') => json_lines(&text, lines),
            _ => table::read(&text)
                .with_context(unreadable)?
                .unwrap_or_else(|| json_lines(&text, lines)),
        };
    Ok(records.into_iter().flat_map(unnest).collect())
}

#[cfg(feature = "parquet")]
fn read_parquet(path: &Path) -> Result<Vec<Result<Value, String>>> {
    use parquet::file::serialized_reader::SerializedFileReader;
    let rows = SerializedFileReader::new(std::fs::File::open(path)?)?.into_iter();
    rows.map(|row| Ok(Ok(row?.to_json_value()))).collect()
}

#[cfg(not(feature = "parquet"))]
fn read_parquet(_: &Path) -> Result<Vec<Result<Value, String>>> {
    anyhow::bail!("this probe was built without the `parquet` feature; convert it to JSON Lines")
}

/// An editor may have spread each record over several lines.
fn json_lines<'a>(text: &str, lines: impl Iterator<Item = &'a str>) -> Vec<Result<Value, String>> {
    let parse = |line: &str| {
        serde_json::from_str(line.trim_end_matches(','))
            .map_err(|error| format!("it is not JSON ({error})"))
    };
    let values = serde_json::Deserializer::from_str(text).into_iter().map(|value| value.map(Ok));
    values.collect::<Result<_, _>>().unwrap_or_else(|_| lines.map(parse).collect())
}

/// LVBench has a line for each video, with its questions in `qa`.
fn unnest(record: Result<Value, String>) -> Vec<Result<Value, String>> {
    let Some(Value::Array(questions)) = record.as_ref().ok().and_then(|record| record.get("qa"))
    else {
        return vec![record];
    };
    let merged = |question: &Value| {
        let fields = record.iter().chain([question]).filter_map(Value::as_object).flatten();
        fields
            .filter(|(key, _)| *key != "qa")
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    questions.iter().map(|question| Ok(merged(question))).collect()
}

/// The file itself, or the JSON files of a folder or of its `json/`.
pub fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let folder =
        Some(path.join("json")).filter(|inner| inner.is_dir()).unwrap_or_else(|| path.to_owned());
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.retain(|file| !is_housekeeping(file));
    files.sort();
    Ok(files)
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
