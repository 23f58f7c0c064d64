//! A function's declaration, such as `zoom(target, context=0, n=5)`, and how arguments bind to it.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::text::counted;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signature {
    pub name: String,
    pub(super) parameters: Vec<Parameter>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Parameter {
    pub name: String,
    /// `None` if it is required; null if it may be left out and has no default.
    default: Option<Value>,
}

impl Signature {
    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    /// One value for each parameter, from positional arguments and a trailing map of options.
    pub fn bind(&self, mut given: Vec<Value>) -> Result<Vec<Value>> {
        let required =
            self.parameters.iter().filter(|parameter| parameter.default.is_none()).count();
        let names_options = |value: &mut Value| {
            value.as_object().is_some_and(|map| map.keys().all(|key| self.option(key).is_some()))
        };
        let options = if given.len() > required { given.pop_if(names_options) } else { None };
        if let Some(missing) = self.parameters[..required].get(given.len()) {
            bail!("`{}` is missing", missing.name);
        }
        ensure!(
            given.len() <= self.parameters.len(),
            "it takes at most {}, not {}",
            counted(self.parameters.len(), "argument"),
            given.len()
        );
        given.resize(self.parameters.len(), Value::Null);
        for (key, value) in options.iter().filter_map(Value::as_object).flatten() {
            if let Some(slot) = self.option(key) {
                ensure!(given[slot].is_null(), "`{key}` is given twice");
                given[slot] = value.clone();
            }
        }
        for (value, parameter) in
            given.iter_mut().zip(&self.parameters).filter(|(value, _)| value.is_null())
        {
            *value = parameter.default.clone().unwrap_or_default();
        }
        Ok(given)
    }

    pub(super) fn option(&self, key: &str) -> Option<usize> {
        // `end` is a keyword in Lua.
        let key = if key == "stop" { "end" } else { key };
        self.parameters
            .iter()
            .position(|parameter| parameter.name == key && parameter.default.is_some())
    }
}

impl FromStr for Signature {
    type Err = Error;

    fn from_str(declaration: &str) -> Result<Self> {
        let invalid =
            || format!("{declaration:?} is not a declaration like \"name(text, limit=5, end?)\"");
        let (name, list) = declaration
            .trim()
            .strip_suffix(')')
            .and_then(|head| head.split_once('('))
            .with_context(invalid)?;
        let parameter = |text: &str| match (text.split_once('='), text.strip_suffix('?')) {
            (Some((name, default)), _) => Ok((
                name.trim().to_owned(),
                Some(serde_json::from_str(default).with_context(invalid)?),
            )),
            (None, Some(name)) => Ok((name.to_owned(), Some(Value::Null))),
            (None, None) => anyhow::Ok((text.to_owned(), None)),
        };
        let listed = list.split(',').map(str::trim).filter(|text| !text.is_empty());
        let parameters =
            listed.map(|text| parameter(text).map(|(name, default)| Parameter { name, default }));
        let parameters: Vec<Parameter> = parameters.collect::<Result<_>>()?;
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let is_valid = is_name(name)
            && parameters.iter().all(|parameter| is_name(&parameter.name))
            && parameters.is_sorted_by_key(|parameter| parameter.default.is_some());
        ensure!(is_valid, invalid());
        Ok(Self { name: name.to_owned(), parameters })
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameter = |Parameter { name, default }: &Parameter| match default {
            None => name.clone(),
            Some(Value::Null) => format!("{name}?"),
            Some(default) => format!("{name}={default}"),
        };
        write!(
            f,
            "{}({})",
            self.name,
            self.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ")
        )
    }
}

impl TryFrom<String> for Signature {
    type Error = Error;

    fn try_from(declaration: String) -> Result<Self> {
        declaration.parse()
    }
}

impl From<Signature> for String {
    fn from(signature: Signature) -> Self {
        signature.to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn bind(arguments: Value) -> Result<Value> {
        let signature: Signature = "look(target, n=5, end?)".parse()?;
        Ok(signature.bind(serde_json::from_value(arguments)?)?.into())
    }

    #[test]
    fn options_are_positional_or_in_a_trailing_map() {
        assert_eq!(bind(json!([1])).unwrap(), json!([1, 5, null]));
        assert_eq!(bind(json!([1, null, 9])).unwrap(), json!([1, 5, 9]));
        assert_eq!(bind(json!([1, 2, {"stop": 9}])).unwrap(), json!([1, 2, 9]));
    }

    #[test]
    fn a_map_is_an_argument_unless_it_follows_the_required_ones_and_names_only_options() {
        assert_eq!(bind(json!([{"end": 9}])).unwrap(), json!([{"end": 9}, 5, null]));
        assert_eq!(
            bind(json!([1, {"end": 9, "x": 0}])).unwrap(),
            json!([1, {"end": 9, "x": 0}, null])
        );
    }

    #[test]
    fn wrong_counts_are_named() {
        let error = |arguments| bind(arguments).unwrap_err().to_string();
        assert_eq!(error(json!([])), "`target` is missing");
        assert_eq!(error(json!([1, 2, 3, 4])), "it takes at most 3 arguments, not 4");
        assert_eq!(error(json!([1, 2, {"n": 3}])), "`n` is given twice");
    }
}
