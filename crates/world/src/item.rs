//! Stacks of items, and inventories of them.

use std::{collections::BTreeMap, time::Duration};

use pampa_proto::client;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::EntityId;

/// A stack of one kind of thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct Item {
    pub id: EntityId,
    /// The number of its object definition.
    pub definition: u32,
    pub amount: u32,
    /// The game's own data about it, as JSON, or empty.
    pub state: String,
}

/// What one holder has, in the order of the ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    pub items: Vec<Item>,
    /// When some of them cease to exist, in milliseconds since 1970.
    pub expiries: BTreeMap<EntityId, u64>,
}

impl Item {
    /// A stack that is yet to be created. It has no id.
    pub fn new(definition: u32, amount: u32) -> Self {
        Self { id: EntityId(0), definition, amount, state: String::new() }
    }

    /// Its data, if it has any that reads as a `T`.
    pub fn data<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.state).ok()
    }

    /// A copy with other data. Panics if that is not JSON.
    pub fn with_data(&self, data: &impl Serialize) -> Self {
        let state = serde_json::to_string(data).expect("an item's data is JSON");
        Self { state, ..self.clone() }
    }
}

impl Inventory {
    /// `expires_ms` is 0 for never.
    pub fn push(&mut self, item: Item, expires_ms: u64) {
        self.expiries.extend((expires_ms > 0).then_some((item.id, expires_ms)));
        self.items.push(item);
    }

    pub fn drop_expired(&mut self, now_ms: u64) {
        for (id, _) in self.expiries.extract_if(.., |_, expires_ms| *expires_ms <= now_ms) {
            self.items.retain(|item| item.id != id);
        }
    }

    pub fn to_wire(&self) -> Vec<client::Item> {
        let expires_ms = |item: &Item| self.expiries.get(&item.id).copied().unwrap_or(0);
        self.items
            .iter()
            .map(|item| client::Item { expires_ms: expires_ms(item), ..item.into() })
            .collect()
    }
}

impl From<Vec<client::Item>> for Inventory {
    fn from(wire: Vec<client::Item>) -> Self {
        let mut inventory = Self::default();
        wire.into_iter()
            .map(|it| (it.expires_ms, it.into()))
            .for_each(|(at, item)| inventory.push(item, at));
        inventory
    }
}

/// Whether a time in the form of `expires_ms` has come.
pub fn has_expired(expires_ms: u64, now_ms: u64) -> bool {
    (1..=now_ms).contains(&expires_ms)
}

/// A time since 1970 as `expires_ms` has it: never 0, and exact as a number of JavaScript's.
pub fn expiry_ms(time: Duration) -> u64 {
    time.as_millis().clamp(1, 1 << 52) as u64
}

impl From<&Item> for client::Item {
    fn from(item: &Item) -> Self {
        let Item { id, definition, amount, state } = item.clone();
        Self { id: id.0, definition, amount, state: state.into(), expires_ms: 0 }
    }
}

impl From<client::Item> for Item {
    fn from(client::Item { id, definition, amount, state, .. }: client::Item) -> Self {
        let state = String::from_utf8_lossy(&state).into();
        Self { id: EntityId(id), definition, amount, state }
    }
}
