//! A cluster that runs the simulator's game under the eyes of the checkers.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    time::Duration,
};

use pampa_proto::client::command::Action;
use pampa_shard::{Rules, ShardStats};
use pampa_testkit::driver::{Client, Cluster};
use pampa_world::{Direction, EntityId, Geometry, Kind, Placement, RegionId, Tile, Way, World};

use crate::{
    checks::Check,
    game::{COIN, Command, MORTAL, Private, STATUE, Trail},
    observer::{Observer, Request},
};

/// Small regions, so that a short walk crosses many edges. As in a real world, 4 divides neither side.
pub const SIDE: [i32; 2] = [22, 21];

pub struct Sim {
    cluster: Cluster,
    pub observer: Observer,
    /// What the world began with, by id.
    pub placed: BTreeMap<EntityId, Placement>,
    pub characters: Vec<EntityId>,
    /// Pairs of characters that share an account.
    pub twins: Vec<[EntityId; 2]>,
    pub uses_the_model: bool,
    creatures_sleep: bool,
}

impl Sim {
    /// A database with the world in it, and no process.
    pub fn new(seed: u64, world: World, placements: &[Placement]) -> Self {
        let mut cluster = Cluster::new(seed, world, placements, Rules::new(Trail::<true, 1>));
        cluster.clock_skew = Duration::from_secs(3600);
        let placed = BTreeMap::from_iter((1..).map(EntityId).zip(placements.iter().copied()));
        let mut observer = Observer::default();
        let mortals = placed.iter().filter(|(_, it)| it.definition == MORTAL);
        observer.may_vanish.extend(mortals.map(|(&id, _)| id));
        Self {
            cluster,
            observer,
            placed,
            characters: Vec::new(),
            twins: Vec::new(),
            uses_the_model: false,
            creatures_sleep: true,
        }
    }

    /// Two by two regions, each with a shard of its own, in reading order, and two gateways.
    pub fn quartered(seed: u64, placements: &[Placement]) -> Self {
        let mut sim = Self::new(seed, small_world(2, 2), placements);
        sim.start_quartered();
        sim
    }

    /// A row of regions, shared out by the shards themselves, and two gateways.
    pub fn balanced(seed: u64, regions: i32, shards: usize) -> Self {
        let statues = (0..regions).map(|i| creature(STATUE, at(i * SIDE[0] + 3, 9)));
        let placements = Vec::from_iter(statues.chain([item(5, at(20, 6))]));
        let mut sim = Self::new(seed, small_world(regions, 1), &placements);
        (0..shards).for_each(|_| _ = sim.start_shard(None));
        (0..2).for_each(|_| _ = sim.start_gateway());
        sim.run(ms(2500));
        sim
    }

    pub fn start_quartered(&mut self) {
        (0..4).for_each(|quarter| self.start_shard_in(&[quarter]));
        (0..2).for_each(|_| _ = self.start_gateway());
        self.run(ms(1000));
    }

    pub fn start_shard_in(&mut self, quarters: &[i32]) {
        let corners = quarters.iter().map(|it| at(it % 2 * SIDE[0], it / 2 * SIDE[1]));
        let block = corners.map(|tile| self.world.layout.region_at(tile)).collect();
        self.start_shard(block);
    }

    /// Every other one spaces out its writes, as under load.
    pub fn start_gateway(&mut self) -> usize {
        let index = self.cluster.start_gateway();
        self.gateways[index].set_least_interval(ms(63) * (index as u32 % 2));
        index
    }

    /// For the shards that start from now on.
    pub fn keep_creatures_awake(&mut self) {
        (self.cluster.rules, self.creatures_sleep) = (Rules::new(Trail::<false, 1>), false);
    }

    /// For the shards that start from now on.
    pub fn use_the_model(&mut self) {
        (self.cluster.rules, self.uses_the_model) = (Rules::new(Trail::<true, 1, true>), true);
    }

    pub fn creatures_sleep(&self) -> bool {
        self.creatures_sleep
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now() + time;
        while let Some(node) = self.cluster.step(end) {
            self.observer.check(&self.cluster, node);
        }
    }

    /// Panics if `done` does not hold within `limit`.
    #[track_caller]
    pub fn until(&mut self, limit: Duration, what: &str, done: impl Fn(&Sim) -> bool) {
        let waiting = || format!("still waiting for {what}");
        self.eventually(Check::Served, limit, |sim| (!done(sim)).then(waiting));
    }

    /// Fails `check` unless `find_fault` finds none within `limit`.
    #[track_caller]
    pub fn eventually(
        &mut self,
        check: Check,
        limit: Duration,
        mut find_fault: impl FnMut(&mut Sim) -> Option<String>,
    ) {
        let (end, mut fault) = (self.now() + limit, find_fault(self));
        while fault.is_some() && self.now() < end {
            self.run(ms(20));
            fault = find_fault(self);
        }
        self.observer.checks.that(check, fault.is_none(), || fault.unwrap());
    }

