//! Who is in the world, on any shard.

use std::{collections::BTreeMap, time::Duration};

use pampa_proto::feed::Listing;
use pampa_rules::Online;
use pampa_store::name_key;
use pampa_world::{EntityId, Tags, Version};
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub(crate) struct Roster {
    listed: FxHashMap<EntityId, Listed>,
    /// By the key of the name, for those who have not left.
    by_name: BTreeMap<String, EntityId>,
}

/// One who has left is kept for a time, so that an older listing cannot bring them back.
#[derive(Debug)]
pub(crate) struct Listed {
    pub online: Online,
    pub has_left: bool,
    pub heard_at: Duration,
    version: Version,
}

impl Roster {
    pub fn handle_listing(&mut self, now: Duration, listing: Listing) {
        let Listing { id, incarnation, counter, name, seen_by, has_left } = listing;
        let (id, version) = (EntityId(id), Version { incarnation, counter });
        let before = self.listed.get(&id);
        if before.is_some_and(|before| version < before.version) {
            return;
        }
        if has_left {
            self.by_name.remove(&name_key(&name));
        } else if before.is_none_or(|before| before.has_left) {
            self.by_name.insert(name_key(&name), id);
        }
        let online = Online::new(id, name, Tags::from_iter(seen_by));
        self.listed.insert(id, Listed { online, has_left, heard_at: now, version });
    }

    /// Drops those whom no shard has listed since then.
    pub fn forget_before(&mut self, time: Duration) {
        self.listed.retain(|_, listed| listed.heard_at >= time);
        self.by_name.retain(|_, id| self.listed.contains_key(id));
    }

    pub fn get(&self, id: EntityId) -> Option<&Listed> {
        self.listed.get(&id)
    }

    pub fn named(&self, name: &str) -> Option<&Online> {
        self.by_name.get(&name_key(name)).map(|id| &self.listed[id].online)
    }

    pub fn all(&self) -> impl Iterator<Item = &Online> {
        self.by_name.values().map(|id| &self.listed[id].online)
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }
}
