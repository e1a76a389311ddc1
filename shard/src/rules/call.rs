//! One run of a hook, without the game's types: why it runs, what it may read, and what it wants.

use std::time::Duration;

use bytes::Bytes;
use pampa_store::{Durable, Target};
use pampa_world::{Direction, EntityId, ShardId, Tile};
use rand::rngs::SmallRng;

use crate::{entity::Entity, scene::Scene};

/// Why a hook runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    Enter,
    Leave,
    Command { number: u32, payload: Bytes },
    Stepped,
    TeleportFailed(Tile),
    Turn,
    Effect { from: EntityId, payload: Bytes },
    Undelivered(Bytes),
    Timer(Bytes),
    InventoryChanged,
}

pub(crate) struct Call<'a> {
    pub scene: &'a Scene,
    pub entity: &'a Entity,
    /// Since 1970.
    pub clock: Duration,
    pub mint: &'a mut Mint,
}

/// The source of what must be new each time.
#[derive(Debug)]
pub(crate) struct Mint {
    pub rng: SmallRng,
    last_id: u64,
}

impl Mint {
    pub fn new(shard: ShardId, rng: SmallRng) -> Self {
        // No shard id is given out twice, and the database's own entity ids stay below 2^32.
        Self { rng, last_id: shard.0 << 32 }
    }

    pub fn id(&mut self) -> EntityId {
        self.last_id += 1;
        EntityId(self.last_id)
    }
}

/// All that a hook wants done.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub public: Option<Bytes>,
    pub private: Option<Bytes>,
    pub solid: Option<bool>,
    pub heading: Option<Direction>,
    pub home: Option<Tile>,
    pub clear_timers: bool,
    pub timers: Vec<(Duration, Bytes)>,
    pub next_turn: Option<Duration>,
    pub messages: Vec<Message>,
    pub durable: Vec<Durable>,
    pub last: Option<LastAct>,
}

#[derive(Debug)]
pub(crate) enum Message {
    Tell(Bytes),
    Emit(Bytes),
    Broadcast(Bytes),
    Effect(Target, Bytes),
}

/// What happens to the entity once all else is done.
#[derive(Debug)]
pub(crate) enum LastAct {
    Step(Direction),
    Teleport(Tile),
    Despawn { returns_in: Option<Duration> },
    Kick(String),
}
