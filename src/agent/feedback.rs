//! What the LLM is told about its cells.

use std::fmt::Write;

use crate::base::text::clip;
use crate::sandbox::CellEnd;
use crate::session::CellReport;

const MAX_OUTPUT_CHARACTERS: usize = 6000;

/// In a fence that nothing inside can close, so a subtitle cannot pose as anything but data.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// `share` is how many cells the turn has, which divide the output limit between them.
pub fn on_cell(name: &str, report: &CellReport, share: usize) -> String {
    let mut text = match report.output.is_empty() {
        true => format!("{name} printed nothing.\n"),
        false => format!(
            "{name} printed:\n{}\n",
            fenced(&clip(&report.output, (MAX_OUTPUT_CHARACTERS / share).max(500)))
        ),
    };
    if !report.warnings.is_empty() {
        let _ = writeln!(text, "Warnings:\n{}", fenced(&clip(&report.warnings.join("\n"), 2000)));
    }
    let _ = match &report.end {
        CellEnd::Completed => Ok(()),
        CellEnd::Failed(error) => writeln!(
            text,
            "Then it failed. What it did before the error stands.\n{}",
            fenced(error)
        ),
        CellEnd::Killed(cause) => {
            writeln!(text, "{cause}. The variables are back as they were before it.")
        }
    };
    if let Some(first) = report.repeated_queries.first() {
        let more = report.repeated_queries.len() - 1;
        let others = if more > 0 { format!(" and {more} more") } else { String::new() };
        let _ = writeln!(
            text,
            "You repeated an earlier query: {first}{others}. That tells you nothing new; try another approach, or answer."
        );
    }
    text
}
