//! What kinds of creature, object and spell a world has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Terrain;

/// A word for each `objtype` that all Argentum forks agree on, its number, and its usual `look`.
pub const OBJECT_TYPES: [(&str, i64, &str); 16] = [
    ("food", 1, "food"),
    ("weapon", 2, "sword"),
    ("armour", 3, "armour"),
    ("tree", 4, "tree"),
    ("gold", 5, "gold"),
    ("door", 6, "door"),
    ("container", 7, "chest"),
    ("sign", 8, "sign"),
    ("key", 9, "key"),
    ("potion", 11, "potion"),
    ("drink", 13, "drink"),
    ("shield", 16, "shield"),
    ("helmet", 17, "helmet"),
    ("teleport", 19, "teleport"),
    ("ore", 22, "rock"),
    ("boat", 31, "boat"),
];

/// Every definition of a world, by number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    pub creatures: BTreeMap<u32, Definition>,
    /// Items, fixtures and scenery.
    pub objects: BTreeMap<u32, Definition>,
    // Left out when empty, as the definitions are a part of the world's version.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spells: BTreeMap<u32, Definition>,
}

/// All the keys of one definition, known to Pampa or not. Keys are in lower case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition(pub BTreeMap<String, String>);

impl Definition {
    /// Whether a creature of this kind may be put on `terrain`, as far as water goes.
    pub fn lives_on(&self, terrain: Terrain) -> bool {
        if self.number("tierrainvalida") == 1 {
            return terrain.is_water();
        }
        !terrain.is_water() || self.number("aguavalida") == 1
    }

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

    /// The `look` that an object's `objtype` suggests.
    pub fn look_of_type(&self) -> Option<&'static str> {
        let known = OBJECT_TYPES.iter().find(|&&(_, number, _)| number == self.number("objtype"));
        known.map(|&(.., look)| look)
    }
}

impl<K: AsRef<str>, V: ToString> FromIterator<(K, V)> for Definition {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(k, v)| (k.as_ref().to_lowercase(), v.to_string())).collect())
    }
}
