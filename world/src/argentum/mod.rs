//! Importing a world of Argentum Online or one of its forks.
//!
//! Each map has a margin that repeats its neighbours' edges, and a line of exits that lead to
//! them. The margin is cut away, and what is left of the map becomes one region.

mod classic;
mod csm;
mod exits;
mod folder;
mod frame;
mod ini;
mod looks;
mod map;
mod overrides;
mod seams;
mod stitch;
mod tiles;

use std::{collections::BTreeMap, path::Path};

use self::{
    folder::Folder,
    frame::Frame,
    map::{Format, Map},
    overrides::Overrides,
    seams::{Links, Seam, opposite},
    stitch::Grid,
    tiles::Water,
};
use crate::{
    Area, City, Definition, Definitions, Geometry, Import, ImportSettings, Progress, Source,
    SourceMap, Tile, Topic, World, WorldError, files, finding::Findings, source::DOOR,
};

/// A world's maps, and how they fit together.
struct Stitched {
    maps: BTreeMap<u32, Map>,
    frame: Frame,
    geometry: Geometry,
    water: Water,
    overrides: Overrides,
    links: Links,
    grid: Grid,
}

pub(crate) fn import(
    root: &Path,
    settings: &ImportSettings,
    progress: Progress,
) -> Result<Import, WorldError> {
    let mut findings = Findings::default();
    let folder = Folder::find(root, settings.definitions.as_deref(), &mut findings)?;
    let definitions = folder.read_definitions(&mut findings)?;
    let mut maps = folder.read_maps(progress, &mut findings)?;
    exits::drop_dangling(&mut maps, &mut findings);
    let stitched = Stitched::new(root, maps, settings)?;
    stitched.report_links(&mut findings);

    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let mut source = stitched.build(&name, definitions, &mut findings);
    source.world.cities = stitched.cities(folder.read_cities(&mut findings)?, &mut findings);
    let on_main_plane = source.world.cities.iter().filter(|city| city.tile.plane == 0);
    let start = on_main_plane.min_by_key(|city| !city.name.eq_ignore_ascii_case("ullathorpe"));
    if !source.settle(start.map(|city| city.tile), &mut findings) {
        return Err(WorldError::unusable(root, "its main plane has no land to start on"));
    }
    if let Some(atlas) = settings.atlas.clone().or_else(|| files::find(root, "atlas.json")) {
        source.read_atlas(&atlas, &mut findings)?;
    }
    let counts = stitched.maps.values().map(|map| stitched.counts(map)).collect();
    Ok(Import { source, counts, findings: findings.0 })
}

impl Stitched {
    fn new(
        root: &Path,
        maps: BTreeMap<u32, Map>,
        settings: &ImportSettings,
    ) -> Result<Self, WorldError> {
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
        let grid = Grid::stitch(&numbers, &links.seams(&overrides), &overrides, land)?;
        Ok(Self { maps, frame, geometry, water, overrides, links, grid })
    }

    fn build(&self, name: &str, mut definitions: Definitions, findings: &mut Findings) -> Source {
        let source_map = |(&number, map): (&u32, &Map)| SourceMap {
            key: number.to_string(),
            area: self.area(number),
            first: [self.frame.0.corner.x, self.frame.0.corner.y],
            properties: map.properties.clone(),
        };
        let world = World::walled(name, self.geometry, self.maps.iter().map(source_map).collect());
        looks::add_looks(&mut definitions);
        if self.maps.values().any(|map| map.format == Format::CsmAo20) {
            definitions.objects.values_mut().for_each(say_whether_closed);
        }
        let features = looks::features_by_graphic(&definitions);
        let mut source = Source::new(World { definitions, ..world });
        for &number in self.maps.keys() {
            self.add_tiles(&mut source, number, &features);
        }
        for &number in self.maps.keys() {
            self.add_things(&mut source, number, findings);
            self.add_teleports(&mut source.world, number, findings);
        }
        // After the doors, which open the tiles that they stand on.
        for &number in self.maps.keys() {
            self.close_edges(&mut source.world, number, findings);
        }
        let effects: usize = self.maps.values().map(|map| map.effects).sum();
        if effects > 0 {
            findings.general(Topic::Ignored, format!("{effects} lights and particles are ignored"));
        }
        source
    }

    fn cities(&self, sections: Vec<(String, Definition)>, findings: &mut Findings) -> Vec<City> {
        let mut cities = Vec::new();
        for (name, city) in sections.into_iter().filter(|(_, city)| city.number("mapa") != 0) {
            let map = city.number("mapa") as u32;
            if self.maps.contains_key(&map) {
                let at = Tile::new(0, city.number("x") as i32, city.number("y") as i32);
                cities.push(City { name, tile: self.tile(map, at) });
            } else {
                let text = format!("dropped the city {name}, as there is no map {map}");
                findings.general(Topic::Missing, text);
            }
        }
        cities
    }

    fn area(&self, map: u32) -> Area {
        Area::of_region(self.geometry, self.grid.cells[&map])
    }

    /// Where a map's own tile lies. One in the margin gives the nearest inside.
    fn tile(&self, map: u32, at: Tile) -> Tile {
        self.beyond(map, self.frame.0.clamp_tile(at))
    }

    /// Where a map's own tile would lie, were there no margin to cut away.
    fn beyond(&self, map: u32, at: Tile) -> Tile {
        self.area(map).corner.offset(at.x - self.frame.0.corner.x, at.y - self.frame.0.corner.y)
    }
}

/// Rules read a door's state from `abierta`, as all forks but one write it.
fn say_whether_closed(object: &mut Definition) {
    if object.number("objtype") == DOOR && object.0.contains_key("cerrada") {
        let closed = object.number("cerrada").to_string();
        object.0.entry("abierta".into()).or_insert(closed);
    }
}
