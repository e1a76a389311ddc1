//! Steps, teleports and respawns, up to the shard's border.

use std::time::Duration;

use pampa_proto::feed::change::Change;
use pampa_world::{Direction, EntityId, Step, Tile};

use super::{Shard, schedule::paced};
use crate::{
    entity::{Entity, Owed, Stall, Trip},
    guard::Guard,
    room::{SEARCH_RADIUS, free_tile},
    rules::{
        Hook,
        call::{Call, Cause, Mint},
        erased::Rules,
    },
    scene::{Phase, Scene},
};

/// How long a way into a region that nobody serves is waited for, and how often it is tried.
const STALL_LIMIT: Duration = Duration::from_millis(1500);
const STALL_RETRY: Duration = Duration::from_millis(10);
const RESPAWN_RETRY: Duration = Duration::from_secs(2);

/// Where an entity is to go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub tile: Tile,
    /// Any free tile near it will do.
    pub near: bool,
    pub heading: Direction,
}

/// What it takes to ask the game where an entity may go.
pub(super) struct Scout<'a> {
    scene: &'a Scene,
    rules: &'a Rules,
    guard: &'a mut Guard,
    mint: &'a mut Mint,
    clock: Duration,
}

impl Scout<'_> {
    fn can_enter(&mut self, entity: &Entity, tile: Tile) -> bool {
        let call = Call { scene: self.scene, entity, clock: self.clock, mint: self.mint };
        self.guard
            .run(entity.record.id, Hook::CanEnter, || self.rules.0.can_enter(call, tile))
            .unwrap_or(false)
    }

    /// The tile that the entity would get. One that is not solid needs no room, unless it walks.
    pub fn find_room(&mut self, entity: &Entity, goal: Goal) -> Option<Tile> {
        let (scene, id) = (self.scene, entity.record.id);
        match goal.near {
            true if !entity.record.solid && scene.world.is_standable(goal.tile) => Some(goal.tile),
            true => free_tile(scene, goal.tile, id, |tile| self.can_enter(entity, tile)),
            false => (!scene.bodies.contains_key(&goal.tile)).then_some(goal.tile),
        }
    }
}