    pub fn character(&mut self, tile: Tile) -> EntityId {
        let id = self.create_character(&format!("player{}", self.characters.len()), tile);
        self.characters.push(id);
        id
    }

    pub fn add_twin(&mut self, first: EntityId, tile: Tile) {
        let twin = self.add_character(first, &format!("twin{first}"), tile);
        self.characters.push(twin);
        self.twins.push([first, twin]);
        self.observer.may_vanish.insert(twin);
        self.database.tells_evictions = true;
    }

    /// Makes a character, waits until it is in the world, and returns its client.
    pub fn player(&mut self, tile: Tile, gateway: usize) -> usize {
        let character = self.character(tile);
        let client = self.connect(character, gateway, "");
        self.wait_for_entry(client);
        client
    }

    /// Logs the character of `client` in on a new connection.
    pub fn connect_again(&mut self, client: usize, gateway: usize) -> usize {
        self.cluster.connect(self.cluster.clients[client].character, gateway, "")
    }

    /// Has a client read nothing for a time, so its own answers may be late.
    pub fn stall(&mut self, client: usize, time: Duration) {
        self.observer.stalled(client);
        self.cluster.stall(client, time);
    }

    pub fn wait_for_entry(&mut self, client: usize) {
        self.eventually(Check::Served, ms(10_000), |sim| {
            let Client { view, events, .. } = &sim.clients[client];
            (!view.is_in_world()).then(|| format!("a login ended with {:?}", events.last()))
        });
    }

    pub fn wait_for_answers(&mut self, client: usize) {
        self.until(ms(10_000), "answers", |sim| sim.clients[client].view.pending() == 0);
    }

    /// Takes steps at a walker's pace, and waits for their answers.
    pub fn walk(&mut self, client: usize, direction: Direction, steps: i32) {
        for _ in 0..steps {
            self.step(client, direction);
            self.run(ms(200));
        }
        self.wait_for_answers(client);
    }

    pub fn step(&mut self, client: usize, way: impl Into<Way>) {
        self.request(client, Request::Step(way.into()));
    }

    pub fn command(&mut self, client: usize, command: Command) {
        self.request(client, Request::Game(command));
    }

    /// Sends nothing while the client may not.
    pub fn request(&mut self, client: usize, request: Request) {
        let action = match &request {
            Request::Step(way) => way.command(),
            Request::Turn(way) => Action::Turn((*way).into()),
            Request::Game(command) => Action::Game(serde_json::to_vec(command).unwrap().into()),
        };
        if let Some(number) = self.cluster.send(client, action) {
            self.observer.sent(&self.cluster, client, number, request);
        }
    }

    pub fn tile(&self, client: usize) -> Tile {
        self.clients[client].view.tile().unwrap()
    }

    /// Where `client` sees the character of `other`.
    pub fn sees(&self, client: usize, other: usize) -> Option<Tile> {
        self.clients[client].view.entities().get(&self.clients[other].character).map(|it| it.tile)
    }

    /// `None` while the entity is out of the world, or between two shards.
    pub fn private(&self, id: EntityId) -> Option<Private> {
        let (_, owner) = self.live_shards().find(|(_, it)| it.live().any(|it| it.id == id))?;
        Some(serde_json::from_slice(owner.private_state(id)?).unwrap())
    }

    /// Whether every region has an owner, and every player is in the world with no command waiting.
    pub fn is_served(&self) -> bool {
        let mut playing = self.clients.iter().filter(|it| it.is_playing());
        self.owners().len() == self.world.regions.len()
            && playing.all(|it| it.view.is_in_world() && it.view.pending() == 0)
    }

    pub fn owners(&self) -> BTreeMap<RegionId, usize> {
        let shards = self.live_shards();
        shards.flat_map(|(i, shard)| shard.regions().map(move |(region, _)| (region, i))).collect()
    }

    /// In the first row of regions.
    pub fn owner_at(&self, x: i32) -> usize {
        self.owner(self.world.layout.region_at(at(x, 0)).unwrap()).unwrap()
    }

    /// One of the counts, summed over every shard that has ever run.
    pub fn total(&self, count: impl Fn(ShardStats) -> u64) -> u64 {
        self.shards.iter().map(|it| count(it.shard.stats())).sum()
    }
}

impl Deref for Sim {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl DerefMut for Sim {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn at(x: i32, y: i32) -> Tile {
    Tile::new(0, x, y)
}

pub fn small_world(columns: i32, rows: i32) -> World {
    World::flat(Geometry::new(SIDE.map(|side| side as u32), [3, 3]).unwrap(), columns, rows)
}

pub fn creature(definition: u32, tile: Tile) -> Placement {
    Placement { kind: Kind::Creature, definition, amount: 0, tile }
}

pub fn item(amount: u32, tile: Tile) -> Placement {
    Placement { kind: Kind::Item, definition: COIN, amount, tile }
}
