//! One question's result.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::Usage;

/// A line of `results.jsonl`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub id: String,
    pub answer: Value,
    pub evidence: Vec<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
