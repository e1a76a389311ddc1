//! What a hook asks to have committed: records, spawns and bans.

use std::time::Duration;

use pampa_proto::shard::SavedState;
use pampa_world::{Durable, EntityId, Kind, Position, Row, Tile, Version};
use prost::Message as _;
use serde::{Serialize, de::DeserializeOwned};

use super::{Ctx, LONGEST_DELAY};
use crate::{
    call::LastAct,
    json::{PRIVATE_LIMIT, PUBLIC_LIMIT, text, write},
    types::GameTypes,
};

const CHANGE_LIMIT: usize = 256;
const NAME_LIMIT: usize = 256;

/// What is committed to the database before anyone is told.
///
/// These panic on a tile outside the world, or more than 256 changes in one hook.
impl<'a, G: GameTypes> Ctx<'a, G> {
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
        self.region(at);
        self.spawn_row(kind, definition, "", at, SavedState::default())
    }

    /// As [`spawn`](Self::spawn), with its state. [`Game::create`](crate::Game::create) does not run for it.
    pub fn spawn_with(
        &mut self,
        kind: Kind,
        definition: u32,
        at: Tile,
        (public, private): (G::Public, G::Private),
    ) -> EntityId {
        self.region(at);
        let saved = SavedState { solid: kind == Kind::Creature, ..Self::saved(&public, &private) };
        self.spawn_row(kind, definition, "", at, saved)
    }

    /// Makes an actor: an entity with a name and no tile, which runs whether or not anyone is near.
    ///
    /// The hook is undone with `conflict` if an actor has exactly this name, and with `full` if there are
    /// 100,000. Panics unless the name has from 1 to 256 bytes.
    pub fn spawn_actor(&mut self, name: &str, private: G::Private) -> EntityId {
        assert!(is_actor_name(name), "an actor's name has from 1 to 256 bytes");
        let (home, saved) =
            (self.world().layout.actor_tile(name), Self::saved(&<_>::default(), &private));
        self.spawn_row(Kind::Fixture, 0, name, home, saved)
    }

    fn saved(public: &G::Public, private: &G::Private) -> SavedState {
        SavedState {
            state_version: G::VERSION,
            public: write("public state", public, PUBLIC_LIMIT),
            private: write("private state", private, PRIVATE_LIMIT),
            ..SavedState::default()
        }
    }

    fn spawn_row(
        &mut self,
        kind: Kind,
        definition: u32,
        name: &str,
        home: Tile,
        saved: SavedState,
    ) -> EntityId {
        assert!(matches!(kind, Kind::Creature | Kind::Fixture), "cannot spawn a {kind:?}");
        // It begins beside its maker, out of the world, and gets to its tile as a respawn does.
        let saved =
            SavedState { home: Some(home.into()), returns_in_ms: Some(0), unborn: true, ..saved };
        let version = Version::FIRST;
        let (region, tile) = (self.call.me.subregion.region(), self.tile());
        let position = Position { version, region, tile, heading: self.call.me.info.heading };
        let id = self.call.mint.id();
        let row = Row { id, position, saved_state: saved.encode_to_vec().into() };
        self.change(Durable::Spawn { row, kind, definition, name: name.into() });
        id
    }

    /// Takes this creature, fixture or actor out of the world, together with all else that the hook does,
    /// such as dropping loot. Its timers are cancelled, and effects on their way to it are returned.
    ///
    /// With a delay it respawns at its [home](Self::home), keeping its id, state and inventory.
    /// Without one it is gone for good, with all that it holds, and its letters go back to their senders.
    pub fn despawn(&mut self, returns_in: Option<Duration>) {
        assert!(self.kind() != Kind::Character, "a character cannot despawn");
        let returns_in = returns_in.map(|delay| delay.min(LONGEST_DELAY));
        self.outcome.last = Some(LastAct::Despawn { returns_in });
    }

    /// Keeps a character's whole account from logging in for `time`, or with zero lets it again. A player who is
    /// in the world is put out within about a second. If there is no such name the hook is undone, with `conflict`.
    pub fn ban(&mut self, name: &str, time: Duration, reason: &str) {
        let until = if time.is_zero() { 0 } else { self.now().saturating_add(time).as_secs() };
        self.change(Durable::Ban { name: name.into(), until, reason: reason.into() });
    }

    pub(super) fn change(&mut self, change: Durable) {
        assert!(self.outcome.durable.len() < CHANGE_LIMIT, "over {CHANGE_LIMIT} changes in a hook");
        self.outcome.durable.push(change);
    }
}

pub(crate) fn is_actor_name(name: &str) -> bool {
    (1..=NAME_LIMIT).contains(&name.len()) && !name.contains('\0')
}
