//! Groups what needs the database into commits, with one in flight in each lane.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use pampa_store::{Commit, Lane, Notice, Operation, Receipt};
use pampa_world::{Durable, Row, ShardId};

use crate::clock::Time;

const OPERATIONS_PER_COMMIT: usize = 512;
/// With more than this waiting, or a commit out for longer, new work is refused as `unavailable`.
const QUEUE_LIMIT: usize = 8192;
const LATE_AFTER: Duration = Duration::from_secs(5);

/// Each operation goes in with a waiter, `W`, which comes out again with its verdict.
#[derive(Debug)]
pub(crate) struct Commits<W> {
    shard: ShardId,
    /// By [`Lane`].
    lanes: [Queue<W>; 2],
    /// Whether the last commit moved regions. Nothing else is in flight with such a one.
    moved_regions: bool,
    rereading: BTreeSet<Notice>,
    /// The version of the newest world-wide record that the shard has, and that it knows of.
    records_held: u64,
    records_known: u64,
}

#[derive(Debug)]
struct Queue<W> {
    waiting: VecDeque<(Operation, W)>,
    in_flight: Option<Flight<W>>,
    confirmed: u64,
}

#[derive(Debug)]
struct Flight<W> {
    since: Duration,
    waiters: Vec<W>,
    reads: BTreeSet<Notice>,
}

/// The default waiter is that of an operation whose verdict nobody needs.
impl<W: Default> Commits<W> {
    pub fn new(shard: ShardId) -> Self {
        let queue = |_| Queue { waiting: VecDeque::new(), in_flight: None, confirmed: 0 };
        Self {
            shard,
            lanes: std::array::from_fn(queue),
            moved_regions: false,
            rereading: BTreeSet::new(),
            records_held: 0,
            records_known: 0,
        }
    }

    pub fn push(&mut self, operation: Operation, waiter: W) {
        let lane = match operation {
            Operation::Enter { .. }
            | Operation::Leave { .. }
            | Operation::Take(_)
            | Operation::Locate(_) => Lane::Travel,
            _ => Lane::State,
        };
        self.lanes[lane as usize].waiting.push_back((operation, waiter));
    }

    pub fn reread(&mut self, notice: Notice) {
        if self.rereading.insert(notice) {
            self.push(Operation::Reread(notice), W::default());
        }
    }

    /// The database has world-wide records up to this version.
    pub fn handle_records(&mut self, version: u64) {
        self.records_known = version;
    }

    /// Returns one waiter for each verdict. Records that the shard already has are taken out.
    pub fn handle_receipt(&mut self, receipt: &mut Receipt) -> Vec<W> {
        let queue = &mut self.lanes[receipt.lane as usize];
        let mut waiters = queue.in_flight.take().expect("a receipt answers a commit").waiters;
        queue.confirmed += 1;
        let left_over = waiters.split_off(receipt.verdicts.len());
        assert_eq!(left_over.len(), receipt.left_over.len(), "an operation is lost");
        receipt
            .left_over
            .drain(..)
            .zip(left_over)
            .rev()
            .for_each(|it| queue.waiting.push_front(it));

        // The other lane may have brought newer ones meanwhile.
        receipt.records.retain(|record| record.version > self.records_held);
        self.records_held = self.records_held.max(receipt.records_up_to);
        waiters
    }

    /// Whether a region move may be the next commit. Moves alternate with the queues, or handoffs
    /// would wait for a whole rescaling.
    pub fn is_open_to_a_move(&self) -> bool {
        self.is_idle(Lane::State) && !(self.moved_regions && self.pending() > 0)
    }

    /// A move goes alone, so that no character enters a region while that changes hands.
    pub fn send_move(&mut self, time: Time, operation: Operation, waiter: W) -> Commit {
        assert!(self.is_all_idle(), "a region move must be the only commit in flight");
        self.moved_regions = true;
        self.send(time, Lane::State, vec![(operation, waiter)])
    }

    /// The commit for a lane, if that is idle and has work.
    ///
    /// Saves go apart from item changes, which would keep walkers' rows locked while they wait.
    /// Their rows are made only now, so that none can overwrite a newer one.
    pub fn poll(
        &mut self,
        time: Time,
        lane: Lane,
        saves: impl FnOnce() -> Vec<Row>,
    ) -> Option<Commit> {
        self.moved_regions &= !self.is_idle(Lane::State);
        if self.moved_regions || !self.is_idle(lane) {
            return None;
        }
        let rows = if lane == Lane::State { saves() } else { Vec::new() };
        let waiting = &mut self.lanes[lane as usize].waiting;
        let group: Vec<_> = match rows.is_empty() {
            true => waiting.drain(..waiting.len().min(OPERATIONS_PER_COMMIT)).collect(),
            false => vec![(Operation::Save(rows), W::default())],
        };
        let lacks_records = lane == Lane::State && self.records_known > self.records_held;
        (lacks_records || !group.is_empty()).then(|| self.send(time, lane, group))
    }

    fn send(&mut self, time: Time, lane: Lane, group: Vec<(Operation, W)>) -> Commit {
        let (operations, waiters): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let mut reads_records = self.records_known > self.records_held;
        for operation in &operations {
            match operation {
                Operation::Reread(notice) => _ = self.rereading.remove(notice),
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
        let others = self.lanes.iter().flat_map(|it| &it.in_flight);
        let shared: Vec<Notice> =
            others.flat_map(|it| it.reads.intersection(&reads)).copied().collect();
        shared.into_iter().for_each(|notice| self.reread(notice));

        let queue = &mut self.lanes[lane as usize];
        queue.in_flight = Some(Flight { since: time.now, waiters, reads });
        Commit {
            shard: self.shard,
            lane,
            number: queue.confirmed + 1,
            operations,
            records_since: reads_records.then_some(self.records_held),
            clock_ms: time.unix_ms(),
        }
    }

    /// Whether the lane is neither full nor stuck.
    pub fn has_room(&self, now: Duration, lane: Lane) -> bool {
        let queue = &self.lanes[lane as usize];
        queue.waiting.len() < QUEUE_LIMIT
            && queue.in_flight.as_ref().is_none_or(|flight| now < flight.since + LATE_AFTER)
    }

    pub fn is_all_idle(&self) -> bool {
        self.is_idle(Lane::Travel) && self.is_idle(Lane::State)
    }

    fn is_idle(&self, lane: Lane) -> bool {
        self.lanes[lane as usize].in_flight.is_none()
    }

    pub fn pending(&self) -> usize {
        let in_flight = |it: &Queue<W>| it.in_flight.as_ref().map_or(0, |it| it.waiters.len());
        self.lanes.iter().map(|it| it.waiting.len() + in_flight(it)).sum()
    }

    pub fn confirmed(&self) -> u64 {
        self.lanes.iter().map(|it| it.confirmed).sum()
    }

    pub fn records_held(&self) -> u64 {
        self.records_held
    }
}

#[cfg(test)]
mod tests;
