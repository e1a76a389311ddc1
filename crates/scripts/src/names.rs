//! The globals by which scripts name the world's things. `pampa check` tries each name.

use std::{collections::HashMap, sync::Arc};

use mlua::{Lua, MultiValue, Table, Value};
use pampa_rules::{Container, Refusal, Tile, Way, World};
use pampa_world::{Definition, SourceMap};

use crate::{
    bind,
    binding::Signature,
    error::Stop,
    shapes::{Named, Never, Reference},
};

/// What can be looked up, in lower case.
#[derive(Debug, Default)]
pub struct Names {
    pub(crate) items: Numbers,
    pub(crate) creatures: Numbers,
    pub(crate) spells: Numbers,
    places: HashMap<String, Tile>,
    maps: Vec<SourceMap>,
}

#[derive(Debug, Default)]
pub(crate) struct Numbers {
    what: &'static str,
    by_name: HashMap<String, u32>,
}

type Global = fn(&Names, &Lua, MultiValue) -> Result<Value, Stop>;

/// The functions that need no hook.
#[derive(Default)]
pub struct Globals(Vec<(Signature, Global)>);

impl Names {
    pub fn new(world: &World) -> Self {
        let zones = world.zones.iter().map(|zone| (zone.properties.name(), zone.area.centre()));
        let cities = world.cities.iter().map(|city| (city.name.as_str(), city.tile));
        let places = zones
            .chain(cities)
            .chain([("start", world.start)])
            .filter(|(name, _)| !name.is_empty());
        Self {
            items: Numbers::new("item", &world.definitions.objects),
            creatures: Numbers::new("creature", &world.definitions.creatures),
            spells: Numbers::new("spell", &world.definitions.spells),
            places: places.map(|(name, tile)| (name.to_lowercase(), tile)).collect(),
            maps: world.maps.clone(),
        }
    }
}

impl Numbers {
    /// A number wins over a table's name, and that over the first definition with such a `name`.
    fn new<'a>(
        what: &'static str,
        all: impl IntoIterator<Item = (&'a u32, &'a Definition), IntoIter: DoubleEndedIterator + Clone>,
    ) -> Self {
        let all = all.into_iter().rev();
        let by = |key| all.clone().map(move |(&number, it)| (it.text(key).to_lowercase(), number));
        let numbers = all.clone().map(|(&number, _)| (number.to_string(), number));
        Self {
            what,
            by_name: by("name")
                .chain(by("key"))
                .chain(numbers)
                .filter(|it| !it.0.is_empty())
                .collect(),
        }
    }

    pub fn find(&self, name: &str) -> Result<u32, String> {
        let found = self.by_name.get(&name.trim().to_lowercase()).copied();
        found.ok_or_else(|| format!("there is no {} {name:?}", self.what))
    }
}

impl Globals {
    pub fn new() -> Self {
        let mut globals = Self::default();
        bind!(globals.add, |names, _| {
            /// The number of an item's or a fixture's definition, by the name of its table or its `name`.
            fn item(name: Reference) -> u32 {
                names.items.find(&name.0)?
            }
            /// The number of a creature's definition.
            fn creature(name: Reference) -> u32 {
                names.creatures.find(&name.0)?
            }
            /// The number of a spell's definition.
            fn spell(name: Reference) -> u32 {
                names.spells.find(&name.0)?
            }
            /// A city, the centre of a named zone, or "start".
            fn place(name: String) -> Tile {
                *names
                    .places
                    .get(&name.trim().to_lowercase())
                    .ok_or_else(|| format!("there is no place {name:?}"))?
            }
            /// A tile by its map, and the `x` and `y` that the map's editor shows.
            fn map_tile(map: Reference, x: i32, y: i32) -> Tile {
                let found = names.maps.iter().find(|it| it.key.eq_ignore_ascii_case(&map.0));
                let found = found.ok_or_else(|| format!("there is no map {:?}", map.0))?;
                let tile = Some(found.tile(x, y)).filter(|&tile| found.area.contains(tile));
                tile.ok_or_else(|| format!("map {:?} has no tile ({x}, {y})", map.0))?
            }
            /// Steps over open ground. It is huge between two planes.
            fn distance(from: Tile, to: Tile) -> u32 {
                from.distance(to)
            }
            fn offset(tile: Tile, east: i32, south: i32) -> Tile {
                tile.offset(east, south)
            }
            /// The next tile in that way.
            fn toward(tile: Tile, way: Way) -> Tile {
                tile.toward(way)
            }
            /// The one of the eight ways that leads most nearly there.
            fn way_to(from: Tile, to: Tile) -> Option<Way> {
                from.way_to(to)
            }
            /// A place for items that any hook can name, such as a chest. It is filled to 100 stacks, or to `stacks`.
            fn container(name: String, stacks: Option<u32>) -> Named {
                let is_within_limits =
                    name.len() <= 256 && stacks.is_none_or(|stacks| stacks <= 1000);
                let container = is_within_limits
                    .then(|| stacks.into_iter().fold(Container::new(name), Container::with_stacks));
                Named(
                    container
                        .ok_or("a container has a name of 256 bytes and 1,000 stacks at most")?,
                )
            }
            /// Undoes the player's command. The client gets the word, such as "too_far".
            fn refuse(word: String) -> Never {
                match word.len() {
                    1..=64 => Err(Refusal::from(word))?,
                    _ => Err("a refusal is a word of 1 to 64 bytes")?,
                }
            }
        });
        globals
    }

    fn add(&mut self, signature: Signature, function: Global) {
        self.0.push((signature, function));
    }

    pub fn install(&self, lua: &Lua, globals: &Table, names: &Arc<Names>) -> mlua::Result<()> {
        self.0.iter().try_for_each(|&(Signature { name, .. }, function)| {
            let names = names.clone();
            globals.set(
                name,
                lua.create_function(move |lua, arguments| {
                    function(&names, lua, arguments).map_err(|stop| stop.0)
                })?,
            )
        })
    }

    pub(crate) fn declarations(&self) -> String {
        self.0.iter().map(|(signature, _)| signature.as_global()).collect()
    }
}
