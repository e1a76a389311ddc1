//! Runs the game's hooks, each as a transaction.

use std::time::Duration;

use pampa_feed::{BusRequest, GRACE, Subject};
use pampa_proto::{
    feed::{BatchId, Event, change::Change},
    shard::{Bounce, Effect, to_gateway},
};
use pampa_store::{Durable, Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, Kind};

use super::{Shard, commits::Then};
use crate::{
    Output,
    entity::{Doing, Owed, Timer, Trip},
    rules::{
        Reason,
        call::{Call, Cause, LastAct, Message, Outcome},
    },
};

/// Creatures' turns fall on this grid, so that many share one tick and one write to the bus.
const TURN_GRID_MS: u64 = 20;

/// A hook that is to run.
#[derive(Debug)]
pub(super) struct Job {
    pub cause: Cause,
    /// Present for one that was among the entity's timers: how often it has been undone.
    pub tries: Option<u32>,
}

impl From<Cause> for Job {
    fn from(cause: Cause) -> Self {
        Self { cause, tries: None }
    }
}

impl Job {
    /// Whether it would run again if the shard died before its entity was next saved.
    fn survives_a_crash(&self) -> bool {
        self.tries.is_some() || matches!(self.cause, Cause::Enter | Cause::Leave | Cause::Undone(_))
    }
}

impl Shard {
    pub(super) fn run_hook(&mut self, id: EntityId, job: impl Into<Job>) {
        let job: Job = job.into();
        let (entity, clock) = (&self.scene.entities[&id], self.clock.at(self.now).since_1970);
        let call = Call { scene: &self.scene, entity, clock, mint: &mut self.mint };
        let result = self.guard.run(id, job.cause.hook(), || self.rules.0.run(call, &job.cause));
        let mut outcome = match (result, &job.cause) {
            (Some(Ok(outcome)), _) => outcome,
            (Some(Err(refusal)), &Cause::Command { number, .. }) => {
                return self.answer(id, number, Some(&refusal.0));
            }
            _ => return self.undo(id, job, Reason::Failed),
        };
        let mut sends = outcome.messages.iter().any(|it| matches!(it, Message::Effect(..)));
        if let (Cause::Undone(failure), Some(recovery)) = (&job.cause, outcome.recovery) {
            self.recover(id, failure, recovery, &mut outcome);
            // After a crash the row would have it tried again, though its sender has it back.
            sends |= failure.may_be_saved
                && outcome.messages.iter().any(|it| matches!(it, Message::Return(..)));
        }
        let despawn = match outcome.last {
            Some(LastAct::Despawn { returns_in }) => Some(returns_in),
            _ => None,
        };
        if despawn == Some(None) {
            outcome.durable.push(Durable::Vanish);
        }
        // An effect leaves only once nothing can send it a second time.
        let is_durable = outcome.saves
            || !outcome.durable.is_empty()
            || despawn.is_some()
            || (sends && job.survives_a_crash());
        let is_in_doubt = matches!(job.cause, Cause::Command { number, .. } if number <= self.player(id).in_doubt);
        match is_durable {
            false if sends && is_in_doubt => self.undo(id, job, Reason::Unavailable),
            false => self.apply(id, &job.cause, outcome),
            // A logout waits for the database in any case.
            true if job.cause == Cause::Leave || self.can_commit(Lane::State) => {
                self.transact(id, job, outcome)
            }
            true => self.undo(id, job, Reason::Unavailable),
        }
    }

    fn transact(&mut self, id: EntityId, job: Job, outcome: Outcome) {
        let entity = self.scene.entity(id);
        entity.doing = Doing::Committing;
        let mut after = entity.clone();
        after.absorb(self.now, &outcome);
        if let (Cause::Command { number, .. }, Some(player)) = (&job.cause, &mut after.player) {
            player.answer(*number);
        }
        if after.record.solid {
            self.scene.bodies.insert(after.record.tile, id);
        }
        let row = after.row(self.clock.at(self.now));
        let operation = Operation::Transact { row, changes: outcome.durable.clone() };
        self.commits.push(operation, Then::Transacted { id, job, outcome: Box::new(outcome) });
    }

