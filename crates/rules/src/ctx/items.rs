//! Items, and the places that they can be in.

use std::{panic::resume_unwind, time::Duration};

use pampa_world::{
    Alteration, Destination, Durable, EntityId, Item, ItemPlace, Kind, Tile, expiry_ms,
};
use serde::{Deserialize, Serialize};

use super::Ctx;
use crate::{
    json::{PUBLIC_LIMIT, text},
    seen::definition,
    types::GameTypes,
};

const NAME_LIMIT: usize = 256;
const USUAL_STACKS: u32 = 100;
const STACK_LIMIT: u32 = 1000;
/// Each costs a reading of the database, and another run of the hook.
const READ_LIMIT: usize = 16;

/// Where an item is, unless it is in a [`Container`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// In the inventory of a character, creature, fixture or actor, in the world or not.
    Held(EntityId),
    Ground(Tile),
}

/// A place for items that has a name and no tile, such as a bank. It need not be made, and any hook can use it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    name: String,
    stacks: u32,
}

impl Container {
    /// It holds 100 stacks. Panics if the name has over 256 bytes.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        assert!(name.len() <= NAME_LIMIT, "a container's name has over 256 bytes");
        Self { name, stacks: USUAL_STACKS }
    }

    /// The same container, which this hook fills to `stacks` at most. Panics over 1,000.
    pub fn with_stacks(self, stacks: u32) -> Self {
        assert!(stacks <= STACK_LIMIT, "a container holds 1,000 stacks at most");
        Self { stacks, ..self }
    }
}

/// A [`Place`] or a [`Container`]. Pass either where this is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location<'a> {
    Place(Place),
    Container(&'a Container),
}

impl From<Place> for Location<'_> {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl<'a> From<&'a Container> for Location<'a> {
    fn from(container: &'a Container) -> Self {
        Self::Container(container)
    }
}

/// Stops a hook that asks for items which have not been read for it.
pub(crate) struct Unread(pub EntityId);

