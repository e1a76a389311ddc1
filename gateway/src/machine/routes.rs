//! Which shards there are, which of them can be reached, and what waits to go to each.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use pampa_proto::shard::ToShard;
use pampa_store::Directory;
use pampa_world::{RegionId, ShardId};

#[derive(Default)]
pub(super) struct Routes {
    directory: Directory,
    links: BTreeSet<ShardId>,
    outgoing: BTreeMap<ShardId, Vec<ToShard>>,
    /// Whether the directory has proved out of date.
    is_stale: bool,
    /// Rotates through the shards that are asked about an unowned region.
    rotation: usize,
}

impl Routes {
    pub fn is_linked(&self, shard: ShardId) -> bool {
        self.links.contains(&shard)
    }

    pub fn link(&mut self, shard: ShardId) {
        self.links.insert(shard);
    }

    /// False if it was not linked.
    pub fn unlink(&mut self, shard: ShardId) -> bool {
        self.outgoing.remove(&shard);
        let was_linked = self.links.remove(&shard);
        self.is_stale |= was_linked;
        was_linked
    }

    /// Returns the shards that have left, or `None` if shards and owners are as they were.
    pub fn set_directory(&mut self, directory: Directory) -> Option<Vec<ShardId>> {
        let old = mem::replace(&mut self.directory, directory);
        let new = &self.directory;
        if old.shards.keys().eq(new.shards.keys()) && old.regions == new.regions {
            return None;
        }
        Some(old.shards.into_keys().filter(|shard| !new.shards.contains_key(shard)).collect())
    }

    pub fn owner(&self, region: RegionId) -> Option<ShardId> {
        self.directory.owner(region)
    }

    /// The shard to ask for a character that was last in `region`.
    ///
    /// Any shard can look the character up, and it may have been handed on from an owner that is away.
    pub fn choose(&mut self, region: RegionId) -> Option<ShardId> {
        self.owner(region).filter(|&owner| self.is_linked(owner)).or_else(|| {
            self.rotation = (self.rotation + 1).checked_rem(self.links.len())?;
            self.links.iter().nth(self.rotation).copied()
        })
    }

    /// Drops the message if there is no link.
    pub fn send(&mut self, shard: ShardId, message: ToShard) {
        if self.is_linked(shard) {
            self.outgoing.entry(shard).or_default().push(message);
        } else {
            self.is_stale |= !self.directory.shards.contains_key(&shard);
        }
    }

    /// How many messages wait, on average, for each shard that any wait for.
    pub fn waiting(&self) -> Option<usize> {
        self.outgoing.values().map(Vec::len).sum::<usize>().checked_div(self.outgoing.len())
    }

    pub fn take_outgoing(&mut self) -> BTreeMap<ShardId, Vec<ToShard>> {
        mem::take(&mut self.outgoing)
    }

    pub fn take_is_stale(&mut self) -> bool {
        mem::take(&mut self.is_stale)
    }
}
