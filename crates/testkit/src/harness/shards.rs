//! What a test can read of the shards and the database.

use pampa_rules::Game;
use pampa_store::StoredItem;
use pampa_world::{EntityId, EntityInfo, Kind, Tile};
use serde_json::Value;

use super::{Harness, read};

/// What the shards hold. No time passes.
impl<G: Game> Harness<G> {
    /// Every character, creature, fixture, actor, live tile and item on the ground, in the order of their ids.
    pub fn entities(&self) -> Vec<EntityInfo> {
        self.cluster.entities().into_values().collect()
    }

    /// `None` if it is not in the world.
    pub fn entity(&self, id: EntityId) -> Option<EntityInfo> {
        self.cluster.entities().remove(&id)
    }

    pub fn all(&self, kind: Kind) -> Vec<EntityId> {
        self.entities().into_iter().filter(|it| it.kind == kind).map(|it| it.id).collect()
    }

    /// The first entity of a kind with this definition.
    #[track_caller]
    pub fn find(&self, kind: Kind, definition: u32) -> EntityId {
        let found =
            self.entities().into_iter().find(|it| (it.kind, it.definition) == (kind, definition));
        found.expect("an entity of that definition").id
    }

    /// The actor of this name, if it exists.
    pub fn actor(&self, name: &str) -> Option<EntityId> {
        self.entities().into_iter().find(|it| it.is_actor() && *it.name == *name).map(|it| it.id)
    }

    /// What is in a container, by the database.
    pub fn contents(&self, container: &str) -> Vec<StoredItem> {
        let (all, holder) = (
            self.cluster.database.ask(async |store| store.all_items().await),
            EntityId::of_container(container),
        );
        all.into_iter().filter(|item| item.holder == Some(holder)).collect()
    }

    /// The bodies of all webhooks that hooks have committed. None is sent.
    pub fn webhooks(&self) -> Vec<Value> {
        let all = self.cluster.database.ask(async |store| store.webhooks().await);
        all.iter().map(|webhook| read(webhook.body.as_bytes())).collect()
    }

    /// How many instances are open.
    pub fn instances(&self) -> usize {
        self.cluster.live_shards().map(|(_, shard)| shard.stats().instances).sum()
    }

    #[track_caller]
    pub fn tile(&self, id: EntityId) -> Tile {
        self.present(id).tile
    }

    #[track_caller]
    pub fn public(&self, id: EntityId) -> G::Public {
        read(&self.present(id).state)
    }

    #[track_caller]
    pub fn private(&self, id: EntityId) -> G::Private {
        let shard = &self.cluster.shards[self.owner_at(self.tile(id))].shard;
        read(shard.private_state(id).expect("an entity with state"))
    }

    /// How much of an object lies on the ground, anywhere.
    pub fn lying(&self, definition: u32) -> u64 {
        let all = self.entities().into_iter();
        let stacks = all.filter(|it| it.kind == Kind::Item && it.definition == definition);
        stacks.map(|it| u64::from(it.amount)).sum()
    }

    pub fn is_banned(&self, player: EntityId) -> bool {
        let name = &self.account(player).name;
        let account = self.cluster.database.ask(async |store| store.account(name).await);
        account.is_some_and(|it| it.banned_until > self.now().as_secs() as i64)
    }

    #[track_caller]
    fn present(&self, id: EntityId) -> EntityInfo {
        let Some(info) = self.entity(id) else { panic!("entity {id} is not in the world") };
        info
    }

    #[track_caller]
    pub(super) fn owner_at(&self, tile: Tile) -> usize {
        let region = self.cluster.world.layout.region_at(tile);
        let owner = region.and_then(|region| self.cluster.owner(region));
        owner.unwrap_or_else(|| panic!("{tile} is outside the world"))
    }
}
