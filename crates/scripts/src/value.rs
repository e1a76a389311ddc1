//! How Rust's values pass to a script and back, and what their types are called there.

use std::time::Duration;

use mlua::{Error, Function, Lua, Result, Table, Value};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;

use crate::json::{from_json, to_json};

/// A little under the limit of a record, which is the largest thing that a script passes.
const DATA_LIMIT: usize = 60 << 10;
const LONGEST_TEXT: usize = 4 << 10;
const LONGEST_LIST: usize = 256;

/// A type that scripts know.
pub trait Typed {
    /// Its name in Luau.
    fn luau() -> String;
}

/// What a script can pass.
pub trait Read: Typed + Sized {
    fn read(value: Value) -> Result<Self>;
}

/// What a script can be given.
pub trait Write: Typed {
    fn write(self, lua: &Lua) -> Result<Value>;
}

/// A type that passes as its JSON does. Declare `NAME` with [`Api::declare`](crate::Api::declare).
pub trait Data: Serialize + DeserializeOwned {
    const NAME: &str;
}

impl Data for Json {
    const NAME: &str = "any";
}

impl<T: Data> Typed for T {
    fn luau() -> String {
        T::NAME.into()
    }
}

impl<T: Data> Read for T {
    fn read(value: Value) -> Result<Self> {
        serde_json::from_value(to_json(&value, DATA_LIMIT)?).map_err(Error::runtime)
    }
}

impl<T: Data> Write for T {
    fn write(self, lua: &Lua) -> Result<Value> {
        from_json(lua, &serde_json::to_value(self).map_err(Error::runtime)?)
    }
}

/// Implements the three traits. `read` gives `None` for a value that is not `$wanted`.
macro_rules! typed {
    ($($type:ty = $name:literal, $wanted:literal, read |$value:ident| $read:expr, write |$it:pat_param, $lua:pat_param| $write:expr;)*) => {$(
        impl $crate::value::Typed for $type {
            fn luau() -> String {
                $name.into()
            }
        }

        impl $crate::value::Read for $type {
            fn read($value: Value) -> Result<Self> {
                fn attempt($value: &Value) -> Option<$type> {
                    $read
                }
                attempt(&$value).ok_or_else(|| $crate::value::wrong($wanted, &$value))
            }
        }

        impl $crate::value::Write for $type {
            fn write(self, $lua: &Lua) -> Result<Value> {
                let $it = self;
                Ok($write)
            }
        }
    )*};
}
pub(crate) use typed;

typed! {
    () = "()", "nothing", read |_value| Some(()), write |(), _| Value::Nil;
    bool = "boolean", "true or false", read |value| value.as_boolean(), write |it, _| Value::Boolean(it);
    u32 = "number", "a whole number, 0 or more", read |value| value.as_u32(), write |it, _| Value::Number(it.into());
    i32 = "number", "a whole number", read |value| value.as_i32(), write |it, _| Value::Number(it.into());
    f64 = "number", "a number",
        read |value| value.as_number().or(value.as_i64().map(|it| it as f64)).filter(|it| it.is_finite()),
        write |it, _| Value::Number(it);
    Duration = "number", "a number of seconds, 0 or more",
        read |value| Duration::try_from_secs_f64(f64::read(value.clone()).ok()?).ok(),
        write |it, _| Value::Number(it.as_secs_f64());
    String = "string", "a text of 4 KiB at most",
        read |value| Some(value.as_string()?.to_str().ok().filter(|text| text.len() <= LONGEST_TEXT)?.to_owned()),
        write |it, lua| Value::String(lua.create_string(it)?);
    Table = "{ [string]: any }", "a table", read |value| value.as_table().cloned(), write |it, _| Value::Table(it);
    Function = "(...any) -> ...any", "a function", read |value| value.as_function().cloned(), write |it, _| Value::Function(it);
}

impl<T: Typed> Typed for Option<T> {
    fn luau() -> String {
        match T::luau() {
            name if name == "any" => name,
            name if name.contains(['|', '(']) => format!("({name})?"),
            name => name + "?",
        }
    }
}

impl<T: Read> Read for Option<T> {
    fn read(value: Value) -> Result<Self> {
        (!value.is_nil()).then(|| T::read(value)).transpose()
    }
}

impl<T: Write> Write for Option<T> {
    fn write(self, lua: &Lua) -> Result<Value> {
        self.map_or(Ok(Value::Nil), |it| it.write(lua))
    }
}

impl<T: Typed> Typed for Vec<T> {
    fn luau() -> String {
        format!("{{ {} }}", T::luau())
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(value: Value) -> Result<Self> {
        let list = value.as_table().filter(|list| list.raw_len() <= LONGEST_LIST);
        let list = list.ok_or_else(|| wrong("a list of 256 at most", &value))?;
        list.sequence_values().map(|it| T::read(it?)).collect()
    }
}

impl<T: Write> Write for Vec<T> {
    fn write(self, lua: &Lua) -> Result<Value> {
        let list = lua.create_table_with_capacity(self.len(), 0)?;
        self.into_iter()
            .zip(1..)
            .try_for_each(|(it, index)| list.raw_seti(index, it.write(lua)?))?;
        Ok(Value::Table(list))
    }
}

pub(crate) fn wrong(wanted: &str, value: &Value) -> Error {
    let found = match value {
        Value::String(text) => {
            format!("{:?}", String::from_iter(text.to_string_lossy().chars().take(40)))
        }
        Value::Table(_) | Value::Function(_) => format!("a {}", value.type_name()),
        _ => value.to_string().unwrap_or_default(),
    };
    Error::runtime(format!("it must be {wanted}, but is {found}"))
}

/// One field of a table, or `None` if it is not of the type.
pub(crate) fn field<T: Read>(value: &Value, key: &str) -> Option<T> {
    T::read(value.as_table()?.raw_get(key).ok()?).ok()
}

/// Makes a table of fields that are [`Write`].
macro_rules! table {
    ($lua:ident; $($key:ident = $value:expr),*) => {{
        let table = $lua.create_table_with_capacity(0, [$(stringify!($key)),*].len())?;
        $(table.raw_set(stringify!($key), $crate::value::Write::write($value, $lua)?)?;)*
        Value::Table(table)
    }};
}
pub(crate) use table;
