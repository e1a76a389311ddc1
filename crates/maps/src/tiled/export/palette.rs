//! The tilesets of an export: markers for what a tile is, and the world's graphics.

use std::collections::{BTreeMap, BTreeSet};

use image::{Rgba, RgbaImage};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::output::{Output, properties};
use crate::{
    Result,
    findings::word,
    render::{feature_colour, ground_colour},
};
use pampa_world::{Atlas, DIRECTIONS, FLIPS, Feature, Ground, Source, Terrain};

/// The flags that have a layer each: its name, which is all that the importer goes by, and a colour.
pub const FLAG_LAYERS: [(Terrain, &str, [u8; 3]); 4] = [
    (Terrain::WATER, "Water", [0, 90, 255]),
    (Terrain::SAFE, "Safe", [0, 255, 120]),
    (Terrain::NO_CREATURES, "No creatures", [255, 230, 0]),
    (Terrain::UNDER_ROOF, "Roof", [200, 100, 40]),
];

/// A tile that says something of its cell, and is not a picture of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Ground(Ground),
    Feature(Feature),
    /// The low four bits of a [`Terrain`].
    Closed(u8),
    /// An index of [`FLAG_LAYERS`].
    Flag(usize),
    Trigger(u16),
}

#[derive(Default)]
pub struct Palette {
    /// In pixels.
    pub tile_size: [u32; 2],
    /// The first global id and the file of each tileset.
    pub tilesets: Vec<(u32, String)>,
    markers: FxHashMap<Marker, u32>,
    graphics: FxHashMap<u32, u32>,
}

impl Palette {
    pub fn write(source: &Source, output: &Output) -> Result<Self> {
        let tile_size = source.atlas.as_ref().map_or([32, 32], |atlas| atlas.tile_size);
        let mut palette = Self { tile_size, ..Self::default() };
        palette.write_markers(source, output)?;
        palette.write_graphics(source, output)?;
        Ok(palette)
    }

    pub fn marker(&self, marker: Marker) -> Option<u32> {
        self.markers.get(&marker).copied()
    }

    pub fn graphic(&self, entry: u32) -> Option<u32> {
        self.graphics.get(&(entry & !FLIPS)).map(|gid| gid | entry & FLIPS)
    }

    fn write_markers(&mut self, source: &Source, output: &Output) -> Result<()> {
        let grounds = (0..).map_while(|n| Ground::try_from(n).ok()).map(Marker::Ground);
        let features = (1..).map_while(|n| Feature::try_from(n).ok()).map(Marker::Feature);
        let used = source.world.regions.iter().flat_map(|region| &region.triggers).copied();
        let triggers = BTreeSet::from_iter(used.filter(|&n| n > 6).chain(1..=6));
        let markers = grounds.chain(features).chain((1..16).rev().map(Marker::Closed));
        let markers = markers.chain((0..FLAG_LAYERS.len()).map(Marker::Flag));
        let markers = Vec::from_iter(markers.chain(triggers.into_iter().map(Marker::Trigger)));

        let [width, height] = self.tile_size;
        let rows = markers.len().div_ceil(16) as u32;
        let image = RgbaImage::from_fn(16 * width, rows * height, |x, y| {
            let within = [(x % width, width), (y % height, height)].map(|(at, side)| 8 * at / side);
            let marker = markers.get((y / height * 16 + x / width) as usize);
            Rgba(marker.and_then(|marker| marker.pixel(within)).unwrap_or_default())
        });
        output.image("tilesets/markers.png", image.into())?;
        let tile =
            |(id, it): (_, &Marker)| json!({"@id": id, "properties": properties(it.property())});
        let tileset = json!({
            "@columns": 16, "properties": properties([("marker", true)]),
            "image": picture("markers.png", 16 * width, rows * height),
            "tile": Value::from_iter(markers.iter().enumerate().map(tile)),
        });
        self.markers = markers.into_iter().zip(1..).collect();
        self.add_tileset(1, "markers", tileset, output)
    }

