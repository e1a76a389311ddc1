//! Steps, pushes, teleports and respawns, up to the shard's border.

use std::time::Duration;

use pampa_rules::host::{Cause, Change, Surroundings};
use pampa_store::Notice;
use pampa_world::{Direction, EntityId, EntityInfo, Kind, RegionId, Step, Tile, Way};

use super::{
    hooks, presence,
    room::{self, Reach, SEARCH_RADIUS},
};
use crate::{
    context::Context,
    entity::{Push, STEPS, Stall, Teleport, Work},
    refusal::Refusal,
    scheduler::turn_time,
    state::Phase,
};

/// How long a way into a region that nobody serves is waited for, and how often it is tried.
const STALL_LIMIT: Duration = Duration::from_millis(1500);
const STALL_RETRY: Duration = Duration::from_millis(10);
const RESPAWN_RETRY: Duration = Duration::from_secs(2);

/// An entity's attempt to go somewhere.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trip {
    pub id: EntityId,
    pub purpose: Purpose,
    pub heading: Direction,
    /// What it takes of the entity's pace, if it is paced.
    pub time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    /// The step command with this number.
    Command(u32),
    /// A step that the game asked for.
    Step {
        is_paced: bool,
    },
    /// One tile of a push, after which so many are left.
    Push {
        left: u32,
    },
    Teleport,
    Respawn,
}

/// Whether an entity can come onto a tile now, as far as the tile's region and instance go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    Open,
    /// It is on the move, or its instance is being read or closed.
    Later,
    /// It is in an instance that is not open.
    Closed,
    Elsewhere,
}

/// An instance that the shard has not heard of yet is asked for.
pub(crate) fn access(cx: &mut Context, region: RegionId, tile: Tile) -> Access {
    match (cx.state.regions().phase(region), cx.state.regions().open_instance(tile.plane)) {
        (None, _) => Access::Elsewhere,
        (Some(Phase::Serving), Some(open)) if !open.is_closing => Access::Open,
        (Some(Phase::Serving), None) if !tile.is_in_instance() => Access::Open,
        (Some(Phase::Serving), None) if cx.closed.contains(&tile.plane) => Access::Closed,
        (Some(Phase::Serving), None) => {
            cx.commits.reread(Notice::Instance(tile.plane, region));
            Access::Later
        }
        _ => Access::Later,
    }
}

/// A trip that ends in a region which this shard does not have. It needs a handoff.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub(crate) struct Crossing {
    pub trip: Trip,
    pub region: RegionId,
    pub tile: Tile,
    /// Any free tile near it will do.
    pub near: bool,
}

pub(crate) fn step(cx: &mut Context, id: EntityId, way: Way, purpose: Purpose) -> Option<Crossing> {
    let time = way.time(cx.state.entity(id).info.pace());
    let goal = goal(cx, id, way);
    Trip { id, purpose, heading: way.heading(), time }.go(cx, goal)
}

pub(crate) fn push(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let entity = cx.state.entity(id);
    let (Push { way, tiles }, heading) =
        (entity.work.push.expect("it is being pushed"), entity.info.heading);
    let goal = goal(cx, id, way);
    let is_teleport = goal.is_some_and(|(_, near)| near);
    Trip::unpaced(id, Purpose::Push { left: if is_teleport { 0 } else { tiles - 1 } }, heading)
        .go(cx, goal)
}

/// Where a step leads, as [`Trip::go`] takes it.
fn goal(cx: &mut Context, id: EntityId, way: Way) -> Option<(Tile, bool)> {
    let entity = cx.state.entity(id);
    let EntityInfo { kind, tile: Tile { plane, .. }, .. } = entity.info;
    let is_native =
        kind != Kind::Character && entity.home.is_in_instance() && entity.home.plane == plane;
    let (tile, is_teleport) = match cx.state.step(entity.info.tile, way) {
        Step::Walk(tile) => (tile, false),
        // Or each copy of a dungeon would leave its creatures in the world for good.
        Step::Teleport(tile) if is_native && tile.plane != plane => return None,
        Step::Teleport(tile) => (tile, true),
        Step::Blocked => return None,
    };
    let mut can_enter = |tile| cx.game.can_enter(&cx.state, cx.time, entity, tile);
    let mut corners = way.parts().into_iter().flatten().map(|part| entity.info.tile.toward(part));
    let has_door = |corner| cx.state.is_occupied(corner, &|body| body.kind == Kind::Fixture);
    (corners.all(|it| !has_door(it) && can_enter(it)) && can_enter(tile))
        .then_some((tile, is_teleport))
}

pub(crate) fn teleport(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let (world, entity) = (cx.state.world(), cx.state.entity(id));
    let Teleport { to, is_forced } = entity.work.teleport.expect("it has a teleport to make");
    // One who is sent into a wall lands near it, so the game is asked about those tiles.
    let radius = if world.is_standable(to) { 0 } else { SEARCH_RADIUS };
    let can_land = |it| world.is_standable(it) && cx.game.can_enter(&cx.state, cx.time, entity, it);
    let may_go = world.region(to).is_some() && (is_forced || to.around(radius).any(can_land));
    Trip::unpaced(id, Purpose::Teleport, entity.info.heading).go(cx, may_go.then_some((to, true)))
}

