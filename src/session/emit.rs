//! A recording as a script that a person can read, edit and run.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::entry::Task;
use super::playback::past_cells;
use super::recording::Recording;
use crate::sandbox::{Language, NEXT_CELL, NEXT_CELL_MAY_FAIL};

const TASK_MARK: &str = "--- task: ";

/// The cells stay cells, so a function can be defined twice, and one that failed keeps what it did
/// before it failed. The first line carries the question, the options and the arguments.
pub fn emit_script(recording: &Recording) -> Result<String> {
    let comment = recording.start.language.comment();
    let mut script =
        format!("{comment} {TASK_MARK}{}\n", serde_json::to_string(recording.start.task())?);
    let cells = past_cells(&recording.entries)
        .with_context(|| format!("{} is damaged", recording.path.display()))?;
    for past in cells.iter().filter(|past| !past.was_killed()) {
        // A script ends at its first answer, so an earlier one has to go.
        if past.is_inherited && past.answer(recording.start.is_in_folder())?.is_some() {
            ensure!(
                past.cell.source.trim_start().starts_with("final_answer("),
                "{} cannot be one script: it builds on {}, which gave an earlier answer",
                recording.path.display(),
                past.label()
            );
            continue;
        }
        let separator = if past.end.error().is_some() { NEXT_CELL_MAY_FAIL } else { NEXT_CELL };
        write!(script, "\n{comment} {separator}\n{}\n", past.cell.source.trim_end())?;
    }
    Ok(script)
}

/// The task on an emitted script's first line, and the language whose comment that line is.
pub fn task_in_script(source: &str) -> Result<Option<(Task, Language)>> {
    let line = source.lines().next().unwrap_or_default();
    let in_language = |language: Language| {
        Some((
            line.strip_prefix(language.comment())?.trim_start().strip_prefix(TASK_MARK)?,
            language,
        ))
    };
    let Some((json, language)) = in_language(Language::Rhai).or_else(|| in_language(Language::Lua))
    else {
        return Ok(None);
    };
    Ok(Some((
        serde_json::from_str(json)
            .context("the task on the script's first line is not valid JSON")?,
        language,
    )))
}
