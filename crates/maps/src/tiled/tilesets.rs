//! What a tile of a tileset means, where it is used on a layer or as an object.

use tiled::{
    LayerTile, Map, Object, ObjectAlignment, ObjectShape, TileData, TileRenderSize, Tileset,
};

use super::{
    marks::{NOTHING, Role, role_of},
    pictures::{Pictures, Pose, flips},
    properties::{Effect, named, truth},
    shape::{Patch, Point, Shape, turned},
    tally::{Heading, Tally},
    vocabulary::Vocabulary,
    warps::is_warp,
};
use crate::Result;
use pampa_world::{Area, Definition, FLIPS, Feature, Ground, Terrain, Tile};

/// How far from its cell the shapes of a tile count.
const REACH: Area = Area::new(Tile::new(0, -64, -64), 129, 129);

#[derive(Default)]
pub struct Meaning {
    pub effect: Effect,
    pub trigger: u16,
    pub ground: Option<Ground>,
    pub feature: Option<Feature>,
    /// Its properties, if it is a teleport.
    pub exit: Option<Definition>,
    /// What its collision shapes do, round the tile 0, 0. `None` if it has none.
    pub patches: Option<Vec<Patch>>,
    /// With its flips. 0 for a tile that is not drawn.
    pub graphic: u32,
    class: String,
    shape_classes: Vec<String>,
    properties: Definition,
}

/// One tile of a tileset.
pub struct UsedTile<'a> {
    pub set: &'a Tileset,
    pub id: u32,
    /// Horizontal, vertical and diagonal.
    pub flips: [bool; 3],
}

impl<'a> UsedTile<'a> {
    pub fn on_layer(tile: &LayerTile<'a>) -> Self {
        Self {
            set: tile.get_tileset(),
            id: tile.id(),
            flips: [tile.flip_h, tile.flip_v, tile.flip_d],
        }
    }

    /// Its width and height in pixels.
    pub fn size(&self, pictures: &mut Pictures) -> Result<Point> {
        let size = match self.set.get_tile(self.id).and_then(|tile| tile.image_rect) {
            Some(rect) if rect.width > 0 => Some([rect.width, rect.height].map(f64::from)),
            Some(_) => {
                pictures.cut(self.set, self.id)?.map(|(_, [.., w, h])| [w, h].map(f64::from))
            }
            None => None,
        };
        Ok(size
            .unwrap_or([self.set.tile_width, self.set.tile_height].map(f64::from))
            .map(|it| it.max(1.0)))
    }

    /// On a layer, a tile stands on its cell's bottom left corner.
    pub fn pose_on_layer(&self, map: &Map, mut size: Point) -> impl Fn(Point) -> Point {
        let grid = [map.tile_width, map.tile_height].map(f64::from);
        match self.set.tile_render_size {
            TileRenderSize::Grid => size = grid,
            TileRenderSize::Tile if self.flips[2] => size.reverse(),
            TileRenderSize::Tile => {}
        }
        let corner =
            [f64::from(self.set.offset_x), grid[1] - size[1] + f64::from(self.set.offset_y)];
        move |point| {
            [0, 1].map(|axis| (corner[axis] + self.flipped(point)[axis] * size[axis]) / grid[axis])
        }
    }

    /// In the map's pixels, if it is turned by `degrees`.
    pub fn pose_as(
        &self,
        object: &Object,
        degrees: f64,
        own: Point,
    ) -> impl Fn(Point) -> Point + use<'_, 'a> {
        use ObjectAlignment::{Bottom, BottomRight, Center, Left, Right, Top, TopLeft, TopRight};
        let size = match object.shape {
            ObjectShape::Rect { width, height } if width * height > 0.0 => {
                [width, height].map(f64::from)
            }
            _ => own,
        };
        let anchor = match self.set.object_alignment {
            TopLeft => [0.0, 0.0],
            Top => [0.5, 0.0],
            TopRight => [1.0, 0.0],
            Left => [0.0, 0.5],
            Center => [0.5, 0.5],
            Right => [1.0, 0.5],
            Bottom => [0.5, 1.0],
            BottomRight => [1.0, 1.0],
            _ => [0.0, 1.0],
        };
        let offset = [self.set.offset_x, self.set.offset_y].map(f64::from);
        let origin = [object.x, object.y].map(f64::from);
        move |point| {
            let from_anchor =
                |axis: usize| self.flipped(point)[axis] - anchor[axis] + offset[axis] / own[axis];
            turned([0, 1].map(|axis| from_anchor(axis) * size[axis]), degrees, origin)
        }
    }

