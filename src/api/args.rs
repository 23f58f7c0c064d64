//! Reading bound arguments as the types that a function needs, with errors a script's author can act on.

use anyhow::{Error, Result, anyhow, ensure};
use serde_json::Value;

use super::signature::Signature;
use crate::base::text::abbreviate;
use crate::query::Span;

pub struct Args<'a> {
    pub(super) signature: &'a Signature,
    pub(super) values: Vec<Value>,
    /// The cues that came before a subtitle function's own arguments.
    pub(super) cues: Option<Value>,
}

impl Args<'_> {
    /// Null if it was left out.
    pub fn get(&self, name: &str) -> &Value {
        let slot = self.signature.parameters.iter().position(|parameter| parameter.name == name);
        &self.values[slot.unwrap_or_else(|| panic!("{} declares no `{name}`", self.signature))]
    }

    /// Converts with `read`, or says that the argument must be `expected`.
    pub fn read<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        read(self.get(name)).ok_or_else(|| self.mismatch(name, expected))
    }

    pub fn mismatch(&self, name: &str, expected: &str) -> Error {
        let value = self.get(name);
        let is_optional = self.signature.option(name).is_some();
        let is_data =
            |map: &&serde_json::Map<_, _>| map.contains_key("kind") || map.contains_key("duration");
        let keys = value
            .as_object()
            .filter(|map| is_optional && !is_data(map))
            .into_iter()
            .flat_map(|map| map.keys());
        match keys.into_iter().find(|key| self.signature.option(key).is_none()) {
            Some(key) => anyhow!("`{key}` is not an option, and `{name}` must be {expected}"),
            None => anyhow!("`{name}` must be {expected}, not {}", describe(value)),
        }
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        self.read(name, "a string", Value::as_str)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.read(name, "a number", Value::as_f64)
    }

    pub fn number_or(&self, name: &str, default: f64) -> Result<f64> {
        if self.get(name).is_null() { Ok(default) } else { self.number(name) }
    }

    pub fn positive(&self, name: &str) -> Result<f64> {
        self.read(name, "a number above 0", |value| value.as_f64().filter(|&number| number > 0.0))
    }

    pub fn count(&self, name: &str, limit: usize) -> Result<usize> {
        let count = self.read(name, "a whole number, 0 or more", whole)?;
        ensure!(count <= limit, "`{name}` is {count}, past the limit of {limit}");
        Ok(count)
    }

    /// One span, or arrays of them, each with the value that it was read from. There are none if it
    /// was left out.
    pub fn spans(&self, name: &str) -> Result<Vec<(Span, &Value)>> {
        fn flatten(value: &Value) -> Option<Vec<(Span, &Value)>> {
            match (Span::from_value(value), value) {
                (Some(span), _) => Some(vec![(span, value)]),
                // Two numbers are a span, and this one runs backwards.
                (None, Value::Array(pair))
                    if pair.len() == 2 && pair.iter().all(Value::is_number) =>
                {
                    None
                }
                (None, Value::Array(items)) => {
                    Some(items.iter().map(flatten).collect::<Option<Vec<_>>>()?.concat())
                }
                _ => None,
            }
        }
        self.read(name, "[start, end] spans, shots, hits, cues or frames", |value| {
            if value.is_null() { Some(Vec::new()) } else { flatten(value) }
        })
    }

    /// `start` and `end`, which default to before and after everything.
    pub fn range(&self) -> Result<(f64, f64)> {
        let (start, end) = (self.number_or("start", f64::MIN)?, self.number_or("end", f64::MAX)?);
        ensure!(start <= end, "`end` ({end}) is before `start` ({start})");
        Ok((start, end))
    }
}

pub fn whole(value: &Value) -> Option<usize> {
    value
        .as_f64()
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as usize)
}

/// An array's items, or the value itself as the only item.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub fn describe(value: &Value) -> String {
    match value {
        Value::Null => "nothing (a misspelt property, or an empty result?)".to_owned(),
        Value::Object(map) => {
            format!(
                "a map with {}",
                abbreviate(&map.keys().map(String::as_str).collect::<Vec<_>>().join(", "), 100)
            )
        }
        other => abbreviate(&other.to_string(), 80),
    }
}
