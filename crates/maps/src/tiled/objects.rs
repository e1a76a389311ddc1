//! Turning the maps' objects into zones, spawns, items and teleports.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use rustc_hash::FxHashSet;

use super::{
    links::Links,
    marks::{Mark, Role},
    properties::{Effect, first_of, whole},
    sheet::Sheet,
    tally::{Heading, Tally},
    validate::FILE_MIB,
    warps::looks_like_warp,
};
use crate::{
    Result, WorldError,
    definitions::{Sort, Tables, invent},
    files,
    findings::Findings,
    stable_number::stable_number,
};
use pampa_world::{Area, City, Direction, Kind, Source, Step, Teleport, Tile, Topic, Zone};

pub struct ObjectImporter<'a> {
    pub source: &'a mut Source,
    pub sheets: &'a [Sheet],
    pub links: &'a Links,
    /// Those of the file beside the maps.
    pub tables: &'a Tables,
    /// Those of the game's folder, if the maps are in one.
    pub game: Option<&'a Tables>,
    pub skips_damage: bool,
    pub findings: &'a mut Findings,
    pub tally: &'a mut Tally,
    /// Tiles that a spawn has been given.
    pub taken: FxHashSet<Tile>,
    /// Tiles of warps that only cross to the next map, where players now walk.
    pub seams: usize,
}

/// Applies walls, water and zones to the terrain.
pub fn add_areas(source: &mut Source, sheets: &[Sheet]) {
    let (world, mut effects) = (&mut source.world, Vec::new());
    for sheet in sheets {
        let marks = sheet.marks.iter().filter(|it| matches!(it.role, Role::Obstacle | Role::Zone));
        let parts =
            marks.flat_map(|mark| mark.parts.iter().map(move |&part| (sheet.placed(part), mark)));
        for (area, mark) in parts {
            if mark.role == Role::Zone && area.overlap(sheet.map.area).is_some() {
                let mut properties = mark.properties.clone();
                if !mark.name.is_empty() {
                    properties.0.entry("name".into()).or_insert(mark.name.clone());
                }
                world.zones.push(Zone { area, properties });
            }
            effects.push((sheet, area, mark.effect));
        }
        effects.extend(
            sheet.patches.iter().map(|&(area, effect)| (sheet, sheet.placed(area), effect)),
        );
    }
    effects.retain(|&(.., effect)| effect != Effect::default());
    effects.sort_by_key(|&(_, area, _)| Zone { area, properties: <_>::default() }.precedence());
    let mut exits = Vec::new();
    for (own, area, effect) in effects {
        let is_inside = own.map.area.overlap(area) == Some(area);
        let maps = if is_inside { std::slice::from_ref(own) } else { sheets };
        for tile in
            maps.iter().filter_map(|sheet| sheet.map.area.overlap(area)).flat_map(Area::tiles)
        {
            world.set_terrain(tile, effect.apply(world.terrain(tile)));
            exits.extend((effect.no_exit.0 != 0).then_some((tile, effect)));
        }
    }
    // Last, as an effect that opens a tile would undo them.
    exits.into_iter().for_each(|(tile, effect)| effect.close_exits(world, tile));
}

