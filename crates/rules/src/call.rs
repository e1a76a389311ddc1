//! One run of a hook, without the game's types: why it runs, what it may read, and what it wants.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use pampa_proto::shard::Bounce;
use pampa_world::{Direction, EntityId, ShardId, Tile};
use pampa_world::{Durable, Target};
use pampa_world::{EntityInfo, Item, SubregionId, World, WorldRecord};
use rand::rngs::SmallRng;

use crate::{Hook, Reason, Recovery, Undone};

/// Why a hook runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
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
pub struct Failure {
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

    /// The number of the command that it is, if it is one.
    pub fn command(&self) -> Option<u32> {
        match *self {
            Self::Command { number, .. } => Some(number),
            _ => None,
        }
    }

    /// Whether it must run before its entity can go to another shard. Such a cause is always first in line.
    pub fn cannot_travel(&self) -> bool {
        matches!(self, Self::Leave | Self::Undone(_))
    }

    /// Whether it is an effect, which follows its target wherever that goes.
    pub fn is_effect(&self) -> bool {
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

/// All that one run of a hook is given.
pub struct Call<'a> {
    pub me: Me<'a>,
    pub world: &'a World,
    pub surroundings: &'a dyn Surroundings,
    /// The time since 1970.
    pub clock: Duration,
    pub mint: &'a mut Mint,
}

/// The entity that a hook runs for, as it was before the hook.
#[derive(Clone, Copy)]
pub struct Me<'a> {
    pub info: &'a EntityInfo,
    pub subregion: SubregionId,
    pub private: &'a [u8],
    pub inventory: &'a [Item],
    pub home: Tile,
    /// Empty unless it is a character whose account has one.
    pub role: &'a str,
    pub timers: &'a [Timer],
}

/// What a hook can read beyond its own entity, on this shard or over its border.
pub trait Surroundings {
    fn entities_in(&self, subregion: SubregionId) -> Box<dyn Iterator<Item = &EntityInfo> + '_>;
    /// An entity or an item, if it is in the world.
    fn find(&self, id: EntityId) -> Option<&EntityInfo>;
    fn is_occupied(&self, tile: Tile) -> bool;
    fn records(&self) -> &BTreeMap<String, WorldRecord>;
}

/// A timer of the game's, or a hook that is tried again or has come with its entity from another shard.
#[derive(Clone, Debug)]
pub struct Timer {
    pub at: Duration,
    pub cause: Cause,
    /// How often it has been undone.
    pub tries: u32,
}

impl Timer {
    pub fn is_the_games(&self) -> bool {
        matches!(self.cause, Cause::Timer(_))
    }
}

/// The source of what must be new each time.
#[derive(Debug)]
pub struct Mint {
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
pub struct Outcome {
    pub changes: Vec<Change>,
    /// It is to be committed though nothing in it is durable.
    pub saves: bool,
    pub recovery: Option<Recovery>,
    pub next_turn: Option<Duration>,
    pub messages: Vec<Message>,
    pub durable: Vec<Durable>,
    pub last: Option<LastAct>,
}

/// A change that a hook makes to its own entity.
#[derive(Clone, Debug)]
pub enum Change {
    Public(Bytes),
    Private(Bytes),
    Solid(bool),
    Heading(Direction),
    Home(Tile),
    Stay(Duration),
    /// It is due that long after the hook.
    SetTimer(Timer),
    ClearTimers,
}

#[derive(Debug)]
pub enum Message {
    Tell(Bytes),
    Emit(Bytes),
    Broadcast(Bytes),
    Effect(Target, Bytes),
    /// An effect that goes back to this sender.
    Return(EntityId, Bytes),
}

/// What happens to the entity once all else is done.
#[derive(Debug)]
pub enum LastAct {
    Step { way: Direction, is_paced: bool },
    Teleport { to: Tile, is_forced: bool },
    Despawn { returns_in: Option<Duration> },
    Kick(String),
}
