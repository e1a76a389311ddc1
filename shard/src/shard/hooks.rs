//! Runs the game's hooks, each as a transaction.

use std::time::Duration;

use pampa_feed::{BusRequest, Subject};
use pampa_proto::{client, feed::change::Change, shard::to_gateway};
use pampa_store::{Durable, Operation, Receipt, Verdict};
use pampa_telemetry::{Panic, contain};
use pampa_world::{EntityId, Kind, Tile};

use super::{Shard, commits::Then};
use crate::{
    Output,
    entity::{Doing, Exit, Owed, Trip},
    rules::call::{Call, Cause, LastAct, Message, Outcome},
};

/// Creatures' turns fall on this grid, so that many share one tick and one write to the bus.
const TURN_GRID_MS: u64 = 20;
/// When a timer or a creature tries again after its hook came to nothing.
const RETRY: Duration = Duration::from_secs(1);

impl Shard {
    pub(super) fn run_hook(&mut self, id: EntityId, cause: Cause) {
        let (entity, clock) = (&self.scene.entities[&id], self.settings.clock_origin + self.now);
        let call = Call { scene: &self.scene, entity, clock, mint: &mut self.mint };
        let result = guard(&mut self.stats.panics, id, || self.rules.0.run(call, &cause));
        let mut outcome = match result {
            Some(Ok(outcome)) => outcome,
            Some(Err(refusal)) => return self.discard(id, cause, &refusal.0),
            None => return self.discard(id, cause, "failed"),
        };
        let despawn = match outcome.last {
            Some(LastAct::Despawn { returns_in }) => Some(returns_in),
            _ => None,
        };
        if despawn == Some(None) {
            outcome.durable.push(Durable::Vanish);
        }
        if outcome.durable.is_empty() && despawn.is_none() {
            return self.apply(id, &cause, outcome);
        }
        if !self.can_commit() {
            return self.discard(id, cause, "unavailable");
        }

        let entity = self.scene.entity(id);
        entity.doing = Doing::Committing;
        let mut after = entity.clone();
        after.absorb(self.now, &outcome);
        if let (Cause::Command { number, .. }, Some(player)) = (&cause, &mut after.player) {
            player.answer(*number);
        }
        if after.record.solid {
            self.scene.bodies.insert(after.record.tile, id);
        }
        let operation =
            Operation::Transact { row: after.row(self.now), changes: outcome.durable.clone() };
        self.commits.push(operation, Then::Transacted { id, cause, outcome: Box::new(outcome) });
    }

    pub(super) fn can_enter(&mut self, id: EntityId, tile: Tile) -> bool {
        let (entity, clock) = (&self.scene.entities[&id], self.settings.clock_origin + self.now);
        let call = Call { scene: &self.scene, entity, clock, mint: &mut self.mint };
        guard(&mut self.stats.panics, id, || self.rules.0.can_enter(call, tile)).unwrap_or(false)
    }

    pub(super) fn transacted(
        &mut self,
        id: EntityId,
        cause: Cause,
        outcome: Outcome,
        verdict: Verdict,
        receipt: &Receipt,
    ) {
        let Some(entity) = self.scene.entities.get_mut(&id) else { return };
        entity.doing = Doing::Nothing;
        if verdict == Verdict::Done {
            entity.saved_region = entity.region();
        }
        if !entity.record.solid {
            let tile = entity.record.tile;
            self.scene.vacate(tile, id);
        }
        self.rouse(id);
        match verdict {
            Verdict::Done => {
                self.stats.transactions += 1;
                self.admit_spawned(&outcome.durable, receipt);
                self.apply(id, &cause, outcome);
            }
            Verdict::RecordChanged => match cause {
                // It is still first among the player's commands.
                Cause::Command { .. } => {}
                cause => self.scene.entity(id).inbox.push_front(cause),
            },
            Verdict::Full => self.discard(id, cause, "full"),
            Verdict::Conflict | Verdict::Found(_) => self.discard(id, cause, "conflict"),
            Verdict::Stale => self.disown(id),
        }
    }

