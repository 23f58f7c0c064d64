//! Between Rhai's values and the JSON that crosses the boundary.

use rhai::{Array, Dynamic, Map};
use serde_json::Value;

use super::arrays;
use super::error::Fallible;
use crate::sandbox::protocol::MAX_VALUE_DEPTH;

pub fn from_json(value: Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().unwrap_or(f64::NAN).into(), Dynamic::from),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(from_json).collect::<Array>().into(),
        Value::Object(map) => map
            .into_iter()
            .map(|(key, value)| (key.into(), from_json(value)))
            .collect::<Map>()
            .into(),
    }
}

pub fn to_json(value: &Dynamic) -> Fallible<Value> {
    convert(value, 0)
}

fn convert(value: &Dynamic, depth: usize) -> Fallible<Value> {
    if depth > MAX_VALUE_DEPTH {
        return Err(format!("the value nests past the limit of {MAX_VALUE_DEPTH} levels").into());
    }
    let all = |items: &[Dynamic]| items.iter().map(|item| convert(item, depth + 1)).collect();
    if let Ok(items) = value.as_array_ref() {
        all(&items)
    } else if let Ok(map) = value.as_map_ref() {
        map.iter().map(|(key, value)| Ok((key.as_str(), convert(value, depth + 1)?))).collect()
    } else if let Some(items) = arrays::from_range(value) {
        all(&items)
    } else if let Ok(number) = value.as_int() {
        Ok(number.into())
    } else if let Some(number) = value.as_float().ok().filter(|number| number.is_finite()) {
        Ok(number.into())
    } else if let Ok(flag) = value.as_bool() {
        Ok(flag.into())
    } else if value.is_unit() {
        Ok(Value::Null)
    } else {
        // NaN too, which as null would pass for an argument that was left out.
        Ok(value.flatten_clone().to_string().into())
    }
}
