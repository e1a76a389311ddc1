//! Groups what needs the database into commits, one in flight at a time, and saves in the background.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use pampa_proto::shard::{Effect, Empty, peer_message};
use pampa_store::{Commit, Durable, Notice, Operation, Receipt, Row};
use pampa_world::{EntityId, RegionId, ShardId};

use super::{Shard, players::Attaching};
use crate::{
    Output,
    entity::{Doing, Entity},
    rules::call::{Cause, Outcome},
};

const OPERATIONS_PER_COMMIT: usize = 128;
/// With more than this waiting, or a commit out for longer, new work is refused as `unavailable`.
const QUEUE_LIMIT: usize = 8192;
const LATE_AFTER: Duration = Duration::from_secs(5);
/// How long a change waits to be saved, and how much longer so as to go with others.
const SAVE_AFTER: Duration = Duration::from_secs(5);
const SAVE_SLACK: Duration = Duration::from_millis(500);
const SAVES_PER_COMMIT: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Commits {
    queue: VecDeque<(Operation, Then)>,
    in_flight: Option<(Duration, Vec<Then>)>,
    number: u64,
    /// Whether the last commit was a load or a gift.
    moved_regions: bool,
    unsaved: VecDeque<(Duration, EntityId)>,
    rereading: BTreeSet<Notice>,
    /// The version of the newest world-wide record that the shard has, and that it knows of.
    records_held: u64,
    pub records_known: u64,
}

/// What to do with an operation's verdict.
#[derive(Debug)]
pub(super) enum Then {
    Nothing,
    Loaded,
    Given { regions: Vec<RegionId>, heir: ShardId },
    Entered(Attaching),
    Left(EntityId),
    Arrived { source: ShardId, attempt: u64, entity: Box<Entity> },
    Reclaimed { id: EntityId, attempt: u64 },
    Transacted { id: EntityId, cause: Cause, outcome: Box<Outcome> },
    Located(Effect),
}

impl Commits {
    pub fn push(&mut self, operation: Operation, then: Then) {
        self.queue.push_back((operation, then));
    }

    pub fn reread(&mut self, notice: Notice) {
        if self.rereading.insert(notice) {
            self.push(Operation::Reread(notice), Then::Nothing);
        }
    }

    pub fn pending(&self) -> usize {
        self.queue.len() + self.in_flight.as_ref().map_or(0, |(_, thens)| thens.len())
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.unsaved.front().filter(|_| self.in_flight.is_none()).map(|(at, _)| *at + SAVE_SLACK)
    }
}

impl Shard {
    /// Whether new work that needs the database should be taken on.
    pub(super) fn can_commit(&self) -> bool {
        self.cluster.is_database_reachable()
            && self.commits.queue.len() < QUEUE_LIMIT
            && self
                .commits
                .in_flight
                .as_ref()
                .is_none_or(|(since, _)| self.now < *since + LATE_AFTER)
    }

    pub(super) fn mark_unsaved(&mut self, id: EntityId) {
        if !std::mem::replace(&mut self.scene.entity(id).unsaved, true) {
            self.commits.unsaved.push_back((self.now + SAVE_AFTER, id));
        }
    }

    pub(super) fn commit_if_idle(&mut self) {
        if self.commits.in_flight.is_some() {
            return;
        }
        // Rows are made only now, with nothing in flight, so that none can overwrite a newer one.
        // Moves take turns with the queue, or handoffs would wait for a whole rescaling.
        let is_queue_due = self.commits.moved_regions && !self.commits.queue.is_empty();
        let moving = if is_queue_due { None } else { self.next_move() };
        self.commits.moved_regions = moving.is_some();
        let group: Vec<(Operation, Then)> = match moving {
            Some(alone) => vec![alone],
            None => {
                let saves = self.due_saves().map(|rows| (Operation::Save(rows), Then::Nothing));
                let count = self.commits.queue.len().min(OPERATIONS_PER_COMMIT);
                saves.into_iter().chain(self.commits.queue.drain(..count)).collect()
            }
        };
        let commits = &mut self.commits;
        let is_behind = commits.records_known > commits.records_held;
        if group.is_empty() && !is_behind {
            return;
        }
        let (operations, thens): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let mut reads_records = is_behind;
        for operation in &operations {
            match operation {
                Operation::Reread(notice) => _ = commits.rereading.remove(notice),
                Operation::Transact { changes, .. } => {
                    reads_records |=
                        changes.iter().any(|it| matches!(it, Durable::SetRecord { .. }));
                }
                _ => {}
            }
        }
        commits.number += 1;
        commits.in_flight = Some((self.now, thens));
        let records_since = reads_records.then_some(commits.records_held);
        let commit = Commit { shard: self.id, number: commits.number, operations, records_since };
        self.outputs.push(Output::Commit(commit));
    }

    fn due_saves(&mut self) -> Option<Vec<Row>> {
        self.commits.next_due().filter(|&due| due <= self.now)?;
        let mut rows = Vec::new();
        while rows.len() < SAVES_PER_COMMIT
            && let Some((_, id)) = self.commits.unsaved.pop_front_if(|(at, _)| *at <= self.now)
        {
            let Some(entity) = self.scene.entities.get_mut(&id).filter(|it| it.unsaved) else {
                continue;
            };
            if entity.doing == Doing::Nothing {
                (entity.unsaved, entity.saved_region) = (false, entity.region());
                rows.push(entity.row(self.now));
            } else {
                let again = (self.now + SAVE_SLACK, id);
                let place = self.commits.unsaved.partition_point(|(at, _)| *at <= again.0);
                self.commits.unsaved.insert(place, again);
            }
        }
        (!rows.is_empty()).then_some(rows)
    }

    pub(super) fn handle_receipt(&mut self, mut receipt: Receipt) {
        let (_, thens) = self.commits.in_flight.take().expect("a receipt answers a commit");
        for record in std::mem::take(&mut receipt.records) {
            self.commits.records_held = self.commits.records_held.max(record.version);
            self.scene.records.insert(record.name.clone(), record);
        }
        for (then, &verdict) in thens.into_iter().zip(&receipt.verdicts) {
            match then {
                Then::Nothing => {}
                Then::Loaded => self.loaded(&receipt),
                Then::Given { regions, heir } => self.given(&regions, heir),
                Then::Entered(attaching) => self.entered(attaching, verdict, &receipt),
                Then::Left(id) => self.left(id),
                Then::Arrived { source, attempt, entity } => {
                    self.arrived(source, attempt, *entity, verdict, &receipt);
                }
                Then::Reclaimed { id, attempt } => self.reclaimed(id, attempt, verdict),
                Then::Transacted { id, cause, outcome } => {
                    self.transacted(id, cause, *outcome, verdict, &receipt);
                }
                Then::Located(effect) => self.located(effect, verdict, &receipt),
            }
        }
        self.absorb_items(&receipt);
        for shard in receipt.notified {
            self.tell_peer(shard, peer_message::Message::Poke(Empty {}));
        }
    }
}