    fn flipped(&self, [x, y]: Point) -> Point {
        let point = if self.flips[2] { [y, x] } else { [x, y] };
        [0, 1].map(|axis| if self.flips[axis] { 1.0 - point[axis] } else { point[axis] })
    }

    /// All but its graphic. `size` is its own.
    pub fn meaning(&self, vocabulary: &Vocabulary, size: Point, pose: Pose) -> Meaning {
        let (tile, blank) = (self.set.get_tile(self.id), TileData::default());
        let tile = tile.as_deref().unwrap_or(&blank);
        let (class, own) = (
            vocabulary.class(&tile.user_type),
            vocabulary.properties(&tile.user_type, [&tile.properties]),
        );
        let shared = vocabulary.properties(&self.set.user_type, [&self.set.properties]);
        let effect = Effect::of(&[&class], &own)
            .within(Effect::of(&[&vocabulary.class(&self.set.user_type)], &shared));
        let shapes = tile.collision.as_ref().map(|layer| layer.object_data());
        let shapes = shapes.filter(|all| !all.is_empty() && !effect.denied.is_wall());
        let patches = |object: &tiled::ObjectData| {
            let properties = vocabulary.properties(&object.user_type, [&object.properties]);
            let class = vocabulary.class(&object.user_type);
            let is_sensor =
                ["sensor", "issensor"].iter().any(|key| truth(&properties, key) == Some(true));
            let effect = match Effect::of(&[&class], &properties) {
                silent if silent == Effect::default() && class != NOTHING && !is_sensor => {
                    Effect { set: Terrain::WALL, ..silent }
                }
                effect => effect,
            };
            Shape::of(object).map(|[x, y]| pose([x / size[0], y / size[1]])).patches(effect, REACH)
        };
        Meaning {
            effect,
            trigger: u16::try_from(own.number("trigger")).unwrap_or(0),
            ground: named(&own, "ground", Ground::from_str_name),
            feature: named(&own, "feature", Feature::from_str_name),
            exit: (role_of(&class) == Some(Role::Teleport) || is_warp(&own)).then(|| own.clone()),
            shape_classes: shapes
                .into_iter()
                .flatten()
                .map(|it| it.user_type.trim().into())
                .collect(),
            patches: shapes.map(|all| all.iter().flat_map(patches).collect()),
            graphic: 0,
            class: tile.user_type.trim().into(),
            properties: Definition(shared.0.into_iter().chain(own.0).collect()),
        }
    }

    /// Reads its picture, unless that is only for the editor.
    pub fn graphic(&self, meaning: &Meaning, pictures: &mut Pictures, pose: Pose) -> Result<u32> {
        Ok(match meaning.properties.number("graphic") as u32 & !FLIPS {
            _ if truth(&meaning.properties, "marker") == Some(true) => return Ok(0),
            0 => pictures.add(self.set, self.id, pose)?,
            given => given,
        } | flips(pose))
    }
}

impl Meaning {
    /// Whether it is more than a picture.
    pub fn matters(&self) -> bool {
        self.effect != Effect::default()
            || self.trigger != 0
            || self.ground.is_some()
            || self.feature.is_some()
            || self.exit.is_some()
            || self.patches.is_some()
    }

    /// For a tile that is used `count` times on layers.
    pub fn add_to(&self, tally: &mut Tally, vocabulary: &Vocabulary, count: usize) {
        let class = vocabulary.class(&self.class);
        let is_known = class == NOTHING
            || self.exit.is_some()
            || Effect::of(&[&class], &vocabulary.properties(&self.class, [])) != Effect::default();
        tally.add(if is_known { Heading::Class } else { Heading::UnusedClass }, &self.class, count);
        tally.add_properties(&self.properties, count);
    }

    pub fn add_shapes_to(&self, tally: &mut Tally, set: &Tileset, count: usize) {
        for class in self.shape_classes.iter().filter(|it| !it.is_empty()) {
            tally.add(Heading::Class, &format!("{class} as a collision shape"), count);
        }
        match &self.patches {
            Some(none) if none.is_empty() => {
                tally.add(Heading::UnusedShape, &format!("the tileset {}", set.name), count)
            }
            Some(_) => tally.add(Heading::Other, "tiles with collision shapes", count),
            None => {}
        }
    }
}