    fn discard(&mut self, id: EntityId, cause: Cause, reason: &str) {
        let later = self.now + RETRY;
        match cause {
            Cause::Command { number, .. } => self.answer(id, number, Some(reason)),
            Cause::Turn => self.scene.entity(id).next_turn = Some(later),
            Cause::Timer(payload) if reason == "unavailable" => {
                self.scene.entity(id).timers.push((later, payload));
            }
            _ => {}
        }
    }

    fn apply(&mut self, id: EntityId, cause: &Cause, outcome: Outcome) {
        let entity = self.scene.entity(id);
        let (was_solid, heading) = (entity.record.solid, entity.record.heading);
        entity.absorb(self.now, &outcome);
        let rests = entity.record.kind == Kind::Creature && entity.next_turn.is_none();
        match cause {
            Cause::Turn => entity.next_turn = outcome.next_turn.map(|it| on_grid(self.now, it)),
            Cause::Effect { .. } if rests => {
                entity.next_turn = Some(on_grid(self.now, Duration::ZERO))
            }
            _ => {}
        }

        let (at, tile, solid) = (entity.subregion, entity.record.tile, entity.record.solid);
        let changed = outcome.public.is_some() || solid != was_solid;
        let turned = entity.record.heading != heading;
        if changed || turned {
            entity.record.version.counter += 1;
            match changed {
                true => self.publisher.put(at, &entity.record),
                false => self.publisher.moved(at, &entity.record),
            }
            self.owe(id, Owed::Position);
        }
        match (was_solid, solid) {
            (false, true) => _ = self.scene.bodies.insert(tile, id),
            (true, false) => self.scene.vacate(tile, id),
            _ => {}
        }
        if outcome.public.is_some() || outcome.private.is_some() {
            self.owe(id, Owed::Details);
        }
        let timers = outcome.clear_timers || !outcome.timers.is_empty();
        if changed || turned || timers || outcome.private.is_some() || outcome.home.is_some() {
            self.mark_unsaved(id);
        }

        for message in outcome.messages {
            self.deliver(id, message);
        }
        if let Cause::Command { number, .. } = cause {
            self.answer(id, *number, None);
        }
        match outcome.last {
            Some(LastAct::Step(way)) if *cause != Cause::Leave => self.step(id, way, Trip::Step),
            Some(LastAct::Despawn { returns_in }) => self.despawn(id, returns_in.is_some()),
            Some(LastAct::Kick(reason)) => {
                if let Some(player) = &mut self.scene.entity(id).player {
                    player.exit = Some(Exit::Kicked(reason));
                }
            }
            _ => {}
        }
    }

    fn deliver(&mut self, id: EntityId, message: Message) {
        match message {
            Message::Tell(payload) => self.tell_player(id, to_gateway::Message::Event(payload)),
            Message::Emit(payload) => {
                let event = client::Event { entity: id.0, payload };
                self.publisher.change(self.scene.entities[&id].subregion, Change::Event(event));
            }
            Message::Broadcast(payload) => {
                self.outputs.push(Output::Bus(BusRequest::Publish(Subject::Everyone, payload)));
            }
            Message::Effect(target, payload) => self.send_effect(id, target, payload),
        }
    }
}

/// Runs the game's code. A panic in it is logged, and gives `None`.
pub(super) fn guard<T>(panics: &mut u64, entity: EntityId, game: impl FnOnce() -> T) -> Option<T> {
    let log = |Panic { place, text: cause }| {
        *panics += 1;
        tracing::error!(%entity, place, cause, "a hook of the game panicked, and was undone");
    };
    // The game's code has no way to change the shard but the outcome that it returns.
    contain(game).map_err(log).ok()
}

/// The time on the grid that is about `delay` after `now`, and always later than `now`.
pub(super) fn on_grid(now: Duration, delay: Duration) -> Duration {
    // Counted from the start of this slot, or a steady pace would slip by one slot at each turn.
    let slot = now.as_millis() as u64 / TURN_GRID_MS;
    let delay = delay.as_millis().min(u32::MAX.into()) as u64;
    Duration::from_millis((slot + delay.div_ceil(TURN_GRID_MS).max(1)) * TURN_GRID_MS)
}
