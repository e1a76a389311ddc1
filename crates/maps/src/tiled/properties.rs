//! Tiled's custom properties, and what they say about terrain.

use tiled::{Properties, PropertyValue};

use crate::words::words;
use pampa_world::{DIRECTIONS, Definition, Direction, Terrain, Tile, World, opposite};

/// Each flag, and the names of the properties, classes and layers that set it.
pub const FLAGS: [(Terrain, &[&str]); 5] = [
    (
        Terrain::WALL,
        &[
            "collision",
            "collisions",
            "collides",
            "solid",
            "blocked",
            "collide",
            "collidable",
            "ge_collide",
            "impassable",
        ],
    ),
    (Terrain::WATER, &["water"]),
    (Terrain::SAFE, &["safe"]),
    (Terrain::NO_CREATURES, &["no_creatures", "no creatures"]),
    (Terrain::UNDER_ROOF, &["roof", "roofs"]),
];
/// These make a wall by being false.
const OPEN_KEYS: [&str; 2] = ["walkable", "passable"];
/// Tuxemon's, new and old: the sides by which a tile can be entered, and left.
const SIDE_KEYS: [[&str; 2]; 2] = [["enter_from", "enter"], ["exit_from", "exit"]];
/// A longer name makes walls if it has one of these words, as `house-collisions` has, and none of the next.
const WALL_WORDS: [&str; 7] =
    ["collision", "collisions", "collider", "colliders", "colision", "colisión", "colisiones"];
const DENIALS: [&str; 7] = ["no", "non", "not", "without", "sin", "off", "disabled"];

/// What a tile, a layer or a shape does to the terrain under it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effect {
    pub set: Terrain,
    /// The flags that it says are false.
    pub denied: Terrain,
    /// It takes away any wall below it.
    pub opens: bool,
    /// The headings in which nobody can leave it, as [`Terrain::closed`] has them.
    pub no_exit: Terrain,
}

impl Effect {
    /// `names` are its name or class, which count as a property that is true.
    pub fn of(names: &[&str], properties: &Definition) -> Self {
        let mut effect = Self::default();
        for (flag, keys) in FLAGS {
            let is_named = |name: &&str| {
                keys.contains(&name.trim().to_lowercase().as_str())
                    || flag.is_wall() && says_wall(name)
            };
            let is_closed = || OPEN_KEYS.iter().any(|key| truth(properties, key) == Some(false));
            let implied = names.iter().any(is_named) || flag.is_wall() && is_closed();
            match keys.iter().find_map(|key| truth(properties, key)).or(implied.then_some(true)) {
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
        effect.with_sides(properties)
    }

    fn with_sides(self, properties: &Definition) -> Self {
        let [entries, exits] = SIDE_KEYS.map(|[new, old]| {
            let text =
                properties.0.get(new).or(properties.0.get(old).filter(|it| !it.is_empty()))?;
            words(text).iter().map(|word| side(word)).collect::<Option<Vec<_>>>()
        });
        // Tuxemon's ice.
        let entries =
            if properties.text("key") == "slide" { Some(DIRECTIONS.into()) } else { entries };
        let (is_said, exits) = (entries.is_some(), exits.unwrap_or_default());
        let entries = match entries.unwrap_or_default() {
            none if none.is_empty() && !exits.is_empty() => {
                DIRECTIONS.into_iter().filter(|it| !exits.contains(it)).collect()
            }
            _ if !is_said => return self,
            entries => entries,
        };
        let but = |ways: Vec<Direction>| {
            ways.into_iter().map(Terrain::closed).fold(Terrain::WALL, Terrain::without)
        };
        Self {
            set: self
                .set
                .without(Terrain::WALL)
                .with(but(entries.into_iter().map(opposite).collect())),
            denied: self.denied.with(Terrain::WALL),
            opens: true,
            no_exit: if exits.is_empty() { Terrain::OPEN } else { but(exits) },
        }
    }

    /// This effect, and that of what holds it wherever this one is silent.
    pub fn within(self, outer: Self) -> Self {
        Self {
            set: outer.set.without(self.denied).with(self.set),
            denied: outer.denied.with(self.denied),
            opens: self.opens || outer.opens,
            no_exit: self.no_exit.with(outer.no_exit),
        }
    }

    /// A bridge takes away the water below it, but flowers do not take away the wall.
    pub fn apply(self, terrain: Terrain) -> Terrain {
        let kept = if self.opens { Terrain::OPEN } else { Terrain::WALL };
        terrain.without(self.denied.without(kept)).with(self.set)
    }

    /// Terrain says only who may come in, so a way out of `tile` is closed on the next tile.
    pub fn close_exits(self, world: &mut World, tile: Tile) {
        for way in DIRECTIONS.into_iter().filter(|&way| self.no_exit.has(Terrain::closed(way))) {
            if world.map_at(tile.toward(way)).is_some() {
                world.set_terrain(
                    tile.toward(way),
                    world.terrain(tile.toward(way)).with(Terrain::closed(way)),
                );
            }
        }
    }

    /// Whether it keeps anyone from walking there.
    pub fn blocks(self) -> bool {
        self.set.0 & Terrain::WALL.0 != 0 || self.opens
    }
}

/// Whether `key` says nothing but what an [`Effect`] holds of walls and water.
pub fn is_obstacle(key: &str) -> bool {
    let key = last_part(key);
    key == "blocks"
        || OPEN_KEYS.iter().chain(SIDE_KEYS.as_flattened()).any(|it| *it == key)
        || FLAGS[..2].iter().any(|(_, keys)| keys.contains(&key))
}

fn says_wall(name: &str) -> bool {
    let words = words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    has(&WALL_WORDS) && !has(&DENIALS)
}

/// The direction that a word such as `up` means.
pub fn side(word: &str) -> Option<Direction> {
    ["up", "right", "down", "left"].iter().position(|it| *it == word).map(|index| DIRECTIONS[index])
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

/// One with no value is true: many games only ask whether it is there. It can be a member of a class.
pub fn truth(properties: &Definition, key: &str) -> Option<bool> {
    let member = || Some(properties.0.iter().find(|it| last_part(it.0) == key)?.1);
    let value = properties.0.get(key).or_else(member)?.to_lowercase();
    Some(!["0", "false", "no", "none"].contains(&value.as_str()))
}

/// `solid` for `physics.solid`.
pub fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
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
