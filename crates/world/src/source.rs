//! A whole world as an importer or the generator makes it.

use pampa_proto::region::{Feature, Ground, Scenery};

use crate::{Atlas, Kind, LayerKey, Placement, RegionArt, Terrain, Tile, World, Zone};

/// `objtype` of a door.
pub const DOOR: i64 = 6;

/// The one source of what the server and its clients know of the static world.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub world: World,
    /// No two bodies share a tile, and none is in a wall.
    pub placements: Vec<Placement>,
    /// In the order of the regions' ids.
    pub art: Vec<RegionArt>,
    pub atlas: Option<Atlas>,
}

impl Source {
    /// `world` with nothing in it and no art.
    pub fn new(world: World) -> Self {
        let void = vec![0; world.geometry().tiles_in_region()];
        let art = RegionArt { ground: void.clone(), features: void, ..RegionArt::default() };
        let art = vec![art; world.regions.len()];
        Self { world, placements: Vec::new(), art, atlas: None }
    }

    pub fn look(&self, tile: Tile) -> (Ground, Feature) {
        self.world.locate(tile).map(|(region, at)| self.art[region].look(at)).unwrap_or_default()
    }

    pub fn paint(&mut self, tile: Tile, terrain: Terrain, ground: Ground, feature: Feature) {
        if let Some((region, index)) = self.world.locate(tile) {
            self.world.regions[region].terrain[index] = terrain;
            self.art[region].ground[index] = ground as u8;
            self.art[region].features[index] = feature as u8;
        }
    }

    pub fn set_feature(&mut self, tile: Tile, feature: Feature) {
        if let Some((region, index)) = self.world.locate(tile) {
            self.art[region].features[index] = feature as u8;
        }
    }

    pub fn add_flags(&mut self, tile: Tile, flags: Terrain) {
        self.world.set_terrain(tile, self.world.terrain(tile).with(flags));
    }

    pub fn set_trigger(&mut self, tile: Tile, trigger: u16) {
        if let Some((region, index)) = self.world.locate(tile) {
            self.world.regions[region].triggers[index] = trigger;
        }
    }

    pub fn set_graphic(&mut self, tile: Tile, layer: LayerKey, graphic: u32) {
        if let Some((region, index)) = self.world.locate(tile).filter(|_| graphic != 0) {
            self.art[region].set_graphic(layer, index, graphic);
        }
    }

    pub fn add_scenery(&mut self, tile: Tile, definition: u32, amount: u32) {
        if let Some((region, index)) = self.world.locate(tile) {
            self.art[region].scenery.push(Scenery { index: index as u32, definition, amount });
        }
    }

    /// Puts down an object as what its definition makes it: a door, an item or scenery.
    pub fn add_object(&mut self, tile: Tile, definition: u32, amount: u32) {
        if self.world.definitions.objects[&definition].number("objtype") == DOOR {
            self.add_fixture(tile, definition);
            let west = tile.offset(-1, 0);
            if self.world.map_at(tile).is_some_and(|map| map.area.contains(west)) {
                self.add_fixture(west, definition);
            }
        } else {
            self.add_item(tile, definition, amount);
        }
    }

    /// An object that cannot be picked up becomes scenery.
    pub fn add_item(&mut self, tile: Tile, definition: u32, amount: u32) {
        if self.world.definitions.objects[&definition].number("agarrable") == 1 {
            self.add_scenery(tile, definition, amount);
        } else {
            let amount = amount.max(1);
            self.placements.push(Placement { kind: Kind::Item, definition, amount, tile });
        }
    }

    /// Opens the tile if it is a wall, as the fixture does the blocking.
    pub fn add_fixture(&mut self, tile: Tile, definition: u32) {
        if self.world.map_at(tile).is_some() {
            if self.world.terrain(tile).is_wall() {
                self.world.set_terrain(tile, self.world.terrain(tile).without(Terrain::WALL));
            }
            self.set_feature(tile, Feature::None);
            self.placements.push(Placement { kind: Kind::Fixture, definition, amount: 0, tile });
        }
    }

    pub fn add_creature(&mut self, tile: Tile, definition: u32) {
        self.placements.push(Placement { kind: Kind::Creature, definition, amount: 0, tile });
    }

    /// Puts lists whose order means nothing in one order, so that equal worlds are equal values.
    pub fn sort(&mut self) {
        self.placements.sort_by_key(|p| (p.tile, p.kind, p.definition, p.amount));
        self.world.cities.sort_by(|a, b| (&a.name, a.tile).cmp(&(&b.name, b.tile)));
        self.world.zones.sort_by_key(Zone::precedence);
        for art in &mut self.art {
            art.scenery.sort_by_key(|scenery| (scenery.index, scenery.definition, scenery.amount));
        }
    }
}
