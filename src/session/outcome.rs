//! What a cell and a run come to.

use serde::Serialize;
use serde_json::Value;

use crate::api::{Answer, Citation, Usage, option_letter};
use crate::sandbox::CellEnd;

pub struct CellReport {
    pub end: CellEnd,
    pub output: String,
    pub warnings: Vec<String>,
    pub answer: Option<Answer>,
    /// Searches and model calls that an earlier cell had made already.
    pub repeated_queries: Vec<String>,
}

/// What `--json` prints.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    pub answer: Value,
    pub evidence: Vec<Citation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub output: String,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Summary {
    pub fn set_answer(&mut self, answer: Option<Answer>) {
        let Answer { value, evidence, confidence, note } = answer.unwrap_or_default();
        (self.answer, self.evidence, self.confidence, self.note) =
            (value, evidence, confidence, note);
    }
}

/// With options, the answer becomes a letter. False if it names none of them.
pub(super) fn as_choice(answer: Answer, options: &[String]) -> (Answer, bool) {
    match option_letter(&answer.value, options) {
        Some(letter) => (Answer { value: letter.to_string().into(), ..answer }, true),
        None => (answer, options.is_empty()),
    }
}
