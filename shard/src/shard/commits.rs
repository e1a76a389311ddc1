//! Groups what needs the database into commits, one in flight in each lane, and saves in the background.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use pampa_proto::shard::{Effect, Empty, peer_message};
use pampa_store::{Commit, Durable, Lane, Notice, Operation, Receipt, Row};
use pampa_world::{EntityId, RegionId, ShardId};

use super::{Shard, hooks::Job, players::Attaching};
use crate::{
    Output,
    entity::{Doing, Entity},
    rules::call::Outcome,
};

const OPERATIONS_PER_COMMIT: usize = 512;
/// With more than this waiting, or a commit out for longer, new work is refused as `unavailable`.
const QUEUE_LIMIT: usize = 8192;
const LATE_AFTER: Duration = Duration::from_secs(5);
/// How long a change waits to be saved, and how much longer so as to go with others.
const SAVE_AFTER: Duration = Duration::from_secs(5);
const SAVE_SLACK: Duration = Duration::from_millis(500);
const SAVES_PER_COMMIT: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Commits {
    /// By [`Lane`].
    lanes: [Queue; 2],
    /// Whether the last commit was a load or a gift. Nothing else is in flight with one.
    moved_regions: bool,
    unsaved: VecDeque<(Duration, EntityId)>,
    rereading: BTreeSet<Notice>,
    /// The version of the newest world-wide record that the shard has, and that it knows of.
    records_held: u64,
    pub records_known: u64,
}

#[derive(Debug, Default)]
struct Queue {
    waiting: VecDeque<(Operation, Then)>,
    in_flight: Option<Flight>,
    confirmed: u64,
}

#[derive(Debug)]
struct Flight {
    since: Duration,
    thens: Vec<Then>,
    reads: BTreeSet<Notice>,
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
    Transacted { id: EntityId, job: Job, outcome: Box<Outcome> },
    Located(Effect),
}

impl Commits {
    pub fn push(&mut self, operation: Operation, then: Then) {
        let lane = match operation {
            Operation::Enter { .. }
            | Operation::Leave { .. }
            | Operation::Take(_)
            | Operation::Locate(_) => Lane::Travel,
            _ => Lane::State,
        };
        self.lanes[lane as usize].waiting.push_back((operation, then));
    }

    pub fn reread(&mut self, notice: Notice) {
        if self.rereading.insert(notice) {
            self.push(Operation::Reread(notice), Then::Nothing);
        }
    }

    pub fn pending(&self) -> usize {
        let in_flight = |it: &Queue| it.in_flight.as_ref().map_or(0, |flight| flight.thens.len());
        self.lanes.iter().map(|it| it.waiting.len() + in_flight(it)).sum()
    }

    pub fn confirmed(&self) -> u64 {
        self.lanes.iter().map(|it| it.confirmed).sum()
    }

    pub fn records_held(&self) -> u64 {
        self.records_held
    }

    /// While a commit is in flight, its receipt will cause a tick.
    pub fn next_due(&self) -> Option<Duration> {
        self.next_save().filter(|_| self.is_idle(Lane::Travel) && self.is_idle(Lane::State))
    }

    fn next_save(&self) -> Option<Duration> {
        self.unsaved.front().map(|(at, _)| *at + SAVE_SLACK)
    }

    fn is_idle(&self, lane: Lane) -> bool {
        self.lanes[lane as usize].in_flight.is_none()
    }

    fn take_waiting(&mut self, lane: Lane) -> Vec<(Operation, Then)> {
        let waiting = &mut self.lanes[lane as usize].waiting;
        waiting.drain(..waiting.len().min(OPERATIONS_PER_COMMIT)).collect()
    }
}

impl Shard {
    /// Whether new work for the lane should be taken on.
    pub(super) fn can_commit(&self, lane: Lane) -> bool {
        let queue = &self.commits.lanes[lane as usize];
        self.cluster.is_database_reachable()
            && queue.waiting.len() < QUEUE_LIMIT
            && queue.in_flight.as_ref().is_none_or(|flight| self.now < flight.since + LATE_AFTER)
    }

    pub(super) fn mark_unsaved(&mut self, id: EntityId) {
        if !std::mem::replace(&mut self.scene.entity(id).unsaved, true) {
            self.commits.unsaved.push_back((self.now + SAVE_AFTER, id));
        }
    }

