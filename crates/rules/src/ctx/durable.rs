//! What a hook asks to have committed: items, records, spawns and bans.

use std::time::Duration;

use pampa_proto::shard::SavedState;
use pampa_world::{
    Destination, Durable, EntityId, Item, ItemPlace, Kind, Position, Row, Tile, Version,
};
use prost::Message as _;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Ctx, LONGEST_DELAY};
use crate::{
    call::LastAct,
    json::{PRIVATE_LIMIT, PUBLIC_LIMIT, write},
    seen::definition,
    types::GameTypes,
};

const CHANGE_LIMIT: usize = 256;
const NAME_LIMIT: usize = 256;

/// Where an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// In the inventory of a character, creature or fixture, in the world or not.
    Held(EntityId),
    Ground(Tile),
}

/// What is committed to the database before anyone is told.
///
/// These panic on an amount of 0, a tile outside the world, or more than 256 changes in one hook.
impl<'a, G: GameTypes> Ctx<'a, G> {
    /// Moves `item.amount` of an item. Pass a copy with a smaller amount to split a stack.
    ///
    /// Either place may be anywhere, so a two-sided trade is two calls in one hook. If the item
    /// is not at `from` just as described, or a holder would have too many stacks, the whole hook
    /// is undone, and a command is refused with `conflict` or `full`.
    pub fn move_item(&mut self, item: &Item, from: Place, to: Place) {
        let (from, to) = (self.site(from), self.destination(item.definition, to));
        let split = self.call.mint.id();
        self.change(Durable::Move { part: checked(item), from, to, split });
    }

    /// Makes an item of an object definition.
    pub fn create_item(&mut self, definition: u32, amount: u32, to: Place) {
        self.create(definition, amount, String::new(), to);
    }

    /// Makes an item that carries the game's own data, at most 4 KiB of JSON.
    pub fn create_item_with(
        &mut self,
        definition: u32,
        amount: u32,
        state: &impl Serialize,
        to: Place,
    ) {
        self.create(definition, amount, text("item's state", state, PUBLIC_LIMIT), to);
    }

    fn create(&mut self, definition: u32, amount: u32, state: String, to: Place) {
        let item = checked(&Item { id: self.call.mint.id(), definition, amount, state });
        let to = self.destination(definition, to);
        self.change(Durable::Create { item, to });
    }

    /// Destroys `item.amount` of an item, on the terms of [`move_item`](Self::move_item).
    pub fn destroy_item(&mut self, item: &Item, from: Place) {
        let from = self.site(from);
        self.change(Durable::Destroy { part: checked(item), from });
    }

    /// A world-wide record. It can be a fraction of a second old, unless this hook also writes it.
    /// It is never older than this entity's own last write.
    ///
    /// Panics if it cannot be read as a `T`.
    pub fn record<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let written = self.outcome.durable.iter().find_map(|change| match change {
            Durable::SetRecord { name: it, value, .. } if it == name => Some(value),
            _ => None,
        });
        let value =
            written.or(self.call.surroundings.records().get(name).map(|record| &record.value))?;
        let read = || serde_json::from_str(value).expect("a record reads as the type asked for");
        (!value.is_empty()).then(read)
    }

    /// The names of the world-wide records that begin with `prefix`, in order.
    pub fn record_names(&self, prefix: &str) -> Vec<&'a str> {
        let from = self.call.surroundings.records().range(prefix.to_owned()..);
        let matching = from.take_while(|(name, _)| name.starts_with(prefix));
        matching.map(|(name, _)| name.as_str()).collect()
    }

    /// Writes a world-wide record of at most 64 KiB of JSON, under a name of at most 256 bytes.
    ///
    /// If another hook has written it first, this one is undone and run again on the new value.
    pub fn set_record(&mut self, name: &str, value: &impl Serialize) {
        self.write_record(name, text("record", value, PRIVATE_LIMIT));
    }

    pub fn delete_record(&mut self, name: &str) {
        self.write_record(name, String::new());
    }

    fn write_record(&mut self, name: &str, value: String) {
        assert!(name.len() <= NAME_LIMIT && !name.contains('\0'), "a record's name is not valid");
        let same = |it: &Durable| matches!(it, Durable::SetRecord { name: it, .. } if it == name);
        self.outcome.durable.retain(|change| !same(change));
        let version = self.call.surroundings.records().get(name).map_or(0, |record| record.version);
        self.change(Durable::SetRecord { name: name.into(), value, version });
    }

    /// Makes a creature or fixture, which appears on the free tile nearest to `at`, anywhere.
    pub fn spawn(&mut self, kind: Kind, definition: u32, at: Tile) -> EntityId {
        assert!(matches!(kind, Kind::Creature | Kind::Fixture), "cannot spawn a {kind:?}");
        self.site(Place::Ground(at));
        // It begins beside its maker, out of the world, and gets to its tile as a respawn does.
        let saved_state = SavedState {
            home: Some(at.into()),
            returns_in_ms: Some(0),
            unborn: true,
            ..SavedState::default()
        };
        let version = Version { incarnation: 1, counter: 0 };
        let (region, tile) = (self.call.me.subregion.region(), self.tile());
        let position = Position { version, region, tile, heading: self.call.me.info.heading };
        let id = self.call.mint.id();
        let row = Row { id, position, saved_state: saved_state.encode_to_vec().into() };
        self.change(Durable::Spawn { row, kind, definition });
        id
    }

    /// Takes this creature or fixture out of the world, together with all else that the hook does,
    /// such as dropping loot. Its timers are cancelled, and effects on their way to it are returned.
    ///
    /// With a delay it respawns at its [home](Self::home), keeping its id, state and inventory.
    /// Without one it is gone for good, with all that it holds.
    pub fn despawn(&mut self, returns_in: Option<Duration>) {
        assert!(self.kind() != Kind::Character, "a character cannot despawn");
        let returns_in = returns_in.map(|delay| delay.min(LONGEST_DELAY));
        self.outcome.last = Some(LastAct::Despawn { returns_in });
    }

    /// Keeps an account from logging in for `time`, or with zero lets it again. A player who is
    /// in the world is put out within about a second. If there is no such name the hook is undone, with `conflict`.
    pub fn ban(&mut self, name: &str, time: Duration, reason: &str) {
        let until = if time.is_zero() { 0 } else { self.now().saturating_add(time).as_secs() };
        self.change(Durable::Ban { name: name.into(), until, reason: reason.into() });
    }

    fn change(&mut self, change: Durable) {
        assert!(self.outcome.durable.len() < CHANGE_LIMIT, "over {CHANGE_LIMIT} changes in a hook");
        self.outcome.durable.push(change);
    }

    fn site(&self, place: Place) -> ItemPlace {
        match place {
            Place::Held(holder) => ItemPlace::Held(holder),
            Place::Ground(tile) => {
                let region = self.world().layout.region_at(tile);
                ItemPlace::Ground(
                    region.unwrap_or_else(|| panic!("{tile} is outside the world")),
                    tile,
                )
            }
        }
    }

    fn destination(&self, object: u32, place: Place) -> Destination {
        let stacks = self.game.stacks_items(definition(self.world(), Kind::Item, object));
        Destination { place: self.site(place), stacks, capacity: G::CAPACITY }
    }
}

fn checked(item: &Item) -> Item {
    assert!(item.amount > 0, "an amount of 0");
    assert!(!item.state.contains('\0'), "an item's state is not JSON");
    item.clone()
}

fn text(what: &str, value: &impl Serialize, limit: usize) -> String {
    String::from_utf8(write(what, value, limit).into()).expect("JSON is UTF-8")
}
