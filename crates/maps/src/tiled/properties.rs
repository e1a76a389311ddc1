//! Tiled's custom properties, and what they say about terrain.

use tiled::{Properties, PropertyValue};

use pampa_world::{DIRECTIONS, Definition, Terrain};

/// Each flag, and the names of the properties, classes and layers that set it.
const FLAGS: [(Terrain, &[&str]); 5] = [
    (Terrain::WALL, &["collision", "collisions", "collides", "solid", "blocked"]),
    (Terrain::WATER, &["water"]),
    (Terrain::SAFE, &["safe"]),
    (Terrain::NO_CREATURES, &["no_creatures", "no creatures"]),
    (Terrain::UNDER_ROOF, &["roof", "roofs"]),
];

/// What a tile, a layer or a rectangle does to the terrain under it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effect {
    pub set: Terrain,
    /// The flags that it says are false.
    pub denied: Terrain,
}

impl Effect {
    /// `names` are its name or class, which count as a property that is true.
    pub fn of(names: &[&str], properties: &Definition) -> Self {
        let mut effect = Self::default();
        for (flag, words) in FLAGS {
            let named =
                names.iter().any(|name| words.contains(&name.trim().to_lowercase().as_str()));
            match words.iter().find_map(|word| truth(properties, word)).or(named.then_some(true)) {
                Some(true) => effect.set = effect.set.with(flag),
                Some(false) => effect.denied = effect.denied.with(flag),
                None => {}
            }
        }
        if let Some(ways) = properties.0.get("blocks").map(|ways| ways.to_uppercase()) {
            let closed = DIRECTIONS.into_iter().filter(|way| ways.contains(way.as_str_name()));
            effect.set = closed.map(Terrain::closed).fold(effect.set, Terrain::with);
            effect.denied = effect.denied.with(Terrain::WALL);
        }
        effect
    }

    /// This effect, and that of what holds it wherever this one is silent.
    pub fn within(self, outer: Self) -> Self {
        Self {
            set: outer.set.without(self.denied).with(self.set),
            denied: outer.denied.with(self.denied),
        }
    }

    /// A bridge takes away the water below it, but flowers do not take away the wall.
    pub fn apply(self, terrain: Terrain) -> Terrain {
        terrain.without(self.denied.without(Terrain::WALL)).with(self.set)
    }
}

/// Whether `key` says nothing but what an [`Effect`] holds of walls and water.
pub fn is_obstacle(key: &str) -> bool {
    key == "blocks" || FLAGS[..2].iter().any(|(_, words)| words.contains(&key))
}

/// Properties as text, with 1 and 0 for true and false. A class's members come under `name.member`.
pub fn flatten(properties: &Properties) -> Definition {
    let mut sorted = Vec::from_iter(properties);
    sorted.sort_by_key(|&(key, _)| key);
    let mut pairs = Vec::new();
    for (key, value) in sorted {
        match value {
            PropertyValue::ClassValue { properties, .. } => {
                let members = flatten(properties).0.into_iter();
                pairs.extend(members.map(|(member, value)| (format!("{key}.{member}"), value)));
            }
            value => pairs.push((key.trim().to_owned(), text(value))),
        }
    }
    pairs.into_iter().collect()
}

fn text(value: &PropertyValue) -> String {
    match value {
        PropertyValue::BoolValue(value) => u8::from(*value).to_string(),
        PropertyValue::FloatValue(value) => value.to_string(),
        PropertyValue::IntValue(value) => value.to_string(),
        PropertyValue::ObjectValue(value) => value.to_string(),
        PropertyValue::ColorValue(c) => {
            format!("#{}", hex::encode([c.alpha, c.red, c.green, c.blue]))
        }
        PropertyValue::StringValue(text) | PropertyValue::FileValue(text) => text.trim().into(),
        PropertyValue::ListValue(values) => Vec::from_iter(values.iter().map(text)).join(","),
        PropertyValue::ClassValue { property_type, .. } => property_type.clone(),
    }
}

pub fn truth(properties: &Definition, key: &str) -> Option<bool> {
    let value = properties.0.get(key)?.to_lowercase();
    Some(!["", "0", "false", "no"].contains(&value.as_str()))
}

/// The value of the first of `keys` that has one.
pub fn first_of<'a>(properties: &'a Definition, keys: &[&str]) -> Option<&'a str> {
    keys.iter().map(|key| properties.text(key)).find(|value| !value.is_empty())
}

/// The whole number under the first of `keys` that has a value.
pub fn whole(properties: &Definition, keys: &[&str]) -> Result<Option<i32>, String> {
    let parse = |text: &str| {
        text.parse()
            .map_err(|_| format!("its {} is {text:?}, which is not a whole number", keys[0]))
    };
    first_of(properties, keys).map(parse).transpose()
}

/// The value of a protobuf enum that the property `key` names.
pub fn named<T>(properties: &Definition, key: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
    parse(&format!("{key}_{}", properties.0.get(key)?).to_uppercase())
}
