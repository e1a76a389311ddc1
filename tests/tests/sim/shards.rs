//! Does for a simulated shard what the tokio driver does for a real one.

use std::{collections::BTreeSet, time::Duration};

use pampa_proto::shard::{PeerMessage, peer_message::Message};
use pampa_shard::{Input, Output, Rules, Settings, Shard, ShardStats, Status};
use pampa_store::{Attempt, Beat, Commit, Directory, Operation, Pulse};
use pampa_world::{RegionId, ShardId};
use rand::RngExt;

use crate::{
    faults::Moment,
    game::Trail,
    network::Node,
    sim::{Sim, ms},
};

/// The database's clock when a run begins. Each shard's own is wrong by up to an hour.
const CLOCK_ORIGIN: Duration = Duration::from_secs(1_893_456_000);

/// One life of a shard. A shard that rejoins is a new node.
pub struct ShardNode {
    pub id: ShardId,
    /// Absent once it has died or stopped.
    pub shard: Option<Shard>,
    pub has_lease: bool,
    pub is_stopping: bool,
    /// As they were when it ended.
    pub last_stats: ShardStats,
    block: Option<Vec<RegionId>>,
    directory: Directory,
    /// The shards that it has a stream to.
    streams: BTreeSet<usize>,
    wake: Option<Duration>,
}

impl Sim {
    pub fn start_shard(&mut self, block: Option<Vec<RegionId>>) -> usize {
        let id = self.runtime.block_on(self.store.join_shard("", "")).unwrap().unwrap();
        let settings = Settings {
            block: block.clone(),
            seed: self.rng.random(),
            clock_origin: CLOCK_ORIGIN - ms(3_600_000) + ms(self.rng.random_range(0..7_200_000)),
            ..Settings::default()
        };
        let rules = match (self.keeps_creatures_awake, self.is_upgraded) {
            (true, _) => Rules::new(Trail::<false, 1>),
            (false, false) => Rules::new(Trail::<true, 1>),
            (false, true) => Rules::new(Trail::<true, 2>),
        };
        let shard = Some(Shard::new(id, self.world.clone(), rules, settings));
        let (last_stats, directory, streams) = Default::default();
        let node = ShardNode {
            id,
            shard,
            has_lease: true,
            is_stopping: false,
            last_stats,
            block,
            directory,
            streams,
            wake: None,
        };
        self.shards.push(node);
        let index = self.shards.len() - 1;
        self.shard_input(index, Input::PayloadLimit(self.network.payload_limit));
        index
    }

    pub fn stop_shard(&mut self, index: usize) {
        self.shards[index].is_stopping = true;
        self.schedule(self.now, Node::Shard(index), move |sim| sim.shard_input(index, Input::Stop));
    }

    pub fn kill_shard(&mut self, index: usize) {
        let Some(shard) = self.shards[index].shard.take() else { return };
        self.shards[index].last_stats = shard.stats();
        self.faults.frozen.remove(&Node::Shard(index));
        self.leave_bus(Node::Shard(index));
        for gateway in 0..self.gateways.len() {
            self.break_link(gateway, index);
        }
        (0..self.shards.len()).for_each(|other| self.mend_streams(other));
    }

    /// Opens and ends the shard's streams to others. A frozen process closes nothing.
    fn mend_streams(&mut self, index: usize) {
        for other in (0..self.shards.len()).filter(|&other| other != index) {
            let (id, node) = (self.shards[other].id, &self.shards[index]);
            let works = self.shards[other].shard.is_some()
                && node.directory.shards.contains_key(&id)
                && self.can_call(Node::Shard(index), other);
            let streams = &mut self.shards[index].streams;
            if if works { streams.insert(other) } else { streams.remove(&other) } {
                self.send(Node::Shard(other), Node::Shard(index), move |sim| {
                    sim.shard_input(index, Input::Stream(id, works));
                });
            }
        }
    }

    /// The shards that run and hold a lease.
    pub fn live_shards(&self) -> impl Iterator<Item = (usize, &Shard)> {
        let nodes = self.shards.iter().enumerate().filter(|(_, node)| node.has_lease);
        nodes.filter_map(|(index, node)| Some((index, node.shard.as_ref()?)))
    }

    /// One of the counts, summed over every shard that has ever run.
    pub fn total(&self, count: impl Fn(ShardStats) -> u64) -> u64 {
        self.shards
            .iter()
            .map(|it| count(it.shard.as_ref().map_or(it.last_stats, Shard::stats)))
            .sum()
    }

    pub fn shard_index(&self, id: ShardId) -> Option<usize> {
        self.shards.iter().position(|node| node.id == id)
    }

    /// The tick follows as an event of its own, so that inputs sometimes share one.
    pub fn shard_input(&mut self, index: usize, input: Input) {
        if let Some(shard) = &mut self.shards[index].shard {
            shard.handle(self.now, input);
            let lag = Duration::from_micros(self.rng.random_range(0..500));
            self.wake_shard(index, self.now + lag);
        }
    }

    fn wake_shard(&mut self, index: usize, at: Duration) {
        if self.shards[index].wake.is_none_or(|wake| at < wake) {
            self.shards[index].wake = Some(at);
            self.schedule(at, Node::Shard(index), move |sim| {
                if sim.shards[index].wake.take_if(|wake| *wake == at).is_some() {
                    sim.tick_shard(index);
                }
            });
        }
    }

