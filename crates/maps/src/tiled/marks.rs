//! The objects of a map: what each is for, and which tiles it covers.

use super::{
    properties::{Effect, is_obstacle, truth},
    warps,
};
use pampa_world::{Area, Definition, Terrain};

/// What a name is given in the settings to say that it means nothing, and need not be reported.
pub const NOTHING: &str = "nothing";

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
    /// A place for teleports to lead to, a mere picture, or what the settings say means nothing.
    Landmark,
    /// Pampa has no use for it, unless a teleport leads to it.
    Unknown,
}

pub struct Mark {
    /// `None` for one that is no object of the map's. Before Tiled 0.11, each object has 0.
    pub id: Option<u32>,
    pub role: Role,
    /// As the map has it.
    pub class: String,
    pub name: String,
    pub layer: String,
    /// In the map's own coordinates.
    pub parts: Vec<Area>,
    /// Whether it has no size and no place, which to the Mana World means the whole map.
    pub anywhere: bool,
    pub effect: Effect,
    pub properties: Definition,
}

/// What an object is, besides its words.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Point,
    Shape,
    Tile,
}

impl Mark {
    /// One that a game's conventions make of a layer or a file.
    pub fn made(role: Role, name: &str, parts: Vec<Area>, properties: Definition) -> Self {
        let (name, (id, class, layer, anywhere, effect)) = (name.into(), Default::default());
        Self { id, role, class, name, layer, parts, anywhere, effect, properties }
    }

    /// Gives it its role. `word` is Pampa's for its class, or for its layer if it has no class.
    pub fn classify(mut self, word: &str, form: Form) -> Self {
        let says_more = self.properties.0.keys().any(|key| !is_obstacle(key));
        warps::translate(&mut self.properties);
        let (properties, name) = (&self.properties, self.name.to_lowercase());
        let obstructs = self.effect.blocks() || self.effect.set.has(Terrain::WATER);
        let is_start =
            role_of(&name) == Some(Role::Start) || ["spawn point", "spawnpoint"].contains(&&*name);
        self.role = match role_of(word) {
            _ if word == NOTHING => Role::Landmark,
            None | Some(Role::Door) if warps::is_warp(properties) => Role::Teleport,
            Some(role) => role,
            None if obstructs && (!says_more || form == Form::Tile) => Role::Obstacle,
            None if ["", "area"].contains(&word) && is_start => Role::Start,
            None if truth(properties, "start") == Some(true) => Role::Landmark,
            None if self.effect.set != Terrain::OPEN || obstructs => Role::Zone,
            None if !word.is_empty() => Role::Unknown,
            None if form == Form::Tile => Role::Landmark,
            None if form == Form::Shape && says_more => Role::Zone,
            None => Role::Unknown,
        };
        self
    }

    /// As `object 4 (warp Gate)`.
    pub fn describe(&self) -> String {
        let words = [self.class.to_lowercase(), self.name.clone()].join(" ");
        match self.id {
            None | Some(0) => words.trim().into(),
            Some(id) => format!("object {id} ({})", words.trim()).replace(" ()", ""),
        }
    }

    /// What it is counted under.
    pub fn label(&self) -> &str {
        [&self.class, &self.layer].into_iter().find(|it| !it.is_empty()).unwrap_or(&self.name)
    }
}

pub fn role_of(class: &str) -> Option<Role> {
    Some(match class {
        "zone" => Role::Zone,
        "start" | "player_start" | "player start" => Role::Start,
        "city" => Role::City,
        "teleport" | "warp" | "portal" => Role::Teleport,
        "spawn" | "creature" | "npc" => Role::Spawn,
        "item" => Role::Item,
        "door" | "fixture" => Role::Door,
        "scenery" => Role::Scenery,
        "warp_dest" => Role::Landmark,
        _ => return None,
    })
}
