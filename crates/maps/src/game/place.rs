//! Where a spawn or a zone of `game.toml` is.

use crate::{Result, field::Field};
use pampa_world::{Tile, World};

/// Beyond any map, and small enough to add to without overflow.
const FAR: i32 = 1 << 26;

pub struct Place {
    /// `at`, or else `map`.
    name: Field,
    /// The `x` and `y` of a `map`.
    within: Option<[i32; 2]>,
    offset: [i16; 2],
}

impl Place {
    pub const KEYS: [&str; 5] = ["at", "map", "x", "y", "offset"];

    pub fn read(table: &Field) -> Result<Self> {
        let (name, within) = match ["at", "map", "x", "y"].map(|key| table.get(key)) {
            [Some(at), None, None, None] => (at, None),
            [None, Some(map), Some(x), Some(y)] => {
                (map, Some([x.to("a whole number")?, y.to("a whole number")?]))
            }
            _ => return Err(table.error("give a place: either `at`, or `map` with `x` and `y`")),
        };
        let offset = table.optional("offset", "[east, south], in tiles")?.unwrap_or_default();
        Ok(Self { name: name.clone(), within, offset })
    }

    pub fn tile(&self, world: &World) -> Result<Tile> {
        let name = self.name.text();
        let tile = match self.within {
            Some(within) => in_map(world, name.trim(), within),
            None => named(world, name.trim()),
        };
        let [east, south] = self.offset;
        let tile = tile.map_err(|cause| self.name.error(cause))?.offset(east.into(), south.into());
        let off_the_maps = || self.name.error(format!("[{east}, {south}] from here is on no map"));
        world.map_at(tile).map(|_| tile).ok_or_else(off_the_maps)
    }
}

fn in_map(world: &World, key: &str, [x, y]: [i32; 2]) -> Result<Tile, String> {
    let map = world.map(key).ok_or(format!("there is no map {key:?}"))?;
    world.place(key, x.clamp(-FAR, FAR), y.clamp(-FAR, FAR)).ok_or_else(|| {
        let (first, last) = (map.name_of(map.area.corner), map.name_of(map.area.last()));
        let (first, last) = ((first.x, first.y), (last.x, last.y));
        format!("map {key} has no tile ({x}, {y}): it goes from {first:?} to {last:?}")
    })
}

fn named(world: &World, wanted: &str) -> Result<Tile, String> {
    let cities = world.cities.iter().map(|city| (city.name.as_str(), city.tile));
    let zones = world.zones.iter().map(|zone| (zone.properties.name(), zone.area.centre()));
    let mut places =
        Vec::from_iter([("start", world.start)].into_iter().chain(cities).chain(zones));
    places.retain(|(name, _)| !name.is_empty());
    let found = places.iter().find(|(name, _)| name.to_lowercase() == wanted.to_lowercase());
    found.map(|&(_, tile)| tile).ok_or_else(|| {
        let mut seen = std::collections::BTreeSet::new();
        let names = places.iter().map(|&(name, _)| name).filter(|&name| seen.insert(name));
        let some = Vec::from_iter(names.take(12)).join(", ");
        format!("there is no city or zone called {wanted:?}: some places are {some}")
    })
}
