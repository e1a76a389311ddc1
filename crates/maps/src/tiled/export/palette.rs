//! The tilesets of an export: markers for what a tile is, and the world's graphics.

use std::collections::BTreeMap;

use image::{DynamicImage, Rgba, RgbaImage};
use rustc_hash::FxHashMap;

use super::{Output, xml::Element};
use crate::{
    DIRECTIONS, FLIPS, Feature, Ground, Source, Terrain, WorldError,
    render::{feature_colour, ground_colour},
    tiled::properties::word,
};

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

pub struct Palette {
    /// In pixels.
    pub tile_size: [u32; 2],
    /// The first global id and the file of each tileset.
    pub tilesets: Vec<(u32, String)>,
    markers: FxHashMap<Marker, u32>,
    graphics: FxHashMap<u32, u32>,
}

impl Palette {
    pub fn write(source: &Source, output: &Output) -> Result<Self, WorldError> {
        let mut palette = Self {
            tile_size: source.atlas.as_ref().map_or([32, 32], |atlas| atlas.tile_size),
            tilesets: Vec::new(),
            markers: FxHashMap::default(),
            graphics: FxHashMap::default(),
        };
        palette.write_markers(source, output)?;
        palette.write_graphics(source, output)?;
        Ok(palette)
    }

    pub fn marker(&self, marker: Marker) -> u32 {
        self.markers.get(&marker).copied().unwrap_or(0)
    }

    pub fn graphic(&self, entry: u32) -> u32 {
        self.graphics.get(&(entry & !FLIPS)).map_or(0, |gid| gid | entry & FLIPS)
    }

    fn write_markers(&mut self, source: &Source, output: &Output) -> Result<(), WorldError> {
        let grounds = (0..).map_while(|n| Ground::try_from(n).ok()).map(Marker::Ground);
        let features = (1..).map_while(|n| Feature::try_from(n).ok()).map(Marker::Feature);
        let used = source.world.regions.iter().flat_map(|region| &region.triggers).copied();
        let mut triggers = Vec::from_iter(used.filter(|&n| n > 6).chain(1..=6));
        triggers.sort_unstable();
        triggers.dedup();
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
        let tile = |(id, marker): (usize, &Marker)| {
            Element::new("tile").with("id", id).properties(marker.property())
        };
        let tileset = self.tileset("markers", markers.len(), 16).properties([("marker", true)]);
        let image =
            Element::new("image").with("source", "markers.png").sized(16 * width, rows * height);
        let tileset = tileset.holding([image]).holding(markers.iter().enumerate().map(tile));
        self.markers = markers.into_iter().zip(1..).collect();
        self.add_tileset(1, "markers", tileset, output)
    }

    /// Each graphic gets an image of its own, as editors before 1.9 cannot pick one out of a sheet.
    fn write_graphics(&mut self, source: &Source, output: &Output) -> Result<(), WorldError> {
        let [tile_width, tile_height] = self.tile_size;
        output.image("tilesets/blank.png", RgbaImage::new(tile_width, tile_height).into())?;
        let known = |number| source.atlas.as_ref()?.graphics.get(&number);
        let mut numbers = Vec::from_iter(source.graphics_in_use());
        numbers.sort_by_key(|&number| known(number).map(|graphic| &graphic.image));

        // Tiled offsets whole tilesets, so there is one for each offset.
        let mut by_offset = BTreeMap::<(i32, i32), Vec<(u32, Element)>>::new();
        for numbers in
            numbers.chunk_by(|&a, &b| known(a).map(|g| &g.image) == known(b).map(|g| &g.image))
        {
            let body = known(numbers[0])
                .and_then(|graphic| source.atlas.as_ref()?.images.get(&graphic.image));
            let sheet: Option<DynamicImage> =
                body.and_then(|body| image::load_from_memory(body).ok());
            for &number in numbers {
                let mut offset = (0, 0);
                let mut image = Element::new("image")
                    .with("source", "blank.png")
                    .sized(tile_width, tile_height);
                if let Some((graphic, sheet)) = known(number).zip(sheet.as_ref()) {
                    let file = format!("graphics/{number}.png");
                    let cut = sheet.crop_imm(graphic.x, graphic.y, graphic.width, graphic.height);
                    output.image(&format!("tilesets/{file}"), cut)?;
                    offset =
                        (graphic.left, graphic.top + graphic.height as i32 - tile_height as i32);
                    image = Element::new("image")
                        .with("source", file)
                        .sized(graphic.width, graphic.height);
                }
                by_offset.entry(offset).or_default().push((number, image));
            }
        }
        for (index, ((x, y), graphics)) in (1..).zip(by_offset) {
            let (name, first) = (
                format!("graphics-{index}"),
                (1 + self.markers.len() + self.graphics.len()) as u32,
            );
            let offset = Element::new("tileoffset").with("x", x).with("y", y);
            let mut tileset = self.tileset(&name, graphics.len(), 0).holding([offset]);
            for (id, (number, image)) in (0..).zip(graphics) {
                self.graphics.insert(number, first + id);
                let tile = Element::new("tile").with("id", id).properties([("graphic", number)]);
                tileset = tileset.holding([tile.holding([image])]);
            }
            self.add_tileset(first, &name, tileset, output)?;
        }
        Ok(())
    }

    fn tileset(&self, name: &str, tiles: usize, columns: u32) -> Element {
        let [width, height] = self.tile_size;
        let tileset = Element::new("tileset").with("version", "1.8").with("name", name);
        tileset
            .with("tilewidth", width)
            .with("tileheight", height)
            .with("tilecount", tiles)
            .with("columns", columns)
    }

    fn add_tileset(
        &mut self,
        first: u32,
        name: &str,
        tileset: Element,
        output: &Output,
    ) -> Result<(), WorldError> {
        let file = format!("tilesets/{name}.tsx");
        output.write(&file, tileset.document())?;
        self.tilesets.push((first, file));
        Ok(())
    }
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
                (
                    [255, 0, 0],
                    if barred {
                        200
                    } else if Terrain(sides).is_wall() {
                        90
                    } else {
                        0
                    },
                )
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
