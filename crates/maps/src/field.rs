//! TOML in which every value knows its line, so that an error can name it.

use std::{
    fmt::{self, Display},
    path::Path,
    sync::Arc,
};

use serde::{
    Deserialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use toml::{
    Spanned, Value,
    de::{DeTable, DeValue},
};

use crate::{
    Result, WorldError,
    files::{self, ORDINARY_MIB},
};

/// A key and its value, an element of a list, or a whole file.
#[derive(Clone)]
pub struct Field {
    /// An element has the key of its list.
    pub key: String,
    pub value: Value,
    pub line: Line,
    /// The members of a table or the elements of a list, in the order of the file.
    pub parts: Vec<Field>,
}

/// Shown as `PATH:LINE`.
#[derive(Clone)]
pub struct Line {
    path: Arc<Path>,
    number: usize,
}

impl Field {
    /// The file gives the same values whichever line endings it has.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &files::read_text(path, ORDINARY_MIB)?.replace("\r\n", "\n"))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let lines = Lines { path: path.into(), ends };
        let root = DeTable::parse(text).map_err(|cause| lines.blame(&cause))?;
        lines.field("", 0, &Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }

    /// The member called `key`, in any letter case.
    pub fn get(&self, key: &str) -> Option<&Field> {
        self.parts.iter().find(|part| part.key.eq_ignore_ascii_case(key))
    }

    /// The value of the member `key`, if there is one. `wanted` describes a `T` to the user.
    pub fn optional<T: DeserializeOwned>(&self, key: &str, wanted: &str) -> Result<Option<T>> {
        self.get(key).map(|member| member.to(wanted)).transpose()
    }

    pub fn required(&self, key: &str) -> Result<&Field> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    pub fn to<T: DeserializeOwned>(&self, wanted: &str) -> Result<T> {
        self.value.clone().try_into().map_err(|_| self.must_be(wanted))
    }

    pub fn members(&self) -> Result<&[Field]> {
        if self.value.is_table() { Ok(&self.parts) } else { Err(self.must_be("a table")) }
    }

    pub fn elements(&self, wanted: &str) -> Result<&[Field]> {
        if self.value.is_array() { Ok(&self.parts) } else { Err(self.must_be(wanted)) }
    }

    /// Fails unless this is a table with no key but those `known`.
    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        match self.members()?.iter().find(|part| !known.contains(&part.key.as_str())) {
            Some(part) => {
                let known = known.join(", ");
                Err(part.error(format!("unknown key `{}`: use one of {known}", part.key)))
            }
            None => Ok(()),
        }
    }

    /// The value as a definition holds it, with 1 and 0 for true and false.
    pub fn text(&self) -> String {
        match &self.value {
            Value::String(text) => text.clone(),
            Value::Boolean(value) => u8::from(*value).to_string(),
            other => other.to_string(),
        }
    }

    pub fn must_be(&self, wanted: &str) -> WorldError {
        self.error(format!("{} is {}, but must be {wanted}", self.key, self.value))
    }

    pub fn error(&self, cause: impl Display) -> WorldError {
        WorldError::at_line(&self.line.path, self.line.number, cause)
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.number)
    }
}

struct Lines {
    path: Arc<Path>,
    /// The offset of each line's end.
    ends: Vec<usize>,
}

impl Lines {
    fn field(&self, key: &str, offset: usize, value: &Spanned<DeValue>) -> Result<Field> {
        let mut parts: Vec<(&str, usize, _)> = match value.get_ref() {
            DeValue::Table(table) => {
                table.iter().map(|(key, it)| (&**key.get_ref(), key.span().start, it)).collect()
            }
            DeValue::Array(list) => list.iter().map(|it| (key, it.span().start, it)).collect(),
            _ => Vec::new(),
        };
        parts.sort_by_key(|&(_, offset, _)| offset);
        let parts = parts.into_iter().map(|(key, offset, value)| self.field(key, offset, value));
        let plain = Value::deserialize(value.clone().into_deserializer());
        Ok(Field {
            key: key.into(),
            value: plain.map_err(|cause| self.blame(&cause))?,
            line: Line { path: self.path.clone(), number: self.number(offset) },
            parts: parts.collect::<Result<_>>()?,
        })
    }

    fn blame(&self, cause: &toml::de::Error) -> WorldError {
        let line = self.number(cause.span().map_or(0, |span| span.start));
        WorldError::at_line(&self.path, line, cause.message())
    }

    fn number(&self, offset: usize) -> usize {
        1 + self.ends.partition_point(|&end| end < offset)
    }
}
