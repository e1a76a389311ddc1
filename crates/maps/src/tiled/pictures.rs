//! The pictures of the tiles that are drawn.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::PathBuf,
};

use tiled::{Image, Tileset};

use super::shape::{Point, Shape};
use crate::{
    Result, WorldError, files,
    picture::{Picture, Transparent},
    stable_number::stable_number,
};
use pampa_world::{Atlas, FLIPS, Graphic, Topic};

/// A tileset's graphics are numbered from a multiple of this.
const SLOT: u32 = 1 << 16;
const SLOTS: Range<u32> = 256..(!FLIPS + 1) / SLOT;
/// For tiles that are drawn moved or stretched. Lower numbers are left to Argentum's graphics.
const POSED: Range<u32> = 128 * SLOT..SLOTS.start * SLOT;

/// Remarks on one map. Each is made once, however often it applies.
#[derive(Default)]
pub struct Notes(pub BTreeSet<(Topic, String)>);

impl Notes {
    pub fn ignore(&mut self, text: String) {
        self.0.insert((Topic::Ignored, text));
    }
}

/// Where a point of a tile's picture, from 0 to 1 each way, is drawn: in tiles from its cell's corner.
pub type Pose<'a> = &'a dyn Fn(Point) -> Point;

/// The pictures of every map read so far.
#[derive(Default)]
pub struct Pictures {
    pub atlas: Atlas,
    /// On the pictures of the map being read, which takes them when it is done.
    pub notes: Notes,
    /// The name in the atlas and the size of each image file. `None` if it is missing.
    images: BTreeMap<PathBuf, Option<(String, u32, u32)>>,
    /// Which tileset has each slot, and the slot of each by the path as it was written.
    slots: BTreeMap<u32, (String, PathBuf)>,
    known_slots: BTreeMap<(String, PathBuf), u32>,
    /// The graphic and the rectangle that each number in `POSED` stands for.
    posed: BTreeMap<u32, (u32, [i32; 4])>,
}

impl Pictures {
    /// Returns its number, without flips.
    pub fn add(&mut self, set: &Tileset, id: u32, pose: Pose) -> Result<u32> {
        let number = self.add_still(set, id, pose)?;
        let frames = set.get_tile(id).and_then(|tile| tile.animation.clone()).unwrap_or_default();
        if !self.atlas.animations.contains_key(&number) && !frames.is_empty() {
            let frames =
                frames.iter().map(|it| Ok([self.add_still(set, it.tile_id, pose)?, it.duration]));
            let frames: Vec<_> = frames.collect::<Result<_>>()?;
            let has = |graphic: u32| self.atlas.graphics.contains_key(&graphic);
            if has(number) && frames.iter().all(|frame| has(frame[0])) {
                self.atlas.animations.insert(number, frames);
            }
        }
        Ok(number)
    }

    fn add_still(&mut self, set: &Tileset, id: u32, pose: Pose) -> Result<u32> {
        if id >= SLOT {
            let cause = format!(
                "tile {id} of the tileset {:?} is past the limit of {SLOT} tiles",
                set.name
            );
            return Err(WorldError::too_large(&set.source, cause));
        }
        let mut number = self.slot(set)? * SLOT + id;
        let Some((image, [x, y, width, height])) = self.cut(set, id)? else { return Ok(number) };
        let ([from, to], tile_size) =
            (Shape::unit().map(pose).corners(), self.atlas.tile_size.map(f64::from));
        let [[left, top], [across, down]] = [from, [to[0] - from[0], to[1] - from[1]]]
            .map(|it| [0, 1].map(|axis| i32::from((it[axis] * tile_size[axis]).round() as i16)));
        let size =
            Some([across, down].map(|it| it.max(1) as u32)).filter(|&it| it != [width, height]);
        // Tiled stands a tile that is larger than the grid on its cell's bottom left corner.
        let usual = [
            i64::from(set.offset_x),
            tile_size[1] as i64 - i64::from(height) + i64::from(set.offset_y),
        ];
        if size.is_some() || [left, top].map(i64::from) != usual {
            let key = (number, [left, top, across, down]);
            number = claim(&mut self.posed, POSED, &format!("{key:?}"), key).ok_or_else(|| {
                WorldError::too_large(&set.source, "too many of its tiles are placed as objects")
            })?;
        }
        self.atlas.graphics.insert(number, Graphic { image, x, y, width, height, left, top, size });
        Ok(number)
    }