    pub(super) fn transacted(
        &mut self,
        id: EntityId,
        job: Job,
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
                self.apply(id, &job.cause, outcome);
            }
            Verdict::RecordChanged => match job {
                // It is still first among the player's commands.
                Job { cause: Cause::Command { .. }, .. } => {}
                Job { cause: Cause::Turn, .. } => self.scene.entity(id).next_turn = Some(self.now),
                Job { cause, tries: Some(tries) } => {
                    self.scene.entity(id).timers.insert(0, Timer { at: self.now, cause, tries });
                }
                Job { cause, tries: None } => self.scene.entity(id).inbox.push_front(cause),
            },
            Verdict::Full => self.undo(id, job, Reason::Full),
            Verdict::Conflict | Verdict::Found(_) => self.undo(id, job, Reason::Conflict),
            Verdict::Failed => self.undo(id, job, Reason::Rejected),
            Verdict::Stale => self.disown(id),
        }
    }

    pub(super) fn apply(&mut self, id: EntityId, cause: &Cause, outcome: Outcome) {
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
        let timers = outcome.clear_timers || !outcome.timers.is_empty() || outcome.stay.is_some();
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
            Some(LastAct::Step { way, is_paced }) if *cause != Cause::Leave => {
                match is_paced && *cause != Cause::Turn {
                    true => self.scene.entity(id).next_step = Some(way),
                    false => self.step(id, way, Trip::Step { is_paced: false }),
                }
            }
            Some(LastAct::Despawn { returns_in }) => self.despawn(id, returns_in.is_some()),
            _ => {}
        }
    }

    fn deliver(&mut self, id: EntityId, message: Message) {
        match message {
            Message::Tell(payload) => self.tell_player(id, to_gateway::Message::Event(payload)),
            Message::Emit(payload) => self.emit(id, payload),
            Message::Broadcast(payload) => {
                self.outputs.push(Output::Bus(BusRequest::Publish(Subject::Everyone, payload)));
            }
            Message::Effect(target, payload) => self.send_effect(id, target, payload),
            Message::Return(sender, payload) => {
                self.send_back(
                    Effect { sender: sender.0, payload, ..Effect::default() },
                    Bounce::Undone,
                );
            }
        }
    }

    fn emit(&mut self, id: EntityId, payload: bytes::Bytes) {
        let at = self.scene.entities[&id].subregion;
        let epoch =
            self.scene.owned(at.region()).expect("hooks run in the shard's regions").epoch.0;
        let entity = self.scene.entity(id);
        entity.events += 1;
        entity.event_batches.retain(|(until, batch)| self.now < *until && batch.subregion != at.0);
        let after = entity.event_batches.iter().map(|&(_, batch)| batch).collect();
        let batch =
            BatchId { subregion: at.0, epoch, sequence: self.publisher.next_sequence(at).0 };
        entity.event_batches.push((self.now + GRACE, batch));
        let (incarnation, number) = (entity.record.version.incarnation, entity.events);
        self.publisher
            .change(at, Change::Event(Event { entity: id.0, payload, incarnation, number, after }));
    }
}

/// The time on the grid that is about `delay` after `now`, and always later than `now`.
pub(super) fn on_grid(now: Duration, delay: Duration) -> Duration {
    // Counted from the start of this slot, or a steady pace would slip by one slot at each turn.
    let slot = now.as_millis() as u64 / TURN_GRID_MS;
    let delay = delay.as_millis().min(u32::MAX.into()) as u64;
    Duration::from_millis((slot + delay.div_ceil(TURN_GRID_MS).max(1)) * TURN_GRID_MS)
}
