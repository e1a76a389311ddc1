//! What kinds of creature and object a world has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Every definition of a world, by number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    pub creatures: BTreeMap<u32, Definition>,
    /// Items, fixtures and scenery.
    pub objects: BTreeMap<u32, Definition>,
}

/// All the keys of one definition, known to Pampa or not. Keys are in lower case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition(pub BTreeMap<String, String>);

impl Definition {
    /// The value of `key`, which must be in lower case. Empty if absent.
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    /// The integer that the value of `key` begins with. 0 if it has none or is absent.
    pub fn number(&self, key: &str) -> i64 {
        let text = self.text(key);
        let sign = usize::from(text.starts_with(['-', '+']));
        let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
        text[..sign + digits].parse().unwrap_or(0)
    }

    pub fn name(&self) -> &str {
        self.text("name")
    }
}

impl<K: AsRef<str>, V: ToString> FromIterator<(K, V)> for Definition {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(k, v)| (k.as_ref().to_lowercase(), v.to_string())).collect())
    }
}
