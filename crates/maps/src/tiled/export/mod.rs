//! Writing any world as a Tiled world, which imports as the very same.

mod map;
mod output;
mod palette;

use std::{
    collections::BTreeMap,
    fmt::Display,
    path::{Path, PathBuf},
};

use serde_json::json;

use self::{
    map::Object,
    output::{Output, properties},
    palette::Palette,
};
use super::settings::Settings;
use crate::{Progress, Result, findings::word};
use pampa_world::{Area, Definition, Kind, Placement, Source, Teleport, Tile};

/// Writes `source` into `folder`, and returns the `.world` file to open.
pub fn export(source: &Source, folder: &Path, progress: Progress) -> Result<PathBuf> {
    let (world, output) = (&source.world, Output(folder));
    let palette = Palette::write(source, &output)?;
    let [tile_width, tile_height] = palette.tile_size.map(i64::from);
    // Planes are put side by side, a region apart, so that the editor shows them all.
    let (mut shifts, mut east) = (BTreeMap::new(), 0);
    for (plane, [columns, _]) in world.layout.planes() {
        shifts.insert(plane, east);
        east += (columns + 1) * world.geometry().region_size()[0] as i32;
    }
    let mut objects = objects(source);
    let mut listed = Vec::new();
    for (done, map) in world.maps.iter().enumerate() {
        progress("map", done, world.maps.len());
        let file = format!("maps/{}.tmx", map.key);
        let objects = objects.remove(map.key.as_str()).unwrap_or_default();
        output.xml(&file, "map", map::document(source, &palette, map, objects))?;
        let Area { corner, width, height } = map.area;
        let x = i64::from(corner.x + shifts[&corner.plane]) * tile_width;
        listed.push(json!({
            "fileName": file, "x": x, "y": i64::from(corner.y) * tile_height,
            "width": i64::from(width) * tile_width, "height": i64::from(height) * tile_height,
        }));
    }
    progress("map", world.maps.len(), world.maps.len());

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
        spells: world.definitions.spells.iter().map(table).collect(),
        ..Settings::default()
    }
}

/// Everything that is not a tile, by the key of the map that it goes in.
fn objects(source: &Source) -> BTreeMap<&str, Vec<Object>> {
    let world = &source.world;
    let mut objects = BTreeMap::<_, Vec<_>>::new();
    for zone in &world.zones {
        let over = || world.maps.iter().find(|map| map.area.overlap(zone.area).is_some());
        if let Some(map) = world.map_at(zone.area.corner).or_else(over) {
            let (name, properties) =
                (zone.properties.name().into(), properties(&zone.properties.0));
            let zone = Object { class: "zone", name, area: zone.area, properties };
            objects.entry(map.key.as_str()).or_default().push(zone);
        }
    }
    let mut add = |class, name: &str, tile: Tile, pairs: &[(&str, &dyn Display)]| {
        let properties = properties(pairs.iter().copied());
        let thing = Object { class, name: name.into(), area: Area::new(tile, 1, 1), properties };
        if let Some(map) = world.map_at(tile) {
            objects.entry(map.key.as_str()).or_default().push(thing);
        }
    };
    add("start", "", world.start, &[]);
    for city in &world.cities {
        add("city", &city.name, city.tile, &[]);
    }
    for (from, to) in world.teleports_in_order() {
        let Some(to) = world.old_name(to) else { continue };
        let to: [(&str, &dyn Display); 3] = [("map", &to.map), ("x", &to.x), ("y", &to.y)];
        match from {
            Teleport::Onto(tile) => add("teleport", "", tile, &to),
            Teleport::Leaving(tile, way) => {
                let leaving = word(way.as_str_name());
                add("teleport", "", tile, &[to[0], to[1], to[2], ("leaving", &leaving)]);
            }
        }
    }
    let object = |number| world.definitions.objects.get(&number).map_or("", Definition::name);
    let creature = |number| world.definitions.creatures.get(&number).map_or("", Definition::name);
    for &Placement { kind, definition: id, amount, tile } in &source.placements {
        match kind {
            Kind::Item => add("item", object(id), tile, &[("item", &id), ("amount", &amount)]),
            Kind::Fixture => add("door", object(id), tile, &[("item", &id)]),
            _ => add("spawn", creature(id), tile, &[("creature", &id)]),
        }
    }
    for (id, art) in world.layout.regions().zip(&source.art) {
        let Area { corner, width, .. } = Area::of_region(world.geometry(), world.layout.cell(id));
        for it in &art.scenery {
            let tile = corner.offset(it.index as i32 % width, it.index as i32 / width);
            let name = object(it.definition);
            add("scenery", name, tile, &[("item", &it.definition), ("amount", &it.amount)]);
        }
    }
    objects
}