    /// Each graphic gets an image of its own, as editors before 1.9 cannot pick one out of a sheet.
    fn write_graphics(&mut self, source: &Source, output: &Output) -> Result<()> {
        let [tile_width, tile_height] = self.tile_size;
        output.image("tilesets/blank.png", RgbaImage::new(tile_width, tile_height).into())?;
        let none = Atlas::default();
        let atlas = source.atlas.as_ref().unwrap_or(&none);
        let image_of = |number: &u32| atlas.graphics.get(number).map(|graphic| &graphic.image);
        let mut numbers = Vec::from_iter(crate::atlas::graphics_in_use(source));
        numbers.sort_by_key(image_of);

        // Tiled offsets whole tilesets, so there is one for each offset.
        let mut by_offset = BTreeMap::<(i32, i32), Vec<(u32, Value)>>::new();
        for numbers in numbers.chunk_by(|a, b| image_of(a) == image_of(b)) {
            let body = image_of(&numbers[0]).and_then(|name| atlas.images.get(name));
            let sheet = body.and_then(|body| image::load_from_memory(body).ok());
            for &number in numbers {
                let mut offset = (0, 0);
                let mut image = picture("blank.png", tile_width, tile_height);
                if let Some((graphic, sheet)) = atlas.graphics.get(&number).zip(sheet.as_ref()) {
                    let file = format!("graphics/{number}.png");
                    let cut = sheet.crop_imm(graphic.x, graphic.y, graphic.width, graphic.height);
                    output.image(&format!("tilesets/{file}"), cut)?;
                    offset =
                        (graphic.left, graphic.top + graphic.height as i32 - tile_height as i32);
                    image = picture(&file, graphic.width, graphic.height);
                }
                by_offset.entry(offset).or_default().push((number, image));
            }
        }
        for (index, ((x, y), graphics)) in (1..).zip(by_offset) {
            let first = (1 + self.markers.len() + self.graphics.len()) as u32;
            let tiles = Value::from_iter((0..).zip(graphics).map(|(id, (number, image))| {
                self.graphics.insert(number, first + id);
                json!({"@id": id, "properties": properties([("graphic", number)]), "image": image})
            }));
            let tileset = json!({"@columns": 0, "tileoffset": {"@x": x, "@y": y}, "tile": tiles});
            self.add_tileset(first, &format!("graphics-{index}"), tileset, output)?;
        }
        Ok(())
    }

    fn add_tileset(
        &mut self,
        first: u32,
        name: &str,
        mut tileset: Value,
        output: &Output,
    ) -> Result<()> {
        let file = format!("tilesets/{name}.tsx");
        (tileset["@version"], tileset["@name"]) = ("1.8".into(), name.into());
        [tileset["@tilewidth"], tileset["@tileheight"]] = self.tile_size.map(Value::from);
        tileset["@tilecount"] = tileset["tile"].as_array().map(Vec::len).into();
        output.xml(&file, "tileset", tileset)?;
        self.tilesets.push((first, file));
        Ok(())
    }
}

fn picture(file: &str, width: u32, height: u32) -> Value {
    json!({"@source": file, "@width": width, "@height": height})
}

impl Marker {
    fn property(self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::Ground(ground) => ("ground", word(ground.as_str_name())),
            Self::Feature(feature) => ("feature", word(feature.as_str_name())),
            Self::Closed(sides) if !Terrain(sides).is_wall() => {
                let closed =
                    DIRECTIONS.into_iter().filter(|&way| Terrain(sides).has(Terrain::closed(way)));
                ("blocks", Vec::from_iter(closed.map(|way| word(way.as_str_name()))).join(","))
            }
            Self::Trigger(trigger) => ("trigger", trigger.to_string()),
            Self::Closed(_) | Self::Flag(_) => return None,
        })
    }

    /// The colour of its picture at `x` and `y`, which count eighths of a tile.
    fn pixel(self, [x, y]: [u32; 2]) -> Option<[u8; 4]> {
        let inner = (1..7).contains(&x) && (1..7).contains(&y);
        let ([red, green, blue], alpha) = match self {
            Self::Ground(ground) => (ground_colour(ground), 255),
            Self::Feature(feature) if inner => (feature_colour(feature)?, 255),
            Self::Closed(sides) => {
                // Whoever heads north comes in at the bottom.
                let edges = [y == 7, x == 0, y == 0, x == 7];
                let barred = (0..4).any(|way| edges[way] && sides & 1 << way != 0);
                let fill = if Terrain(sides).is_wall() { 90 } else { 0 };
                ([255, 0, 0], if barred { 200 } else { fill })
            }
            Self::Flag(index) if (x + y) % 8 == 2 * index as u32 => (FLAG_LAYERS[index].2, 255),
            Self::Trigger(n) if x < 2 && y < 2 => {
                ([70, 130, 190].map(|k: u8| k.wrapping_mul(n as u8)), 255)
            }
            _ => return None,
        };
        Some([red, green, blue, alpha])
    }
}
