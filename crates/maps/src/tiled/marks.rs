//! The objects of a `.tmx` map: what each is for, and which tiles it covers.

use tiled::{Map, Object, ObjectShape};

use super::properties::{Effect, flatten, is_obstacle};
use pampa_world::{Area, Definition, Terrain, Tile};

/// Beyond any map, and small enough to add to without overflow.
const FAR: f32 = (1 << 25) as f32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Walls or water.
    Obstacle,
    Zone,
    Start,
    City,
    Teleport,
    Spawn,
    Item,
    Door,
    Scenery,
    /// It has no class and no properties, but a teleport may lead to it.
    Unmarked,
    /// With the reason.
    Ignored(&'static str),
}

pub struct Mark {
    pub id: u32,
    pub role: Role,
    pub class: String,
    pub name: String,
    /// In the map's own coordinates. It has at least one tile.
    pub area: Area,
    /// Whether it has no size and no place, which to the Mana World means the whole map.
    pub anywhere: bool,
    pub effect: Effect,
    pub properties: Definition,
}

impl Mark {
    /// `outer` and `offset`, in pixels, are those of the object's layer.
    pub fn read(map: &Map, object: &Object, outer: Effect, offset: (f32, f32)) -> Self {
        let tile = object.get_tile().and_then(|tile| tile.get_tile());
        let mut properties =
            tile.as_ref().map(|tile| flatten(&tile.properties)).unwrap_or_default();
        properties.0.extend(flatten(&object.properties).0);
        let classes = [Some(&object.user_type), tile.as_ref().map(|tile| &tile.user_type)];
        let class = classes.into_iter().flatten().find(|class| !class.is_empty());
        let class = class.map_or(String::new(), |class| class.trim().to_lowercase());
        let name = object.name.trim().to_owned();
        let effect = Effect::of(&[&class], &properties).within(outer);

        let size = match object.shape {
            _ if object.rotation % 360.0 != 0.0 => None,
            ObjectShape::Rect { width, height } => Some((width, height)),
            ObjectShape::Point(..) => Some((0.0, 0.0)),
            _ => None,
        };
        let (width, height) = size.unwrap_or_default();
        // A tile object is placed by its foot.
        let is_tile = object.tile_data().is_some();
        let top = if is_tile { object.y - height } else { object.y };
        let (x, columns) = span(object.x + offset.0, width, map.tile_width);
        let (y, rows) = span(top + offset.1, height, map.tile_height);

        let obstructs = effect.set.0 & Terrain::WALL.with(Terrain::WATER).0 != 0;
        let says_more = properties.0.keys().any(|key| !is_obstacle(key));
        let named_start = role_of(&name.to_lowercase()) == Some(Role::Start);
        let role = match role_of(&class) {
            _ if size.is_none() => Role::Ignored("it is not a point or an upright rectangle"),
            Some(role) => role,
            None if obstructs && !says_more => Role::Obstacle,
            None if class.is_empty() && named_start => Role::Start,
            None if effect.set != Terrain::OPEN => Role::Zone,
            None if !class.is_empty() || is_tile => {
                Role::Ignored("it is of no class that Pampa knows")
            }
            None if width > 0.0 && says_more => Role::Zone,
            None => Role::Unmarked,
        };
        let point = matches!(object.shape, ObjectShape::Point(..));
        Self {
            id: object.id(),
            role,
            class,
            name,
            area: Area::new(Tile::new(0, x, y), columns, rows),
            anywhere: !point && [object.x, object.y, width, height] == [0.0; 4],
            effect,
            properties,
        }
    }
}

fn role_of(class: &str) -> Option<Role> {
    Some(match class {
        "zone" => Role::Zone,
        "start" | "player_start" | "player start" => Role::Start,
        "city" => Role::City,
        "teleport" | "warp" | "portal" => Role::Teleport,
        "spawn" | "creature" | "npc" => Role::Spawn,
        "item" => Role::Item,
        "door" | "fixture" => Role::Door,
        "scenery" => Role::Scenery,
        _ => return None,
    })
}

/// The first and the number of the tiles whose middles lie in a span of pixels, or else the tile
/// that holds the span's own middle.
fn span(from: f32, length: f32, tile: u32) -> (i32, i32) {
    let [from, to] = [from, from + length].map(|pixels| (pixels / tile as f32).clamp(-FAR, FAR));
    let (first, end) = ((from - 0.5).ceil() as i32, (to - 0.5).ceil() as i32);
    if end > first { (first, end - first) } else { (((from + to) / 2.0).floor() as i32, 1) }
}
