//! Reading fields that one distribution writes as numbers and another as text.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::base::clock;

pub struct Record<'a>(pub &'a Value);

impl Record<'_> {
    /// A null or blank field is as good as none.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.0.get(field).filter(|value| {
            !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
        })
    }

    pub fn optional_text(&self, field: &str) -> Option<String> {
        self.get(field).and_then(text_of)
    }

    pub fn text(&self, field: &str) -> Result<String> {
        self.optional_text(field).with_context(|| format!("it has no text in `{field}`"))
    }

    pub fn number(&self, field: &str) -> Result<Option<f64>> {
        let number = |value| text_of(value)?.parse().ok().filter(|number: &f64| number.is_finite());
        self.get(field)
            .map(|value| {
                number(value).with_context(|| format!("`{field}` is {value}, not a number"))
            })
            .transpose()
    }

    /// An array's items, or the one item that stands in its place.
    pub fn texts(&self, field: &str) -> Result<Vec<String>> {
        let items = self
            .get(field)
            .map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        items
            .unwrap_or_default()
            .iter()
            .map(text_of)
            .collect::<Option<_>>()
            .with_context(|| format!("`{field}` is not a list of texts"))
    }

    /// The fields `PREFIX0`, `PREFIX1` and so on.
    pub fn numbered(&self, prefix: &str) -> Vec<String> {
        (0..26).map_while(|nth| self.0.get(format!("{prefix}{nth}")).and_then(text_of)).collect()
    }

    /// A table's cell holds an array as its JSON.
    pub fn nested(&self, field: &str) -> Option<Value> {
        let value = self.get(field)?;
        let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok());
        Some(parsed.filter(Value::is_array).unwrap_or_else(|| value.clone()))
    }

    pub fn spans(&self, field: &str) -> Result<Option<Vec<[f64; 2]>>> {
        let time = |value: &Value| value.as_f64().or_else(|| clock::parse(value.as_str()?).ok());
        let span = |pair: &Value| match &pair.as_array()?[..] {
            [start, end] => Some([time(start)?, time(end)?]).filter(|[start, end]| start <= end),
            _ => None,
        };
        let read = |value: &Value| value.as_array()?.iter().map(span).collect::<Option<_>>();
        self.nested(field)
            .map(|value| {
                read(&value).with_context(|| format!("`{field}` is not a list of [start, end]"))
            })
            .transpose()
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
