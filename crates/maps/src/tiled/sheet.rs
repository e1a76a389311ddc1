//! One `.tmx` map, as it is read and then placed in a world.

use std::{collections::hash_map::Entry, path::PathBuf};

use rustc_hash::FxHashMap;
use tiled::{ChunkData, Layer, LayerTile, LayerType, Map, TileLayer};

use super::{
    marks::Mark,
    properties::{Effect, flatten, named},
    tilesets::{Notes, Pictures},
    validate::MOST_TILES_IN_MAP,
};
use crate::{Result, WorldError, files};
use pampa_world::{
    Area, Definition, Feature, Ground, LayerKey, Level, Source, SourceMap, Terrain, Tile,
};

pub struct Sheet {
    pub path: PathBuf,
    /// In the map's own coordinates, written as tiles of plane 0.
    pub bounds: Area,
    /// Where it lies. At first that is `bounds`.
    pub map: SourceMap,
    pub marks: Vec<Mark>,
    pub notes: Notes,
    cells: Vec<SheetCell>,
    /// Each layer's graphics, with the index of their cell.
    layers: Vec<(LayerKey, Vec<(u32, u32)>)>,
}

#[derive(Clone, Copy, Default)]
struct SheetCell {
    terrain: Terrain,
    trigger: u16,
    ground: Option<u8>,
    feature: u8,
    covered: bool,
}

/// A layer with what it inherits from the groups that it is in.
#[derive(Clone, Copy, Default)]
struct Inherited {
    effect: Effect,
    /// In pixels.
    offset: (f32, f32),
    opacity: f32,
    visible: bool,
}

impl Sheet {
    pub fn read(map: &Map, pictures: &mut Pictures) -> Result<Self> {
        let mut notes = Notes::default();
        let mut layers = Vec::new();
        let top = Inherited { opacity: 1.0, visible: true, ..Inherited::default() };
        ungroup(map.layers(), top, &mut layers, &mut notes);
        let bounds = bounds(map, &layers)?;
        let (key, properties) = (files::stem(&map.source), flatten(&map.properties));
        let mut sheet = Self {
            path: map.source.clone(),
            bounds,
            map: SourceMap { key, area: bounds, first: [0, 0], properties },
            marks: Vec::new(),
            notes: Notes::default(),
            cells: vec![SheetCell::default(); (bounds.width * bounds.height) as usize],
            layers: Vec::new(),
        };
        let mut past_fringe = false;
        for (number, (layer, inherited)) in (1..).zip(layers) {
            let (name, Inherited { effect, offset, visible, .. }) = (&layer.name, inherited);
            match layer.layer_type() {
                LayerType::Tiles(tiles) => {
                    let key = layer_key(&layer, number, inherited, past_fringe);
                    past_fringe |= key.level == i32::from(Level::Among);
                    // A layer that is called Collision is there for the designer's eyes only.
                    let is_collision = Effect::of(&[name], &Definition::default()).set.is_wall();
                    let drawn = visible && !is_collision;
                    let graphics = sheet.read_tiles(&tiles, effect, drawn, pictures)?;
                    sheet.layers.push((key, graphics));
                    if !visible && effect == Effect::default() {
                        notes.ignore(format!("the layer {name:?} is hidden, so it is not drawn"));
                    }
                }
                LayerType::Objects(all) => {
                    sheet.marks.extend(all.objects().map(|it| Mark::read(map, &it, effect, offset)))
                }
                _ => notes.ignore(format!("the image layer {name:?} is ignored")),
            }
        }
        // An infinite map has no edge but where its art stops.
        if map.infinite() && sheet.layers.iter().any(|(_, graphics)| !graphics.is_empty()) {
            for cell in sheet.cells.iter_mut().filter(|cell| !cell.covered) {
                (cell.terrain, cell.ground) = (Terrain::WALL, Some(Ground::Void as u8));
            }
        }
        notes.0.append(&mut pictures.notes.0);
        Ok(Self { notes, ..sheet })
    }

    /// Where an area in its own coordinates lies in the world.
    pub fn placed(&self, area: Area) -> Area {
        let (at, first) = (area.corner, self.bounds.corner);
        Area { corner: self.map.area.corner.offset(at.x - first.x, at.y - first.y), ..area }
    }

    /// Copies its tiles to where it lies, and frees them.
    pub fn paste(&mut self, source: &mut Source) {
        let SourceMap { area, ref properties, .. } = self.map;
        let whole = Effect::of(&[], properties).set.without(Terrain::WALL).without(Terrain::WATER);
        for (tile, cell) in area.tiles().zip(std::mem::take(&mut self.cells)) {
            let ground = cell.ground.and_then(|ground| Ground::try_from(i32::from(ground)).ok());
            let feature = Feature::try_from(i32::from(cell.feature)).unwrap_or_default();
            source.paint(tile, cell.terrain.with(whole), ground.unwrap_or(Ground::Grass), feature);
            if cell.trigger != 0 {
                source.set_trigger(tile, cell.trigger);
            }
        }
        for (key, graphics) in std::mem::take(&mut self.layers) {
            for (index, graphic) in graphics {
                let tile = area.corner.offset(index as i32 % area.width, index as i32 / area.width);
                source.set_graphic(tile, key, graphic);
            }
        }
    }

