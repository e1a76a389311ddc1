//! Starts and ends the nodes, and gives each its messages.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc, time::Duration};

use pampa_gateway::Arrival;
use pampa_proto::client::command::Action;
use pampa_shard::{Edition, Input, Rules, Settings, Shard, Status};
use pampa_store::Name;
use pampa_world::{EntityId, EntityInfo, Placement, RegionId, Tile, World};
use rand::RngExt;

use super::{
    bus::Bus,
    client::Client,
    database::Database,
    faults::Fault,
    gateway::GatewayNode,
    message::{Message, Node, shard_id},
    network::{Network, Outage},
    shard::ShardNode,
};

/// Shards, gateways, clients, a bus and a database. Time passes only in [`step`](Self::step).
///
/// The public fields, and theirs, are its options. They can change at any time.
pub struct Cluster {
    pub world: Arc<World>,
    /// For the shards that start from now on.
    pub rules: Rules,
    pub settings: Settings,
    /// The most that a new shard's clock is wrong by, either way.
    pub clock_skew: Duration,
    /// False once a shard has been struck or a link cut.
    pub is_calm: bool,
    pub network: Network,
    pub bus: Bus,
    pub database: Database,
    pub shards: Vec<ShardNode>,
    pub gateways: Vec<GatewayNode>,
    pub clients: Vec<Client>,
    /// Of each character that is not its account's first.
    pub accounts: BTreeMap<EntityId, EntityId>,
}

impl Cluster {
    /// A database with the world in it, and no process.
    pub fn new(seed: u64, world: World, placements: &[Placement], rules: Rules) -> Self {
        let database = Database::new();
        database.ask(async |store| store.populate(&world.layout, placements).await);
        Self {
            world: Arc::new(world),
            rules,
            // A shard mixes its id into the low bits.
            settings: Settings {
                seed: seed << 16,
                // An empty database gives its first ids to these.
                placements: (1..).map(EntityId).zip(placements.iter().copied()).collect(),
                ..Settings::default()
            },
            clock_skew: Duration::ZERO,
            accounts: BTreeMap::new(),
            is_calm: true,
            network: Network::new(seed),
            bus: Bus::new(),
            database,
            shards: Vec::new(),
            gateways: Vec::new(),
            clients: Vec::new(),
        }
    }

    /// Delivers the next message, and says to whom. `None` if none is due by `end`, which it then is.
    pub fn step(&mut self, end: Duration) -> Option<Node> {
        let network = &mut self.network;
        let (from, to, message) = network.receive(end)?;

        match to {
            Node::Shard(shard) => self.shards[shard].handle(network, from, message),
            Node::Gateway(gateway) => self.gateways[gateway].handle(network, from, message),
            Node::Client(client) => self.clients[client].handle(network, message),
            Node::Bus => self.bus.handle(network, from, message),
            Node::Database => self.database.handle(network, from, message),
            Node::Everyone => unreachable!("each message has one receiver"),
        }
        if let Node::Shard(shard) = to
            && self.shards[shard].has_ticked
        {
            self.follow_status(shard);
        }
        if let Some((shard, fault)) = self.network.traps.take_due() {
            self.strike(shard, fault);
        }
        Some(to)
    }

    fn follow_status(&mut self, index: usize) {
        let status = self.shards[index].shard.status();
        if status != Status::Running {
            self.kill_shard(index);
            self.database.end_lease(shard_id(index), None);
        }
        if status == Status::Fenced && !self.shards[index].is_stopping {
            self.start_shard(self.shards[index].block.clone());
        }
    }

    /// The time since the cluster was made.
    pub fn now(&self) -> Duration {
        self.network.now()
    }

    /// With a `block` it takes just those regions. Without, the shards share them out.
    pub fn start_shard(&mut self, block: Option<Vec<RegionId>>) -> usize {
        let (id, index, now) = (self.database.begin_lease(), self.shards.len(), self.now());
        assert_eq!(id, shard_id(index));
        let ahead = self.clock_skew.mul_f64(2.0 * self.network.rng.random::<f64>());
        let clock_origin = self.database.clock_origin + now + ahead - self.clock_skew;
        let settings = Settings { block: block.clone(), clock_origin, ..self.settings.clone() };
        let shard = Shard::new(id, self.world.clone(), self.rules.clone(), settings);
        self.shards.push(ShardNode::new(shard, block, now, ahead.abs_diff(self.clock_skew)));
        self.give(index, Input::PayloadLimit(self.bus.payload_limit));
        index
    }

    /// Has each shard turn to other rules and another world, after a delay of its own.
    pub fn publish(&mut self, rules: Rules, world: Arc<World>, longest_delay: Duration) {
        self.settings.release += 1;
        let (number, placements) = (self.settings.release, self.settings.placements.clone());
        (self.rules, self.world) = (rules.clone(), world.clone());
        let edition = Box::new(Edition { number, rules, world, placements });
        for node in (0..self.shards.len()).map(Node::Shard) {
            let delay = longest_delay.mul_f64(self.network.rng.random());
            self.network.send_after(
                delay,
                node,
                node,
                Message::Input(Input::Release(edition.clone())),
            );
        }
    }

    pub fn give(&mut self, shard: usize, input: Input) {
        let node = Node::Shard(shard);
        self.network.send_after(Duration::ZERO, node, node, Message::Input(input));
    }

