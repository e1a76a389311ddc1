//! The last stage of every import: it moves whatever stands or lands in a wall.
//!
//! A second repair changes nothing, so an exported world imports unchanged.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::{findings::Findings, reach::Reach};
use pampa_world::{Feature, Ground, Kind, Placement, Source, Terrain, Tile, Topic, World};

/// False if there is no land to start on. With no `start`, one is picked.
pub(crate) fn repair(source: &mut Source, start: Option<Tile>, findings: &mut Findings) -> bool {
    source.sort();
    let mut bodies = FxHashSet::default();
    source.placements.retain(|placed| placed.kind != Kind::Fixture || bodies.insert(placed.tile));
    repair_teleports(&mut source.world, &bodies, findings);

    let world = &source.world;
    let mut on_land = |tile: Tile, what: String| {
        find_room(world, tile, &what, Terrain::is_land, &bodies, findings)
    };
    let start = start.and_then(|tile| on_land(tile, "the start".into()));
    let mut cities = world.cities.clone();
    cities.retain_mut(|city| {
        on_land(city.tile, format!("the city {}", city.name)).map(|to| city.tile = to).is_some()
    });
    let Some(start) = start.or_else(|| pick_start(world, &bodies, findings)) else {
        return false;
    };
    (source.world.start, source.world.cities) = (start, cities);

    repair_placements(source, bodies, findings);
    repair_looks(source);
    source.sort();
    true
}

fn repair_placements(source: &mut Source, mut bodies: FxHashSet<Tile>, findings: &mut Findings) {
    let world = &source.world;
    let creature = |placed: &Placement| &world.definitions.creatures[&placed.definition];
    // Those that can stay take their tiles before any other looks for one.
    let (mut kept, misplaced): (Vec<_>, Vec<_>) = source.placements.iter().partition(|placed| {
        placed.kind != Kind::Creature
            || world.is_standable(placed.tile)
                && creature(placed).lives_on(world.terrain(placed.tile))
                && bodies.insert(placed.tile)
    });
    for placed in misplaced {
        let definition = creature(&placed);
        let what = format!("creature {} ({})", placed.definition, definition.name());
        let suits = |terrain| definition.lives_on(terrain);
        let found = find_room(world, placed.tile, &what, suits, &bodies, findings);
        bodies.extend(found);
        kept.extend(found.map(|tile| Placement { tile, ..placed }));
    }
    let items = kept.iter().filter(|placed| placed.kind == Kind::Item);
    report_buried(world, items.map(|item| item.tile), "an item lies in a wall", findings);
    source.placements = kept;
}

/// Makes each tile look like what it is to walk on.
fn repair_looks(source: &mut Source) {
    for (region, art) in source.world.regions.iter().zip(&mut source.art) {
        for (index, &terrain) in region.terrain.iter().enumerate() {
            let (ground, feature) = true_look(terrain, art.look(index));
            (art.ground[index], art.features[index]) = (ground as u8, feature as u8);
        }
    }
    let onto = source.world.teleports.keys().map(|from| from.parts()).filter(|from| from.1 < 0);
    for (tile, _) in onto.collect::<Vec<_>>() {
        if !source.world.terrain(tile).is_wall() {
            source.set_feature(tile, Feature::Teleport);
        }
    }
}

fn true_look(terrain: Terrain, (ground, feature): (Ground, Feature)) -> (Ground, Feature) {
    let wet = matches!(ground, Ground::Water | Ground::Shallows);
    let ground = match ground {
        _ if terrain.is_water() && !wet => Ground::Water,
        _ if terrain.is_land() && wet => Ground::Bridge,
        Ground::Void if !terrain.is_wall() => Ground::Dirt,
        ground => ground,
    };
    let bars = matches!(ground, Ground::Void | Ground::Water | Ground::Shallows | Ground::Lava);
    let flat = matches!(feature, Feature::None | Feature::Flowers | Feature::Teleport);
    let feature = match terrain.is_wall() {
        true if flat && !bars => Feature::Wall,
        true if !flat => feature,
        false if feature == Feature::Flowers => feature,
        _ => Feature::None,
    };
    (ground, feature)
}

