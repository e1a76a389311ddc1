//! What a game's own names for layers, classes and properties mean.

use std::collections::BTreeMap;

use tiled::{Properties, PropertyValue};

use super::{
    classes::Classes,
    marks::{NOTHING, role_of},
    properties::{FLAGS, flatten},
};
use crate::{Result, field::Field};
use pampa_world::Definition;

/// Each table is from a name in lower case to Pampa's word. A name that ends in `*` is a beginning.
#[derive(Default)]
pub struct Vocabulary {
    layers: BTreeMap<String, String>,
    classes: BTreeMap<String, String>,
    properties: BTreeMap<String, String>,
    pub project: Classes,
}

impl Vocabulary {
    /// `file` is the settings.
    pub fn read(file: &Field) -> Result<Self> {
        let is_known = |word: &str| {
            word == NOTHING
                || role_of(word).is_some()
                || FLAGS.iter().any(|it| it.1.contains(&word))
        };
        let table = |heading| -> Result<BTreeMap<String, String>> {
            let members = file.get(heading).map_or(Ok(&[][..]), Field::members)?;
            let pair = |field: &Field| {
                let word = field.to::<String>("a word in quotes")?.trim().to_lowercase();
                if heading != "properties" && !is_known(&word) {
                    let words = "collision, water, safe, no_creatures, roof, teleport, start, city, zone, \
                                 spawn, item, scenery, door or nothing";
                    return Err(field.must_be(&format!("one of {words}")));
                }
                Ok((field.key.trim().to_lowercase(), word))
            };
            members.iter().map(pair).collect()
        };
        let (layers, classes, properties) =
            (table("layers")?, table("classes")?, table("properties")?);
        Ok(Self { layers, classes, properties, project: Classes::default() })
    }

    /// Pampa's word for a layer, if the settings give one.
    pub fn layer(&self, name: &str) -> Option<&str> {
        look_up(&self.layers, &name.trim().to_lowercase())
    }

    /// Pampa's word for a class, or else the class in lower case.
    pub fn class(&self, name: &str) -> String {
        let name = name.trim().to_lowercase();
        look_up(&self.classes, &name).map_or(name.clone(), String::from)
    }

    /// The defaults of `class`, and over them each of `own` in turn, under Pampa's keys.
    pub fn properties<'a>(
        &self,
        class: &str,
        own: impl IntoIterator<Item = &'a Properties>,
    ) -> Definition {
        let defaults = |class: &str| self.project.defaults.get(&class.trim().to_lowercase());
        let mut all = defaults(class).cloned().unwrap_or_default();
        for properties in own {
            for (key, value) in properties {
                if let PropertyValue::ClassValue { property_type, .. } = value {
                    for (member, value) in defaults(property_type).iter().flat_map(|it| &it.0) {
                        all.0
                            .entry(format!("{}.{member}", key.to_lowercase()))
                            .or_insert(value.clone());
                    }
                }
            }
            all.0.extend(flatten(properties).0);
        }
        let renamed =
            all.0.keys().filter_map(|key| Some((key.clone(), look_up(&self.properties, key)?)));
        let renamed = Vec::from_iter(renamed)
            .into_iter()
            .filter_map(|(key, word)| Some((word, all.0.remove(&key)?)));
        let renamed = Vec::from_iter(renamed.filter(|&(word, _)| word != NOTHING));
        all.0.extend(Definition::from_iter(renamed).0);
        all
    }
}

fn look_up<'a>(table: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
    let begins = |key: &&String| key.strip_suffix('*').is_some_and(|start| name.starts_with(start));
    let longest = || Some(&table[table.keys().filter(begins).max_by_key(|key| key.len())?]);
    table.get(name).or_else(longest).map(String::as_str)
}