    fn tick_shard(&mut self, index: usize) {
        let Some(shard) = &mut self.shards[index].shard else { return };
        let (outputs, status, next) = (shard.tick(self.now), shard.status(), shard.next_timeout());
        self.check_single();
        for output in outputs {
            match output {
                Output::Bus(request) => self.use_bus(Node::Shard(index), request),
                Output::Gateway(gateway, messages) => {
                    self.reply_to_gateway(index, gateway, messages)
                }
                Output::Peer(peer, messages) => self.send_to_peer(index, peer, messages),
                Output::Commit(commit) => self.commit(index, commit, false),
                Output::Beat(beat) => self.beat(index, beat),
                Output::Evict { shard, stuck_at } => {
                    self.send(Node::Shard(index), Node::Database, move |sim| {
                        if sim.connected(Node::Shard(index), Node::Database) {
                            sim.end_lease(shard, Some(stuck_at));
                        }
                    })
                }
            }
        }
        if let Some(next) = next {
            self.wake_shard(index, next.max(self.now + Duration::from_micros(100)));
        }
        if status != Status::Running {
            self.kill_shard(index);
            self.end_lease(self.shards[index].id, None);
        }
        if status == Status::Fenced && !self.shards[index].is_stopping {
            self.faults.reached("a fenced shard rejoined");
            self.start_shard(self.shards[index].block.clone());
        }
    }

    fn end_lease(&mut self, shard: ShardId, stuck_at: Option<u64>) {
        if self.runtime.block_on(self.store.end_lease(shard, stuck_at)).unwrap() {
            let index = self.shard_index(shard).unwrap();
            self.shards[index].has_lease = false;
            self.faults.evictions += u32::from(stuck_at.is_some());
        }
    }

    fn send_to_peer(&mut self, from: usize, peer: ShardId, messages: Vec<PeerMessage>) {
        let Some(to) = self.shard_index(peer) else { return };
        let (source, ends) = (self.shards[from].id, (Node::Shard(from), Node::Shard(to)));
        for message in messages {
            match message.message {
                Some(Message::Offer(_)) => self.spring(Moment::OfferSent, from, Some(to)),
                Some(Message::Answer(_)) => self.spring(Moment::AnswerSent, from, Some(to)),
                _ => {}
            }
            if self.can_call(ends.0, to) && !self.rng.random_bool(self.faults.peer_loss) {
                self.send(ends.0, ends.1, move |sim| {
                    sim.shard_input(to, Input::Peer(source, message))
                });
            }
        }
    }

    fn commit(&mut self, index: usize, commit: Commit, is_retry: bool) {
        let node = Node::Shard(index);
        self.spring_commit(index, &commit, false);
        self.send(node, Node::Database, move |sim| {
            let receipt = sim.connected(node, Node::Database).then(|| {
                // A retry is smaller, as after a timeout.
                let attempt = Attempt::first(&commit);
                let attempt = if is_retry { attempt.lighter() } else { attempt };
                let receipt = sim.runtime.block_on(sim.store.attempt(&commit, attempt)).unwrap();
                if receipt.as_ref().is_some_and(|it| !it.left_over.is_empty()) {
                    sim.faults.reached("a commit was cut short");
                }
                sim.spring_commit(index, &commit, true);
                receipt
            });
            let is_lost = sim.rng.random_bool(sim.faults.receipt_loss);
            match receipt.filter(|_| !is_lost) {
                Some(receipt) => sim.send(Node::Database, node, move |sim| {
                    sim.shard_input(index, Input::Receipt(receipt));
                }),
                None => sim.schedule(sim.now + ms(100), node, move |sim| {
                    if sim.shards[index].shard.is_some() {
                        sim.faults.reached("a commit was sent again");
                        sim.commit(index, commit, true);
                    }
                }),
            }
        });
    }

    fn spring_commit(&mut self, index: usize, commit: &Commit, is_done: bool) {
        for operation in &commit.operations {
            let (moments, other) = match operation {
                Operation::Take(_) => {
                    ([Moment::TakeSent, Moment::TakeDone], self.faults.last_offerer)
                }
                Operation::Give { heir, .. } => {
                    ([Moment::GiveSent, Moment::GiveDone], self.shard_index(*heir))
                }
                Operation::Load(_) => {
                    ([Moment::LoadSent, Moment::LoadDone], self.faults.last_giver)
                }
                Operation::Transact { .. } => ([Moment::DealSent, Moment::DealDone], None),
                _ => continue,
            };
            self.spring(moments[usize::from(is_done)], index, other);
        }
    }

    fn beat(&mut self, index: usize, beat: Beat) {
        let node = Node::Shard(index);
        self.send(node, Node::Database, move |sim| {
            let last = &sim.shards[index].directory;
            let is_up = sim.connected(node, Node::Database);
            let pulse = is_up.then(|| sim.runtime.block_on(sim.store.beat(&beat, last)).unwrap());
            let pulse = pulse.map(|pulse| Pulse { clock: Some(CLOCK_ORIGIN + sim.now), ..pulse });
            if let Some(pulse) = &pulse {
                sim.shards[index].directory = pulse.directory.clone();
            }
            sim.send(Node::Database, node, move |sim| {
                sim.shard_input(index, Input::Pulse(pulse));
                sim.mend_streams(index);
            });
        });
    }
}
