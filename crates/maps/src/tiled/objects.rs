//! Turning the maps' objects into zones, spawns, items, teleports and the start.

use std::collections::BTreeMap;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use rustc_hash::FxHashSet;

use super::{
    marks::{Mark, Role},
    properties::{Effect, first_of, whole},
    sheet::Sheet,
    validate::FILE_MIB,
};
use crate::{
    Result, WorldError,
    definitions::{Sort, Tables, invent},
    files,
    findings::Findings,
    stable_number::stable_number,
};
use pampa_world::{Area, City, Direction, Kind, Source, Teleport, Tile, Topic, Zone};

pub struct ObjectImporter<'a> {
    pub source: &'a mut Source,
    pub sheets: &'a [Sheet],
    /// Those of the file beside the maps.
    pub tables: &'a Tables,
    /// Those of the game's folder, if the maps are in one.
    pub game: Option<&'a Tables>,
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
    for sheet in sheets {
        for mark in sheet.marks.iter().filter(|it| matches!(it.role, Role::Obstacle | Role::Zone)) {
            let (area, properties) = (sheet.placed(mark.area), mark.properties.clone());
            let mut zone = Zone { area, properties };
            if !mark.name.is_empty() {
                zone.properties.0.entry("name".into()).or_insert(mark.name.clone());
            }
            if mark.role == Role::Zone && area.overlap(sheet.map.area).is_some() {
                source.world.zones.push(zone.clone());
            }
            effects.push((zone, mark.effect));
        }
    }
    effects.sort_by_key(|(zone, _)| zone.precedence());
    for (zone, effect) in effects.into_iter().filter(|&(_, effect)| effect != Effect::default()) {
        let parts = sheets.iter().filter_map(|sheet| sheet.map.area.overlap(zone.area));
        for tile in parts.flat_map(Area::tiles) {
            source.world.set_terrain(tile, effect.apply(source.world.terrain(tile)));
        }
    }
}

