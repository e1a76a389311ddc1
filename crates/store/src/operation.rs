//! What a shard asks of the database, and what it gets back.

use std::collections::BTreeMap;

use pampa_world::{
    Durable, EntityId, Epoch, Instance, Inventory, Item, Kind, Letter, Position, RegionId, Row,
    ShardId, StoredTile, Target, Tile, WorldRecord,
};
use serde::{Deserialize, Serialize};

use crate::notice::Notice;

/// How many of an entity's letters a receipt has, oldest first.
pub const LETTERS_READ: usize = 64;

/// A group of operations that commit together, under one shard's lease.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commit {
    pub shard: ShardId,
    pub lane: Lane,
    /// From 1 in each lane, without gaps. A commit may be sent any number of times until the next one is.
    pub number: u64,
    pub operations: Vec<Operation>,
    /// Asks for the world-wide records that are newer than this version.
    pub records_since: Option<u64>,
    /// The cluster's time, in milliseconds since 1970.
    pub clock_ms: u64,
}

/// A shard has one commit in flight in each lane, and neither waits for the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lane {
    /// Handoffs, logins, logouts and searches.
    #[default]
    Travel,
    /// What hooks ask for, background saves, and region moves.
    State,
}

/// One step of a [`Commit`]. Each succeeds or fails by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// Takes those of the regions that are still at the given epoch and are this shard's or nobody's.
    /// It must be alone in its commit.
    Load(Vec<(RegionId, Epoch)>),
    /// Saves `rows` and passes the regions on. It must be alone in its commit.
    Give { regions: Vec<RegionId>, new_owner: ShardId, rows: Vec<Row> },
    /// Saves those of the rows that are still at their incarnation.
    Save(Vec<Row>),
    /// Brings a character that is out of the world into it, if its row is in a region of this shard.
    Enter { entity: EntityId, session: u64, last_seen: Option<Position> },
    /// Saves a character and takes it out of the world. No later `Enter` may use `ended_session`.
    Leave { row: Row, ended_session: Option<u64> },
    /// Saves the row at the next incarnation, if it is still at this one. It ends a handoff, either way.
    Take(Row),
    /// Makes all of `changes` and saves the row, or does nothing.
    Transact { row: Row, changes: Vec<Durable> },
    /// Deletes a stack that a hook put on this shard's ground, if it is still at this version.
    Expire { item: EntityId, region: RegionId, version: u64 },
    /// Has a letter read after its recipient's others, so that it cannot keep them waiting.
    PutOff { recipient: EntityId, letter: EntityId },
    /// Clears a notice and reads what it is about.
    Reread(Notice),
    /// Finds an entity's row.
    Locate(Target),
    /// Makes an actor in a region of this shard, unless there is one of that name.
    StartActor { row: Row, name: String },
    /// Deletes an instance with all that is in it, and puts its characters at its exit. Fails if
    /// one of them is in the world. `members` are deleted too, wherever their rows are.
    Close { instance: Instance, members: Vec<EntityId> },
}

impl Operation {
    /// What its receipt reads.
    pub fn reads(&self) -> Vec<Notice> {
        match self {
            Self::Enter { entity, .. } => vec![Notice::Inventory(*entity)],
            Self::Take(row) => vec![Notice::Inventory(row.id)],
            Self::Transact { changes, .. } => changes.iter().flat_map(Notice::of).collect(),
            Self::Expire { item, region, .. } => vec![Notice::Ground(*item, *region)],
            Self::Reread(notice) => vec![*notice],
            _ => Vec::new(),
        }
    }
}

/// An entity's row as read. The version in it is the entity's new incarnation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub row: Row,
    pub kind: Kind,
    pub name: String,
    pub definition: u32,
    pub session: u64,
    /// The last login that ended in a logout or a kick.
    pub ended_session: u64,
    /// False for a character that is out of the world.
    pub present: bool,
    /// The last shard to have the row's region.
    pub owner: ShardId,
    /// A hook never returned for it.
    pub is_set_aside: bool,
}

/// An item that lies on a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct GroundItem {
    pub item: Item,
    pub tile: Tile,
    /// In milliseconds since 1970. 0 is never.
    pub expires_ms: u64,
    /// Rises with each change to its row.
    pub version: u64,
    /// When a hook put it there, in milliseconds since 1970, or 0 if that is not known.
    /// Absent where the map placed it.
    pub dropped: Option<u64>,
}

/// What came of one [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Done,
    /// [`Operation::Locate`] found this entity, which is in [`Receipt::entities`].
    Found(EntityId),
    /// The row is not as the operation needs it, or there is none.
    Stale,
    /// An item is not where it was said to be, a holder, name or instance does not exist, or an actor does.
    Conflict,
    /// There would be too many stacks, letters, webhooks, actors or instances.
    Full,
    /// A record or a tile has changed, or an instance's number is taken. The hook is to run again.
    Outdated,
    /// The letter has been handled already.
    Handled,
    /// The database rejects it, as for a constraint that an operator has added.
    Failed,
}

/// The verdicts of a commit, and all that it touched as it stood at the end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Receipt {
    pub lane: Lane,
    /// One for each operation that was run.
    pub verdicts: Vec<Verdict>,
    /// The operations after those, which are to go in a later commit.
    pub left_over: Vec<Operation>,
    /// The regions that a `Load` got, with their new epochs.
    pub regions: Vec<(RegionId, Epoch)>,
    /// With those regions: the release that was current after their rows were read.
    pub release: u64,
    pub entities: BTreeMap<EntityId, Stored>,
    pub inventories: BTreeMap<EntityId, Inventory>,
    /// `None` for an item that is not on the ground.
    pub ground: BTreeMap<EntityId, Option<GroundItem>>,
    /// `None` for a tile that is as the map has it.
    pub tiles: BTreeMap<Tile, Option<StoredTile>>,
    /// By plane. `None` for one that is not open.
    pub instances: BTreeMap<u32, Option<Instance>>,
    /// By recipient.
    pub letters: BTreeMap<EntityId, Vec<Letter>>,
    pub records: Vec<WorldRecord>,
    /// The version up to which `records` is complete. 0 if they were not asked for.
    pub records_up_to: u64,
    /// Other shards for which it left notices, and the notices that it left for this one.
    pub notified: Vec<ShardId>,
    pub notices: Vec<Notice>,
}
