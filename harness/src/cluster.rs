//! Shards, a gateway and a database, run in virtual time.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_gateway::{ConnectionId, Gateway};
use pampa_shard::{Input, Output, Rules, Settings, Shard, Status};
use pampa_store::{Beat, Directory, Pulse, Store, StoreError};
use pampa_world::{GatewayId, RegionId, ShardId, Tile, World};
use tokio::runtime::{Builder, Runtime};

use crate::{
    Stage,
    network::{Message, Network, Node},
    player::Player,
};

/// The game's clock begins at 2030, so that a time of 0 in its state lies in the past.
pub const CLOCK_ORIGIN: Duration = Duration::from_secs(1_893_456_000);
/// The virtual time after which a wait has failed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Cluster {
    pub now: Duration,
    pub world: Arc<World>,
    pub shards: BTreeMap<ShardId, Shard>,
    pub gateway: Gateway,
    pub players: BTreeMap<ConnectionId, Player>,
    pub lag: Duration,
    seed: u64,
    allows_panics: bool,
    owners: Vec<usize>,
    network: Network,
    /// The answers to heartbeats since the database last changed, which spare asking it again.
    pulses: BTreeMap<ShardId, Pulse>,
    store: Store,
    runtime: Runtime,
}

impl Cluster {
    /// With no shards yet.
    pub fn new(stage: &Stage) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        let store = runtime.block_on(Store::in_memory()).expect("a database in memory");
        let cluster = Self {
            now: Duration::ZERO,
            world: Arc::new(stage.world.clone()),
            shards: BTreeMap::new(),
            gateway: Gateway::new(stage.world.layout.clone()),
            players: BTreeMap::new(),
            lag: stage.lag,
            seed: stage.seed,
            allows_panics: stage.allows_panics,
            owners: stage.owners.clone(),
            network: Network::new(stage.seed, stage.lag),
            pulses: BTreeMap::new(),
            store,
            runtime,
        };
        cluster.ask(async |store| store.populate(&stage.world.layout, &stage.placements).await);
        cluster
    }

    pub fn ask<T>(&self, query: impl AsyncFnOnce(&Store) -> Result<T, StoreError>) -> T {
        self.runtime.block_on(query(&self.store)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Starts a shard for each block that has none, and waits until they serve.
    pub fn start_shards(&mut self, rules: &Rules) {
        let mut blocks: BTreeMap<usize, Vec<RegionId>> = BTreeMap::new();
        for (region, &owner) in self.world.layout.regions().zip(&self.owners) {
            blocks.entry(owner).or_default().push(region);
        }
        blocks.retain(|_, block| self.owner_of(block[0]).is_none());
        for block in blocks.into_values() {
            let id = self.ask(async |store| store.join_shard("harness", &self.world.version).await);
            let id = id.expect("no other world is stored");
            let settings = Settings {
                block: Some(block),
                // The harness ends leases itself.
                failover_after: Duration::from_secs(u32::MAX.into()),
                seed: self.seed << 16,
                clock_origin: CLOCK_ORIGIN,
                ..Settings::default()
            };
            self.shards.insert(id, Shard::new(id, self.world.clone(), rules.clone(), settings));
        }
        self.pulses.clear();
        self.run_until("the shards to load", |cluster| {
            cluster.world.layout.regions().all(|region| cluster.owner_of(region).is_some())
        });
        self.read_directory();
        for id in self.shards.keys().copied().collect::<Vec<_>>() {
            self.gateway.handle_link_up(self.now, id);
            self.give(id, [Input::Poke]);
        }
    }

    /// Has every shard save and end.
    pub fn stop_shards(&mut self) {
        let ids: Vec<ShardId> = self.shards.keys().copied().collect();
        ids.iter().for_each(|&id| self.give(id, [Input::Stop]));
        self.run_until("the shards to stop", |cluster| {
            cluster.shards.values().all(|shard| shard.status() == Status::Stopped)
        });
        ids.into_iter().for_each(|id| self.remove(id));
    }

    /// Ends a shard, with all that it has not saved or sent.
    pub fn remove(&mut self, id: ShardId) {
        self.shards.remove(&id);
        self.network.cut(Node::Shard(id));
        self.gateway.handle_link_down(self.now, id);
        self.ask(async |store| store.end_lease(id, None).await);
    }

    pub fn owner_at(&self, tile: Tile) -> ShardId {
        let owner = self.world.layout.region_at(tile).and_then(|region| self.owner_of(region));
        owner.unwrap_or_else(|| panic!("{tile} is outside the world"))
    }

    fn owner_of(&self, region: RegionId) -> Option<ShardId> {
        let owns = |shard: &&Shard| shard.regions().any(|(owned, _)| owned == region);
        self.shards.values().find(owns).map(Shard::id)
    }

    pub fn advance(&mut self, time: Duration) {
        let end = self.now + time;
        while self.work(end) {}
    }

    #[track_caller]
    pub fn run_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let end = self.deadline();
        while !condition(self) {
            assert!(self.work(end), "waited in vain for {what}");
        }
    }

    pub fn deadline(&self) -> Duration {
        self.now + PATIENCE
    }

    /// Does the next things that are due. False if there are none by `end`, which it then is.
    pub fn work(&mut self, end: Duration) -> bool {
        self.serve_players();
        let gateway = [self.gateway.next_timeout(), self.gateway.next_flush()];
        let times = self.shards.values().map(Shard::next_timeout).chain(gateway);
        let next = times.chain([self.network.next_arrival()]).flatten().min();
        let next = next.filter(|&next| next <= end);
        self.now = self.now.max(next.unwrap_or(end));
        if let Some((from, to, message)) = self.network.receive(self.now) {
            self.deliver(from, to, message);
        }
        let is_due = |shard: &&Shard| shard.next_timeout().is_some_and(|at| at <= self.now);
        for id in self.shards.values().filter(is_due).map(Shard::id).collect::<Vec<_>>() {
            self.give(id, []);
        }
        self.serve_players();
        next.is_some()
    }

    fn deliver(&mut self, from: Node, to: Node, message: Message) {
        match (from, to, message) {
            (_, Node::Shard(id), Message::Commands(all)) => {
                self.give(id, all.into_iter().map(|it| Input::Gateway(GatewayId(1), it)));
            }
            (Node::Shard(peer), Node::Shard(id), Message::Peer(all)) => {
                self.give(id, all.into_iter().map(|it| Input::Peer(peer, it)));
            }
            (Node::Shard(id), _, Message::Replies(all)) => {
                all.into_iter().for_each(|it| self.gateway.handle_shard(self.now, id, it));
            }
            (_, Node::Shard(id), Message::BusEvent(event)) => self.give(id, [Input::Bus(event)]),
            (_, Node::Shard(id), Message::Answer(input)) => self.give(id, [input]),
            (_, _, Message::BusEvent(event)) => self.gateway.handle_bus(self.now, event),
            (_, _, Message::BusRequest(request)) => self.network.broker(self.now, from, request),
            (_, _, Message::Commit(commit)) => {
                self.pulses.clear();
                let receipt = self.ask(async |store| store.commit(&commit).await);
                self.network.send(self.now, to, from, Message::Answer(Input::Receipt(receipt)));
            }
            (_, _, Message::Beat(beat)) => {
                let pulse = Input::Pulse(Some(self.pulse(&beat)));
                self.network.send(self.now, to, from, Message::Answer(pulse));
            }
            _ => unreachable!("no such message goes from {from:?} to {to:?}"),
        }
    }

    fn pulse(&mut self, beat: &Beat) -> Pulse {
        if beat.draining {
            self.pulses.clear();
        }
        if !self.pulses.contains_key(&beat.shard) {
            let pulse = self.ask(async |store| store.beat(beat, &Directory::default()).await);
            self.pulses.insert(beat.shard, pulse);
        }
        self.pulses[&beat.shard].clone()
    }

    /// Gives a shard inputs, if it still runs, and sends what comes of them.
    pub fn give(&mut self, id: ShardId, inputs: impl IntoIterator<Item = Input>) {
        let Some(shard) = self.shards.get_mut(&id) else { return };
        inputs.into_iter().for_each(|input| shard.handle(self.now, input));
        for output in shard.tick(self.now) {
            let (to, message) = match output {
                Output::Gateway(_, replies) => (Node::Gateway, Message::Replies(replies)),
                Output::Peer(peer, messages) => (Node::Shard(peer), Message::Peer(messages)),
                Output::Bus(request) => (Node::Bus, Message::BusRequest(request)),
                Output::Commit(commit) => (Node::Database, Message::Commit(commit)),
                Output::Beat(beat) => (Node::Database, Message::Beat(beat)),
                Output::Evict { .. } => continue,
            };
            self.network.send(self.now, Node::Shard(id), to, message);
        }
        assert!(self.allows_panics || shard.stats().panics == 0, "a hook of the game panicked");
    }

    fn serve_players(&mut self) {
        let (now, gateway) = (self.now, &mut self.gateway);
        if gateway.next_timeout().is_some_and(|at| at <= now) {
            gateway.handle_timeout(now);
        }
        if gateway.next_flush().is_some_and(|at| at <= now) {
            gateway.flush(now, |output| {
                if let Some(player) = self.players.get_mut(&output.connection) {
                    player.receive(output.bytes);
                }
            });
        }
        if gateway.take_directory_wish() {
            self.read_directory();
        }
        for (shard, commands) in self.gateway.take_batches(now) {
            self.network.send(now, Node::Gateway, Node::Shard(shard), Message::Commands(commands));
        }
        while let Some(request) = self.gateway.poll_bus() {
            self.network.send(now, Node::Gateway, Node::Bus, Message::BusRequest(request));
        }
    }

    fn read_directory(&mut self) {
        let directory = self.ask(async |store| store.directory(&Directory::default()).await);
        self.gateway.handle_directory(self.now, directory);
    }
}
