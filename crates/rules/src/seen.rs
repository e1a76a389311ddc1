//! Another entity, as a hook sees it.

use std::{marker::PhantomData, time::Duration};

use pampa_world::EntityInfo;
use pampa_world::Item;
use pampa_world::{Definition, Direction, EntityId, Kind, Tags, Tile, World};

use crate::types::GameTypes;

/// An entity in view. It may be a moment out of date, so act on it by effects and item moves.
///
/// ```
/// # use pampa_rules::*;
/// # struct MyGame;
/// # impl Game for MyGame {
/// #     type Command = (); type Event = String; type Effect = (); type Public = u32; type Private = ();
/// fn command(&self, ctx: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
///     let other = ctx.nearby().find(|seen| seen.kind() == Kind::Character).ok_or("alone")?;
///     ctx.tell(format!("{} is at x = {}", other.name(), other.tile().x));
///     Ok(())
/// }
/// # }
/// # let mut world = pampa_testkit::Stage::with_borders_at(100, 100).start(MyGame);
/// # let ana = world.join("Ana", Tile::new(0, 99, 50));
/// world.join("Bo", Tile::new(0, 103, 50));
/// world.command(ana, ()).unwrap();
/// assert_eq!(world.told(ana), ["Bo is at x = 103"]);
/// ```
pub struct Seen<'a, G> {
    info: &'a EntityInfo,
    world: &'a World,
    game: PhantomData<G>,
}

impl<'a, G: GameTypes> Seen<'a, G> {
    pub fn new(info: &'a EntityInfo, world: &'a World) -> Self {
        Self { info, world, game: PhantomData }
    }

    #[doc(hidden)]
    pub fn info(&self) -> &'a EntityInfo {
        self.info
    }

    pub fn id(&self) -> EntityId {
        self.info.id
    }

    pub fn kind(&self) -> Kind {
        self.info.kind
    }

    pub fn tile(&self) -> Tile {
        self.info.tile
    }

    pub fn heading(&self) -> Direction {
        self.info.heading
    }

    /// Whether it keeps other bodies off its tile.
    pub fn is_solid(&self) -> bool {
        self.info.solid
    }

    /// The time of its straight step.
    pub fn pace(&self) -> Duration {
        self.info.pace()
    }

    /// Empty if all see it.
    pub fn seen_by(&self) -> &'a Tags {
        &self.info.seen_by
    }

    /// A character's name, or else that of its definition.
    pub fn name(&self) -> &'a str {
        if self.info.name.is_empty() { self.definition().name() } else { &self.info.name }
    }

    pub fn definition_number(&self) -> u32 {
        self.info.definition
    }

    /// Empty for a character.
    pub fn definition(&self) -> &'a Definition {
        definition(self.world, self.info.kind, self.info.definition)
    }

    /// Its public state, which is decoded at each call. The default for an item.
    pub fn public(&self) -> G::Public {
        match self.kind() {
            Kind::Item => G::Public::default(),
            _ => serde_json::from_slice(&self.info.state).unwrap_or_default(),
        }
    }

    /// The stack that it is, if it is an item on the ground.
    pub fn item(&self) -> Option<Item> {
        (self.kind() == Kind::Item).then(|| Item {
            id: self.info.id,
            definition: self.info.definition,
            amount: self.info.amount,
            state: String::from_utf8_lossy(&self.info.state).into_owned(),
        })
    }
}

pub fn definition(world: &World, kind: Kind, number: u32) -> &Definition {
    static NONE: Definition = Definition(std::collections::BTreeMap::new());
    let found = match kind {
        Kind::Character => None,
        Kind::Creature => world.definitions.creatures.get(&number),
        Kind::Item | Kind::Fixture => world.definitions.objects.get(&number),
    };
    found.unwrap_or(&NONE)
}
