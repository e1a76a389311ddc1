//! Counts what was understood of a world's maps and what was not, so that no misreading is silent.

use std::{cmp::Reverse, collections::BTreeMap};

use super::properties::{FLAGS, is_obstacle, last_part};
use crate::findings::Findings;
use pampa_world::{Definition, Topic};

/// Besides those of terrain.
const KEYS: [&str; 29] = [
    "amount",
    "count",
    "creature",
    "definition",
    "dest_map",
    "dest_name",
    "dest_tile_x",
    "dest_tile_y",
    "dest_x",
    "dest_y",
    "exitsceneurl",
    "exiturl",
    "feature",
    "graphic",
    "ground",
    "item",
    "leaving",
    "level",
    "map",
    "marker",
    "max_beings",
    "monster_id",
    "number",
    "pixel_x",
    "pixel_y",
    "start",
    "startlayer",
    "to",
    "trigger",
];
const MOST_NAMES_SHOWN: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    Layer,
    Class,
    Property,
    Other,
    DrawnLayer,
    UnusedLayer,
    UnusedClass,
    UnusedProperty,
    ZoneProperty,
    UnusedShape,
    UnusedWarp,
    DroppedWarp,
}

#[derive(Default)]
pub struct Tally(BTreeMap<Heading, BTreeMap<String, usize>>);

impl Tally {
    pub fn add(&mut self, heading: Heading, name: &str, count: usize) {
        if count > 0 && !name.is_empty() {
            *self.0.entry(heading).or_default().entry(name.into()).or_default() += count;
        }
    }

    /// Of something that is there `count` times.
    pub fn add_properties(&mut self, properties: &Definition, count: usize) {
        for (key, value) in &properties.0 {
            match is_known(key) {
                true if value.is_empty() && is_flag(key) => {
                    self.add(Heading::Property, &format!("{key} with no value, as true"), count)
                }
                true => self.add(Heading::Property, key, count),
                false => self.add(Heading::UnusedProperty, key, count),
            }
        }
    }

    /// Of an object on `layer` that is a zone only because it has them.
    pub fn add_zone(&mut self, properties: &Definition, layer: &str) {
        let is_usual = |key: &&String| is_flag(key) || ["name", "music"].contains(&key.as_str());
        for key in properties.0.keys().filter(|key| !is_usual(key)) {
            self.add(Heading::ZoneProperty, &format!("{key} on the layer {layer}"), 1);
        }
    }

    /// As `Ground (64), Ditches (3)`, the commonest first.
    fn list(&self, heading: Heading) -> Option<String> {
        let mut all = Vec::from_iter(self.0.get(&heading)?);
        all.sort_by_key(|&(_, count)| Reverse(count));
        let shown =
            all.iter().take(MOST_NAMES_SHOWN).map(|(name, count)| format!("{name} ({count})"));
        let more = all
            .len()
            .checked_sub(MOST_NAMES_SHOWN + 1)
            .map(|more| format!("and {} more", more + 1));
        Some(Vec::from_iter(shown.chain(more)).join(", "))
    }

    /// Tells of what was not understood, and returns a line for each kind of thing that was.
    pub fn report(&self, findings: &mut Findings) -> Vec<String> {
        let mut understood = Vec::new();
        for &heading in self.0.keys() {
            let (topic, text) = match heading {
                Heading::Layer => (None, "layers"),
                Heading::Class => (None, "classes"),
                Heading::Property => (None, "properties"),
                Heading::Other => (None, "also"),
                Heading::DrawnLayer => {
                    (Some(Topic::Ignored), "these layers are drawn, and mean nothing more")
                }
                Heading::UnusedLayer => {
                    (Some(Topic::Ignored), "objects with no class are not used, on these layers")
                }
                Heading::UnusedClass => (Some(Topic::Ignored), "these classes are not used"),
                Heading::UnusedProperty => (Some(Topic::Ignored), "these properties are not used"),
                Heading::ZoneProperty => (
                    Some(Topic::Ignored),
                    "objects with no class are zones, and only rules read these properties of theirs",
                ),
                Heading::UnusedShape => (
                    Some(Topic::Ignored),
                    "collision shapes that cover no tile's middle block nothing, in",
                ),
                Heading::DroppedWarp => (
                    Some(Topic::Misread),
                    "these warps lead to no map or tile that was imported. To get all of a game's maps, give their folder",
                ),
                Heading::UnusedWarp => (
                    Some(Topic::Misread),
                    "these look like warps, but make no teleport. pampa.toml can say what a game's own names mean",
                ),
            };
            let line = format!("{text}: {}", self.list(heading).unwrap_or_default());
            match topic {
                Some(topic) => findings.general(topic, line),
                None => understood.push(line),
            }
        }
        understood
    }
}

fn is_known(key: &str) -> bool {
    KEYS.contains(&key) || ["x", "y"].contains(&key) || is_obstacle(key) || is_flag(key)
}

fn is_flag(key: &str) -> bool {
    FLAGS.iter().any(|(_, keys)| keys.contains(&last_part(key)))
}