    fn read_tiles(
        &mut self,
        layer: &TileLayer,
        effect: Effect,
        drawn: bool,
        pictures: &mut Pictures,
    ) -> Result<Vec<(u32, u32)>> {
        let mut meanings = FxHashMap::default();
        let mut graphics = Vec::new();
        for (at, tile) in tiles(layer).filter(|&(at, _)| self.bounds.contains(at)) {
            let meaning = match meanings.entry((tile.tileset_index(), tile.id())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(pictures.meaning(&tile, drawn)?),
            };
            let Area { corner, width, .. } = self.bounds;
            let index = ((at.y - corner.y) * width + at.x - corner.x) as u32;
            let cell = &mut self.cells[index as usize];
            cell.covered = true;
            cell.terrain = meaning.effect.within(effect).apply(cell.terrain);
            cell.ground = meaning.ground.map(|ground| ground as u8).or(cell.ground);
            cell.feature = meaning.feature.map_or(cell.feature, |feature| feature as u8);
            if meaning.trigger != 0 {
                cell.trigger = meaning.trigger;
            }
            if meaning.graphic != 0 {
                let [h, v, d] = [tile.flip_h, tile.flip_v, tile.flip_d].map(u32::from);
                graphics.push((index, meaning.graphic | h << 31 | v << 30 | d << 29));
            }
        }
        Ok(graphics)
    }
}

fn ungroup<'map>(
    layers: impl Iterator<Item = Layer<'map>>,
    outer: Inherited,
    into: &mut Vec<(Layer<'map>, Inherited)>,
    notes: &mut Notes,
) {
    for layer in layers {
        let effect = Effect::of(&[&layer.name, &layer.user_type], &flatten(&layer.properties));
        let inherited = Inherited {
            effect: effect.within(outer.effect),
            offset: (outer.offset.0 + layer.offset_x, outer.offset.1 + layer.offset_y),
            opacity: outer.opacity * layer.opacity,
            visible: outer.visible && layer.visible,
        };
        let unused = [
            ("offset", layer.as_tile_layer().is_some() && inherited.offset != (0.0, 0.0)),
            ("parallax", (layer.parallax_x, layer.parallax_y) != (1.0, 1.0)),
            ("tint", layer.tint_color.is_some()),
            ("blend mode", layer.blend_mode != "normal"),
        ];
        for (what, _) in unused.into_iter().filter(|&(_, has)| has) {
            notes.ignore(format!("the {what} of the layer {:?} is ignored", layer.name));
        }
        match layer.as_group_layer() {
            Some(group) => ungroup(group.layers(), inherited, into, notes),
            None => into.push((layer, inherited)),
        }
    }
}

fn layer_key(layer: &Layer, number: u32, inherited: Inherited, past_fringe: bool) -> LayerKey {
    let (name, properties) = (layer.name.trim().to_lowercase(), flatten(&layer.properties));
    let over = ["over", "above", "foreground"].iter().any(|start| name.starts_with(start));
    let level = named(&properties, "level", Level::from_str_name).unwrap_or(match name.as_str() {
        "fringe" => Level::Among,
        _ if inherited.effect.set.has(Terrain::UNDER_ROOF) => Level::Roof,
        _ if past_fringe || over && number > 1 => Level::Above,
        _ => Level::Below,
    });
    let given = u32::try_from(properties.number("number")).ok().filter(|&number| number > 0);
    let transparency = (100.0 - 100.0 * inherited.opacity).round().clamp(0.0, 100.0) as u32;
    LayerKey { level: level.into(), number: given.unwrap_or(number), transparency }
}

/// A finite map's stated size, or the least that holds an infinite map's tiles.
fn bounds(map: &Map, layers: &[(Layer, Inherited)]) -> Result<Area> {
    if !map.infinite() {
        return Ok(Area::new(Tile::default(), map.width as i32, map.height as i32));
    }
    let layers = Vec::from_iter(layers.iter().filter_map(|(layer, _)| layer.as_tile_layer()));
    let spots = layers.iter().flat_map(tiles).map(|(at, _)| [at.x, at.y, -at.x, -at.y]);
    let least = spots.reduce(|a, b| std::array::from_fn(|i| a[i].min(b[i])));
    let Some([left, top, right, bottom]) = least else {
        return Err(WorldError::unusable(&map.source, "it has no tiles"));
    };
    let (width, height) = (1 - right - left, 1 - bottom - top);
    if width as u64 * height as u64 > MOST_TILES_IN_MAP {
        let cause =
            format!("its tiles spread over {width}x{height}, and the limit is {MOST_TILES_IN_MAP}");
        return Err(WorldError::too_large(&map.source, cause));
    }
    Ok(Area::new(Tile::new(0, left, top), width, height))
}

/// The tiles of a layer that are not empty.
fn tiles<'a>(layer: &'a TileLayer) -> impl Iterator<Item = (Tile, LayerTile<'a>)> {
    let (width, height) = (ChunkData::WIDTH as i32, ChunkData::HEIGHT as i32);
    let pieces: Vec<Area> = match layer {
        TileLayer::Finite(all) => {
            vec![Area::new(Tile::default(), all.width() as i32, all.height() as i32)]
        }
        TileLayer::Infinite(all) => {
            let chunk = |((x, y), _)| Area::new(Tile::new(0, x * width, y * height), width, height);
            all.chunk_data().map(chunk).collect()
        }
    };
    let places = pieces.into_iter().flat_map(Area::tiles);
    places.filter_map(|at| Some((at, layer.get_tile(at.x, at.y)?)))
}
