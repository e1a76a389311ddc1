//! What a map's graphics, triggers and objects mean.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::{
    Stitched, looks,
    map::{Format, Map, MapCell, SOLID, STAFF_ONLY},
};
use crate::{
    Area, Counts, Direction, Feature, Ground, LayerKey, Level, Source, Terrain, Topic,
    finding::Findings, source::DOOR,
};

const LEVELS: [Level; 4] = [Level::Below, Level::Below, Level::Among, Level::Roof];

const ROOF: u16 = 1;
const HOUSE: u16 = 2;
const NO_CREATURES: u16 = 3;
const SAFE: u16 = 4;
const ARENA: u16 = 6;
const AO20_WATER: [u16; 4] = [8, 11, 16, 18];
const AO20_BRIDGE: u16 = 17;

/// The ground graphics that are water. Empty leaves it to each map's format.
pub struct Water(pub Vec<RangeInclusive<u32>>);

impl Water {
    fn shows(&self, format: Format, graphic: u32) -> bool {
        let runs: &[u32] = match format {
            _ if !self.0.is_empty() => return self.0.iter().any(|run| run.contains(&graphic)),
            Format::Map16 | Format::CsmIao => &[1505, 5665, 13547],
            Format::Map32 | Format::CsmWinter => &[1505, 5665, 12439, 13547],
            Format::CsmAo20 => &[124, 468, 1505, 2948, 12628, 24143, 24223, 24303, 44668],
        };
        runs.iter().any(|&first| (first..first + 16).contains(&graphic))
    }

    /// A tile's blocking and water, as the file has them.
    pub fn terrain(&self, map: &Map, cell: MapCell) -> Terrain {
        let water = cell.graphics[1] == 0 && self.shows(map.format, cell.graphics[0])
            || map.format == Format::CsmAo20 && AO20_WATER.contains(&cell.trigger);
        Terrain(cell.sides & SOLID).with(if water { Terrain::WATER } else { Terrain::OPEN })
    }
}

impl Stitched {
    pub(super) fn counts(&self, map: &Map) -> Counts {
        self.frame.0.tiles().map(|at| self.water.terrain(map, map.cell(at))).collect()
    }

    pub(super) fn add_tiles(
        &self,
        source: &mut Source,
        number: u32,
        known: &BTreeMap<u32, Feature>,
    ) {
        let map = &self.maps[&number];
        let objects = &source.world.definitions.objects;
        let standing: BTreeMap<_, _> = (map.objects.iter())
            .filter_map(|thing| {
                Some((thing.at, objects.get(&thing.number)?.number("grhindex") as u32))
            })
            .collect();
        let (usual, safe) = (looks::usual_ground(map), map.properties.number("pk") == 1);
        let whole = self.frame.0.tiles().zip(self.area(number).tiles());
        for (at, tile) in whole {
            let cell = map.cell(at);
            let graphics = standing.get(&at).into_iter().chain([&cell.graphics[2]]);
            let known = graphics.filter_map(|graphic| known.get(graphic)).next().copied();
            let sea = self.water.shows(map.format, cell.graphics[0]);
            let (ground, feature) = looks::look(map, at, usual, sea, known);

            let mut terrain = self.water.terrain(map, cell);
            if map.format == Format::CsmAo20 && cell.trigger == AO20_BRIDGE {
                terrain = terrain.without(Terrain::WATER);
            }
            // The original client lifts the roof on all three triggers, but maps use two of them outdoors too.
            let floored = matches!(ground, Ground::Boards | Ground::Paving);
            let roofs = |trigger| trigger == ROOF || floored && [HOUSE, SAFE].contains(&trigger);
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

    pub(super) fn add_things(&self, source: &mut Source, number: u32, findings: &mut Findings) {
        let (map, frame) = (&self.maps[&number], self.frame.0);
        let mut notes = BTreeMap::<(Topic, String), Vec<_>>::new();
        let mut note = |topic, text: String, at: crate::Tile| {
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
            let tile = self.tile(number, thing.at);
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
            source.add_creature(self.tile(number, thing.at), thing.number);
        }
        for at in frame.tiles().filter(|&at| map.cell(at).sides & STAFF_ONLY != 0) {
            note(Topic::Ignored, "a tile for staff only is now a wall".into(), at);
        }
        for ((topic, text), places) in notes {
            findings.several(topic, &number.to_string(), &places, &text);
        }
        if map.strays > 0 {
            let text = format!("dropped {} records for tiles outside the map", map.strays);
            findings.in_map(Topic::Ignored, &number.to_string(), text);
        }
    }
}
