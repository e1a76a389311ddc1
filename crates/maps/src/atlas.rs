//! Gives a world the pictures that it uses, from a studio's `atlas.json` or from Argentum's client.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Result, WorldError, fence::Fence, files, findings::Findings, picture::Picture};
use pampa_world::{Atlas, FLIPS, Figures, Graphic, Source, Topic};

pub(crate) const ARGENTUM_TILE: [u32; 2] = [32, 32];

/// All the pictures that are on offer. It is as an [`Atlas`] whose images have not been read.
#[derive(Default)]
pub(crate) struct Catalogue {
    pub tile_size: [u32; 2],
    pub graphics: BTreeMap<u32, Entry>,
    pub animations: BTreeMap<u32, Vec<[u32; 2]>>,
    pub figures: Figures,
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Entry {
    #[serde(alias = "file")]
    pub image: String,
    pub x: u32,
    pub y: u32,
    #[serde(alias = "w")]
    pub width: u16,
    #[serde(alias = "h")]
    pub height: u16,
    pub left: Option<i16>,
    pub top: Option<i16>,
    pub size: Option<[u32; 2]>,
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

impl Catalogue {
    /// Keeps only the graphics that the figures use, or that the world uses and has no picture for.
    pub fn narrow_to(&mut self, source: &Source) {
        let mut wanted = graphics_in_use(source);
        wanted.extend(self.figures.values().flat_map(BTreeMap::values).flat_map(|it| it.graphics));
        let known = source.atlas.iter().flat_map(|atlas| atlas.graphics.keys());
        known.for_each(|number| _ = wanted.remove(number));
        self.animations.retain(|number, _| wanted.contains(number));
        wanted.extend(self.animations.values().flatten().map(|&[graphic, _]| graphic));
        self.graphics.retain(|number, _| wanted.contains(number));
    }

    pub fn images(&self) -> BTreeSet<&str> {
        self.graphics.values().map(|entry| entry.image.as_str()).collect()
    }

    /// Adds to the world's atlas all that is in the `pictures`, which go by the entries' names for them.
    pub fn add_to(mut self, source: &mut Source, pictures: BTreeMap<String, Picture>) {
        let tile_size = self.tile_size;
        let atlas = source.atlas.get_or_insert_with(|| Atlas { tile_size, ..Atlas::default() });
        let named = pictures.into_iter().map(|(name, picture)| (name, picture.add_to(atlas)));
        let names = BTreeMap::from_iter(named);
        for (number, Entry { image, x, y, width, height, left, top, size }) in self.graphics {
            let Some(image) = names.get(&image).cloned() else { continue };
            // Argentum centres a graphic on its tile and stands it on the tile's foot.
            let left = left.map_or((tile_size[0] as i32 - i32::from(width)) / 2, i32::from);
            let top = top.map_or(tile_size[1] as i32 - i32::from(height), i32::from);
            let (width, height) = (width.into(), height.into());
            atlas.graphics.insert(number, Graphic { image, x, y, width, height, left, top, size });
        }
        let has = |graphic: &u32| atlas.graphics.contains_key(graphic);
        self.animations.retain(|number, frames| has(number) && frames.iter().all(|it| has(&it[0])));
        atlas.animations.append(&mut self.animations);
        for (part, figures) in self.figures {
            for (number, figure) in figures.into_iter().filter(|it| it.1.graphics.iter().any(has)) {
                atlas.figures.entry(part).or_default().entry(number).or_insert(figure);
            }
        }
    }
}

/// Takes from the atlas at `path` the graphics that the world uses and has no picture for.
pub(crate) fn read_atlas(source: &mut Source, path: &Path, fence: &Fence) -> Result<()> {
    let mut catalogue = read_catalogue(path)?;
    catalogue.narrow_to(source);
    let mut pictures = BTreeMap::new();
    for image in catalogue.images() {
        let file = files::folder_of(path).join(image);
        fence.check(&file, path)?;
        pictures.insert(image.to_owned(), Picture::read(&files::resolve(&file))?);
    }
    for (number, Entry { image, x, y, width, height, .. }) in &catalogue.graphics {
        let (right, bottom) =
            (x.saturating_add((*width).into()), y.saturating_add((*height).into()));
        let beyond = |(width, height)| right > width || bottom > height;
        if *width == 0 || *height == 0 || pictures[image].size.is_some_and(beyond) {
            let cause = format!("graphic {number} is empty or reaches outside {image}");
            return Err(WorldError::damaged(path, cause));
        }
    }
    catalogue.add_to(source, pictures);
    Ok(())
}

pub(crate) fn report_gaps(source: &Source, findings: &mut Findings) {
    let Some(atlas) = &source.atlas else { return };
    let mut lacking = graphics_in_use(source);
    lacking.retain(|number| !atlas.graphics.contains_key(number));
    if let Some(first) = lacking.first() {
        let text = format!("the atlas lacks {} graphics in use, from {first} up", lacking.len());
        findings.general(Topic::Missing, text);
    }
}

fn read_catalogue(path: &Path) -> Result<Catalogue> {
    let mut json: BTreeMap<String, Value> = files::read_json(path)?;
    let tile_size: Option<[u16; 2]> = take(path, &mut json, "tile_size")?;
    let animations = take(path, &mut json, "animations")?.unwrap_or_default();
    let figures = take(path, &mut json, "figures")?.unwrap_or_default();
    let entry = |(key, mut value): (String, Value)| {
        // Scripts that cut sheets often write 32.0.
        for field in value.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            if let Some(whole) = field.as_f64().filter(|number| number.fract() == 0.0) {
                *field = Value::from(whole as i64);
            }
        }
        let damaged = |cause: String| WorldError::damaged(path, format!("graphic {key}: {cause}"));
        let number = key.trim().parse::<u32>().map_err(|cause| damaged(cause.to_string()))?;
        Ok((number, serde_json::from_value(value).map_err(|cause| damaged(cause.to_string()))?))
    };
    let graphics = take(path, &mut json, "graphics")?.unwrap_or(json);
    let graphics = graphics.into_iter().map(entry).collect::<Result<_>>()?;
    let tile_size = tile_size.map_or(ARGENTUM_TILE, |size| size.map(u32::from));
    Ok(Catalogue { tile_size, graphics, animations, figures })
}

fn take<T: DeserializeOwned>(
    path: &Path,
    json: &mut BTreeMap<String, Value>,
    key: &str,
) -> Result<Option<T>> {
    let value = json.remove(key).map(serde_json::from_value).transpose();
    value.map_err(|cause| WorldError::damaged(path, format!("{key}: {cause}")))
}