    /// Its image's name in the atlas, and its rectangle there.
    pub fn cut(&mut self, set: &Tileset, id: u32) -> Result<Option<(String, [u32; 4])>> {
        let tile = set.get_tile(id);
        let image = tile.as_ref().and_then(|it| it.image.as_ref()).or(set.image.as_ref());
        let image = image.map(|image| self.image(image)).transpose()?;
        let Some((image, image_width, image_height)) = image.flatten() else { return Ok(None) };
        let [x, y, width, height] = match tile.and_then(|it| it.image_rect) {
            Some(rect) if rect.width > 0 => {
                [rect.x, rect.y, rect.width, rect.height].map(i64::from)
            }
            Some(_) => [0, 0, image_width, image_height].map(i64::from),
            None => {
                let [width, height, margin, spacing, id] =
                    [set.tile_width, set.tile_height, set.margin, set.spacing, id].map(i64::from);
                let columns =
                    ((i64::from(image_width) - margin + spacing) / (width + spacing).max(1)).max(1);
                let (x, y) = (id % columns * (width + spacing), id / columns * (height + spacing));
                [margin + x, margin + y, width, height]
            }
        };
        let fits =
            |at: i64, side: i64, whole: u32| at >= 0 && side > 0 && at + side <= whole.into();
        if !fits(x, width, image_width) || !fits(y, height, image_height) {
            let text = format!("it uses tiles that the tileset {:?} does not have", set.name);
            self.notes.0.insert((Topic::Missing, text));
            return Ok(None);
        }
        Ok(Some((image, [x, y, width, height].map(|pixels| pixels as u32))))
    }

    /// It follows from the tileset alone, so that adding a map leaves other regions' files as they were.
    fn slot(&mut self, set: &Tileset) -> Result<u32> {
        let cut = [set.tile_width, set.tile_height, set.margin, set.spacing];
        let name = format!("{} {cut:?} {} {}", set.name, set.offset_x, set.offset_y);
        let written = (name, set.image.as_ref().map_or(&set.source, |image| &image.source).clone());
        if let Some(&slot) = self.known_slots.get(&written) {
            return Ok(slot);
        }
        let (name, file) = (&written.0, files::resolve(&written.1));
        let slot = claim(
            &mut self.slots,
            SLOTS,
            name,
            (name.clone(), file.canonicalize().unwrap_or(file)),
        );
        let cause = || format!("a world has at most {} tilesets", SLOTS.len());
        let slot = slot.ok_or_else(|| WorldError::too_large(&set.source, cause()))?;
        self.known_slots.insert(written, slot);
        Ok(slot)
    }

    fn image(&mut self, image: &Image) -> Result<Option<(String, u32, u32)>> {
        if let Some(known) = self.images.get(&image.source) {
            return Ok(known.clone());
        }
        let path = files::resolve(&image.source);
        let (file, mut found) = (path.display(), None);
        let read = path.exists().then(|| Picture::read(&path));
        if let Some(Ok(mut picture)) = read {
            match image.transparent_colour {
                Some(it) if picture.size.is_some() => {
                    picture = picture
                        .knocked_out(&path, Transparent::Colour([it.red, it.green, it.blue]))?;
                }
                Some(_) => self.notes.ignore(format!(
                    "the transparent colour of {file} is ignored, as it is no PNG or BMP"
                )),
                None => {}
            }
            let (width, height) = picture.size.unwrap_or((image.width as u32, image.height as u32));
            found = Some((picture.add_to(&mut self.atlas), width, height));
        } else if let Some(Err(fault)) = read {
            self.notes.0.insert((Topic::Misread, format!("its tiles are not drawn, as {fault}")));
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

/// The bits of a layer's entry that flip a graphic as `pose` does.
pub fn flips(pose: Pose) -> u32 {
    let [corner, east, south] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(pose);
    let is_diagonal = (east[1] - corner[1]).abs() > (east[0] - corner[0]).abs();
    let (across, down) = if is_diagonal { (south, east) } else { (east, south) };
    u32::from(across[0] < corner[0]) << 31
        | u32::from(down[1] < corner[1]) << 30
        | u32::from(is_diagonal) << 29
}

/// The number that `owner` has, or else the first free one from where its `name` points.
fn claim<T: Clone + PartialEq>(
    owners: &mut BTreeMap<u32, T>,
    range: Range<u32>,
    name: &str,
    owner: T,
) -> Option<u32> {
    let first = stable_number(name, range.clone());
    let mut numbers = (first..range.end).chain(range.start..first);
    numbers.find(|&number| *owners.entry(number).or_insert_with(|| owner.clone()) == owner)
}
