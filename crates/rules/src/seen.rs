//! Another entity, as a hook sees it.

use std::marker::PhantomData;

use pampa_feed::Record;
use pampa_store::Item;
use pampa_world::{Definition, Direction, EntityId, Kind, Tile, World};

use super::Game;

/// An entity in view. It may be a moment out of date, so act on it by effects and item moves.
pub struct Seen<'a, G> {
    record: &'a Record,
    world: &'a World,
    game: PhantomData<G>,
}

impl<'a, G: Game> Seen<'a, G> {
    pub(crate) fn new(record: &'a Record, world: &'a World) -> Self {
        Self { record, world, game: PhantomData }
    }

    pub fn id(&self) -> EntityId {
        self.record.id
    }

    pub fn kind(&self) -> Kind {
        self.record.kind
    }

    pub fn tile(&self) -> Tile {
        self.record.tile
    }

    pub fn heading(&self) -> Direction {
        self.record.heading
    }

    /// Whether it keeps other bodies off its tile.
    pub fn is_solid(&self) -> bool {
        self.record.solid
    }

    /// A character's name, or else that of its definition.
    pub fn name(&self) -> &'a str {
        if self.kind() == Kind::Character { &self.record.name } else { self.definition().name() }
    }

    pub fn definition_number(&self) -> u32 {
        self.record.definition
    }

    /// Empty for a character.
    pub fn definition(&self) -> &'a Definition {
        definition(self.world, self.record.kind, self.record.definition)
    }

    /// Its public state, which is decoded at each call. The default for an item.
    pub fn public(&self) -> G::Public {
        match self.kind() {
            Kind::Item => G::Public::default(),
            _ => serde_json::from_slice(&self.record.state).unwrap_or_default(),
        }
    }

    /// The stack that it is, if it is an item on the ground.
    pub fn item(&self) -> Option<Item> {
        (self.kind() == Kind::Item).then(|| Item {
            id: self.record.id,
            definition: self.record.definition,
            amount: self.record.amount,
            state: String::from_utf8_lossy(&self.record.state).into_owned(),
        })
    }
}

pub(crate) fn definition(world: &World, kind: Kind, number: u32) -> &Definition {
    static NONE: Definition = Definition(std::collections::BTreeMap::new());
    let found = match kind {
        Kind::Character => None,
        Kind::Creature => world.definitions.creatures.get(&number),
        Kind::Item | Kind::Fixture => world.definitions.objects.get(&number),
    };
    found.unwrap_or(&NONE)
}
