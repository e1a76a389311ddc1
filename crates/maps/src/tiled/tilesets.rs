//! What each tile of a tileset means, and its picture.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Cursor,
    path::{Path, PathBuf},
};

use image::ImageFormat;
use tiled::{Image, LayerTile, ObjectShape, TileData, Tileset};

use super::properties::{Effect, flatten, named, truth};
use crate::{Result, WorldError, atlas::Picture, files, stable_number::stable_number};
use pampa_world::{Atlas, FLIPS, Feature, Graphic, Ground, Terrain, Topic};

/// A tileset's graphics are numbered from a multiple of this.
const SLOT: u32 = 1 << 16;
/// Lower numbers are left to Argentum's graphics.
const SLOTS: std::ops::Range<u32> = 256..(!FLIPS + 1) / SLOT;

/// Remarks on one map. Each is made once, however often it applies.
#[derive(Default)]
pub struct Notes(pub BTreeSet<(Topic, String)>);

impl Notes {
    pub fn ignore(&mut self, text: String) {
        self.0.insert((Topic::Ignored, text));
    }
}

#[derive(Clone, Copy, Default)]
pub struct Meaning {
    pub effect: Effect,
    pub trigger: u16,
    pub ground: Option<Ground>,
    pub feature: Option<Feature>,
    /// 0 for a tile that is not drawn.
    pub graphic: u32,
}

/// The pictures of every map read so far.
#[derive(Default)]
pub struct Pictures {
    pub atlas: Atlas,
    /// On the pictures of the map being read, which takes them when it is done.
    pub notes: Notes,
    /// The name in the atlas and the size of each image file. `None` if it is missing.
    images: BTreeMap<PathBuf, Option<(String, u32, u32)>>,
    /// Which tileset has each slot.
    slots: BTreeMap<u32, (String, PathBuf)>,
}

impl Pictures {
    /// A tile's picture is read only if it is `drawn`.
    pub fn meaning(&mut self, used: &LayerTile, drawn: bool) -> Result<Meaning> {
        let (tileset, id) = (used.get_tileset(), used.id());
        let (tile, blank) = (tileset.get_tile(id), TileData::default());
        let tile = tile.as_deref().unwrap_or(&blank);
        let (own, shared) = (flatten(&tile.properties), flatten(&tileset.properties));
        let mut effect = Effect::of(&[&tile.user_type], &own).within(Effect::of(&[], &shared));
        if !effect.denied.is_wall() && shape_covers_middle(tileset, tile) {
            effect.set = effect.set.with(Terrain::WALL);
        }
        let graphic = match own.number("graphic") as u32 & !FLIPS {
            _ if !drawn || truth(&shared, "marker") == Some(true) => 0,
            0 => self.graphic(tileset, id, tile)?,
            given => given,
        };
        Ok(Meaning {
            effect,
            trigger: u16::try_from(own.number("trigger")).unwrap_or(0),
            ground: named(&own, "ground", Ground::from_str_name),
            feature: named(&own, "feature", Feature::from_str_name),
            graphic,
        })
    }

    fn graphic(&mut self, set: &Tileset, id: u32, tile: &TileData) -> Result<u32> {
        let name = &set.name;
        if id >= SLOT {
            let cause =
                format!("tile {id} of the tileset {name:?} is past the limit of {SLOT} tiles");
            return Err(WorldError::too_large(&set.source, cause));
        }
        if tile.animation.is_some() {
            self.notes.ignore(format!("the animations of the tileset {name:?} are ignored"));
        }
        let number = self.slot(set)? * SLOT + id;
        let image = tile.image.as_ref().or(set.image.as_ref());
        let image = image.map(|image| self.image(image)).transpose()?;
        let Some((image, image_width, image_height)) = image.flatten() else { return Ok(number) };

        let [x, y, width, height] = match tile.image_rect {
            Some(rect) if rect.width > 0 => {
                [rect.x, rect.y, rect.width, rect.height].map(i64::from)
            }
            Some(_) => [0, 0, image_width, image_height].map(i64::from),
            None => {
                let [width, height, margin, spacing, id] =
                    [set.tile_width, set.tile_height, set.margin, set.spacing, id].map(i64::from);
                let columns =
                    ((i64::from(image_width) - margin + spacing) / (width + spacing)).max(1);
                let (x, y) = (id % columns * (width + spacing), id / columns * (height + spacing));
                [margin + x, margin + y, width, height]
            }
        };
        let fits =
            |at: i64, side: i64, whole: u32| at >= 0 && side > 0 && at + side <= whole.into();
        if !fits(x, width, image_width) || !fits(y, height, image_height) {
            let text = format!("it uses tiles that the tileset {name:?} does not have");
            self.notes.0.insert((Topic::Missing, text));
            return Ok(number);
        }
        // Tiled stands a tile that is larger than the grid on its cell's bottom left corner.
        let top = (i64::from(self.atlas.tile_size[1]) - height + i64::from(set.offset_y)) as i32;
        let [x, y, width, height] = [x, y, width, height].map(|pixels| pixels as u32);
        let graphic = Graphic { image, x, y, width, height, left: set.offset_x, top };
        self.atlas.graphics.insert(number, graphic);
        Ok(number)
    }

