//! Luau's values as JSON, and back.

use mlua::{Error, Lua, Result, Table, Value};
use serde_json::{Map, Number, Value as Json};

const DEEPEST: u32 = 32;
/// About what a value takes as text with its separator, besides any letters.
const VALUE_BYTES: usize = 4;
const FRACTION_BYTES: usize = 20;

/// An empty table is an empty list. It may take about `limit` bytes as text.
pub(crate) fn to_json(value: &Value, limit: usize) -> Result<Json> {
    Reader { limit, used: 0 }.value(value, 0)
}

/// `null` is `nil`.
pub(crate) fn from_json(lua: &Lua, json: &Json) -> Result<Value> {
    Ok(match json {
        Json::Null => Value::Nil,
        Json::Bool(it) => Value::Boolean(*it),
        Json::Number(it) => Value::Number(it.as_f64().unwrap_or_default()),
        Json::String(it) => Value::String(lua.create_string(it)?),
        Json::Array(all) => {
            let table = lua.create_table_with_capacity(all.len(), 0)?;
            all.iter()
                .zip(1..)
                .try_for_each(|(it, index)| table.raw_seti(index, from_json(lua, it)?))?;
            Value::Table(table)
        }
        Json::Object(all) => {
            let table = lua.create_table_with_capacity(0, all.len())?;
            all.iter()
                .try_for_each(|(key, it)| table.raw_set(key.as_str(), from_json(lua, it)?))?;
            Value::Table(table)
        }
    })
}

/// It counts as it goes, since a small table that holds one other many times can be huge as text.
struct Reader {
    limit: usize,
    used: usize,
}

impl Reader {
    fn value(&mut self, value: &Value, depth: u32) -> Result<Json> {
        self.used += match value {
            Value::String(text) => VALUE_BYTES + text.as_bytes().len(),
            Value::Number(_) => FRACTION_BYTES,
            Value::Integer(number) => {
                2 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize
            }
            _ => VALUE_BYTES,
        };
        if self.used > self.limit {
            return Err(Error::runtime(format!("it is over the limit of {} bytes", self.limit)));
        }
        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(it) => Json::Bool(*it),
            Value::Integer(it) => Json::from(*it),
            Value::Number(it) => Number::from_f64(*it)
                .ok_or_else(|| Error::runtime(format!("it has {it}, which is no finite number")))?
                .into(),
            Value::String(it) => Json::String(
                it.to_str()
                    .map_err(|_| Error::runtime("it has a text that is not UTF-8"))?
                    .to_owned(),
            ),
            Value::Table(table) if depth < DEEPEST => self.table(table, depth + 1)?,
            Value::Table(_) => {
                return Err(Error::runtime("its tables are too deep, or one holds itself"));
            }
            Value::UserData(_) => {
                return Err(Error::runtime(
                    "it has an Entity or a container, which is not data: keep its id or name",
                ));
            }
            other => {
                return Err(Error::runtime(format!(
                    "it has a {}, which is not data",
                    other.type_name()
                )));
            }
        })
    }

    fn table(&mut self, table: &Table, depth: u32) -> Result<Json> {
        let (mut list, mut object) = (Vec::new(), Map::new());
        let mixed = || {
            Error::runtime(
                "a table must be a list with no gaps, or have only texts as keys: use tostring(key)",
            )
        };
        table.for_each(|key: Value, value: Value| {
            match (self.value(&key, depth)?, self.value(&value, depth)?) {
                (Json::String(key), value) => _ = object.insert(key, value),
                (index, value) => list.push((index.as_u64().ok_or_else(mixed)?, value)),
            }
            Ok(())
        })?;
        list.sort_unstable_by_key(|&(index, _)| index);
        match list.iter().zip(1..).all(|(&(index, _), place)| index == place) {
            true if object.is_empty() => Ok(list.into_iter().map(|(_, value)| value).collect()),
            true if list.is_empty() => Ok(object.into()),
            _ => Err(mixed()),
        }
    }
}
