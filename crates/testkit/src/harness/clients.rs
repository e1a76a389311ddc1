//! What a test can read of its players' clients.

use std::collections::BTreeMap;

use pampa_client::{Entity, Event};
use pampa_proto::client::Details;
use pampa_rules::{Game, Item};
use pampa_world::{EntityId, LiveTile, Tile};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Account, Harness, read};
use crate::driver::Client;

/// What a player's client has been sent, since its last login. No time passes.
impl<G: Game> Harness<G> {
    /// The other entities in its view.
    pub fn sees(&self, player: EntityId) -> BTreeMap<EntityId, Entity> {
        self.client(player).view.entities().iter().map(|(&id, it)| (id, it.clone())).collect()
    }

    /// How often `other` has come into its view, and how often it has gone.
    pub fn comings_and_goings(&self, player: EntityId, other: EntityId) -> (u32, u32) {
        let events = self.client(player).events.iter();
        events.fold((0, 0), |(comings, goings), event| match *event {
            Event::Entered { id, .. } if id == other => (comings + 1, goings),
            Event::Left { id, .. } if id == other => (comings, goings + 1),
            _ => (comings, goings),
        })
    }

    /// How many bytes it has been sent. A test of what is hidden compares two readings.
    pub fn bytes(&self, player: EntityId) -> usize {
        self.client(player).bytes
    }

    /// The live tile that it knows of, if any.
    pub fn live_tile(&self, player: EntityId, tile: Tile) -> Option<LiveTile> {
        self.sees(player).values().find_map(|it| it.live_tile.filter(|_| it.tile == tile))
    }

    pub fn inventory(&self, player: EntityId) -> Vec<Item> {
        self.details(player).inventory.iter().cloned().map(Item::from).collect()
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
        self.take_events(player, |event| match event {
            Event::Game(json) => Some(read(json)),
            _ => None,
        })
    }

    /// Takes the events that were emitted in its view, each with the entity that it is about.
    pub fn witnessed(&mut self, player: EntityId) -> Vec<(EntityId, G::Event)>
    where
        G::Event: DeserializeOwned,
    {
        self.take_events(player, |event| match event {
            Event::Passing { entity, payload } => Some((*entity, read(payload))),
            _ => None,
        })
    }

    /// Why its connection was closed, such as the reason for a kick.
    pub fn closed(&self, player: EntityId) -> Option<&str> {
        let client = self.client(player);
        (!client.is_open).then(|| match client.events.last() {
            Some(Event::Closed(failure)) => &failure.detail,
            _ => "the player disconnected",
        })
    }

    /// All that it has been told of its own character, besides where it is.
    pub fn details(&self, id: EntityId) -> &Details {
        &self.client(id).view.player().expect("a player who is logged in").details
    }

    fn take_events<T>(&mut self, id: EntityId, pick: impl Fn(&Event) -> Option<T>) -> Vec<T> {
        let (client, mut taken) = (self.account(id).client, Vec::new());
        let events = &mut self.cluster.clients[client].events;
        events.retain(|event| pick(event).map(|it| taken.push(it)).is_none());
        taken
    }

    pub(super) fn client(&self, id: EntityId) -> &Client {
        &self.cluster.clients[self.account(id).client]
    }

    pub(super) fn account(&self, id: EntityId) -> &Account {
        self.accounts.get(&id).expect("a character of this world")
    }
}