    /// It follows from the tileset alone, so that adding a map leaves other regions' files as they were.
    fn slot(&mut self, set: &Tileset) -> Result<u32> {
        let cut = [set.tile_width, set.tile_height, set.margin, set.spacing];
        let name = format!("{} {cut:?} {} {}", set.name, set.offset_x, set.offset_y);
        let file = files::resolve(set.image.as_ref().map_or(&set.source, |image| &image.source));
        let first = stable_number(&name, SLOTS);
        let tileset = (name, file.canonicalize().unwrap_or(file));
        let mut slots = (first..SLOTS.end).chain(SLOTS.start..first);
        let slot = slots
            .find(|&slot| *self.slots.entry(slot).or_insert_with(|| tileset.clone()) == tileset);
        let cause = || format!("a world has at most {} tilesets", SLOTS.len());
        slot.ok_or_else(|| WorldError::too_large(&set.source, cause()))
    }

    fn image(&mut self, image: &Image) -> Result<Option<(String, u32, u32)>> {
        if let Some(known) = self.images.get(&image.source) {
            return Ok(known.clone());
        }
        let path = files::resolve(&image.source);
        let (file, mut found) = (path.display(), None);
        if path.exists() {
            let mut picture = Picture::read(&path)?;
            match image.transparent_colour {
                Some(colour) if picture.format == ImageFormat::Png => {
                    let colour = [colour.red, colour.green, colour.blue];
                    picture.body = knock_out(&path, &picture.body, colour)?;
                }
                Some(_) => self.notes.ignore(format!(
                    "the transparent colour of {file} is ignored, as it is no PNG"
                )),
                None => {}
            }
            let (width, height) = picture.size.unwrap_or((image.width as u32, image.height as u32));
            found = Some((picture.add_to(&mut self.atlas), width, height));
        } else {
            self.notes.0.insert((Topic::Missing, format!("the image {file} was not found")));
        }
        self.images.insert(image.source.clone(), found.clone());
        Ok(found)
    }

    /// The atlas, if any tile has a picture.
    pub fn finish(mut self) -> Option<Atlas> {
        let used: BTreeSet<_> =
            self.atlas.graphics.values().map(|graphic| &graphic.image).collect();
        self.atlas.images.retain(|name, _| used.contains(name));
        Some(self.atlas).filter(|atlas| !atlas.graphics.is_empty())
    }
}

/// A PNG in which `colour` has become transparent.
fn knock_out(path: &Path, png: &[u8], colour: [u8; 3]) -> Result<Vec<u8>> {
    let damaged = |cause| WorldError::damaged(path, cause);
    let mut image = image::load_from_memory(png).map_err(damaged)?.into_rgba8();
    image.pixels_mut().filter(|pixel| pixel.0[..3] == colour).for_each(|pixel| pixel.0[3] = 0);
    let mut body = Vec::new();
    image.write_to(&mut Cursor::new(&mut body), ImageFormat::Png).map_err(damaged)?;
    Ok(body)
}

/// Whether the bounds of one of the tile's collision shapes hold its middle.
fn shape_covers_middle(tileset: &Tileset, tile: &TileData) -> bool {
    let size = tile.image_rect.map(|rect| (rect.width as f32, rect.height as f32));
    let (width, height) = size.unwrap_or((tileset.tile_width as f32, tileset.tile_height as f32));
    tile.collision.iter().flat_map(|shapes| shapes.object_data()).any(|object| {
        let corners = match &object.shape {
            ObjectShape::Rect { width, height }
            | ObjectShape::Ellipse { width, height }
            | ObjectShape::Capsule { width, height } => vec![(0.0, 0.0), (*width, *height)],
            ObjectShape::Polygon { points } => points.clone(),
            _ => Vec::new(),
        };
        let spans = |middle: f32, of: fn(&(f32, f32)) -> f32| {
            corners.iter().any(|c| of(c) <= middle) && corners.iter().any(|c| of(c) >= middle)
        };
        spans(width / 2.0 - object.x, |c| c.0) && spans(height / 2.0 - object.y, |c| c.1)
    })
}
