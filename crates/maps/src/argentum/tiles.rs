//! What a map's graphics, triggers and objects mean.

use std::collections::BTreeMap;

use super::{
    looks,
    map::{Format, STAFF_ONLY},
    stitched::Stitched,
};
use crate::findings::Findings;
use pampa_world::{
    Area, Atlas, DOOR, Direction, Feature, Ground, LayerKey, Level, Source, Terrain, Topic,
};

const LEVELS: [Level; 4] = [Level::Below, Level::Below, Level::Among, Level::Roof];

const ROOF: u16 = 1;
const HOUSE: u16 = 2;
const NO_CREATURES: u16 = 3;
const SAFE: u16 = 4;
const ARENA: u16 = 6;
const AO20_BRIDGE: u16 = 17;

pub fn add_tiles(
    stitched: &Stitched,
    source: &mut Source,
    number: u32,
    known: &BTreeMap<u32, Feature>,
) {
    let map = &stitched.maps[&number];
    let objects = &source.world.definitions.objects;
    let standing: BTreeMap<_, _> = (map.objects.iter())
        .filter_map(|thing| Some((thing.at, objects.get(&thing.number)?.number("grhindex") as u32)))
        .collect();
    let (usual, safe) = (looks::usual_ground(map), map.properties.number("pk") == 1);
    for (at, tile) in stitched.frame.0.tiles().zip(stitched.area(number).tiles()) {
        let cell = map.cell(at);
        let graphics = standing.get(&at).into_iter().chain([&cell.graphics[2]]);
        let known = graphics.filter_map(|graphic| known.get(graphic)).next().copied();
        let sea = stitched.water.shows(map.format, cell.graphics[0]);
        let (ground, feature) = looks::look(map, at, usual, sea, known);

        let mut terrain = stitched.water.terrain(map, cell);
        if map.format == Format::CsmAo20 && cell.trigger == AO20_BRIDGE {
            terrain = terrain.without(Terrain::WATER);
        }
        // The original client lifts the roof on all three triggers, but maps use two of them outdoors too.
        let floored = matches!(ground, Ground::Boards | Ground::Paving);
        let roofs =
            |trigger| is_roof(map.format, trigger) || floored && [HOUSE, SAFE].contains(&trigger);
        let mut around = Area::new(at, 1, 1).grown(1).tiles();
        let walls_a_house =
            feature == Feature::Wall && around.any(|at| roofs(map.cell(at).trigger));
        for (flag, set) in [
            (Terrain::WALL, cell.sides & STAFF_ONLY != 0),
            (Terrain::SAFE, cell.trigger == SAFE || safe && cell.trigger != ARENA),
            (Terrain::NO_CREATURES, cell.trigger == NO_CREATURES),
            (Terrain::UNDER_ROOF, roofs(cell.trigger) || walls_a_house),
        ] {
            terrain = if set { terrain.with(flag) } else { terrain };
        }
        source.paint(tile, terrain, ground, feature);
        source.set_trigger(tile, cell.trigger);
        for ((number, level), graphic) in (1..).zip(LEVELS).zip(cell.graphics) {
            let layer = LayerKey { level: level.into(), number, transparency: 0 };
            source.set_graphic(tile, layer, graphic);
        }
    }
}

/// The `.csm` forks number their roofs, so that each can fade by itself.
fn is_roof(format: Format, trigger: u16) -> bool {
    trigger == ROOF
        || match format {
            Format::CsmAo20 => trigger == 16 || trigger >= 19,
            Format::CsmIao | Format::CsmWinter => trigger >= 20,
            Format::Map16 | Format::Map32 => false,
        }
}

/// With the world's own art, no guess is needed as to which houses and safe tiles have a roof.
pub fn add_roofs(Source { world, art, atlas, .. }: &mut Source) {
    let Some(Atlas { tile_size, graphics, .. }) = atlas else { return };
    let [across, down] = tile_size.map(|pixels| pixels.max(1) as i32);
    for (id, art) in world.layout.regions().zip(art) {
        let region = Area::of_region(world.geometry(), world.layout.cell(id));
        let roofs = art.layers.iter().filter(|layer| layer.level() == Level::Roof);
        for (tile, graphic) in roofs.flat_map(|layer| region.tiles().zip(&layer.graphics)) {
            let Some(it) = graphics.get(graphic) else { continue };
            let corner = tile.offset(it.left / across, it.top / down);
            let covered = Area::new(corner, it.width as i32 / across, it.height as i32 / down);
            for tile in covered.overlap(region).into_iter().flat_map(Area::tiles) {
                if [HOUSE, SAFE].contains(&world.trigger(tile)) {
                    world.set_terrain(tile, world.terrain(tile).with(Terrain::UNDER_ROOF));
                }
            }
        }
    }
}

pub fn add_things(stitched: &Stitched, source: &mut Source, number: u32, findings: &mut Findings) {
    let (map, frame) = (&stitched.maps[&number], stitched.frame.0);
    let mut notes = BTreeMap::<(Topic, String), Vec<_>>::new();
    let mut note = |topic, text: String, at: pampa_world::Tile| {
        notes.entry((topic, text)).or_default().push([at.x, at.y]);
    };
    for thing in &map.objects {
        let Some(object) = source.world.definitions.objects.get(&thing.number) else {
            let text = format!("dropped object {}, which has no definition", thing.number);
            note(Topic::Missing, text, thing.at);
            continue;
        };
        if !frame.contains(thing.at) {
            note(Topic::Margin, "dropped an object in the margin".into(), thing.at);
            continue;
        }
        let tile = stitched.tile(number, thing.at);
        if object.number("objtype") == DOOR {
            // Where tiles block by side, the tiles in front of a door do half of its blocking.
            let sides = [Terrain::WALL, Terrain::closed(Direction::South)];
            for (south, sides) in (0..).zip(sides) {
                for tile in [tile.offset(0, south), tile.offset(-1, south)] {
                    let terrain = source.world.terrain(tile);
                    if !terrain.is_wall() {
                        source.world.set_terrain(tile, terrain.without(sides));
                    }
                }
            }
        }
        source.add_object(tile, thing.number, thing.amount);
    }
    for thing in &map.creatures {
        if !source.world.definitions.creatures.contains_key(&thing.number) {
            let text = format!("dropped creature {}, which has no definition", thing.number);
            note(Topic::Missing, text, thing.at);
            continue;
        }
        if !frame.contains(thing.at) {
            note(Topic::Margin, "moved a creature in from the margin".into(), thing.at);
        }
        source.add_creature(stitched.tile(number, thing.at), thing.number);
    }
    for at in frame.tiles().filter(|&at| map.cell(at).sides & STAFF_ONLY != 0) {
        note(Topic::Ignored, "a tile for staff only is now a wall".into(), at);
    }
    for ((topic, text), places) in notes {
        findings.several(topic, number, &places, &text);
    }
    if map.strays > 0 {
        let text = format!("dropped {} records for tiles outside the map", map.strays);
        findings.in_map(Topic::Ignored, number, text);
    }
}
