//! A map's layers: what each one means, and where it is drawn.

use tiled::{ChunkData, Layer, LayerTile, Map, TileLayer};

use super::{
    pictures::Notes,
    properties::{Effect, FLAGS, named},
    validate::MOST_TILES_IN_MAP,
    vocabulary::Vocabulary,
};
use crate::{Result, WorldError, words::words};
use pampa_world::{Area, Definition, LayerKey, Level, Terrain, Tile};

/// The first words of the names of layers that are plainly there to be drawn.
const DRAWN: [&str; 5] = ["ground", "floor", "background", "fringe", "below"];
const BLOCKING: [&str; 4] = ["wall", "obstacle", "block", "solid"];
const OVER: [&str; 3] = ["over", "above", "foreground"];

/// A layer that is no group, with what it inherits from the groups that it is in.
pub struct Flat<'map> {
    pub layer: Layer<'map>,
    /// Pampa's word for it, if the settings give one for it or a group, or else its class.
    pub word: String,
    pub properties: Definition,
    pub effect: Effect,
    /// In pixels.
    pub offset: [f64; 2],
    pub visible: bool,
    pub key: LayerKey,
    opacity: f32,
}

pub fn flatten<'map>(
    map: &'map Map,
    vocabulary: &Vocabulary,
    notes: &mut Notes,
) -> Vec<Flat<'map>> {
    let mut all = Vec::new();
    ungroup(map.layers(), None, vocabulary, &mut all, notes);
    let mut past_fringe = false;
    for (number, flat) in (1..).zip(&mut all) {
        let level = flat.named_level().unwrap_or(match flat.name().as_str() {
            _ if flat.effect.set.has(Terrain::UNDER_ROOF) => Level::Roof,
            _ if past_fringe || flat.is_over() && number > 1 => Level::Above,
            _ => Level::Below,
        });
        // WorkAdventure draws characters where its `floorLayer` is.
        past_fringe |= level == Level::Among && flat.layer.as_tile_layer().is_some()
            || flat.name() == "floorlayer";
        let given =
            u32::try_from(flat.properties.number("number")).ok().filter(|&number| number > 0);
        let transparency = (100.0 - 100.0 * flat.opacity).round().clamp(0.0, 100.0) as u32;
        flat.key = LayerKey { level: level.into(), number: given.unwrap_or(number), transparency };
    }
    all
}

impl Flat<'_> {
    /// In lower case.
    pub fn name(&self) -> String {
        self.layer.name.trim().to_lowercase()
    }

    /// A layer that is called just Collision is there for the designer's eyes only.
    pub fn is_drawn(&self) -> bool {
        self.visible && !FLAGS[0].1.contains(&self.name().as_str())
    }

    /// Whether its name or properties say what it is for.
    pub fn is_understood(&self) -> bool {
        let words = words(&self.layer.name);
        let may_block = words.iter().any(|word| BLOCKING.iter().any(|it| word.starts_with(it)));
        let is_plain = self.is_over() || words.first().is_some_and(|it| DRAWN.contains(&&**it));
        self.effect != Effect::default()
            || !self.word.is_empty() && self.word != self.layer.user_type.trim().to_lowercase()
            || self.named_level().is_some()
            || is_plain && !may_block
    }

    fn named_level(&self) -> Option<Level> {
        let by_name = (self.name() == "fringe").then_some(Level::Among);
        named(&self.properties, "level", Level::from_str_name).or(by_name)
    }

    fn is_over(&self) -> bool {
        OVER.iter().any(|start| self.name().starts_with(start))
            || self.name().contains("over-player")
    }
}

fn ungroup<'map>(
    layers: impl Iterator<Item = Layer<'map>>,
    outer: Option<&Flat>,
    vocabulary: &Vocabulary,
    into: &mut Vec<Flat<'map>>,
    notes: &mut Notes,
) {
    for layer in layers {
        let (given, class) = (vocabulary.layer(&layer.name), vocabulary.class(&layer.user_type));
        let properties = vocabulary.properties(&layer.user_type, [&layer.properties]);
        let mut flat = Flat {
            effect: Effect::of(&[given.unwrap_or(&layer.name), &class], &properties),
            word: given.map_or(class, String::from),
            offset: [layer.offset_x, layer.offset_y].map(f64::from),
            visible: layer.visible,
            opacity: layer.opacity,
            key: LayerKey { level: 0, number: 0, transparency: 0 },
            properties,
            layer,
        };
        if let Some(outer) = outer {
            for (key, value) in outer.properties.0.iter().filter(|it| it.0 != "number") {
                flat.properties.0.entry(key.clone()).or_insert(value.clone());
            }
            flat.effect = flat.effect.within(outer.effect);
            flat.offset = [0, 1].map(|axis| flat.offset[axis] + outer.offset[axis]);
            (flat.visible, flat.opacity) =
                (flat.visible && outer.visible, flat.opacity * outer.opacity);
            flat.word = if flat.word.is_empty() { outer.word.clone() } else { flat.word };
        }
        let unused = [
            ("offset", layer.as_tile_layer().is_some() && flat.offset != [0.0; 2]),
            ("parallax", (layer.parallax_x, layer.parallax_y) != (1.0, 1.0)),
            ("tint", layer.tint_color.is_some()),
            ("blend mode", layer.blend_mode != "normal"),
        ];
        for (what, _) in unused.into_iter().filter(|&(_, has)| has) {
            notes.ignore(format!("the {what} of the layer {:?} is ignored", layer.name));
        }
        match layer.as_group_layer() {
            Some(group) => ungroup(group.layers(), Some(&flat), vocabulary, into, notes),
            None => into.push(flat),
        }
    }
}

/// Whether it holds rules for Tiled's automapping, and is no place.
pub fn is_rule(map: &Map) -> bool {
    let has = |start| {
        map.layers().any(|it| it.name.to_lowercase().starts_with(start) && it.name.contains('_'))
    };
    has("input") && has("output")
}

/// A finite map's stated size, or the least that holds an infinite map's tiles.
pub fn bounds(map: &Map, layers: &[Flat]) -> Result<Area> {
    if !map.infinite() {
        return Ok(Area::new(Tile::default(), map.width as i32, map.height as i32));
    }
    let layers = Vec::from_iter(layers.iter().filter_map(|flat| flat.layer.as_tile_layer()));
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
pub fn tiles<'a>(layer: &TileLayer<'a>) -> impl Iterator<Item = (Tile, LayerTile<'a>)> {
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
