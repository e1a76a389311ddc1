//! The clock, the queue of events, and the parts of a simulated cluster.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_store::Store;
use pampa_world::{EntityId, Geometry, Kind, Placement, RegionId, Tile, World};
use rand::{SeedableRng, rngs::SmallRng};
use tokio::runtime::Runtime;

use crate::{
    clients::Client,
    faults::Faults,
    gateways::GatewayNode,
    network::{Network, Node},
    promises::Ledger,
    shards::ShardNode,
};

/// Small regions, so that a short walk crosses many edges. As in a real world, 4 divides neither side.
pub const SIDE: [i32; 2] = [22, 21];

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
    Placement { kind: Kind::Item, definition: 1, amount, tile }
}

type Action = Box<dyn FnOnce(&mut Sim)>;

pub struct Sim {
    pub now: Duration,
    pub rng: SmallRng,
    pub world: Arc<World>,
    /// For the shards that start from now on.
    pub keeps_creatures_awake: bool,
    pub is_upgraded: bool,
    pub store: Store,
    pub runtime: Runtime,
    pub network: Network,
    pub faults: Faults,
    pub ledger: Ledger,
    pub shards: Vec<ShardNode>,
    pub gateways: Vec<GatewayNode>,
    pub clients: Vec<Client>,
    /// Each runs on a node, and waits while that node is frozen.
    events: BTreeMap<(Duration, u64), (Node, Action)>,
    scheduled: u64,
}

impl Sim {
    /// A database with the world in it, and no process.
    pub fn new(seed: u64, world: World, placements: &[Placement]) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let store = runtime.block_on(Store::in_memory()).unwrap();
        runtime.block_on(store.populate(&world.layout, placements)).unwrap();
        Self {
            now: Duration::ZERO,
            rng: SmallRng::seed_from_u64(seed),
            world: Arc::new(world),
            keeps_creatures_awake: false,
            is_upgraded: false,
            store,
            runtime,
            network: Network::default(),
            faults: Faults::default(),
            ledger: Ledger::new(placements),
            shards: Vec::new(),
            gateways: Vec::new(),
            clients: Vec::new(),
            events: BTreeMap::new(),
            scheduled: 0,
        }
    }

    /// Two by two regions, each with a shard of its own, in reading order, and two gateways.
    pub fn quartered(seed: u64, placements: &[Placement]) -> Self {
        let mut sim = Self::new(seed, small_world(2, 2), placements);
        sim.start_quartered();
        sim
    }

    pub fn start_quartered(&mut self) {
        for quarter in 0..4 {
            self.start_shard(Some(vec![self.quarter(quarter)]));
        }
        self.start_gateway();
        self.start_gateway();
        self.run(ms(1000));
    }

    pub fn quarter(&self, quarter: i32) -> RegionId {
        self.world.layout.region_at(at(quarter % 2 * SIDE[0], quarter / 2 * SIDE[1])).unwrap()
    }

    pub fn character(&mut self, tile: Tile) -> EntityId {
        let name = format!("player{}", self.ledger.characters.len());
        let create = self.store.create_character(&self.world.layout, &name, tile);
        let id = self.runtime.block_on(create).unwrap();
        self.ledger.characters.push(id);
        id
    }

    pub fn schedule(&mut self, at: Duration, node: Node, action: impl FnOnce(&mut Sim) + 'static) {
        self.scheduled += 1;
        self.events.insert((at.max(self.now), self.scheduled), (node, Box::new(action)));
    }

    pub fn after(&mut self, delay: Duration, action: impl FnOnce(&mut Sim) + 'static) {
        self.schedule(self.now + delay, Node::Outside, action);
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(event) = self.events.first_entry().filter(|event| event.key().0 <= end) {
            let ((at, _), (node, action)) = event.remove_entry();
            self.now = at;
            match self.faults.frozen.get_mut(&node) {
                Some(backlog) => backlog.push(action),
                None => action(self),
            }
        }
        self.now = end;
    }

    /// Panics if `done` does not hold within `limit`.
    #[track_caller]
    pub fn until(&mut self, limit: Duration, what: &str, done: impl Fn(&Sim) -> bool) {
        let end = self.now + limit;
        while !done(self) {
            assert!(self.now < end, "at {:?}, still waiting for {what}", self.now);
            self.run(ms(20));
        }
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.runtime.block_on(self.store.close());
    }
}
