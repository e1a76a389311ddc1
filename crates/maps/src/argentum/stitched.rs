//! A world's maps, and how they fit together.

use std::path::Path;

use super::{
    frame::Frame,
    map::{Map, Maps, Water},
    seams::{Links, Overrides, Seam},
    stitch::Grid,
};
use crate::{Counts, ImportSettings, Result, WorldError, files};
use pampa_world::{Area, Geometry, SourceMap, Tile, World, opposite};

pub struct Stitched {
    pub maps: Maps,
    pub frame: Frame,
    geometry: Geometry,
    pub water: Water,
    pub overrides: Overrides,
    pub links: Links,
    pub grid: Grid,
}

impl Stitched {
    pub fn new(root: &Path, maps: Maps, settings: &ImportSettings) -> Result<Self> {
        let frame = Frame::learn(maps.values().flat_map(|map| &map.exits));
        let window = settings.window.unwrap_or(Geometry::default().window_size());
        let geometry = Geometry::new([frame.0.width as u32, frame.0.height as u32], window)
            .map_err(|cause| WorldError::unusable(root, cause))?;
        let overrides = settings.overrides.clone().or_else(|| files::find(root, "overrides.toml"));
        let overrides = overrides.map(|file| Overrides::read(&file, &maps)).transpose()?;
        let overrides = overrides.unwrap_or_default();
        let water = Water(settings.water.clone());

        let links = Links::count(&maps, frame);
        let land = |seam: Seam| {
            let shore = |number, side| {
                let (map, water) = (&maps[&number], &water);
                frame.0.edge(side).tiles().map(move |at| water.terrain(map, map.cell(at)).is_land())
            };
            let facing = shore(seam.first, seam.way).zip(shore(seam.second, opposite(seam.way)));
            facing.filter(|&(here, there)| here && there).count()
        };
        let mut numbers = Vec::from_iter(maps.keys().copied());
        numbers.sort_by_key(|&number| number != 1);
        let seams = links.seams(&overrides);
        let grid = Grid::stitch(&numbers, &seams, &overrides, land)?;
        Ok(Self { maps, frame, geometry, water, overrides, links, grid })
    }

    /// A world in which each map is a region, and all is wall.
    pub fn walled(&self, name: &str) -> World {
        let source_map = |(&number, map): (&u32, &Map)| SourceMap {
            key: number.to_string(),
            area: self.area(number),
            first: [self.frame.0.corner.x, self.frame.0.corner.y],
            properties: map.properties.clone(),
        };
        World::walled(name, self.geometry, self.maps.iter().map(source_map).collect())
    }

    /// Whether the two maps lie as `seam` has it, and players may walk across.
    pub fn is_open(&self, seam: Seam) -> bool {
        self.grid.neighbour(seam.first, seam.way) == Some(seam.second)
            && !self.overrides.forbidden.contains(&seam)
            && (self.overrides.forced.contains(&seam) || self.links.exits(seam) != [0, 0])
    }

    pub fn counts(&self, map: &Map) -> Counts {
        self.frame.0.tiles().map(|at| self.water.terrain(map, map.cell(at))).collect()
    }

    pub fn area(&self, map: u32) -> Area {
        Area::of_region(self.geometry, self.grid.cells[&map])
    }

    /// Where a map's own tile lies. One in the margin gives the nearest inside.
    pub fn tile(&self, map: u32, at: Tile) -> Tile {
        self.beyond(map, self.frame.0.clamp_tile(at))
    }

    /// Where a map's own tile would lie, were there no margin to cut away.
    pub fn beyond(&self, map: u32, at: Tile) -> Tile {
        self.area(map).corner.offset(at.x - self.frame.0.corner.x, at.y - self.frame.0.corner.y)
    }
}
