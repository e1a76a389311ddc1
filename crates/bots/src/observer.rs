//! What one bot measures of the others: latency and flicker.

use std::time::Duration;

use pampa_world::{Cell, EntityId, Kind, Tile};
use rustc_hash::FxHashMap;
use tokio::time::Instant;

use crate::{
    Scenario,
    swarm::{Presence, SentStep, Swarm},
};
use pampa_client::{Departure, Event};

/// About how many others each bot times when it sees them: in a crowd, and elsewhere. Timing every
/// pair would cost more than the servers do.
const TIMED_IN_A_CROWD: usize = 16;
const TIMED: usize = 256;
/// An exit and an entry this close in time and place are a flicker.
const FLICKER_TIME: Duration = Duration::from_secs(2);
const FLICKER_STEPS: u32 = 10;
/// By when the others have surely seen a bot that was away come back.
const SETTLED_IN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Observer {
    index: usize,
    /// It times the bots whose hashed ids are like its index in these bits.
    sampling: u64,
    timed: FxHashMap<EntityId, Timed>,
    subregion: Cell,
    /// Those that vanished lately from well inside the view.
    vanished: Vec<(EntityId, Tile, Instant)>,
    /// Since the caller last took it.
    pub moves: u64,
}

#[derive(Debug)]
struct Timed {
    index: usize,
    /// The serial of its last step that this bot saw, or that came before its entry.
    seen: u64,
    has_moved: bool,
}

impl Observer {
    pub fn new(swarm: &Swarm, index: usize) -> Self {
        let crowded = swarm.settings.scenario == Scenario::Crowd;
        let one_in = swarm.settings.count.div_ceil(if crowded { TIMED_IN_A_CROWD } else { TIMED });
        let sampling = one_in.next_power_of_two() as u64 - 1;
        let (timed, subregion) = Default::default();
        Self { index, sampling, timed, subregion, vanished: Vec::new(), moves: 0 }
    }

    #[inline]
    pub fn on_event(&mut self, swarm: &Swarm, event: &Event) {
        match *event {
            Event::Moved { id, from, to } if from != to => {
                self.moves += 1;
                if self.samples(id)
                    && let Some(timed) = self.timed.get_mut(&id)
                {
                    timed.time(swarm, from, to);
                }
            }
            _ => self.on_presence(swarm, event),
        }
    }

    fn samples(&self, id: EntityId) -> bool {
        // Ids can be evenly spaced, so their low bits will not do.
        let mixed = id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        (mixed ^ self.index as u64) & self.sampling == 0
    }

    fn on_presence(&mut self, swarm: &Swarm, event: &Event) {
        match *event {
            Event::Entered { id, kind, tile } => {
                let index = || swarm.indices.get(&id).copied();
                if let Some(index) = self.samples(id).then(index).flatten() {
                    let steps = &swarm.lock().members[index].steps;
                    let seen = steps.iter().rfind(|s| s.answered).map_or(0, |s| s.serial);
                    self.timed.insert(id, Timed { index, seen, has_moved: false });
                }
                self.vanished.retain(|(.., at)| at.elapsed() < FLICKER_TIME);
                let was_here = |&(other, place, _): &(EntityId, Tile, Instant)| {
                    other == id && place.distance(tile) <= FLICKER_STEPS
                };
                if self.vanished.iter().any(was_here) && should_have_stayed(swarm, kind, index()) {
                    swarm.lock().report.flickers += 1;
                }
            }
            Event::Left { id, tile, how } => {
                if self.samples(id) {
                    self.timed.remove(&id);
                }
                if how == Departure::Exited && self.is_well_inside(swarm, tile) {
                    self.vanished.retain(|(.., at)| at.elapsed() < FLICKER_TIME);
                    self.vanished.push((id, tile, Instant::now()));
                }
            }
            Event::Subregion(cell) => self.subregion = cell,
            _ => {}
        }
    }

    /// Several steps at once over the view's edge are an exit too.
    fn is_well_inside(&self, swarm: &Swarm, tile: Tile) -> bool {
        let reach = FLICKER_STEPS as i32;
        let in_view = |tile| self.subregion.touches(swarm.world.geometry().subregion_cell(tile));
        in_view(tile.offset(-reach, -reach)) && in_view(tile.offset(reach, reach))
    }
}

/// Whether an entity had no reason to go and come back, as an item or a player who logs out has.
fn should_have_stayed(swarm: &Swarm, kind: Kind, bot: Option<usize>) -> bool {
    let Some(index) = bot else { return matches!(kind, Kind::Creature | Kind::Fixture) };
    let member = &swarm.lock().members[index];
    member.presence == Presence::InWorld
        && member.returned.is_none_or(|at| at.elapsed() > SETTLED_IN)
}

impl Timed {
    fn time(&mut self, swarm: &Swarm, from: Tile, to: Tile) {
        let shared = &mut *swarm.lock();
        let steps = &shared.members[self.index].steps;
        let fresh = steps.iter().rev().take_while(|step| step.serial > self.seen).count();
        let unseen = || steps.range(steps.len() - fresh..);
        let direction = from.direction_to(to);
        let fits = |s: &&SentStep| s.to == to && direction.is_none_or(|way| way == s.direction);
        // A move can arrive before or after the mover's own answer, and a patroller repeats its steps.
        let newest_answered = unseen().filter(fits).rfind(|step| step.answered);
        let Some(last) = newest_answered.or_else(|| unseen().find(fits)) else { return };

        // Steps that were merged into this move have been waiting to be seen as well.
        let first = if self.has_moved { self.seen + 1 } else { last.serial };
        let now = Instant::now();
        for step in unseen().filter(|s| (first..=last.serial).contains(&s.serial)) {
            match step.crosses_border {
                true => shared.border_latency.record(now - step.due),
                false => shared.plain_latency.record(now - step.due),
            }
        }
        (self.seen, self.has_moved) = (last.serial, true);
    }
}