impl ObjectImporter<'_> {
    pub fn add_objects(&mut self) -> Result<()> {
        // Spawns come last, as they look for tiles that nothing else has.
        for spawns in [false, true] {
            for (index, sheet) in self.sheets.iter().enumerate() {
                for mark in sheet.marks.iter().filter(|mark| (mark.role == Role::Spawn) == spawns) {
                    self.count(index, mark);
                    match self.add(index, mark) {
                        Err(cause) if self.skips_damage => {
                            self.note(Topic::Misread, sheet, mark, &format!("skipped, as {cause}"))
                        }
                        done => done.map_err(|cause| blame(sheet, mark, &cause))?,
                    }
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, map: usize, mark: &Mark) {
        let is_unused = mark.role == Role::Unknown && !self.links.is_target(map, mark);
        match is_unused {
            true if mark.class.is_empty() => self.tally.add(Heading::UnusedLayer, mark.label(), 1),
            true => self.tally.add(Heading::UnusedClass, &mark.class, 1),
            false => self.tally.add(Heading::Class, &mark.class, 1),
        }
        // The rules can read any property of a zone.
        match mark.role {
            Role::Zone if mark.class.is_empty() => {
                self.tally.add_zone(&mark.properties, &mark.layer)
            }
            Role::Zone => {}
            _ if mark.id.is_some() => self.tally.add_properties(&mark.properties, 1),
            _ => {}
        }
        // A zone may well be called Stairs, and so may an event of Tuxemon's.
        let names: &[&str] = match mark.role {
            _ if is_unused && mark.class.is_empty() => &[&mark.name, &mark.layer],
            _ if is_unused => &[&mark.class, &mark.layer],
            Role::Zone if mark.class.is_empty() => &[&mark.layer],
            _ => &[],
        };
        let is_map = |name: &str| self.links.find(self.sheets, map, name).is_some();
        let may_be_warp =
            is_unused || [Role::Zone, Role::Door, Role::Landmark].contains(&mark.role);
        if may_be_warp && mark.class != "zone" && looks_like_warp(names, &mark.properties, is_map) {
            self.tally.add(Heading::UnusedWarp, mark.label(), 1);
        }
    }

    fn add(&mut self, map: usize, mark: &Mark) -> Result<(), String> {
        let sheet = &self.sheets[map];
        let parts = if mark.role == Role::Spawn && mark.anywhere {
            vec![sheet.map.area]
        } else {
            sheet.parts(mark)
        };
        let tiles = || parts.iter().flat_map(|part| part.tiles());
        let Some(tile) = parts.get(parts.len() / 2).map(|part| part.centre()) else {
            if ![Role::Obstacle, Role::Landmark, Role::Unknown].contains(&mark.role) {
                self.note(Topic::Ignored, sheet, mark, "it lies outside the map, and is ignored");
            }
            return Ok(());
        };
        match mark.role {
            Role::Obstacle | Role::Zone | Role::Start | Role::Landmark | Role::Unknown => {}
            Role::City => self.source.world.cities.push(City { name: mark.name.clone(), tile }),
            // Source of Tales marks where a warp ends with another.
            Role::Teleport if mark.properties.0.is_empty() && self.links.is_target(map, mark) => {}
            Role::Teleport => self.teleport(map, mark, tiles())?,
            Role::Spawn => self.spawn(sheet, mark, tiles(), tile)?,
            Role::Door => {
                let definition = self.define(sheet, mark, Kind::Fixture)?;
                tiles().for_each(|tile| self.source.add_fixture(tile, definition));
                self.taken.extend(tiles());
            }
            Role::Item | Role::Scenery => {
                let amount = whole(&mark.properties, &["amount"])?.unwrap_or(1);
                let amount = u32::try_from(amount).map_err(|_| "its amount is negative")?;
                let definition = self.define(sheet, mark, Kind::Item)?;
                match mark.role {
                    Role::Item => self.source.add_item(tile, definition, amount),
                    _ => self.source.add_scenery(tile, definition, amount),
                }
            }
        }
        Ok(())
    }

    fn teleport(
        &mut self,
        map: usize,
        mark: &Mark,
        tiles: impl Iterator<Item = Tile>,
    ) -> Result<(), String> {
        let end = match self.links.map(self.sheets, map, mark) {
            Ok(other) => {
                self.links.tile(self.sheets, other, mark)?.map(|to| (other, to)).ok_or_else(|| {
                    format!(
                        "neither its x and y nor its `to` name a tile of map {}",
                        self.sheets[other].map.key
                    )
                })
            }
            Err(why) => Err(why),
        };
        let (other, to) = match end {
            Ok(end) => end,
            Err(why) => {
                self.note(Topic::Missing, &self.sheets[map], mark, &format!("dropped, as {why}"));
                self.tally.add(Heading::DroppedWarp, mark.label(), 1);
                return Ok(());
            }
        };
        let leaving = first_of(&mark.properties, &["leaving"]).map(|way| {
            Direction::from_str_name(&way.to_uppercase()).ok_or(format!("{way:?} is no direction"))
        });
        let (leaving, world) = (leaving.transpose()?, &mut self.source.world);
        // A game that loads one map at a time needs a warp at each edge. Pampa's own class is taken at its word.
        let may_be_seam = other != map && !mark.class.eq_ignore_ascii_case("teleport");
        for tile in tiles {
            let way = tile
                .direction_to(to)
                .filter(|&way| tile.toward(way) == to && leaving.is_none_or(|it| it == way));
            let is_walked = way.is_some_and(|way| world.step(tile, way) != Step::Blocked);
            if may_be_seam && (tile == to || is_walked) {
                self.seams += 1;
                continue;
            }
            if mark.effect.opens {
                world.set_terrain(tile, mark.effect.apply(world.terrain(tile)));
            }
            world.teleports.insert(
                leaving.map_or(Teleport::Onto(tile), |way| Teleport::Leaving(tile, way)),
                to,
            );
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        sheet: &Sheet,
        mark: &Mark,
        tiles: impl Iterator<Item = Tile>,
        middle: Tile,
    ) -> Result<(), String> {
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
        let free = Vec::from_iter(tiles.filter(free));
        // The same map gives the same tiles, so that importing it again moves nobody.
        let seed =
            stable_number(&format!("{} {}", sheet.map.key, mark.id.unwrap_or(0)), 0..u32::MAX);
        let chosen = free.sample(&mut Xoshiro256PlusPlus::seed_from_u64(seed.into()), count);
        // Those that find no room are moved or dropped, and reported, when the world is repaired.
        for tile in chosen.copied().chain(std::iter::repeat(middle)).take(count) {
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
        let name =
            &if mark.name.is_empty() { mark.class.to_lowercase() } else { mark.name.clone() };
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

    fn note(&mut self, topic: Topic, sheet: &Sheet, mark: &Mark, text: &str) {
        let place = sheet
            .map
            .name_of(sheet.placed(mark.parts.first().copied().unwrap_or(sheet.bounds)).corner);
        self.findings.named(topic, place, format!("{}: {text}", mark.describe()));
    }
}

/// The `tiled` crate keeps no lines, so the object is looked for as the editor writes it.
fn blame(sheet: &Sheet, mark: &Mark, cause: &str) -> WorldError {
    let cause = format!("{}: {cause}", mark.describe());
    let text = files::read_text(&sheet.path, FILE_MIB).unwrap_or_default();
    // The collision shapes of a tileset are objects too, and come first.
    match mark.id.and_then(|id| text.rfind(&format!("<object id=\"{id}\""))) {
        Some(offset) => WorldError::at_line(&sheet.path, files::line_at(&text, offset), cause),
        None => WorldError::unusable(&sheet.path, cause),
    }
}