pub(crate) fn respawn(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let (heading, home) = (cx.state.entity(id).info.heading, cx.state.entity(id).home);
    Trip::unpaced(id, Purpose::Respawn, heading).go(cx, Some((home, true)))
}

impl Trip {
    pub fn unpaced(id: EntityId, purpose: Purpose, heading: Direction) -> Self {
        Self { id, purpose, heading, time: Duration::ZERO }
    }

    /// `goal` is a tile, and whether one near it will do. It is absent if the way is blocked.
    pub fn go(self, cx: &mut Context, goal: Option<(Tile, bool)>) -> Option<Crossing> {
        let region = goal.and_then(|(tile, _)| cx.state.world().layout.region_at(tile));
        let Some(((tile, near), region)) = goal.zip(region) else {
            self.give_up(cx, Refusal::Blocked);
            return None;
        };
        match access(cx, region, tile) {
            Access::Open => {
                let reach = match self.purpose {
                    _ if !near => Reach::Exact,
                    // The next shard would send it straight back, as it respawns at its home.
                    Purpose::Respawn => Reach::Shard,
                    _ => Reach::World,
                };
                let entity = cx.state.entity(self.id);
                match room::find(&cx.state, &mut cx.game, cx.time, entity, tile, reach) {
                    Ok(free) if free != tile && !cx.state.regions().owns_tile(free) => {
                        return self.go(cx, Some((free, false)));
                    }
                    Ok(tile) => self.arrive(cx, tile),
                    Err(_) => self.give_up(cx, Refusal::Occupied),
                }
            }
            Access::Later => self.stall(cx),
            Access::Closed => self.give_up(cx, Refusal::Blocked),
            Access::Elsewhere => return Some(Crossing { trip: self, region, tile, near }),
        }
        None
    }

    fn arrive(self, cx: &mut Context, tile: Tile) {
        let (id, now) = (self.id, cx.now());
        cx.state.move_to(id, tile, self.heading);
        if cx.state.entity(id).shares_tile {
            cx.state.change(now, id, [Change::Solid(true)]);
        }
        if self.purpose == Purpose::Respawn {
            let is_creature = cx.state.entity(id).info.kind == Kind::Creature;
            let work = cx.state.work(id);
            (work.stall, work.is_unborn) = (None, false);
            work.next_turn = is_creature.then(|| turn_time(now, Duration::ZERO));
            return work.inbox.push_front(Cause::Enter);
        }
        let work = cx.state.work(id);
        self.complete(work, now);
        work.inbox.push_front(Cause::Stepped);
        if let Some(number) = self.command() {
            cx.state.answer(id, number, None);
        }
    }

    /// Takes the trip off the entity's work, as it has been made.
    pub fn complete(self, work: &mut Work, now: Duration) {
        work.stall = None;
        match self.purpose {
            Purpose::Command(_) | Purpose::Step { is_paced: true } => {
                work.pace.take(STEPS, now, self.time.as_millis() as u32)
            }
            Purpose::Push { left } => {
                work.push = work.push.map(|push| Push { tiles: left, ..push }).filter(|_| left > 0)
            }
            Purpose::Teleport => work.teleport = None,
            Purpose::Step { .. } | Purpose::Respawn => {}
        }
    }

    /// The goal's region is on the move, so the trip is tried again shortly.
    pub fn stall(self, cx: &mut Context) {
        let now = cx.now();
        let stall = &mut cx.state.work(self.id).stall;
        let since = stall.map_or(now, |stall| stall.since);
        if matches!(self.purpose, Purpose::Step { .. }) || now >= since + STALL_LIMIT {
            return self.give_up(cx, Refusal::Unavailable);
        }
        *stall = Some(Stall { since, retry_at: now + STALL_RETRY });
    }

    pub fn give_up(self, cx: &mut Context, refusal: Refusal) {
        let (id, now) = (self.id, cx.now());
        let work = cx.state.work(id);
        let next = work.player.as_ref().and_then(|player| player.commands.get(1));
        // Further steps the same way are refused at once, and do not each wait their time.
        let is_still_stalled = refusal == Refusal::Unavailable
            && self.command().is_some()
            && next.and_then(|it| it.action.as_ref()).and_then(Way::of_command).is_some();
        work.stall.take_if(|_| !is_still_stalled);
        match self.purpose {
            Purpose::Command(_) | Purpose::Step { .. } => {
                cx.state.change(now, id, [Change::Heading(self.heading)]);
                // Its way out may have been closed when a release walled it in.
                presence::leave_wall(cx, id);
            }
            Purpose::Teleport => {
                let work = cx.state.change_work(id);
                work.inbox.extend(work.teleport.take().map(|it| Cause::TeleportFailed(it.to)));
            }
            Purpose::Push { .. } => cx.state.change_work(id).push = None,
            Purpose::Respawn => {
                work.respawns_at = now + RESPAWN_RETRY;
                // Its home is in an instance that has closed.
                if refusal == Refusal::Blocked && cx.state.entity(id).home.is_in_instance() {
                    hooks::vanish(cx, id);
                }
            }
        }
        if let Some(number) = self.command() {
            cx.state.answer(id, number, Some(refusal));
        }
    }

    pub fn command(self) -> Option<u32> {
        match self.purpose {
            Purpose::Command(number) => Some(number),
            _ => None,
        }
    }
}
