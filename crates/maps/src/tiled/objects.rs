//! Turning the maps' objects into zones, spawns, items, teleports and the start.

use std::collections::BTreeMap;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use rustc_hash::FxHashSet;

use super::{
    marks::{Mark, Role},
    properties::{Effect, first_of, whole},
    settings::Catalogue,
    sheet::Sheet,
    stable_number,
};
use crate::{
    Area, City, Direction, Kind, Placement, Source, SourceMap, Teleport, Tile, Topic, WorldError,
    Zone, files, finding::Findings,
};

pub struct Furnisher<'a> {
    pub source: &'a mut Source,
    pub sheets: &'a [Sheet],
    pub catalogue: Catalogue,
    pub findings: &'a mut Findings,
    /// The index of each map, by its key in lower case.
    pub keys: BTreeMap<String, usize>,
    pub start: Option<Tile>,
    /// Tiles that a spawn has been given.
    pub taken: FxHashSet<Tile>,
}

/// Applies walls, water and zones to the terrain.
pub fn add_areas(source: &mut Source, sheets: &[Sheet]) {
    let mut effects: Vec<(Zone, Effect)> = Vec::new();
    for (map, sheet) in source.world.maps.iter().zip(sheets) {
        for mark in
            sheet.marks.iter().filter(|mark| matches!(mark.role, Role::Obstacle | Role::Zone))
        {
            let mut zone =
                Zone { area: placed(map, sheet, mark.area), properties: mark.properties.clone() };
            if !mark.name.is_empty() {
                zone.properties.0.entry("name".into()).or_insert(mark.name.clone());
            }
            if mark.role == Role::Zone && zone.area.overlap(map.area).is_some() {
                source.world.zones.push(zone.clone());
            }
            effects.push((zone, mark.effect));
        }
    }
    effects.sort_by_key(|(zone, _)| zone.precedence());
    for (zone, effect) in effects.into_iter().filter(|&(_, effect)| effect != Effect::default()) {
        let parts =
            Vec::from_iter(source.world.maps.iter().filter_map(|map| map.area.overlap(zone.area)));
        for tile in parts.into_iter().flat_map(Area::tiles) {
            source.world.set_terrain(tile, effect.apply(source.world.terrain(tile)));
        }
    }
}

/// Where an area in a sheet's coordinates lies in the world.
fn placed(map: &SourceMap, sheet: &Sheet, area: Area) -> Area {
    let (at, first) = (area.corner, sheet.bounds.corner);
    Area { corner: map.area.corner.offset(at.x - first.x, at.y - first.y), ..area }
}

