//! A world in the form that it is stored in: an outline, terrain, and the clients' files.

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
};

use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use pampa_proto::region::RegionFile;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Atlas, City, Definitions, Geometry, PublicKeys, Region, RegionArt, Source, SourceMap, Terrain,
    Tile, World, Zone,
};

const JSON: &str = "application/json";
pub(crate) const MANIFEST: &str = "manifest.json";
/// A gzip stream ends with its content's CRC-32 and length.
const GZIP_TRAILER: usize = 8;

/// A file for `/world/`. A stored one must pass [`PublicKeys::filter`] before it is served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorldFile {
    pub path: String,
    pub content_type: String,
    /// The `Content-Encoding` that `body` is in.
    pub encoding: Option<String>,
    /// Whether the path will never have another body.
    pub immutable: bool,
    pub body: Bytes,
}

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
            for (path, body) in &atlas.images {
                add(WorldFile::image(path, body));
            }
            add(WorldFile::json("atlas", atlas))
        });
        let outline = to_json(&Outline::of(world));

        let mut manifest = manifest(world, &regions);
        manifest["definitions"] = json!(definitions);
        manifest["atlas"] = json!(atlas);
        let teleports = world.teleports.iter().map(|(from, to)| (from.parts(), to));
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
    let mut planes = BTreeMap::<u32, (i32, i32)>::new();
    let mut regions = Vec::new();
    for ((id, region), packed) in world.layout.regions().zip(&world.regions).zip(packed) {
        let cell = world.layout.cell(id);
        let size = planes.entry(cell.plane).or_default();
        *size = (size.0.max(cell.column + 1), size.1.max(cell.row + 1));
        regions.push(json!({
            "id": id, "plane": cell.plane, "column": cell.column, "row": cell.row,
            "name": region.properties.name(), "file": packed.file,
        }));
    }
    let plane =
        |(plane, (columns, rows))| json!({"plane": plane, "columns": columns, "rows": rows});
    json!({
        "name": world.name,
        "region_size": world.geometry().region_size(),
        "window_size": world.geometry().window_size(),
        "start": world.start,
        "cities": world.cities,
        "planes": planes.into_iter().map(plane).collect::<Vec<_>>(),
        "regions": regions,
        "zones": world.zones,
    })
}

impl Outline {
    fn of(world: &World) -> Self {
        Self {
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

    /// The world with no teleports and every tile a wall.
    pub fn into_world(self, version: String) -> World {
        let Self { name, geometry, start, cities, maps, zones, definitions, public_keys } = self;
        let walled = World::walled(&name, geometry, maps);
        World { version, start, cities, zones, definitions, public_keys, ..walled }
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

impl WorldFile {
    /// The body with its encoding undone.
    pub fn content(&self) -> io::Result<Bytes> {
        if self.encoding.is_none() {
            return Ok(self.body.clone());
        }
        let mut content = Vec::new();
        GzDecoder::new(&self.body[..]).read_to_end(&mut content)?;
        Ok(content.into())
    }

    /// Tells this body from any other that its path has had, for HTTP's `ETag`.
    pub fn tag(&self) -> String {
        match self.encoding {
            Some(_) => hex::encode(&self.body[self.body.len().saturating_sub(GZIP_TRAILER)..]),
            // An image is served as it was stored, under the digest of its content.
            None => self.path.clone(),
        }
    }

    pub(crate) fn manifest(manifest: &serde_json::Value) -> Self {
        Self { path: MANIFEST.into(), immutable: false, ..Self::json("manifest", manifest) }
    }

    pub(crate) fn definitions(definitions: &Definitions) -> Self {
        Self::json("definitions", definitions)
    }

    pub(crate) fn region(region: &RegionFile) -> Self {
        Self::compressed("regions", "pb", "application/x-protobuf", &region.encode_to_vec())
    }

    fn json(folder: &str, value: &impl Serialize) -> Self {
        Self::compressed(folder, "json", JSON, to_json(value).as_bytes())
    }

    fn compressed(folder: &str, extension: &str, content_type: &str, content: &[u8]) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        let body = encoder.write_all(content).and_then(|()| encoder.finish());
        Self {
            path: format!("{folder}/{}.{extension}", digest(content)),
            content_type: content_type.into(),
            encoding: Some("gzip".into()),
            immutable: true,
            body: body.expect("writing to memory cannot fail").into(),
        }
    }

    fn image(path: &str, body: &Bytes) -> Self {
        let format = image::ImageFormat::from_path(path).unwrap_or(image::ImageFormat::Png);
        let content_type = format.to_mime_type().into();
        Self {
            path: path.into(),
            content_type,
            encoding: None,
            immutable: true,
            body: body.clone(),
        }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is text or a number")
}

fn digest(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..12])
}
