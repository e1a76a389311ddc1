//! Where the player's character will stand once its unanswered commands have run.

use std::{collections::VecDeque, fmt, sync::Arc};

use pampa_proto::client::command::Action;
use pampa_world::{Direction, EntityId, Kind, Terrain, Tile, Way};
use rustc_hash::FxHashMap;

use crate::entity::Entity;

/// A tile, and the way that one faces on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pose {
    pub tile: Tile,
    pub heading: Direction,
}

/// What the static world says of each tile, and whether water can be entered.
#[derive(Clone)]
pub struct Map {
    pub terrain: Arc<dyn Fn(Tile) -> Terrain + Send + Sync>,
    pub sails: bool,
}

impl Map {
    pub fn new(terrain: impl Fn(Tile) -> Terrain + Send + Sync + 'static) -> Self {
        Self { terrain: Arc::new(terrain), sails: false }
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Map").field("sails", &self.sails).finish_non_exhaustive()
    }
}

/// What a guess takes from the view.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub entities: &'a FxHashMap<EntityId, Entity>,
    pub diagonals: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Prediction {
    pub map: Map,
    confirmed: Option<Pose>,
    /// Each unanswered command, and where it leaves the character.
    pending: VecDeque<(Action, Pose)>,
    /// In the order of their entries, as the newest on a tile counts.
    live_tiles: Vec<EntityId>,
}

impl Prediction {
    pub fn new(map: Map) -> Self {
        Self { map, confirmed: None, pending: VecDeque::new(), live_tiles: Vec::new() }
    }

    pub fn pose(&self) -> Option<Pose> {
        self.pending.back().map(|&(_, after)| after).or(self.confirmed)
    }

    pub fn add(&mut self, action: Action, around: Surroundings) {
        if let Some(pose) = self.pose() {
            let after = self.after(pose, &action, around);
            self.pending.push_back((action, after));
        }
    }

    /// Takes the server's word, after which `unanswered` commands are left.
    pub fn confirm(&mut self, pose: Pose, unanswered: u32, around: Surroundings) {
        let done = self.pending.len().saturating_sub(unanswered as usize);
        let expected = self.pending.drain(..done).next_back().map(|(_, after)| after);
        // While the guesses hold they are not made again: someone may since have stepped onto a
        // tile that the player had already left.
        let holds = expected.or(self.confirmed) == Some(pose);
        self.confirmed = Some(pose);
        if !holds {
            for (action, _) in std::mem::take(&mut self.pending) {
                self.add(action, around);
            }
        }
    }

    pub fn note_live_tile(&mut self, id: EntityId, entities: &FxHashMap<EntityId, Entity>) {
        self.live_tiles.retain(|known| *known != id && entities.contains_key(known));
        self.live_tiles.push(id);
    }

    fn after(&self, pose: Pose, action: &Action, around: Surroundings) -> Pose {
        if let Some(way) = Way::of_command(action) {
            let moves = self.can_step(pose.tile, way, around);
            let tile = if moves { pose.tile.toward(way) } else { pose.tile };
            return Pose { tile, heading: way.heading() };
        }
        match *action {
            Action::Turn(way) => Pose { heading: way.try_into().unwrap_or(pose.heading), ..pose },
            _ => pose,
        }
    }

    fn can_step(&self, from: Tile, way: Way, around: Surroundings) -> bool {
        let to = from.toward(way);
        let solids = |tile| {
            let entities = around.entities.values();
            entities.filter(move |it| it.tile == tile && it.solid && it.live_tile.is_none())
        };
        let way_round = |leg: Direction| {
            let corner = from.toward(leg);
            self.admits(corner, leg, around)
                && self.admits(to, leg, around)
                && solids(corner).all(|entity| entity.kind != Kind::Fixture)
        };
        solids(to).next().is_none()
            && match way.parts() {
                Some(legs) => around.diagonals && legs.into_iter().all(way_round),
                None => self.admits(to, way.heading(), around),
            }
    }

    fn admits(&self, tile: Tile, heading: Direction, around: Surroundings) -> bool {
        let mut held = self.live_tiles.iter().filter_map(|id| around.entities.get(id));
        let live = held.rfind(|entity| entity.tile == tile).and_then(|entity| entity.live_tile);
        let terrain = live.map_or_else(|| (self.map.terrain)(tile), |live| live.terrain);
        !terrain.has(Terrain::closed(heading)) && (self.map.sails || !terrain.has(Terrain::WATER))
    }
}