    pub(super) fn commit_if_idle(&mut self) {
        let commits = &self.commits;
        if commits.moved_regions && !commits.is_idle(Lane::State) {
            return;
        }
        // Moves take turns with the queues, or handoffs would wait for a whole rescaling.
        let is_queue_due = commits.moved_regions && commits.pending() > 0;
        if commits.is_idle(Lane::State) && !is_queue_due && self.has_move() {
            // A move goes alone, so that no character enters a region while that changes hands.
            if self.commits.is_idle(Lane::Travel) {
                let alone = self.take_move();
                self.commit(Lane::State, vec![alone]);
                self.commits.moved_regions = true;
            }
            return;
        }
        self.commits.moved_regions = false;
        if self.commits.is_idle(Lane::Travel) {
            let group = self.commits.take_waiting(Lane::Travel);
            if !group.is_empty() {
                self.commit(Lane::Travel, group);
            }
        }
        if self.commits.is_idle(Lane::State) {
            // Saves go apart from item changes, which would keep walkers' rows locked while they wait.
            // Their rows are made only now, so that none can overwrite a newer one.
            let group = match self.due_saves() {
                Some(rows) => vec![(Operation::Save(rows), Then::Nothing)],
                None => self.commits.take_waiting(Lane::State),
            };
            if !group.is_empty() || self.commits.records_known > self.commits.records_held {
                self.commit(Lane::State, group);
            }
        }
    }

    fn commit(&mut self, lane: Lane, group: Vec<(Operation, Then)>) {
        let commits = &mut self.commits;
        let (operations, thens): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let mut reads_records = commits.records_known > commits.records_held;
        for operation in &operations {
            match operation {
                Operation::Reread(notice) => _ = commits.rereading.remove(notice),
                Operation::Transact { changes, .. } => {
                    reads_records |=
                        changes.iter().any(|it| matches!(it, Durable::SetRecord { .. }));
                }
                // One who comes from another shard must find the records that it wrote there.
                Operation::Enter { .. } | Operation::Take(_) | Operation::Load(_) => {
                    reads_records = true
                }
                _ => {}
            }
        }
        // Where both lanes read one inventory, the older reading may come last.
        let reads: BTreeSet<Notice> = operations.iter().flat_map(Operation::reads).collect();
        let others = commits
            .lanes
            .iter()
            .flat_map(|it| &it.in_flight)
            .flat_map(|it| it.reads.intersection(&reads));
        others.copied().collect::<Vec<_>>().into_iter().for_each(|notice| commits.reread(notice));

        let queue = &mut commits.lanes[lane as usize];
        queue.in_flight = Some(Flight { since: self.now, thens, reads });
        self.outputs.push(Output::Commit(Commit {
            shard: self.id,
            lane,
            number: queue.confirmed + 1,
            operations,
            records_since: reads_records.then_some(commits.records_held),
            clock_ms: self.clock.at(self.now).unix_ms(),
        }));
    }

    fn due_saves(&mut self) -> Option<Vec<Row>> {
        self.commits.next_save().filter(|&due| due <= self.now)?;
        let mut rows = Vec::new();
        while rows.len() < SAVES_PER_COMMIT
            && let Some((_, id)) = self.commits.unsaved.pop_front_if(|(at, _)| *at <= self.now)
        {
            let Some(entity) = self.scene.entities.get_mut(&id).filter(|it| it.unsaved) else {
                continue;
            };
            if entity.doing == Doing::Nothing {
                (entity.unsaved, entity.saved_region) = (false, entity.region());
                rows.push(entity.row(self.clock.at(self.now)));
            } else {
                let again = (self.now + SAVE_SLACK, id);
                let place = self.commits.unsaved.partition_point(|(at, _)| *at <= again.0);
                self.commits.unsaved.insert(place, again);
            }
        }
        (!rows.is_empty()).then_some(rows)
    }

    pub(super) fn handle_receipt(&mut self, mut receipt: Receipt) {
        let queue = &mut self.commits.lanes[receipt.lane as usize];
        let mut thens = queue.in_flight.take().expect("a receipt answers a commit").thens;
        queue.confirmed += 1;
        let left_over = receipt.left_over.drain(..).zip(thens.split_off(receipt.verdicts.len()));
        left_over.rev().for_each(|it| queue.waiting.push_front(it));

        // The other lane may have brought newer ones meanwhile.
        let held = self.commits.records_held;
        for record in receipt.records.drain(..).filter(|record| record.version > held) {
            match record.value.is_empty() {
                true => self.scene.records.remove(&record.name),
                false => self.scene.records.insert(record.name.clone(), record),
            };
        }
        self.commits.records_held = held.max(receipt.records_up_to);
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
                Then::Transacted { id, job, outcome } => {
                    self.transacted(id, job, *outcome, verdict, &receipt);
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