fn repair_teleports(world: &mut World, fixtures: &FxHashSet<Tile>, findings: &mut Findings) {
    let mut landings = BTreeMap::new();
    let teleports = world.teleports_in_order();
    for (from, &to) in &teleports {
        let (tile, _) = from.parts();
        landings.entry(to).or_insert_with(|| {
            // Whoever was sent to land must not be put in the sea.
            let afloat = world.terrain(to).is_water();
            let origin = world.old_name(tile).map_or(tile.to_string(), |name| name.to_string());
            let what = format!("the end of the teleport from {origin}");
            find_room(world, to, &what, |terrain| afloat || terrain.is_land(), fixtures, findings)
        });
    }
    let starts = teleports.keys().map(|from| from.parts().0);
    report_buried(world, starts, "a teleport starts in a wall", findings);
    let teleports = teleports.into_iter();
    world.teleports = teleports.filter_map(|(from, to)| Some((from, landings[&to]?))).collect();
}

/// Tells, map by map, of those of `tiles` that are walls.
fn report_buried(
    world: &World,
    tiles: impl Iterator<Item = Tile>,
    text: &str,
    findings: &mut Findings,
) {
    let mut buried = BTreeMap::<_, Vec<_>>::new();
    let walls = tiles.filter(|&tile| world.terrain(tile).is_wall());
    for name in walls.filter_map(|tile| world.old_name(tile)) {
        buried.entry(name.map).or_default().push([name.x, name.y]);
    }
    for (map, places) in buried {
        findings.several(Topic::InWall, map, &places, text);
    }
}

/// Finds `what` the nearest tile to `tile` that `suits` it and is not `taken`, and tells of a move.
fn find_room(
    world: &World,
    tile: Tile,
    what: &str,
    suits: impl Fn(Terrain) -> bool,
    taken: &FxHashSet<Tile>,
    findings: &mut Findings,
) -> Option<Tile> {
    let found = world.nearest(tile, |near| suits(world.terrain(near)) && !taken.contains(&near));
    let outcome = match found.and_then(|to| world.old_name(to)) {
        _ if found == Some(tile) => return found,
        Some(name) => format!("moved to ({}, {})", name.x, name.y),
        None => "dropped, as no tile near it will do".into(),
    };
    let fault = match world.terrain(tile) {
        terrain if terrain.is_wall() => "in a wall",
        _ if !world.is_standable(tile) => "on a teleport",
        terrain if suits(terrain) => "on a tile that is taken",
        terrain if terrain.is_water() => "on water",
        _ => "on land",
    };
    findings.at(Topic::InWall, world, tile, format!("{what} is {fault}: {outcome}"));
    found
}

/// The clearing nearest to the middle of the largest stretch of land on plane 0.
fn pick_start(world: &World, fixtures: &FxHashSet<Tile>, findings: &mut Findings) -> Option<Tile> {
    let on_foot = World { teleports: <_>::default(), ..world.clone() };
    let mut reach = Reach::new(world);
    let mut largest = Vec::new();
    let maps = world.maps.iter().filter(|map| map.area.corner.plane == 0);
    for tile in maps.flat_map(|map| map.area.tiles()) {
        let mut stretch = Vec::new();
        reach.spread(&on_foot, tile, Terrain::is_land, |tile| stretch.push(tile));
        if stretch.len() > largest.len() {
            largest = stretch;
        }
    }
    let mean = |of: fn(&Tile) -> i32| {
        let sum: i64 = largest.iter().map(|tile| i64::from(of(tile))).sum();
        sum.checked_div(largest.len() as i64).map(|mean| mean as i32)
    };
    let middle = Tile::new(0, mean(|tile| tile.x)?, mean(|tile| tile.y)?);
    largest.retain(|&tile| world.is_standable(tile) && !fixtures.contains(&tile));
    largest.sort_by_key(|tile| tile.distance(middle));
    let cramped = |tile: Tile| tile.around(3).any(|near| !world.terrain(near).is_land());
    let start = *largest.iter().find(|&&tile| !cramped(tile)).or(largest.first())?;
    let text = "no start is given, so players start here, in the largest open area".into();
    findings.at(Topic::Ignored, world, start, text);
    Some(start)
}