impl Furnisher<'_> {
    pub fn add_objects(&mut self) -> Result<(), WorldError> {
        // Spawns come last, as they look for tiles that nothing else has.
        for spawns in [false, true] {
            for (index, sheet) in self.sheets.iter().enumerate() {
                for mark in sheet.marks.iter().filter(|mark| (mark.role == Role::Spawn) == spawns) {
                    self.add(index, mark).map_err(|cause| {
                        WorldError::unusable(&sheet.path, format!("{}: {cause}", describe(mark)))
                    })?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, index: usize, mark: &Mark) -> Result<(), String> {
        let (map, sheet) = (&self.source.world.maps[index], &self.sheets[index]);
        let whole_map = mark.role == Role::Spawn && mark.anywhere;
        let area = if whole_map { map.area } else { placed(map, sheet, mark.area) };
        let Some(area) = area.overlap(map.area) else {
            self.note(Topic::Ignored, index, mark, "it lies outside the map, and is ignored");
            return Ok(());
        };
        let (properties, tile) = (&mark.properties, area.centre());
        let is_target =
            || sheet.marks.iter().any(|other| other.properties.number("to") == i64::from(mark.id));
        match mark.role {
            Role::Obstacle | Role::Zone => {}
            Role::Start if self.start.is_none() => self.start = Some(tile),
            Role::Start => self.note(Topic::Ignored, index, mark, "there is a start already"),
            Role::City => self.source.world.cities.push(City { name: mark.name.clone(), tile }),
            Role::Teleport => self.teleport(index, mark, area)?,
            Role::Spawn => self.spawn(index, mark, area)?,
            Role::Door => {
                let definition = self.define(index, mark, Kind::Fixture);
                area.tiles().for_each(|tile| self.source.add_fixture(tile, definition));
                self.taken.extend(area.tiles());
            }
            Role::Item | Role::Scenery => {
                let amount = whole(properties, &["amount"])?.unwrap_or(1);
                let amount = u32::try_from(amount).map_err(|_| "its amount is negative")?;
                let definition = self.define(index, mark, Kind::Item);
                let fixed =
                    self.source.world.definitions.objects[&definition].number("agarrable") == 1;
                if fixed || mark.role == Role::Scenery {
                    self.source.add_scenery(tile, definition, amount);
                } else {
                    let amount = amount.max(1);
                    self.source.placements.push(Placement {
                        kind: Kind::Item,
                        definition,
                        amount,
                        tile,
                    });
                }
            }
            Role::Unmarked if is_target() => {}
            Role::Unmarked => self.note(
                Topic::Ignored,
                index,
                mark,
                "it has no class or properties, and is ignored",
            ),
            Role::Unknown => self.note(
                Topic::Ignored,
                index,
                mark,
                "it is of no class that Pampa knows, and is ignored",
            ),
            Role::Misshapen => self.note(
                Topic::Ignored,
                index,
                mark,
                "it is not a point or an upright rectangle, and is ignored",
            ),
        }
        Ok(())
    }

    fn teleport(&mut self, index: usize, mark: &Mark, area: Area) -> Result<(), String> {
        let properties = &mark.properties;
        let other = first_of(properties, &["map", "dest_map"]);
        let find = |name: &str| self.keys.get(&name.to_lowercase()).copied();
        let found =
            other.map_or(Some(index), |name| find(name).or(find(&files::stem(name.as_ref()))));
        let Some(other) = found else {
            let text = format!("dropped, as there is no map {}", other.unwrap_or_default());
            self.note(Topic::Missing, index, mark, &text);
            return Ok(());
        };
        let (map, sheet) = (&self.source.world.maps[other], &self.sheets[other]);
        let (x, y) = (whole(properties, &["x", "dest_x"])?, whole(properties, &["y", "dest_y"])?);
        let target = first_of(properties, &["to"]).and_then(|to| {
            sheet.marks.iter().find(|mark| mark.id.to_string() == to || mark.name == to)
        });
        let to = match (x.zip(y), target) {
            (Some((x, y)), _) => Some(map.tile(x, y)),
            (None, target) => target.map(|target| placed(map, sheet, target.area).centre()),
        };
        let Some(to) = to.filter(|&to| map.area.contains(to)) else {
            let text = format!(
                "dropped, as neither its x and y nor its `to` name a tile of map {}",
                map.key
            );
            self.note(Topic::Missing, index, mark, &text);
            return Ok(());
        };
        let leaving = first_of(properties, &["leaving"]).map(|way| {
            Direction::from_str_name(&way.to_uppercase()).ok_or(format!("{way:?} is no direction"))
        });
        let leaving = leaving.transpose()?;
        let from = |tile| leaving.map_or(Teleport::Onto(tile), |way| Teleport::Leaving(tile, way));
        self.source.world.teleports.extend(area.tiles().map(|tile| (from(tile), to)));
        Ok(())
    }

    fn spawn(&mut self, index: usize, mark: &Mark, area: Area) -> Result<(), String> {
        let count = whole(&mark.properties, &["count", "max_beings"])?.unwrap_or(1);
        let count = usize::try_from(count).ok().filter(|&count| count <= 10_000);
        let count = count.ok_or("its count is not between 0 and 10000")?;
        let definition = self.define(index, mark, Kind::Creature);
        let world = &self.source.world;
        let creature = &world.definitions.creatures[&definition];
        let free = |tile: &Tile| {
            world.is_standable(*tile)
                && creature.lives_on(world.terrain(*tile))
                && !self.taken.contains(tile)
        };
        let free = Vec::from_iter(area.tiles().filter(free));
        // The same map gives the same tiles, so that importing it again moves nobody.
        let seed = stable_number(&format!("{} {}", world.maps[index].key, mark.id), 0..u32::MAX);
        let chosen = free.sample(&mut Xoshiro256PlusPlus::seed_from_u64(seed.into()), count);
        // Those that find no room are moved or dropped, and reported, when the world is settled.
        for tile in chosen.copied().chain(std::iter::repeat(area.centre())).take(count) {
            self.taken.insert(tile);
            self.source.add_creature(tile, definition);
        }
        Ok(())
    }

    /// The definition that `mark` names. A plain one is made where there is none.
    fn define(&mut self, index: usize, mark: &Mark, kind: Kind) -> u32 {
        let keys: &[&str] = match kind {
            Kind::Creature => &["creature", "definition", "monster_id"],
            _ => &["item", "definition"],
        };
        let name = if mark.name.is_empty() { &mark.class } else { &mark.name };
        let reference = first_of(&mark.properties, keys).unwrap_or(name);
        let definitions = &mut self.source.world.definitions;
        let (number, invented) = self.catalogue.find_or_invent(definitions, kind, reference, name);
        if invented {
            let text = format!("{reference} has no definition, so a plain one is used");
            self.note(Topic::Missing, index, mark, &text);
        }
        number
    }

    fn note(&mut self, topic: Topic, index: usize, mark: &Mark, text: &str) {
        let map = &self.source.world.maps[index];
        let tile = placed(map, &self.sheets[index], mark.area).corner;
        self.findings.named(topic, map.name_of(tile), format!("{}: {text}", describe(mark)));
    }
}

fn describe(mark: &Mark) -> String {
    let words = [mark.class.as_str(), mark.name.as_str()].join(" ");
    format!("object {} ({})", mark.id, words.trim()).replace(" ()", "")
}
