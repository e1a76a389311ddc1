//! Writing any world as a Tiled world, which imports as the very same.

mod map;
mod palette;
mod xml;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use image::{DynamicImage, ImageFormat};
use serde_json::json;

use self::{map::Thing, palette::Palette};
use super::{listing::Listed, properties::word, settings::Settings};
use crate::{Area, Definition, Kind, Progress, Source, Teleport, Tile, World, WorldError, files};

/// Writes `source` into `folder`, and returns the `.world` file to open.
pub fn export(source: &Source, folder: &Path, progress: Progress) -> Result<PathBuf, WorldError> {
    let (world, output) = (&source.world, Output(folder));
    let palette = Palette::write(source, &output)?;
    let [tile_width, tile_height] = palette.tile_size.map(i64::from);
    let shifts = plane_shifts(world);
    let mut things = things(source);
    let mut listed = Vec::new();
    for (done, map) in world.maps.iter().enumerate() {
        progress(done, world.maps.len());
        let file = format!("maps/{}.tmx", map.key);
        let things = things.remove(map.key.as_str()).unwrap_or_default();
        output.write(&file, map::document(source, &palette, map, things))?;
        let Area { corner, width, height } = map.area;
        listed.push(Listed {
            file: file.into(),
            x: i64::from(corner.x + shifts[&corner.plane]) * tile_width,
            y: i64::from(corner.y) * tile_height,
            width: i64::from(width) * tile_width,
            height: i64::from(height) * tile_height,
        });
    }
    progress(world.maps.len(), world.maps.len());

    if let Some(atlas) = &source.atlas {
        output.write("atlas.json", format!("{:#}\n", json!(atlas)))?;
        atlas.images.iter().try_for_each(|(file, body)| output.write(file, body))?;
    }
    let settings = toml::to_string(&settings(source)).expect("every value is text or a number");
    output.write(&format!("{}.toml", world.name), settings)?;
    let file = format!("{}.world", world.name);
    output.write(&file, format!("{:#}\n", json!({"type": "world", "maps": listed})))?;
    Ok(folder.join(file))
}

/// The folder being written.
struct Output<'a>(&'a Path);

impl Output<'_> {
    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<(), WorldError> {
        let path = self.prepare(file)?;
        fs::write(&path, content).map_err(WorldError::io(&path))
    }

    fn image(&self, file: &str, image: DynamicImage) -> Result<(), WorldError> {
        let path = self.prepare(file)?;
        image.save_with_format(&path, ImageFormat::Png).map_err(|e| WorldError::unusable(&path, e))
    }

    fn prepare(&self, file: &str) -> Result<PathBuf, WorldError> {
        let path = self.0.join(file);
        fs::create_dir_all(files::folder_of(&path)).map_err(WorldError::io(&path))?;
        Ok(path)
    }
}

/// How many tiles east each plane is put, so that the editor shows them side by side.
fn plane_shifts(world: &World) -> BTreeMap<u32, i32> {
    let mut columns = BTreeMap::<u32, i32>::new();
    for cell in world.layout.regions().map(|id| world.layout.cell(id)) {
        columns
            .entry(cell.plane)
            .and_modify(|most| *most = cell.column.max(*most))
            .or_insert(cell.column);
    }
    let width = world.geometry().region_size()[0] as i32;
    let shift = |next: &mut i32, (plane, last): (u32, i32)| {
        Some((plane, width * std::mem::replace(next, *next + last + 2)))
    };
    columns.into_iter().scan(0, shift).collect()
}

fn settings(source: &Source) -> Settings {
    let world = &source.world;
    let table = |(number, definition): (&u32, &Definition)| {
        let pairs = definition.0.iter().map(|(key, value)| (key.clone(), value.as_str().into()));
        (number.to_string(), pairs.collect())
    };
    Settings {
        name: Some(world.name.clone()),
        region: Some(world.geometry().region_size()),
        window: Some(world.geometry().window_size()),
        atlas: source.atlas.as_ref().map(|_| "atlas.json".into()),
        public_keys: world.public_keys.clone(),
        verbatim: true,
        creatures: world.definitions.creatures.iter().map(table).collect(),
        items: world.definitions.objects.iter().map(table).collect(),
    }
}

/// Everything that is not a tile, by the key of the map that it goes in.
fn things(source: &Source) -> BTreeMap<&str, Vec<Thing>> {
    let world = &source.world;
    let mut things = BTreeMap::<_, Vec<_>>::new();
    for zone in &world.zones {
        let over = || world.maps.iter().find(|map| map.area.overlap(zone.area).is_some());
        if let Some(map) = world.map_at(zone.area.corner).or_else(over) {
            let (name, properties) = (zone.properties.name().into(), zone.properties.0.clone());
            let zone = Thing {
                class: "zone",
                name,
                area: zone.area,
                properties: Vec::from_iter(properties),
            };
            things.entry(map.key.as_str()).or_default().push(zone);
        }
    }
    let mut add = |class, name: &str, tile: Tile, properties: &[(&str, &dyn ToString)]| {
        let properties =
            properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let thing = Thing { class, name: name.into(), area: Area::new(tile, 1, 1), properties };
        if let Some(map) = world.map_at(tile) {
            things.entry(map.key.as_str()).or_default().push(thing);
        }
    };
    add("start", "", world.start, &[]);
    for city in &world.cities {
        add("city", &city.name, city.tile, &[]);
    }
    for (&from, to) in
        world.teleports.iter().filter_map(|(from, &to)| Some((from, world.old_name(to)?)))
    {
        let to: [(&str, &dyn ToString); 3] = [("map", &to.map), ("x", &to.x), ("y", &to.y)];
        match from {
            Teleport::Onto(tile) => add("teleport", "", tile, &to),
            Teleport::Leaving(tile, way) => {
                add(
                    "teleport",
                    "",
                    tile,
                    &[to[0], to[1], to[2], ("leaving", &word(way.as_str_name()))],
                );
            }
        }
    }
    let name = |all: &BTreeMap<u32, Definition>, number| {
        all.get(&number).map_or("", Definition::name).to_owned()
    };
    for placed in &source.placements {
        let (tile, number) = (placed.tile, placed.definition);
        let object = || name(&world.definitions.objects, number);
        match placed.kind {
            Kind::Item => {
                add("item", &object(), tile, &[("item", &number), ("amount", &placed.amount)])
            }
            Kind::Fixture => add("door", &object(), tile, &[("item", &number)]),
            _ => add(
                "spawn",
                &name(&world.definitions.creatures, number),
                tile,
                &[("creature", &number)],
            ),
        }
    }
    for (id, art) in world.layout.regions().zip(&source.art) {
        let Area { corner, width, .. } = Area::of_region(world.geometry(), world.layout.cell(id));
        for it in &art.scenery {
            let tile = corner.offset(it.index as i32 % width, it.index as i32 / width);
            let name = name(&world.definitions.objects, it.definition);
            add("scenery", &name, tile, &[("item", &it.definition), ("amount", &it.amount)]);
        }
    }
    things
}
