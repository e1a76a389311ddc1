//! What only clients need of a world: how its tiles look.

use std::collections::BTreeMap;

use bytes::Bytes;
use pampa_proto::region::{Feature, Ground, Layer, Scenery};
use serde::{Deserialize, Serialize};

/// The bits of a layer's entry that flip its graphic.
pub const FLIPS: u32 = 0xe000_0000;

/// How one region looks. `ground` and `features` have a byte for each tile, row by row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionArt {
    pub ground: Vec<u8>,
    pub features: Vec<u8>,
    /// In the order of drawing. None is empty.
    pub layers: Vec<Layer>,
    pub scenery: Vec<Scenery>,
}

/// What tells one of a region's layers from the others, in the order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LayerKey {
    /// A [`crate::Level`].
    pub level: i32,
    pub number: u32,
    pub transparency: u32,
}

/// A world's own pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    /// In pixels.
    pub tile_size: [u32; 2],
    pub graphics: BTreeMap<u32, Graphic>,
    /// The frames of each graphic that moves: a graphic, and its time in milliseconds.
    // These are left out when empty, as the atlas is a part of the world's version.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub animations: BTreeMap<u32, Vec<[u32; 2]>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub figures: Figures,
    /// Image files, by the names that the graphics give.
    #[serde(skip)]
    pub images: BTreeMap<String, Bytes>,
}

/// A rectangle of an image, drawn `left` and `top` pixels from its tile's top left corner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graphic {
    pub image: String,
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    pub left: i32,
    pub top: i32,
    /// The width and height that it is drawn at, if those are not its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<[u32; 2]>,
}

/// What characters and creatures are put together from, by the numbers that definitions give.
pub type Figures = BTreeMap<FigurePart, BTreeMap<u32, Figure>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigurePart {
    Body,
    Head,
    Helmet,
    Weapon,
    Shield,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// Facing north, east, south and west.
    pub graphics: [u32; 4],
    /// In pixels: how far a body moves the head, or how far a helmet is from the head.
    #[serde(default)]
    pub offset: [i32; 2],
}

impl RegionArt {
    pub fn look(&self, index: usize) -> (Ground, Feature) {
        let ground = Ground::try_from(i32::from(self.ground[index])).unwrap_or_default();
        (ground, Feature::try_from(i32::from(self.features[index])).unwrap_or_default())
    }

    pub(crate) fn set_graphic(&mut self, key: LayerKey, index: usize, graphic: u32) {
        let at = self.layers.binary_search_by_key(&key, LayerKey::of).unwrap_or_else(|at| {
            let LayerKey { level, number, transparency } = key;
            let graphics = vec![0; self.ground.len()];
            self.layers.insert(at, Layer { level, number, transparency, graphics });
            at
        });
        self.layers[at].graphics[index] = graphic;
    }
}

impl LayerKey {
    pub fn of(layer: &Layer) -> Self {
        Self { level: layer.level, number: layer.number, transparency: layer.transparency }
    }
}
