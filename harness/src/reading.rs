//! What a test can find out about its world. None of it lets time pass.

use std::collections::BTreeMap;

use pampa_client::Entity;
use pampa_feed::Record;
use pampa_gateway::ConnectionId;
use pampa_proto::client::Details;
use pampa_shard::rules::{Game, Item};
use pampa_world::{EntityId, Kind, Tile};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Harness, player::Player};

/// What the shards hold.
impl<G: Game> Harness<G> {
    /// Every character, creature, fixture and item on the ground, in the order of their ids.
    pub fn entities(&self) -> Vec<Record> {
        let inspected = self.cluster.shards.values().flat_map(|shard| shard.inspect());
        let mut records: Vec<Record> =
            inspected.flat_map(|it| it.record).map(Record::from).collect();
        // During a handoff the source still has an older copy.
        records.sort_by_key(|it| (it.id, std::cmp::Reverse(it.version)));
        records.dedup_by_key(|it| it.id);
        records
    }

    /// `None` if it is not in the world.
    pub fn entity(&self, id: EntityId) -> Option<Record> {
        self.entities().into_iter().find(|it| it.id == id)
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
        let shard = &self.cluster.shards[&self.cluster.owner_at(self.tile(id))];
        read(shard.private_state(id).expect("an entity with state"))
    }

    /// How much of an object lies on the ground, anywhere.
    pub fn lying(&self, definition: u32) -> u64 {
        let all = self.entities().into_iter();
        let stacks = all.filter(|it| it.kind == Kind::Item && it.definition == definition);
        stacks.map(|it| u64::from(it.amount)).sum()
    }

    pub fn is_banned(&self, player: EntityId) -> bool {
        let name = &self.accounts[&player].name;
        let account = self.cluster.ask(async |store| store.account(name).await);
        account.is_some_and(|it| it.banned_until > self.now().as_secs() as i64)
    }

    #[track_caller]
    fn present(&self, id: EntityId) -> Record {
        let Some(record) = self.entity(id) else { panic!("entity {id} is not in the world") };
        record
    }
}

/// What a player's client has been sent, since its last login.
impl<G: Game> Harness<G> {
    /// The other entities in its view.
    pub fn sees(&self, player: EntityId) -> BTreeMap<EntityId, Entity> {
        self.player(player).view.entities().iter().map(|(&id, it)| (id, it.clone())).collect()
    }

    /// How often `other` has come into its view, and how often it has gone.
    pub fn comings_and_goings(&self, player: EntityId, other: EntityId) -> (u32, u32) {
        self.player(player).sightings.get(&other).copied().unwrap_or_default()
    }

    pub fn inventory(&self, player: EntityId) -> Vec<Item> {
        let items = self.details(player).inventory.iter().map(|item| Item {
            id: EntityId(item.id),
            definition: item.definition,
            amount: item.amount,
            state: String::from_utf8_lossy(&item.state).into_owned(),
        });
        items.collect()
    }

    /// How much of an object is in its inventory.
    pub fn holds(&self, player: EntityId, definition: u32) -> u64 {
        let stacks = self.details(player).inventory.iter().filter(|it| it.definition == definition);
        stacks.map(|it| u64::from(it.amount)).sum()
    }

    pub fn sheet(&self, player: EntityId) -> Value {
        read(&self.details(player).sheet)
    }

    /// Takes the events that it was told, or that were broadcast.
    pub fn told(&mut self, player: EntityId) -> Vec<G::Event>
    where
        G::Event: DeserializeOwned,
    {
        self.player_mut(player).told.drain(..).map(|json| read(&json)).collect()
    }

    /// Takes the events that were emitted in its view, each with the entity that it is about.
    pub fn witnessed(&mut self, player: EntityId) -> Vec<(EntityId, G::Event)>
    where
        G::Event: DeserializeOwned,
    {
        self.player_mut(player).witnessed.drain(..).map(|(id, json)| (id, read(&json))).collect()
    }

    /// Why its connection was closed, such as the reason for a kick.
    pub fn closed(&self, player: EntityId) -> Option<&str> {
        self.player(player).closed.as_deref()
    }

    fn details(&self, id: EntityId) -> &Details {
        &self.player(id).view.player().expect("a player who is logged in").details
    }

    fn player(&self, id: EntityId) -> &Player {
        &self.cluster.players[&self.connection(id)]
    }

    pub(crate) fn player_mut(&mut self, id: EntityId) -> &mut Player {
        let connection = self.connection(id);
        self.cluster.players.get_mut(&connection).expect("each login has its player")
    }

    pub(crate) fn connection(&self, id: EntityId) -> ConnectionId {
        self.accounts.get(&id).expect("a character of this world").connection
    }
}

fn read<T: DeserializeOwned>(json: &[u8]) -> T {
    serde_json::from_slice(json).expect("the game's JSON reads as it was written")
}
