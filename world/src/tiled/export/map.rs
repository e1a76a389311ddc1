//! One source map as a `.tmx`.

use std::{collections::BTreeSet, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, bufread::ZlibEncoder};

use super::{
    palette::{FLAG_LAYERS, Marker, Palette},
    xml::Element,
};
use crate::{Area, LayerKey, Level, Source, SourceMap, Terrain, tiled::properties::word};

/// Something that becomes an object of a map.
pub struct Thing {
    pub class: &'static str,
    pub name: String,
    pub area: Area,
    pub properties: Vec<(String, String)>,
}

pub fn document(source: &Source, palette: &Palette, map: &SourceMap, things: Vec<Thing>) -> String {
    let [tile_width, tile_height] = palette.tile_size;
    let Area { corner, width, height } = map.area;
    let layers = tile_layers(source, palette, map.area);
    let place =
        [("plane", corner.plane as i32), ("first_x", map.first[0]), ("first_y", map.first[1])];
    let place = place.map(|(key, value)| (key.to_owned(), value.to_string()));
    let tileset = |(first, file): &(u32, String)| {
        Element::new("tileset").with("firstgid", first).with("source", format!("../{file}"))
    };
    let root = Element::new("map")
        .with("version", "1.8")
        .with("orientation", "orthogonal")
        .with("renderorder", "right-down")
        .sized(width, height)
        .with("tilewidth", tile_width)
        .with("tileheight", tile_height)
        .with("infinite", 0)
        .with("nextlayerid", layers.len() + 2)
        .with("nextobjectid", things.len() + 1)
        .properties(map.properties.0.clone().into_iter().chain(place))
        .holding(palette.tilesets.iter().map(tileset));

    let object = |(id, thing): (usize, Thing)| {
        let Area { corner: at, width, height } = thing.area;
        let across = |tiles: i32| i64::from(tiles) * i64::from(tile_width);
        let down = |tiles: i32| i64::from(tiles) * i64::from(tile_height);
        let object = Element::new("object")
            .with("id", id)
            .with("name", thing.name)
            .with("type", thing.class);
        let object = object.with("x", across(at.x - corner.x)).with("y", down(at.y - corner.y));
        object.sized(across(width), down(height)).properties(thing.properties)
    };
    let objects =
        Element::new("objectgroup").with("name", "Objects").holding((1..).zip(things).map(object));
    root.holding(
        (1..).zip(layers.into_iter().chain([objects])).map(|(id, layer)| layer.with("id", id)),
    )
    .document()
}

fn tile_layers(source: &Source, palette: &Palette, area: Area) -> Vec<Element> {
    let places = Vec::from_iter(area.tiles().filter_map(|tile| source.locate(tile)));
    let gids =
        |of: &dyn Fn(usize, usize) -> u32| Vec::from_iter(places.iter().map(|&(r, i)| of(r, i)));
    let markers = |name: &str, of: &dyn Fn(usize, usize) -> Option<Marker>| {
        layer(
            name,
            area,
            &gids(&|region, index| of(region, index).map_or(0, |it| palette.marker(it))),
        )
    };
    let terrain = |region: usize, index: usize| source.world.regions[region].terrain[index];

    let mut layers = vec![
        markers("Ground", &|region, index| Some(Marker::Ground(source.art[region].look(index).0))),
        markers("Features", &|region, index| {
            Some(Marker::Feature(source.art[region].look(index).1))
        }),
    ];
    let regions =
        area.cells(source.world.geometry()).map(|cell| source.world.geometry().origin(cell));
    let arts =
        regions.filter_map(|origin| source.locate(origin)).map(|(region, _)| &source.art[region]);
    for key in BTreeSet::from_iter(arts.flat_map(|art| art.layers.iter().map(LayerKey::of))) {
        let gids = gids(&|region, index| {
            let layer = source.art[region].layers.iter().find(|layer| LayerKey::of(layer) == key);
            layer.map_or(0, |layer| palette.graphic(layer.graphics[index]))
        });
        let level = word(Level::try_from(key.level).unwrap_or_default().as_str_name());
        let properties = [("level", level), ("number", key.number.to_string())];
        let element =
            layer(&format!("Graphics {}", key.number), area, &gids).properties(properties);
        layers.push(element.with("opacity", f64::from(100 - key.transparency) / 100.0));
    }
    for (flag_index, (flag, name, _)) in FLAG_LAYERS.into_iter().enumerate() {
        let marked =
            |region, index| terrain(region, index).has(flag).then_some(Marker::Flag(flag_index));
        layers.push(markers(name, &marked).with("visible", 0));
    }
    let trigger = |region: usize, index: usize| source.world.regions[region].triggers[index];
    layers
        .push(markers("Triggers", &|region, index| Some(Marker::Trigger(trigger(region, index)))));
    let closed = |region, index| Some(Marker::Closed(terrain(region, index).0 & Terrain::WALL.0));
    layers.push(markers("Collision", &closed).with("opacity", 0.4));
    layers
}

fn layer(name: &str, area: Area, gids: &[u32]) -> Element {
    let bytes = Vec::from_iter(gids.iter().flat_map(|gid| gid.to_le_bytes()));
    let mut packed = Vec::new();
    let packing = ZlibEncoder::new(&bytes[..], Compression::fast()).read_to_end(&mut packed);
    packing.expect("reading from memory cannot fail");
    let data = Element::new("data").with("encoding", "base64").with("compression", "zlib");
    let data = data.holding([BASE64_STANDARD.encode(packed)]);
    Element::new("layer").with("name", name).sized(area.width, area.height).holding([data])
}
