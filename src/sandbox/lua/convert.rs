//! Between Lua's values and the JSON that crosses the boundary.

use mlua::{Lua, Table, Value as LuaValue};
use serde_json::Value;

use crate::sandbox::protocol::MAX_VALUE_DEPTH;

/// Holds the metatables of what comes from the host, which also tell an empty map from an empty array.
#[derive(Clone)]
pub struct Converter {
    pub array: Table,
    pub map: Table,
}

impl Converter {
    pub fn to_lua(&self, lua: &Lua, value: Value) -> mlua::Result<LuaValue> {
        let table = match value {
            Value::Null => return Ok(LuaValue::Nil),
            Value::Bool(flag) => return Ok(LuaValue::Boolean(flag)),
            Value::Number(number) => {
                return Ok(LuaValue::Number(number.as_f64().unwrap_or(f64::NAN)));
            }
            Value::String(text) => return lua.create_string(text).map(LuaValue::String),
            Value::Array(items) => return self.to_array(lua, items.into_iter()),
            Value::Object(map) => {
                let table = lua.create_table_with_capacity(0, map.len())?;
                map.into_iter()
                    .try_for_each(|(key, value)| table.raw_set(key, self.to_lua(lua, value)?))?;
                table
            }
        };
        table.set_metatable(Some(self.map.clone()))?;
        Ok(LuaValue::Table(table))
    }

    pub fn to_array(
        &self,
        lua: &Lua,
        items: impl ExactSizeIterator<Item = Value>,
    ) -> mlua::Result<LuaValue> {
        let table = lua.create_table_with_capacity(items.len(), 0)?;
        (1..).zip(items).try_for_each(|(at, item)| table.raw_set(at, self.to_lua(lua, item)?))?;
        table.set_metatable(Some(self.array.clone()))?;
        Ok(LuaValue::Table(table))
    }

    pub fn to_json(&self, value: &LuaValue) -> Result<Value, String> {
        self.convert(value, 0)
    }

    fn convert(&self, value: &LuaValue, depth: usize) -> Result<Value, String> {
        Ok(match value {
            LuaValue::Nil => Value::Null,
            LuaValue::Boolean(flag) => (*flag).into(),
            LuaValue::Integer(number) => (*number).into(),
            LuaValue::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                (*number as i64).into()
            }
            LuaValue::Number(number) if number.is_finite() => (*number).into(),
            LuaValue::Number(number) => number.to_string().into(),
            LuaValue::String(text) => text.to_string_lossy().into(),
            LuaValue::Table(_) if depth > MAX_VALUE_DEPTH => {
                return Err(format!(
                    "the table contains itself, or nests past the limit of {MAX_VALUE_DEPTH} levels"
                ));
            }
            LuaValue::Table(table) => self.convert_table(table, depth + 1)?,
            other => other.type_name().into(),
        })
    }

    fn convert_table(&self, table: &Table, depth: usize) -> Result<Value, String> {
        let mut entries = Vec::new();
        for entry in table.pairs::<LuaValue, LuaValue>() {
            let (key, value) = entry.map_err(|error| error.to_string())?;
            entries.push((self.convert(&key, depth)?, self.convert(&value, depth)?));
        }
        // A null in the host's array is a hole here, so an array may be a little sparse.
        let metatable = table.metatable();
        let max_index = if metatable.as_ref() == Some(&self.array) {
            2 * entries.len() + 8
        } else {
            entries.len()
        };
        let indices: Option<Vec<usize>> = entries
            .iter()
            .map(|(key, _)| {
                key.as_u64().map(|at| at as usize).filter(|at| (1..=max_index).contains(at))
            })
            .collect();
        match indices.filter(|_| metatable.as_ref() != Some(&self.map)) {
            Some(indices) => {
                let mut items = vec![Value::Null; indices.iter().copied().max().unwrap_or(0)];
                indices.into_iter().zip(entries).for_each(|(at, (_, value))| items[at - 1] = value);
                Ok(items.into())
            }
            None => Ok(entries
                .into_iter()
                .map(|(key, value)| {
                    (key.as_str().map_or_else(|| key.to_string(), str::to_owned), value)
                })
                .collect()),
        }
    }
}
