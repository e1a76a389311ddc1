//! Steps, teleports and respawns, up to the shard's border.

use std::time::Duration;

use pampa_proto::client::command::Action;
use pampa_rules::host::{Cause, Change};
use pampa_world::{Direction, EntityId, Kind, RegionId, Step, Tile};

use super::room::{self, Reach, SEARCH_RADIUS};
use crate::{
    context::Context,
    entity::{STEPS, Stall, Teleport, Work},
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    /// The step command with this number.
    Command(u32),
    /// A step that the game asked for.
    Step {
        is_paced: bool,
    },
    Teleport,
    Respawn,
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

pub(crate) fn step(
    cx: &mut Context,
    id: EntityId,
    heading: Direction,
    purpose: Purpose,
) -> Option<Crossing> {
    let (trip, entity) = (Trip { id, purpose, heading }, cx.state.entity(id));
    let goal = match cx.state.world().step(entity.info.tile, heading) {
        Step::Walk(tile) => Some((tile, false)),
        Step::Teleport(tile) => Some((tile, true)),
        Step::Blocked => None,
    };
    let goal = goal.filter(|&(tile, _)| cx.game.can_enter(&cx.state, cx.time, entity, tile));
    trip.go(cx, goal)
}

pub(crate) fn teleport(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let (world, entity) = (cx.state.world(), cx.state.entity(id));
    let Teleport { to, is_forced } = entity.work.teleport.expect("it has a teleport to make");
    // One who is sent into a wall lands near it, so the game is asked about those tiles.
    let radius = if world.is_standable(to) { 0 } else { SEARCH_RADIUS };
    let can_land = |it| world.is_standable(it) && cx.game.can_enter(&cx.state, cx.time, entity, it);
    let may_go = is_forced || (world.region(to).is_some() && to.around(radius).any(can_land));
    let trip = Trip { id, purpose: Purpose::Teleport, heading: entity.info.heading };
    trip.go(cx, may_go.then_some((to, true)))
}

pub(crate) fn respawn(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let (heading, home) = (cx.state.entity(id).info.heading, cx.state.entity(id).home);
    Trip { id, purpose: Purpose::Respawn, heading }.go(cx, Some((home, true)))
}

impl Trip {
    /// `goal` is a tile, and whether one near it will do. It is absent if the way is blocked.
    pub fn go(self, cx: &mut Context, goal: Option<(Tile, bool)>) -> Option<Crossing> {
        let region = goal.and_then(|(tile, _)| cx.state.world().layout.region_at(tile));
        let Some(((tile, near), region)) = goal.zip(region) else {
            self.give_up(cx, Refusal::Blocked);
            return None;
        };
        match cx.state.phase(region) {
            Some(Phase::Serving) => {
                let reach = match self.purpose {
                    _ if !near => Reach::Exact,
                    // The next shard would send it straight back, as it respawns at its home.
                    Purpose::Respawn => Reach::Shard,
                    _ => Reach::World,
                };
                let entity = cx.state.entity(self.id);
                match room::find(&cx.state, &mut cx.game, cx.time, entity, tile, reach) {
                    Ok(free) if free != tile && !cx.state.owns_tile(free) => {
                        return self.go(cx, Some((free, false)));
                    }
                    Ok(tile) => self.arrive(cx, tile),
                    Err(_) => self.give_up(cx, Refusal::Occupied),
                }
            }
            Some(_) => self.stall(cx),
            None => return Some(Crossing { trip: self, region, tile, near }),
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
            Purpose::Command(_) | Purpose::Step { is_paced: true } => work.pace.take(STEPS, now, 1),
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
            && matches!(next.and_then(|it| it.action.as_ref()), Some(Action::Step(_)));
        work.stall.take_if(|_| !is_still_stalled);
        match self.purpose {
            Purpose::Command(_) | Purpose::Step { .. } => {
                cx.state.change(now, id, [Change::Heading(self.heading)]);
            }
            Purpose::Teleport => {
                let work = cx.state.change_work(id);
                work.inbox.extend(work.teleport.take().map(|it| Cause::TeleportFailed(it.to)));
            }
            Purpose::Respawn => work.respawns_at = now + RESPAWN_RETRY,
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
