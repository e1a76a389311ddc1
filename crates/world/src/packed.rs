//! A world in the form that it is stored in: an outline, terrain, and the clients' files.

use std::{collections::BTreeMap, io};

use pampa_proto::region::RegionFile;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Atlas, Cell, City, Definitions, Geometry, Layout, PublicKeys, Region, RegionArt, Source,
    SourceMap, Terrain, Tile, World, WorldFile, Zone,
    file::{digest, to_json},
    world::cells_of,
};

/// All of a [`World`] but its tiles and teleports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    name: String,
    geometry: Geometry,
    start: Tile,
    cities: Vec<City>,
    maps: Vec<SourceMap>,
    zones: Vec<Zone>,
    definitions: Definitions,
    // Left out when empty, as the outline is a part of the world's version.
    #[serde(default, skip_serializing_if = "PublicKeys::is_empty")]
    public_keys: PublicKeys,
    /// Absent while the maps alone say which regions there are, and their ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    numbering: Option<Numbering>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Numbering {
    founding: u32,
    cells: Vec<Cell>,
}

/// A [`Source`] made ready to store.
#[derive(Debug)]
pub struct Packed {
    pub version: String,
    /// An [`Outline`] as JSON.
    pub outline: String,
    /// In the order of their ids.
    pub regions: Vec<PackedRegion>,
    /// The path of the atlas, if there is one.
    pub atlas: Option<String>,
    pub files: BTreeMap<String, WorldFile>,
}

#[derive(Debug)]
pub struct PackedRegion {
    /// What [`Region::unpack`] reads.
    pub tiles: Vec<u8>,
    /// The path of the clients' file.
    pub file: String,
}

impl Source {
    pub fn pack(&self) -> Packed {
        let world = &self.world;
        let mut files = BTreeMap::new();
        let mut add = |file: WorldFile| {
            let path = file.path.clone();
            files.insert(path.clone(), file);
            path
        };
        let pack = |(region, art)| pack_region(world.geometry(), region, art);
        let regions = world.regions.iter().zip(&self.art).map(pack);
        let regions: Vec<_> =
            regions.map(|(tiles, file)| PackedRegion { tiles, file: add(file) }).collect();
        let definitions = add(WorldFile::definitions(&world.definitions));
        let atlas = self.atlas.as_ref().map(|atlas| {
            for (path, body) in atlas.images.clone() {
                add(WorldFile::image(path, body));
            }
            add(WorldFile::json("atlas", atlas))
        });
        let outline = to_json(&Outline::of(world));

        let mut manifest = manifest(world, &regions);
        manifest["definitions"] = json!(definitions);
        manifest["atlas"] = json!(atlas);
        let teleports = world.teleports_in_order().into_iter().map(|(from, to)| (from.parts(), to));
        let placements = self.placements.iter();
        let placements = placements.map(|p| (p.kind as i32, p.definition, p.amount, p.tile));
        let unseen = (teleports.collect::<Vec<_>>(), placements.collect::<Vec<_>>());
        let version = digest(to_json(&(&manifest, &outline, unseen)).as_bytes());
        manifest["version"] = json!(version);
        add(WorldFile::manifest(&manifest));
        Packed { version, outline, regions, atlas, files }
    }
}

fn pack_region(geometry: Geometry, region: &Region, art: &RegionArt) -> (Vec<u8>, WorldFile) {
    let [width, height] = geometry.region_size();
    let mut file = RegionFile { width, height, ..RegionFile::default() };
    file.terrain = region.terrain.iter().map(|terrain| terrain.0).collect();
    if region.triggers.iter().any(|&trigger| trigger != 0) {
        file.triggers = region.triggers.iter().copied().map(u32::from).collect();
    }
    let tiles = file.encode_to_vec();
    let RegionArt { ground, features, layers, scenery } = art.clone();
    let file =
        RegionFile { ground: ground.into(), features: features.into(), layers, scenery, ..file };
    (tiles, WorldFile::region(&file))
}

fn manifest(world: &World, packed: &[PackedRegion]) -> serde_json::Value {
    let mut regions = Vec::new();
    for ((id, region), packed) in world.layout.regions().zip(&world.regions).zip(packed) {
        let cell = world.layout.cell(id);
        regions.push(json!({
            "id": id, "plane": cell.plane, "column": cell.column, "row": cell.row,
            "name": region.properties.name(), "file": packed.file,
        }));
    }
    let planes = world.layout.planes().into_iter();
    let planes = planes.map(|(id, size)| json!({"plane": id, "columns": size[0], "rows": size[1]}));
    json!({
        "name": world.name,
        "region_size": world.geometry().region_size(),
        "window_size": world.geometry().window_size(),
        "start": world.start,
        "cities": world.cities,
        "planes": Vec::from_iter(planes),
        "regions": regions,
        "zones": world.zones,
    })
}

impl Outline {
    fn of(world: &World) -> Self {
        let (layout, geometry) = (&*world.layout, world.geometry());
        let numbering = (*layout != Layout::new(geometry, cells_of(geometry, &world.maps)))
            .then(|| Numbering { founding: layout.founding(), cells: layout.cells().into() });
        Self {
            numbering,
            name: world.name.clone(),
            geometry: world.geometry(),
            start: world.start,
            cities: world.cities.clone(),
            maps: world.maps.clone(),
            zones: world.zones.clone(),
            definitions: world.definitions.clone(),
            public_keys: world.public_keys.clone(),
        }
    }

    pub fn layout(&self) -> Layout {
        match self.numbering.clone() {
            Some(Numbering { founding, cells }) => Layout::numbered(self.geometry, founding, cells),
            None => Layout::new(self.geometry, cells_of(self.geometry, &self.maps)),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn maps(&self) -> &[SourceMap] {
        &self.maps
    }

    /// The world with no teleports and every tile a wall.
    pub fn into_world(self, version: String, base: String) -> World {
        let layout = self.layout();
        let Self { name, start, cities, maps, zones, definitions, public_keys, .. } = self;
        let walled = World::walled_on(&name, layout, maps);
        World { version, base, start, cities, zones, definitions, public_keys, ..walled }
    }
}

impl Region {
    /// Takes its terrain and triggers from [`PackedRegion::tiles`].
    pub fn unpack(&mut self, tiles: &[u8]) -> io::Result<()> {
        let file = RegionFile::decode(tiles)?;
        if file.terrain.len() != self.terrain.len() {
            return Err(io::Error::other("it has the wrong number of tiles"));
        }
        self.terrain = file.terrain.iter().copied().map(Terrain).collect();
        for (trigger, stored) in self.triggers.iter_mut().zip(file.triggers) {
            *trigger = stored as u16;
        }
        Ok(())
    }
}

impl RegionArt {
    pub fn unpack(file: &WorldFile) -> io::Result<Self> {
        let RegionFile { ground, features, layers, scenery, .. } =
            RegionFile::decode(file.content()?)?;
        Ok(Self { ground: ground.into(), features: features.into(), layers, scenery })
    }
}

impl Atlas {
    /// Keeps an image file, and returns the name by which graphics refer to it.
    pub fn add_image(&mut self, body: Vec<u8>, extension: &str) -> String {
        let path = format!("images/{}.{extension}", digest(&body));
        self.images.insert(path.clone(), body.into());
        path
    }
}
