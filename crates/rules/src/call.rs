//! One run of a hook, without the game's types: why it runs, what it may read, and what it wants.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::Bounce;
use pampa_store::{Durable, Target};
use pampa_world::{Direction, EntityId, ShardId, Tile};
use rand::rngs::SmallRng;

use super::{Hook, Reason, Recovery, Undone};
use crate::{
    entity::{Entity, Timer},
    scene::Scene,
};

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
    Undelivered(Bytes, Bounce),
    Timer(Bytes),
    InventoryChanged,
    Undone(Box<Failure>),
}

/// A hook that was undone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub reason: Reason,
    pub tries: u32,
    /// It was among the entity's timers, so the entity's row may have it.
    pub may_be_saved: bool,
}

impl Cause {
    pub fn hook(&self) -> Hook {
        match self {
            Self::Enter => Hook::Enter,
            Self::Leave => Hook::Leave,
            Self::Command { .. } => Hook::Command,
            Self::Stepped => Hook::Stepped,
            Self::TeleportFailed(_) => Hook::TeleportFailed,
            Self::Turn => Hook::Turn,
            Self::Effect { .. } => Hook::Effect,
            Self::Undelivered(..) => Hook::Undelivered,
            Self::Timer(_) => Hook::Timer,
            Self::InventoryChanged => Hook::InventoryChanged,
            Self::Undone(_) => Hook::Undone,
        }
    }

    /// Whether it must run before its entity can go to another shard. Such a cause is always first in line.
    pub fn cannot_travel(&self) -> bool {
        matches!(self, Self::Leave | Self::Undone(_))
    }

    /// Whether it is an effect, which follows its target wherever that goes.
    pub fn is_mail(&self) -> bool {
        matches!(self, Self::Effect { .. } | Self::Undelivered(..))
    }
}

impl Failure {
    /// As the game is told of it. `read` decodes an effect.
    pub fn describe<E>(&self, read: impl FnOnce(&[u8]) -> Option<E>) -> Undone<E> {
        let effect = match &self.cause {
            Cause::Effect { payload, .. }
            | Cause::Undelivered(payload, _)
            | Cause::Timer(payload) => read(payload),
            _ => None,
        };
        Undone { hook: self.cause.hook(), effect, reason: self.reason, tries: self.tries }
    }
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
    /// Each is due that long after the hook.
    pub timers: Vec<Timer>,
    pub stay: Option<Duration>,
    /// It is to be committed though nothing in it is durable.
    pub saves: bool,
    pub recovery: Option<Recovery>,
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
    /// An effect that goes back to this sender.
    Return(EntityId, Bytes),
}

/// What happens to the entity once all else is done.
#[derive(Debug)]
pub(crate) enum LastAct {
    Step { way: Direction, is_paced: bool },
    Teleport { to: Tile, is_forced: bool },
    Despawn { returns_in: Option<Duration> },
    Kick(String),
}