impl Shard {
    pub(super) fn scout(&mut self) -> Scout<'_> {
        let Self { scene, rules, guard, mint, clock, now, .. } = self;
        Scout { scene, rules, guard, mint, clock: clock.at(*now).since_1970 }
    }

    fn can_enter(&mut self, id: EntityId, tile: Tile) -> bool {
        let mut scout = self.scout();
        scout.can_enter(&scout.scene.entities[&id], tile)
    }

    pub(super) fn step(&mut self, id: EntityId, heading: Direction, trip: Trip) {
        let from = self.scene.entities[&id].record.tile;
        let goal = match self.scene.world.step(from, heading) {
            Step::Walk(tile) => Some(Goal { tile, near: false, heading }),
            Step::Teleport(tile) => Some(Goal { tile, near: true, heading }),
            Step::Blocked => None,
        };
        match goal.filter(|goal| self.can_enter(id, goal.tile)) {
            Some(goal) => self.travel(id, goal, trip),
            None => self.give_up(id, trip, heading, "blocked"),
        }
    }

    pub(super) fn jump(&mut self, id: EntityId, tile: Tile, trip: Trip) {
        let entity = &self.scene.entities[&id];
        let heading = entity.record.heading;
        let asks = trip == Trip::Teleport && !entity.is_forced;
        if asks && !self.can_land(id, tile) {
            return self.give_up(id, trip, heading, "blocked");
        }
        self.travel(id, Goal { tile, near: true, heading }, trip);
    }

    /// One who is sent into a wall lands near it, so the game is asked about those tiles.
    fn can_land(&mut self, id: EntityId, tile: Tile) -> bool {
        let world = self.scene.world.clone();
        let radius = if world.is_standable(tile) { 0 } else { SEARCH_RADIUS };
        world.region(tile).is_some()
            && tile.around(radius).any(|it| world.is_standable(it) && self.can_enter(id, it))
    }

    fn travel(&mut self, id: EntityId, goal: Goal, trip: Trip) {
        let Some(region) = self.scene.world.layout.region_at(goal.tile) else {
            return self.give_up(id, trip, goal.heading, "blocked");
        };
        match self.scene.phase(region) {
            Some(Phase::Serving) => {
                let mut scout = self.scout();
                match scout.find_room(&scout.scene.entities[&id], goal) {
                    Some(tile) => self.arrive(id, tile, goal.heading, trip),
                    None => self.give_up(id, trip, goal.heading, "occupied"),
                }
            }
            Some(_) => self.stall(id, trip, goal.heading),
            None => self.offer(id, region, goal, trip),
        }
    }

    fn arrive(&mut self, id: EntityId, tile: Tile, heading: Direction, trip: Trip) {
        let to = self.scene.subregion_at(tile);
        let entity = self.scene.entity(id);
        let (from, left) = (entity.subregion, entity.record.tile);
        (entity.record.tile, entity.record.heading, entity.subregion) = (tile, heading, to);
        entity.record.version.counter += 1;
        entity.stall = None;
        if trip == Trip::Respawn {
            return self.respawn(id);
        }
        entity.bound_for.take_if(|_| trip == Trip::Teleport);
        entity.inbox.push_front(Cause::Stepped);
        if trip.is_paced() {
            entity.pace = paced(entity.pace, self.now);
        }
        let (solid, is_player) = (entity.record.solid, entity.player.is_some());
        if from == to {
            self.publisher.moved(to, &entity.record);
        } else {
            self.publisher.put(to, &entity.record);
            self.publisher.change(from, Change::Departed((&entity.record).into()));
            self.scene.members[from.0 as usize].remove(&id);
            self.scene.members[to.0 as usize].insert(id);
            if is_player {
                self.look_from(to);
            }
        }
        if solid {
            self.scene.vacate(left, id);
            self.scene.bodies.insert(tile, id);
        }
        self.mark_unsaved(id);
        self.owe(id, Owed::Position);
        if let Trip::Command(number) = trip {
            self.answer(id, number, None);
        }
    }

    pub(super) fn face(&mut self, id: EntityId, heading: Direction) {
        let entity = self.scene.entity(id);
        if entity.record.heading != heading {
            entity.record.heading = heading;
            entity.record.version.counter += 1;
            self.publisher.moved(entity.subregion, &entity.record);
            self.mark_unsaved(id);
            self.owe(id, Owed::Position);
        }
    }

    /// The goal's region is on the move, so the trip is tried again shortly.
    pub(super) fn stall(&mut self, id: EntityId, trip: Trip, heading: Direction) {
        let entity = self.scene.entity(id);
        let since = entity.stall.map_or(self.now, |stall| stall.since);
        if matches!(trip, Trip::Step { .. }) || self.now >= since + STALL_LIMIT {
            return self.give_up(id, trip, heading, "unavailable");
        }
        entity.stall = Some(Stall { since, retry_at: self.now + STALL_RETRY });
    }

    pub(super) fn give_up(&mut self, id: EntityId, trip: Trip, heading: Direction, reason: &str) {
        let entity = self.scene.entity(id);
        // Further steps the same way are refused at once, and do not each wait their time.
        let is_still_stalled = reason == "unavailable"
            && matches!(trip, Trip::Command(_))
            && entity.player.as_ref().is_some_and(|player| player.commands.len() > 1);
        entity.stall.take_if(|_| !is_still_stalled);
        match trip {
            Trip::Command(number) => {
                self.face(id, heading);
                self.answer(id, number, Some(reason));
            }
            Trip::Step { .. } => self.face(id, heading),
            Trip::Teleport => {
                entity.inbox.extend(entity.bound_for.take().map(Cause::TeleportFailed));
                self.mark_unsaved(id);
            }
            Trip::Respawn => entity.returns_at = Some(self.now + RESPAWN_RETRY),
        }
    }
}
