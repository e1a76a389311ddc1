//! The rules API: all that a game needs, and nothing about shards.
//!
//! A game is a [`Game`]. Each of its hooks runs for one entity and gets a [`Ctx`].

pub(crate) mod call;
mod ctx;
mod durable;
pub(crate) mod erased;
mod game;
mod scripted;
pub(crate) mod seen;
mod undone;

pub use ctx::Ctx;
pub use durable::Place;
pub use game::{Game, Newcomer, Refusal, State};
pub use pampa_proto::shard::Bounce;
pub use pampa_store::Item;
pub use pampa_world::{
    DIRECTIONS, Definition, Definitions, Direction, EntityId, Kind, Step, Terrain, Tile, World,
};
pub use seen::Seen;
pub use undone::{Hook, Reason, Recovery, Undone};
// The versions that the API's own signatures use.
pub use {rand, serde_json};