impl ObjectImporter<'_> {
    pub fn add_objects(&mut self) -> Result<()> {
        // Spawns come last, as they look for tiles that nothing else has.
        for spawns in [false, true] {
            for sheet in self.sheets {
                for mark in sheet.marks.iter().filter(|mark| (mark.role == Role::Spawn) == spawns) {
                    self.add(sheet, mark).map_err(|cause| blame(sheet, mark, &cause))?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, sheet: &Sheet, mark: &Mark) -> Result<(), String> {
        let whole_map = mark.role == Role::Spawn && mark.anywhere;
        let area = if whole_map { sheet.map.area } else { sheet.placed(mark.area) };
        let Some(area) = area.overlap(sheet.map.area) else {
            self.ignore(sheet, mark, "it lies outside the map");
            return Ok(());
        };
        let (properties, tile) = (&mark.properties, area.centre());
        let is_target =
            || sheet.marks.iter().any(|other| other.properties.number("to") == i64::from(mark.id));
        match mark.role {
            Role::Obstacle | Role::Zone => {}
            Role::Start if self.start.is_none() => self.start = Some(tile),
            Role::Start => self.note(Topic::Ignored, sheet, mark, "there is a start already"),
            Role::City => self.source.world.cities.push(City { name: mark.name.clone(), tile }),
            Role::Teleport => self.teleport(sheet, mark, area)?,
            Role::Spawn => self.spawn(sheet, mark, area)?,
            Role::Door => {
                let definition = self.define(sheet, mark, Kind::Fixture)?;
                area.tiles().for_each(|tile| self.source.add_fixture(tile, definition));
                self.taken.extend(area.tiles());
            }
            Role::Item | Role::Scenery => {
                let amount = whole(properties, &["amount"])?.unwrap_or(1);
                let amount = u32::try_from(amount).map_err(|_| "its amount is negative")?;
                let definition = self.define(sheet, mark, Kind::Item)?;
                match mark.role {
                    Role::Item => self.source.add_item(tile, definition, amount),
                    _ => self.source.add_scenery(tile, definition, amount),
                }
            }
            Role::Unmarked if is_target() => {}
            Role::Unmarked => self.ignore(sheet, mark, "it has no class or properties"),
            Role::Ignored(why) => self.ignore(sheet, mark, why),
        }
        Ok(())
    }

    fn teleport(&mut self, sheet: &Sheet, mark: &Mark, area: Area) -> Result<(), String> {
        let properties = &mark.properties;
        let name = first_of(properties, &["map", "dest_map"]);
        let find = |name: &str| Some(&self.sheets[*self.keys.get(&name.to_lowercase())?]);
        let found =
            name.map_or(Some(sheet), |name| find(name).or(find(&files::stem(name.as_ref()))));
        let Some(other) = found else {
            let text = format!("dropped, as there is no map {}", name.unwrap_or_default());
            self.note(Topic::Missing, sheet, mark, &text);
            return Ok(());
        };
        let (x, y) = (whole(properties, &["x", "dest_x"])?, whole(properties, &["y", "dest_y"])?);
        let target = first_of(properties, &["to"]).and_then(|to| {
            other.marks.iter().find(|mark| mark.id.to_string() == to || mark.name == to)
        });
        let to = x.zip(y).map(|(x, y)| other.map.tile(x, y));
        let to = to.or(target.map(|target| other.placed(target.area).centre()));
        let Some(to) = to.filter(|&to| other.map.area.contains(to)) else {
            let key = &other.map.key;
            let text =
                format!("dropped, as neither its x and y nor its `to` name a tile of map {key}");
            self.note(Topic::Missing, sheet, mark, &text);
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

    fn spawn(&mut self, sheet: &Sheet, mark: &Mark, area: Area) -> Result<(), String> {
        let count = whole(&mark.properties, &["count", "max_beings"])?.unwrap_or(1);
        let count = usize::try_from(count).ok().filter(|&count| count <= 10_000);
        let count = count.ok_or("its count is not between 0 and 10000")?;
        let definition = self.define(sheet, mark, Kind::Creature)?;
        let world = &self.source.world;
        let creature = &world.definitions.creatures[&definition];
        let free = |tile: &Tile| {
            world.is_standable(*tile)
                && creature.lives_on(world.terrain(*tile))
                && !self.taken.contains(tile)
        };
        let free = Vec::from_iter(area.tiles().filter(free));
        // The same map gives the same tiles, so that importing it again moves nobody.
        let seed = stable_number(&format!("{} {}", sheet.map.key, mark.id), 0..u32::MAX);
        let chosen = free.sample(&mut Xoshiro256PlusPlus::seed_from_u64(seed.into()), count);
        // Those that find no room are moved or dropped, and reported, when the world is repaired.
        for tile in chosen.copied().chain(std::iter::repeat(area.centre())).take(count) {
            self.taken.insert(tile);
            self.source.add_creature(tile, definition);
        }
        Ok(())
    }

    /// The definition that `mark` names. Outside a game's folder, a missing one is made up.
    fn define(&mut self, sheet: &Sheet, mark: &Mark, kind: Kind) -> Result<u32, String> {
        let (sort, keys): (_, &[&str]) = match kind {
            Kind::Creature => (Sort::Creature, &["creature", "definition", "monster_id"]),
            _ => (Sort::Item, &["item", "definition"]),
        };
        let name = if mark.name.is_empty() { &mark.class } else { &mark.name };
        let reference = first_of(&mark.properties, keys).unwrap_or(name);
        let definitions = &mut self.source.world.definitions;
        let by_key =
            |key| self.game.into_iter().chain([self.tables]).find_map(|it| it.number(sort, key));
        // The Mana World numbers its monsters, but a definition may go by the name alone.
        let lacks_number =
            reference.parse().is_ok_and(|n| !sort.among(definitions).contains_key(&n));
        let known = by_key(reference).or_else(|| by_key(name).filter(|_| lacks_number));
        if let Some(number) = known.or_else(|| self.tables.find(definitions, sort, reference)) {
            return Ok(number);
        }
        if self.game.is_some() {
            return Err(format!("it names {}: add it to definitions/", sort.lacks(reference)));
        }
        let (number, invented) = invent(definitions, kind, reference, name);
        if invented {
            let text = format!("{reference} has no definition, so a plain one is used");
            self.note(Topic::Missing, sheet, mark, &text);
        }
        Ok(number)
    }

    fn ignore(&mut self, sheet: &Sheet, mark: &Mark, why: &str) {
        self.note(Topic::Ignored, sheet, mark, &format!("{why}, and is ignored"));
    }

    fn note(&mut self, topic: Topic, sheet: &Sheet, mark: &Mark, text: &str) {
        let place = sheet.map.name_of(sheet.placed(mark.area).corner);
        self.findings.named(topic, place, format!("{}: {text}", describe(mark)));
    }
}

/// The `tiled` crate keeps no lines, so the object is looked for as the editor writes it.
fn blame(sheet: &Sheet, mark: &Mark, cause: &str) -> WorldError {
    let cause = format!("{}: {cause}", describe(mark));
    let text = files::read_text(&sheet.path, FILE_MIB).unwrap_or_default();
    // The collision shapes of a tileset are objects too, and come first.
    match text.rfind(&format!("<object id=\"{}\"", mark.id)) {
        Some(offset) => WorldError::at_line(&sheet.path, files::line_at(&text, offset), cause),
        None => WorldError::unusable(&sheet.path, cause),
    }
}

fn describe(mark: &Mark) -> String {
    let words = [mark.class.as_str(), mark.name.as_str()].join(" ");
    format!("object {} ({})", mark.id, words.trim()).replace(" ()", "")
}
