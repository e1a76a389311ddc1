//! One run of a hook, without the game's types: why it runs, what it may read, and what it wants.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use pampa_proto::shard::Bounce;
use pampa_world::{
    Direction, Durable, EntityId, EntityInfo, Instance, Inventory, Letter, Placement, RegionId,
    ShardId, StoredTile, SubregionId, Tags, Target, Tile, Way, World, WorldRecord,
};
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
    Letter(Letter),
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
            Self::Letter(_) => Hook::Letter,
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
            | Cause::Letter(Letter { payload, .. })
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
    /// Absent for `can_enter`, which changes nothing and cannot wait.
    pub cluster: Option<Remote<'a>>,
}

/// What a hook can know of the rest of the cluster.
#[derive(Clone, Copy)]
pub struct Remote<'a> {
    /// The holders' items that have been read for this hook. It waits for any other that it asks for.
    pub fetched: &'a [(EntityId, Inventory)],
    /// Picks a region of a shard that has little load.
    pub pick_anchor: &'a dyn Fn(&mut SmallRng) -> RegionId,
}

/// A character whose player is in the world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Online {
    pub id: EntityId,
    pub name: String,
    pub seen_by: Tags,
}

impl Online {
    #[doc(hidden)]
    pub fn new(id: EntityId, name: String, seen_by: Tags) -> Self {
        Self { id, name, seen_by }
    }
}

/// The entity that a hook runs for, as it was before the hook.
#[derive(Clone, Copy)]
pub struct Me<'a> {
    pub info: &'a EntityInfo,
    pub subregion: SubregionId,
    pub private: &'a [u8],
    pub inventory: &'a Inventory,
    pub home: Tile,
    /// Empty unless it is a character whose account has one.
    pub role: &'a str,
    pub account: Option<EntityId>,
    pub timers: &'a [Timer],
    pub sight: &'a Tags,
    pub channels: &'a BTreeSet<String>,
}

/// What a hook can read beyond its own entity, on this shard or over its border.
pub trait Surroundings {
    fn entities_in(&self, subregion: SubregionId) -> Box<dyn Iterator<Item = &EntityInfo> + '_>;
    /// An entity or an item, if it is in the world.
    fn find(&self, id: EntityId) -> Option<&EntityInfo>;
    /// Whether a body that `counts` is on the tile. One that is on its way there is given as a character.
    fn is_occupied(&self, tile: Tile, counts: &dyn Fn(&EntityInfo) -> bool) -> bool;
    /// As far as the shard knows.
    fn live_tile(&self, tile: Tile) -> Option<StoredTile>;
    /// One of this shard's.
    fn instance(&self, plane: u32) -> Option<Instance>;
    /// What the map puts on a plane.
    fn placements(&self, plane: u32) -> &[Placement];
    fn online(&self, name: &str) -> Option<&Online>;
    fn all_online(&self) -> Box<dyn Iterator<Item = &Online> + '_>;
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
        assert!(self.used() < u32::MAX, "the shard has no ids left");
        self.last_id += 1;
        EntityId(self.last_id)
    }

    /// How many ids it has given out.
    pub fn used(&self) -> u32 {
        self.last_id as u32
    }
}

/// All that a hook wants done.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The hook was stopped, and is to run again once this holder's items have been read.
    pub waits_for: Option<EntityId>,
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
    /// Those of the game's timers that have this effect.
    CancelTimers(Bytes),
    /// In milliseconds. 0 is the usual one.
    Pace(u32),
    SeenBy(Tags),
    Sight(Tags),
    Channels(BTreeSet<String>),
    /// The letter is tried again that long after the hook, and has then been undone so often.
    PutOffLetter {
        id: EntityId,
        delay: Duration,
        tries: u32,
    },
}

#[derive(Debug)]
pub enum Message {
    Tell(Bytes),
    /// With the entity's tags at that moment.
    Emit(Bytes, Tags),
    Broadcast(Bytes),
    Line {
        channel: String,
        payload: Bytes,
    },
    Effect(Target, Bytes),
    /// An effect that goes back to this sender.
    Return(EntityId, Bytes),
}

/// What happens to the entity once all else is done.
#[derive(Debug)]
pub enum LastAct {
    Step { way: Way, is_paced: bool },
    Push { way: Way, tiles: u32 },
    Teleport { to: Tile, is_forced: bool },
    Despawn { returns_in: Option<Duration> },
    Kick(String),
}
