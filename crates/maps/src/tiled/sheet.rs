//! One map, between its reading and its place in a world.

use std::path::PathBuf;

use super::{
    marks::{Mark, Role},
    pictures::Notes,
    properties::Effect,
    shape::Patch,
};
use pampa_world::{Area, Feature, Ground, LayerKey, Source, SourceMap, Terrain, Tile};

pub struct Sheet {
    pub path: PathBuf,
    /// In the map's own coordinates, written as tiles of plane 0.
    pub bounds: Area,
    /// In pixels.
    pub tile_size: [u32; 2],
    /// Where it lies. At first that is `bounds`.
    pub map: SourceMap,
    /// Only maps of one group can be on one plane.
    pub group: usize,
    /// Whether a map before it has some of its tiles too.
    pub shares_border: bool,
    pub marks: Vec<Mark>,
    /// What lines and shapes do that `cells` cannot hold, as it may reach into the next map.
    pub patches: Vec<Patch>,
    pub notes: Notes,
    pub cells: Vec<SheetCell>,
    /// Each layer's graphics, with the index of their cell.
    pub layers: Vec<(LayerKey, Vec<(u32, u32)>)>,
}

#[derive(Clone, Copy, Default)]
pub struct SheetCell {
    pub terrain: Terrain,
    pub trigger: u16,
    pub ground: Option<u8>,
    pub feature: u8,
    pub covered: bool,
}

impl Sheet {
    /// The index of the cell at a tile of its own, which must be in its bounds.
    pub fn index(&self, at: Tile) -> usize {
        let Area { corner, width, .. } = self.bounds;
        ((at.y - corner.y) * width + at.x - corner.x) as usize
    }

    /// Applies a patch, which is moved from the tile 0, 0 to `origin`.
    pub fn patch(&mut self, origin: Tile, (area, effect): Patch) {
        let area = Area { corner: origin.offset(area.corner.x, area.corner.y), ..area };
        if area.overlap(self.bounds) != Some(area) || effect.no_exit != Terrain::OPEN {
            return self.patches.push((area, effect));
        }
        for index in Vec::from_iter(area.tiles().map(|tile| self.index(tile))) {
            self.cells[index].terrain = effect.apply(self.cells[index].terrain);
        }
    }

    pub fn has_walls(&self) -> bool {
        let is_void = |cell: &&SheetCell| !cell.covered && cell.ground.is_some();
        self.cells
            .iter()
            .filter(|cell| !is_void(cell))
            .any(|cell| cell.terrain.0 & Terrain::WALL.0 != 0)
            || self.patches.iter().any(|patch| patch.1.blocks())
            || self.marks.iter().any(|it| {
                matches!(it.role, Role::Obstacle | Role::Zone)
                    && it.effect.blocks()
                    && !it.parts.is_empty()
            })
    }

    pub fn start(&self) -> Option<&Mark> {
        self.marks.iter().find(|mark| mark.role == Role::Start)
    }

    /// Where an area in its own coordinates lies in the world.
    pub fn placed(&self, area: Area) -> Area {
        let (at, first) = (area.corner, self.bounds.corner);
        Area { corner: self.map.area.corner.offset(at.x - first.x, at.y - first.y), ..area }
    }

    /// Where those parts of a mark lie that are inside the map.
    pub fn parts(&self, mark: &Mark) -> Vec<Area> {
        mark.parts.iter().filter_map(|&part| self.placed(part).overlap(self.map.area)).collect()
    }

    /// The one tile that stands for a mark.
    pub fn spot(&self, mark: &Mark) -> Option<Tile> {
        let parts = self.parts(mark);
        parts.get(parts.len() / 2).map(|part| part.centre())
    }

    /// Copies its tiles to where it lies, and frees them. A tile that it shares has the walls of both maps.
    pub fn paste(&mut self, source: &mut Source) {
        let SourceMap { area, ref properties, ref key, .. } = self.map;
        let whole = Effect::of(&[], properties).set.without(Terrain::WALL).without(Terrain::WATER);
        for (tile, cell) in area.tiles().zip(std::mem::take(&mut self.cells)) {
            let ground = cell.ground.and_then(|ground| Ground::try_from(i32::from(ground)).ok());
            let feature = Feature::try_from(i32::from(cell.feature)).unwrap_or_default();
            let is_painted = self.shares_border
                && source.world.map_at(tile).is_some_and(|first| first.key != *key)
                && source.look(tile).0 != Ground::Void;
            match is_painted {
                true if ground == Some(Ground::Void) => {}
                true => source.add_flags(tile, cell.terrain),
                false => source.paint(
                    tile,
                    cell.terrain.with(whole),
                    ground.unwrap_or(Ground::Grass),
                    feature,
                ),
            }
            if cell.trigger != 0 {
                source.set_trigger(tile, cell.trigger);
            }
        }
        for (key, graphics) in std::mem::take(&mut self.layers) {
            for (index, graphic) in graphics {
                let tile = area.corner.offset(index as i32 % area.width, index as i32 / area.width);
                source.set_graphic(tile, key, graphic);
            }
        }
    }
}