    /// Has a shard give away or save all that it has, and end.
    pub fn stop_shard(&mut self, shard: usize) {
        self.shards[shard].is_stopping = true;
        self.give(shard, Input::Stop);
    }

    pub fn strike(&mut self, shard: usize, fault: Fault) {
        let node = Node::Shard(shard);
        self.is_calm = false;
        match fault {
            Fault::Kill => self.kill_shard(shard),
            Fault::Freeze(time) => self.network.begin(Outage::Frozen(node), time),
            Fault::CutOff(time) => self.cut(node, Node::Everyone, time),
            Fault::NoDatabase(time) => self.cut(node, Node::Database, time),
            Fault::NoBus(time) => self.cut(node, Node::Bus, time),
            Fault::Uncallable(time) => self.network.begin(Outage::Uncallable(shard), time),
        }
        if matches!(fault, Fault::CutOff(_) | Fault::Uncallable(_)) {
            self.network.end_streams(|from, to| to == shard && matches!(from, Node::Gateway(_)));
        }
    }

    /// Keeps two nodes from reaching each other.
    pub fn cut(&mut self, node: Node, from: Node, time: Duration) {
        self.is_calm = false;
        self.network.begin(Outage::Cut(node, from), time);
    }

    fn kill_shard(&mut self, shard: usize) {
        self.shards[shard].is_running = false;
        self.network.kill(Node::Shard(shard));
    }

    pub fn start_gateway(&mut self) -> usize {
        let (index, layout) = (self.gateways.len(), self.world.layout.clone());
        self.gateways.push(GatewayNode::start(&mut self.network, index, layout));
        index
    }

    pub fn kill_gateway(&mut self, index: usize) {
        self.gateways[index].is_running = false;
        self.network.kill(Node::Gateway(index));
        self.clients.iter_mut().filter(|it| it.gateway == index).for_each(|it| it.is_open = false);
    }

    pub fn create_character(&self, name: &str, tile: Tile) -> EntityId {
        self.database
            .ask(async |store| store.create_character(&self.world.layout, name, tile).await)
    }

    /// Gives the account of the character `other` another one.
    pub fn add_character(&mut self, other: EntityId, name: &str, tile: Tile) -> EntityId {
        let (layout, name) = (&self.world.layout, Name::new(name).expect("a valid name"));
        let account = self.accounts.get(&other).copied().unwrap_or(other);
        let added = self.database.ask(async |store| {
            Ok(store.add_character(layout, account, &name, tile, u32::MAX).await)
        });
        let id = added.expect("a free name").id;
        self.accounts.insert(id, account);
        id
    }

    /// Opens a connection, and logs a character in on it.
    pub fn connect(&mut self, character: EntityId, gateway: usize, role: &str) -> usize {
        let (client, welcome) = (self.clients.len(), GatewayNode::welcome(self.world.geometry()));
        self.clients.push(Client::new(client, gateway, welcome));
        self.log_in(client, character, role);
        client
    }

    pub fn log_in(&mut self, client: usize, character: EntityId, role: &str) {
        let login = self.database.ask(async |store| store.log_in(character).await);
        let account = self.accounts.get(&character).copied().unwrap_or(character);
        let arrival = Arrival { entity: character, account, login, role: role.into() };
        self.clients[client].log_in(&mut self.network, arrival);
    }

    /// Returns the command's number, or `None` if the client may not send one now.
    pub fn send(&mut self, client: usize, action: Action) -> Option<u32> {
        self.clients[client].command(&mut self.network, action)
    }

    /// Has a client read nothing for a time. It can still send.
    pub fn stall(&mut self, client: usize, time: Duration) {
        self.network.begin(Outage::Frozen(Node::Client(client)), time);
        self.network.wake(Node::Client(client), time);
    }

    pub fn log_out(&mut self, client: usize) {
        self.clients[client].log_out(&mut self.network);
    }

    pub fn close(&mut self, client: usize) {
        self.clients[client].close(&mut self.network);
    }

    /// The shards that run and hold a lease.
    pub fn live_shards(&self) -> impl Iterator<Item = (usize, &Shard)> {
        let running = self.shards.iter().enumerate().filter(|(_, node)| node.is_running);
        running.map(|(i, node)| (i, &node.shard)).filter(|(_, it)| self.database.has_lease(it.id()))
    }

    pub fn live_gateways(&self) -> impl Iterator<Item = (usize, &GatewayNode)> {
        self.gateways.iter().enumerate().filter(|(_, node)| node.is_running)
    }

    /// The live shard that serves a region.
    pub fn owner(&self, region: RegionId) -> Option<usize> {
        self.live_shards().find(|(_, it)| it.regions().any(|it| it.0 == region)).map(|it| it.0)
    }

    /// Every entity and item that the live shards have in the world.
    pub fn entities(&self) -> BTreeMap<EntityId, EntityInfo> {
        let inspected = self.live_shards().flat_map(|(_, shard)| shard.inspect());
        let mut all = Vec::from_iter(inspected.flat_map(|it| it.info).map(EntityInfo::from));
        // During a handoff the source still has an older copy.
        all.sort_by_key(|it| (it.id, Reverse(it.version)));
        all.dedup_by_key(|it| it.id);
        all.into_iter().map(|it| (it.id, it)).collect()
    }
}
