//! One `.tmx` map, read but not yet placed in a world.

use std::{collections::hash_map::Entry, path::PathBuf};

use rustc_hash::FxHashMap;
use tiled::{ChunkData, Layer, LayerTileData, LayerType, Map, TileLayer};

use super::{
    marks::Mark,
    properties::{Effect, flatten, named},
    tilesets::{Notes, Pictures},
    vet::MOST_TILES_IN_MAP,
};
use crate::{
    Area, Definition, Feature, Ground, LayerKey, Level, Source, Terrain, Tile, Topic, WorldError,
};

pub struct Sheet {
    pub path: PathBuf,
    /// In the map's own coordinates, written as tiles of plane 0.
    pub bounds: Area,
    pub properties: Definition,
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
#[derive(Clone, Copy)]
pub struct Setting {
    pub effect: Effect,
    /// In pixels.
    pub offset: (f32, f32),
    opacity: f32,
    visible: bool,
}

impl Sheet {
    pub fn read(map: &Map, pictures: &mut Pictures) -> Result<Self, WorldError> {
        let mut notes = Notes::new();
        let mut layers = Vec::new();
        let top =
            Setting { effect: Effect::default(), offset: (0.0, 0.0), opacity: 1.0, visible: true };
        ungroup(map.layers(), top, &mut layers, &mut notes);
        let bounds = bounds(map, &layers)?;
        let mut sheet = Self {
            path: map.source.clone(),
            bounds,
            properties: flatten(&map.properties),
            marks: Vec::new(),
            notes,
            cells: vec![SheetCell::default(); (bounds.width * bounds.height) as usize],
            layers: Vec::new(),
        };
        let mut past_fringe = false;
        for (number, (layer, setting)) in (1..).zip(layers) {
            match layer.layer_type() {
                LayerType::Tiles(tiles) => {
                    let key = layer_key(&layer, number, setting, past_fringe);
                    past_fringe |= key.level == i32::from(Level::Among);
                    // A layer that is called Collision is there for the designer's eyes only.
                    let drawn = setting.visible
                        && !Effect::of(&[&layer.name], &Definition::default()).set.is_wall();
                    let graphics =
                        sheet.read_tiles(map, &tiles, setting.effect, drawn, pictures)?;
                    sheet.layers.push((key, graphics));
                    if !setting.visible && setting.effect == Effect::default() {
                        sheet.ignore(format!(
                            "the layer {:?} is hidden, so it is not drawn",
                            layer.name
                        ));
                    }
                }
                LayerType::Objects(objects) => {
                    sheet
                        .marks
                        .extend(objects.objects().map(|object| Mark::read(map, &object, setting)));
                }
                _ => sheet.ignore(format!("the image layer {:?} is ignored", layer.name)),
            }
        }
        // An infinite map has no edge but where its art stops.
        if map.infinite() && sheet.layers.iter().any(|(_, graphics)| !graphics.is_empty()) {
            for cell in sheet.cells.iter_mut().filter(|cell| !cell.covered) {
                (cell.terrain, cell.ground) = (Terrain::WALL, Some(Ground::Void as u8));
            }
        }
        Ok(sheet)
    }

    /// Copies its tiles to `area`, which is its own size, and frees them.
    pub fn paste(&mut self, source: &mut Source, area: Area) {
        let whole =
            Effect::of(&[], &self.properties).set.without(Terrain::WALL).without(Terrain::WATER);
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

    pub fn ignore(&mut self, text: String) {
        self.notes.insert((Topic::Ignored, text));
    }

    fn read_tiles(
        &mut self,
        map: &Map,
        layer: &TileLayer,
        effect: Effect,
        drawn: bool,
        pictures: &mut Pictures,
    ) -> Result<Vec<(u32, u32)>, WorldError> {
        let mut meanings = FxHashMap::default();
        let mut graphics = Vec::new();
        for (at, tile) in tiles(layer).filter(|&(at, _)| self.bounds.contains(at)) {
            let meaning = match meanings.entry((tile.tileset_index(), tile.id())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let tileset = &map.tilesets()[tile.tileset_index()];
                    *new.insert(pictures.meaning(tileset, tile.id(), drawn, &mut self.notes)?)
                }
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
    outer: Setting,
    into: &mut Vec<(Layer<'map>, Setting)>,
    notes: &mut Notes,
) {
    for layer in layers {
        let effect = Effect::of(&[&layer.name, &layer.user_type], &flatten(&layer.properties));
        let setting = Setting {
            effect: effect.within(outer.effect),
            offset: (outer.offset.0 + layer.offset_x, outer.offset.1 + layer.offset_y),
            opacity: outer.opacity * layer.opacity,
            visible: outer.visible && layer.visible,
        };
        let unused = [
            ("offset", layer.as_tile_layer().is_some() && setting.offset != (0.0, 0.0)),
            ("parallax", (layer.parallax_x, layer.parallax_y) != (1.0, 1.0)),
            ("tint", layer.tint_color.is_some()),
            ("blend mode", layer.blend_mode != "normal"),
        ];
        for (what, _) in unused.into_iter().filter(|&(_, has)| has) {
            notes.insert((
                Topic::Ignored,
                format!("the {what} of the layer {:?} is ignored", layer.name),
            ));
        }
        match layer.as_group_layer() {
            Some(group) => ungroup(group.layers(), setting, into, notes),
            None => into.push((layer, setting)),
        }
    }
}

fn layer_key(layer: &Layer, number: u32, setting: Setting, past_fringe: bool) -> LayerKey {
    let (name, properties) = (layer.name.trim().to_lowercase(), flatten(&layer.properties));
    let over = ["over", "above", "foreground"].iter().any(|start| name.starts_with(start));
    let level = named(&properties, "level", Level::from_str_name).unwrap_or(match name.as_str() {
        "fringe" => Level::Among,
        _ if setting.effect.set.has(Terrain::UNDER_ROOF) => Level::Roof,
        _ if past_fringe || over && number > 1 => Level::Above,
        _ => Level::Below,
    });
    let given = u32::try_from(properties.number("number")).ok().filter(|&number| number > 0);
    let transparency = (100.0 - 100.0 * setting.opacity).round().clamp(0.0, 100.0) as u32;
    LayerKey { level: level.into(), number: given.unwrap_or(number), transparency }
}

/// A finite map's stated size, or the least that holds an infinite map's tiles.
fn bounds(map: &Map, layers: &[(Layer, Setting)]) -> Result<Area, WorldError> {
    if !map.infinite() {
        return Ok(Area::new(Tile::default(), map.width as i32, map.height as i32));
    }
    let layers = Vec::from_iter(layers.iter().filter_map(|(layer, _)| layer.as_tile_layer()));
    let spots = layers.iter().flat_map(tiles).map(|(at, _)| [at.x, at.y, -at.x, -at.y]);
    let Some([left, top, right, bottom]) =
        spots.reduce(|a, b| std::array::from_fn(|i| a[i].min(b[i])))
    else {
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
fn tiles<'a>(layer: &'a TileLayer) -> impl Iterator<Item = (Tile, LayerTileData)> + 'a {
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
    pieces
        .into_iter()
        .flat_map(Area::tiles)
        .filter_map(|at| Some((at, *layer.get_tile(at.x, at.y)?)))
}
