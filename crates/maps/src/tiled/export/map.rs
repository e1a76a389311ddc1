//! One source map as a `.tmx`.

use std::{collections::BTreeSet, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, bufread::ZlibEncoder};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    output::properties,
    palette::{FLAG_LAYERS, Marker, Palette},
};
use crate::findings::word;
use pampa_world::{Area, LayerKey, Level, Source, SourceMap, Terrain, Tile};

/// An object of a Tiled map.
pub struct Object {
    pub class: &'static str,
    pub name: String,
    pub area: Area,
    pub properties: Value,
}

/// A `Value` sorts its keys, but tilesets must come before the layers that use them.
#[derive(Serialize)]
pub struct Tmx {
    #[serde(flatten)]
    head: Value,
    layer: Vec<Value>,
    objectgroup: Value,
}

pub fn document(source: &Source, palette: &Palette, map: &SourceMap, objects: Vec<Object>) -> Tmx {
    let [tile_width, tile_height] = palette.tile_size.map(i64::from);
    let Area { corner, width, height } = map.area;
    let mut layer = tile_layers(source, palette, map.area);
    (1..).zip(&mut layer).for_each(|(id, layer)| layer["@id"] = json!(id));
    let place =
        [("plane", corner.plane as i32), ("first_x", map.first[0]), ("first_y", map.first[1])];
    let place = place.map(|(key, value)| (key.to_owned(), value.to_string()));
    let up = "../".repeat(map.key.split('/').count());
    let tileset =
        |(first, file): &(_, _)| json!({"@firstgid": first, "@source": format!("{up}{file}")});
    let head = json!({
        "@version": "1.8", "@orientation": "orthogonal", "@renderorder": "right-down",
        "@width": width, "@height": height, "@tilewidth": tile_width, "@tileheight": tile_height,
        "@infinite": 0, "@nextlayerid": layer.len() + 2, "@nextobjectid": objects.len() + 1,
        "properties": properties(map.properties.0.clone().into_iter().chain(place)),
        "tileset": Value::from_iter(palette.tilesets.iter().map(tileset)),
    });
    let pixels = |x: i32, y: i32| (i64::from(x) * tile_width, i64::from(y) * tile_height);
    let objects = (1..).zip(objects).map(|(id, Object { class, name, area, properties })| {
        let (x, y) = pixels(area.corner.x - corner.x, area.corner.y - corner.y);
        let (width, height) = pixels(area.width, area.height);
        json!({
            "@id": id, "@name": name, "@type": class, "properties": properties,
            "@x": x, "@y": y, "@width": width, "@height": height,
        })
    });
    let objects = Value::from_iter(objects);
    let objectgroup = json!({"@id": layer.len() + 1, "@name": "Objects", "object": objects});
    Tmx { head, layer, objectgroup }
}

fn tile_layers(source: &Source, palette: &Palette, area: Area) -> Vec<Value> {
    let (world, geometry) = (&source.world, source.world.geometry());
    let markers = |name: &str, of: &dyn Fn(Tile) -> Option<Marker>, extra| {
        layer(name, area, |tile| palette.marker(of(tile)?), extra)
    };
    let mut layers = vec![
        markers("Ground", &|tile| Some(Marker::Ground(source.look(tile).0)), json!({})),
        markers("Features", &|tile| Some(Marker::Feature(source.look(tile).1)), json!({})),
    ];
    let regions = area.cells(geometry).filter_map(|cell| world.locate(geometry.origin(cell)));
    let keys = regions.flat_map(|(region, _)| &source.art[region].layers).map(LayerKey::of);
    for key in BTreeSet::from_iter(keys) {
        let graphic = |tile| {
            let (region, index) = world.locate(tile)?;
            let layer = source.art[region].layers.iter().find(|it| LayerKey::of(it) == key)?;
            palette.graphic(layer.graphics[index])
        };
        let level = word(Level::try_from(key.level).unwrap_or_default().as_str_name());
        let extra = json!({
            "@opacity": f64::from(100 - key.transparency) / 100.0,
            "properties": properties([("level", level), ("number", key.number.to_string())]),
        });
        layers.push(layer(&format!("Graphics {}", key.number), area, graphic, extra));
    }
    for (index, (flag, name, _)) in FLAG_LAYERS.into_iter().enumerate() {
        let marked = |tile| world.terrain(tile).has(flag).then_some(Marker::Flag(index));
        layers.push(markers(name, &marked, json!({"@visible": 0})));
    }
    layers.push(markers("Triggers", &|tile| Some(Marker::Trigger(world.trigger(tile))), json!({})));
    let closed = |tile| Some(Marker::Closed(world.terrain(tile).0 & Terrain::WALL.0));
    layers.push(markers("Collision", &closed, json!({"@opacity": 0.4})));
    layers
}

fn layer(name: &str, area: Area, gid: impl Fn(Tile) -> Option<u32>, mut layer: Value) -> Value {
    let bytes = Vec::from_iter(area.tiles().flat_map(|tile| gid(tile).unwrap_or(0).to_le_bytes()));
    let mut packed = Vec::new();
    let packing = ZlibEncoder::new(&bytes[..], Compression::fast()).read_to_end(&mut packed);
    packing.expect("reading from memory cannot fail");
    let text = BASE64_STANDARD.encode(packed);
    layer["data"] = json!({"@encoding": "base64", "@compression": "zlib", "$text": text});
    layer["@name"] = name.into();
    (layer["@width"], layer["@height"]) = (area.width.into(), area.height.into());
    layer
}
