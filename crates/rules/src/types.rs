//! What a `Ctx` needs to know of its game.

use pampa_world::Definition;
use serde::{Serialize, de::DeserializeOwned};

/// What a game's state must be able to do. Derive the three traits.
pub trait State: Serialize + DeserializeOwned + Default {}

impl<T: Serialize + DeserializeOwned + Default> State for T {}

/// The types of a [`Game`](crate::Game), and how its items stack. Every game has this: do not implement it.
pub trait GameTypes {
    type Event: Serialize;
    type Effect: Serialize;
    type Public: State;
    type Private: State;

    #[doc(hidden)]
    const CAPACITY: u32;
    #[doc(hidden)]
    const VERSION: u32;
    #[doc(hidden)]
    const HAS_ROSTER: bool;
    #[doc(hidden)]
    fn stacks_items(&self, object: &Definition) -> bool;
}
