//! Reading a studio's atlas, and the images that it or a tileset names.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Cursor,
    path::Path,
};

use image::{ImageFormat, ImageReader};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Result, WorldError,
    fence::Fence,
    files::{self, ORDINARY_MIB},
    findings::Findings,
};
use pampa_world::{Atlas, FLIPS, Graphic, Source, Topic};

const ARGENTUM_TILE: [u32; 2] = [32, 32];

/// An image file that browsers can show.
pub(crate) struct Picture {
    pub body: Vec<u8>,
    pub format: ImageFormat,
    /// Known for PNG only.
    pub size: Option<(u32, u32)>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(alias = "file")]
    image: String,
    x: u32,
    y: u32,
    #[serde(alias = "w")]
    width: u16,
    #[serde(alias = "h")]
    height: u16,
    left: Option<i16>,
    top: Option<i16>,
}

impl Picture {
    /// Whatever this accepts is served to the public, so it must really be an image.
    pub fn read(path: &Path) -> Result<Self> {
        use ImageFormat::{Bmp, Gif, Jpeg, Png, WebP};
        let body = files::read(path, ORDINARY_MIB)?;
        let Ok(format @ (Png | Jpeg | Gif | WebP | Bmp)) = image::guess_format(&body) else {
            return Err(WorldError::damaged(path, "it is not a PNG, JPEG, GIF, WebP or BMP image"));
        };
        let size = (format == Png).then(|| ImageReader::with_format(Cursor::new(&body), Png));
        let size = size.map(ImageReader::into_dimensions).transpose();
        let size = size.map_err(|cause| WorldError::damaged(path, cause))?;
        Ok(Self { body, format, size })
    }

    /// Returns its name in the atlas.
    pub fn add_to(self, atlas: &mut Atlas) -> String {
        atlas.add_image(self.body, self.format.extensions_str()[0])
    }
}

/// The graphics that the layers and the objects' definitions call for.
pub(crate) fn graphics_in_use(source: &Source) -> BTreeSet<u32> {
    let layers = source.art.iter().flat_map(|art| &art.layers);
    let drawn: rustc_hash::FxHashSet<u32> =
        layers.flat_map(|layer| &layer.graphics).map(|graphic| graphic & !FLIPS).collect();
    let objects = source.world.definitions.objects.values();
    let held = objects.filter_map(|object| u32::try_from(object.number("grhindex")).ok());
    drawn.into_iter().chain(held).filter(|&graphic| graphic != 0).collect()
}

/// Takes from the atlas at `path` the graphics that the world uses and has no picture for.
pub(crate) fn read_atlas(
    source: &mut Source,
    path: &Path,
    fence: &Fence,
    findings: &mut Findings,
) -> Result<()> {
    let (tile_size, entries) = read_entries(path)?;
    let mut wanted = graphics_in_use(source);
    let atlas = source.atlas.get_or_insert_with(|| Atlas { tile_size, ..Atlas::default() });
    wanted.retain(|number| !atlas.graphics.contains_key(number));
    let mut images = BTreeMap::new();
    for (number, entry) in entries.into_iter().filter(|(number, _)| wanted.remove(number)) {
        if !images.contains_key(&entry.image) {
            let file = files::folder_of(path).join(&entry.image);
            fence.check(&file, path)?;
            let picture = Picture::read(&files::resolve(&file))?;
            images.insert(entry.image.clone(), (picture.size, picture.add_to(atlas)));
        }
        let (size, image) = images[&entry.image].clone();
        let Entry { x, y, .. } = entry;
        let (width, height) = (u32::from(entry.width), u32::from(entry.height));
        let beyond = |(w, h)| x.saturating_add(width) > w || y.saturating_add(height) > h;
        if width == 0 || height == 0 || size.is_some_and(beyond) {
            let cause = format!("graphic {number} is empty or reaches outside {}", entry.image);
            return Err(WorldError::damaged(path, cause));
        }
        // Argentum centres a graphic on its tile and stands it on the tile's foot.
        let left = entry.left.map_or((tile_size[0] as i32 - width as i32) / 2, i32::from);
        let top = entry.top.map_or(tile_size[1] as i32 - height as i32, i32::from);
        atlas.graphics.insert(number, Graphic { image, x, y, width, height, left, top });
    }
    if let Some(first) = wanted.first() {
        let text = format!("the atlas lacks {} graphics in use, from {first} up", wanted.len());
        findings.general(Topic::Missing, text);
    }
    Ok(())
}

fn read_entries(path: &Path) -> Result<([u32; 2], BTreeMap<u32, Entry>)> {
    let damaged = |what: &str, cause: &dyn std::fmt::Display| {
        WorldError::damaged(path, format!("{what}: {cause}"))
    };
    let mut json: BTreeMap<String, Value> = files::read_json(path)?;
    let tile_size = json.remove("tile_size").map(serde_json::from_value::<[u16; 2]>).transpose();
    let tile_size = tile_size.map_err(|cause| damaged("tile_size", &cause))?;
    if let Some(graphics) = json.remove("graphics") {
        json = serde_json::from_value(graphics).map_err(|cause| damaged("graphics", &cause))?;
    }
    let entry = |(key, mut value): (String, Value)| {
        // Scripts that cut sheets often write 32.0.
        for field in value.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            if let Some(whole) = field.as_f64().filter(|number| number.fract() == 0.0) {
                *field = Value::from(whole as i64);
            }
        }
        let what = format!("graphic {key}");
        let number = key.trim().parse().map_err(|cause| damaged(&what, &cause))?;
        Ok((number, serde_json::from_value(value).map_err(|cause| damaged(&what, &cause))?))
    };
    let entries = json.into_iter().map(entry).collect::<Result<_>>()?;
    Ok((tile_size.map_or(ARGENTUM_TILE, |size| size.map(u32::from)), entries))
}