/// Every change to an item is committed to the database before anyone is told.
///
/// These panic on an amount of 0, data of over 4 KiB, a tile outside the world, or more than 256 changes in one hook.
impl<'a, G: GameTypes> Ctx<'a, G> {
    /// The stacks in a container, in any entity's inventory, or on a tile of the view.
    ///
    /// Those of a container or of another entity are read from the database. The hook stops here and
    /// runs again once they have come, so it must act only through its `Ctx`. Panics over 16 such places
    /// in one hook, and in `can_enter`.
    pub fn items_in<'p>(&self, at: impl Into<Location<'p>>) -> Vec<Item> {
        let holder = match self.site(at.into()) {
            ItemPlace::Ground(_, tile) => {
                return self.at(tile).filter_map(|it| it.item()).collect();
            }
            ItemPlace::Held(holder) if holder == self.id() => return self.inventory().to_vec(),
            ItemPlace::Held(holder) => holder,
        };
        let fetched = self.call.cluster.expect("can_enter cannot read a container").fetched;
        if let Some((_, inventory)) = fetched.iter().find(|(id, _)| *id == holder) {
            return inventory.items.clone();
        }
        assert!(fetched.len() < READ_LIMIT, "a hook reads over 16 containers");
        resume_unwind(Box::new(Unread(holder)))
    }

    /// Moves `item.amount` of an item. Pass a copy with a smaller amount to split a stack.
    ///
    /// Either place may be anywhere, so a two-sided trade is two calls in one hook. If the item
    /// is not at `from` just as described, or a holder would have too many stacks, the whole hook
    /// is undone, and a command is refused with `conflict` or `full`.
    pub fn move_item<'p>(
        &mut self,
        item: &Item,
        from: impl Into<Location<'p>>,
        to: impl Into<Location<'p>>,
    ) {
        self.transfer(item, from.into(), to.into(), None);
    }

    /// Gives `item.amount` of an item other data, on the terms of [`move_item`](Self::move_item).
    ///
    /// A whole stack keeps its id, unless it joins one that is the same as it now is.
    pub fn set_item_data<'p>(
        &mut self,
        item: &Item,
        at: impl Into<Location<'p>>,
        data: &impl Serialize,
    ) {
        let (at, state) = (at.into(), text("item's state", data, PUBLIC_LIMIT));
        self.transfer(item, at, at, Some(Alteration::State(state)));
    }

    /// As [`set_item_data`](Self::set_item_data), but has the item cease to exist after `time`,
    /// wherever it is then. With `None` it lasts.
    pub fn set_item_expiry<'p>(
        &mut self,
        item: &Item,
        at: impl Into<Location<'p>>,
        time: Option<Duration>,
    ) {
        let (at, expires_ms) = (at.into(), time.map_or(0, |time| self.expiry_after(time)));
        self.transfer(item, at, at, Some(Alteration::Expiry(expires_ms)));
    }

    /// How long an item has left, if it expires. It must be one that this hook can see.
    pub fn time_left(&self, item: &Item) -> Option<Duration> {
        let fetched =
            self.call.cluster.iter().flat_map(|it| it.fetched).map(|(_, inventory)| inventory);
        let held = fetched
            .chain([self.call.me.inventory])
            .find_map(|it| it.expiries.get(&item.id).copied());
        let lying =
            || self.call.surroundings.find(item.id).map(|it| it.expires_ms).filter(|&at| at > 0);
        held.or_else(lying).map(|at| Duration::from_millis(at).saturating_sub(self.now()))
    }

    /// Makes an item of an object definition.
    pub fn create_item<'p>(&mut self, definition: u32, amount: u32, to: impl Into<Location<'p>>) {
        self.create(&Item::new(definition, amount), 0, to.into());
    }

    /// Makes an item that carries the game's own data.
    pub fn create_item_with<'p>(
        &mut self,
        definition: u32,
        amount: u32,
        state: &impl Serialize,
        to: impl Into<Location<'p>>,
    ) {
        self.create(&Item::new(definition, amount).with_data(state), 0, to.into());
    }

    /// Makes a stack like `item`, which ceases to exist after `time`.
    pub fn create_item_for<'p>(
        &mut self,
        item: &Item,
        time: Duration,
        to: impl Into<Location<'p>>,
    ) {
        self.create(item, self.expiry_after(time), to.into());
    }

    /// Destroys `item.amount` of an item, on the terms of [`move_item`](Self::move_item).
    pub fn destroy_item<'p>(&mut self, item: &Item, from: impl Into<Location<'p>>) {
        let from = self.site(from.into());
        self.change(Durable::Destroy { part: checked(item), from });
    }

    /// Destroys `amount` of an object in this entity's inventory, from the oldest stacks first. False,
    /// with no change, if it has less, not counting what this hook has taken out already.
    pub fn take(&mut self, definition: u32, amount: u32) -> bool {
        let taken = |id| -> u32 {
            let parts = self.outcome.durable.iter().filter_map(|change| match change {
                Durable::Destroy { part, .. } | Durable::Move { part, .. } if part.id == id => {
                    Some(part.amount)
                }
                _ => None,
            });
            parts.fold(0, u32::saturating_add)
        };
        let (mut wanted, mut parts) = (amount, Vec::new());
        for stack in self.inventory().iter().filter(|it| it.definition == definition) {
            let amount = wanted.min(stack.amount.saturating_sub(taken(stack.id)));
            parts.extend((amount > 0).then(|| Item { amount, ..stack.clone() }));
            wanted -= amount;
        }
        if wanted == 0 {
            parts.iter().for_each(|part| self.destroy_item(part, Place::Held(self.id())));
        }
        wanted == 0
    }

    pub(super) fn expiry_after(&self, time: Duration) -> u64 {
        expiry_ms(self.now().saturating_add(time))
    }

    fn create(&mut self, item: &Item, expires_ms: u64, to: Location) {
        assert!(item.state.len() <= PUBLIC_LIMIT, "an item's data is over the limit of 4 KiB");
        let (item, to) = (
            Item { id: self.call.mint.id(), ..checked(item) },
            self.destination(item.definition, to),
        );
        self.change(Durable::Create { item, expires_ms, to });
    }

    fn transfer(
        &mut self,
        item: &Item,
        from: Location,
        to: Location,
        alteration: Option<Alteration>,
    ) {
        let (from, to) = (self.site(from), self.destination(item.definition, to));
        let split = self.call.mint.id();
        self.change(Durable::Move { part: checked(item), from, to, split, alteration });
    }

    fn site(&self, location: Location) -> ItemPlace {
        match location {
            // A player can name any id, and must not reach a container by it. No entity has the id 0.
            Location::Place(Place::Held(holder)) if holder.is_container() => {
                ItemPlace::Held(EntityId(0))
            }
            Location::Place(Place::Held(holder)) => ItemPlace::Held(holder),
            Location::Place(Place::Ground(tile)) => ItemPlace::Ground(self.region(tile), tile),
            Location::Container(container) => {
                ItemPlace::Held(EntityId::of_container(&container.name))
            }
        }
    }

    fn destination(&self, object: u32, location: Location) -> Destination {
        let stacks = self.game.stacks_items(definition(self.world(), Kind::Item, object));
        let (container, capacity) = match location {
            Location::Container(container) => (Some(container.name.clone()), container.stacks),
            Location::Place(_) => (None, G::CAPACITY),
        };
        Destination { place: self.site(location), container, stacks, capacity }
    }
}

fn checked(item: &Item) -> Item {
    assert!(item.amount > 0, "an amount of 0");
    assert!(!item.state.contains('\0'), "an item's state is not JSON");
    item.clone()
}
