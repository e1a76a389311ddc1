//! The rules API: all that a game needs, and nothing about shards.
//!
//! A game is a type that implements [`Game`]. Each of its hooks runs for one entity and gets a [`Ctx`].
//!
//! ```
//! use pampa_rules::{Ctx, Game, Refusal, Tile};
//!
//! struct Clapping;
//!
//! impl Game for Clapping {
//!     type Command = ();
//!     /// How often the player has clapped. All who see the player are told.
//!     type Event = u32;
//!     type Effect = ();
//!     type Public = ();
//!     type Private = u32;
//!
//!     fn command(&self, ctx: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
//!         if ctx.nearby().next().is_none() {
//!             return Err("alone".into());
//!         }
//!         *ctx.private_mut() += 1;
//!         ctx.emit(*ctx.private());
//!         Ok(())
//!     }
//! }
//!
//! let mut world = pampa_testkit::Stage::with_borders_at(100, 100).start(Clapping);
//! let ana = world.join("Ana", Tile::new(0, 99, 50));
//! assert_eq!(world.command(ana, ()), Err("alone".into()));
//! let bo = world.join("Bo", Tile::new(0, 101, 50));
//! assert_eq!(world.command(ana, ()), Ok(()));
//! assert_eq!(world.witnessed(bo), [(ana, 1)]);
//! ```
//!
//! Of Pampa's crates this one depends on `pampa-world` and `pampa-proto`. A game needs no other.

mod call;
mod ctx;
mod erased;
mod fault;
mod game;
mod json;
mod seen;
mod template;
mod types;
mod typescript;
mod undone;

pub use call::Online;
pub use ctx::{CHANNEL_LIMIT, Container, Ctx, Location, PACES, Place, USUAL_PACE};
pub use game::{Game, Newcomer, Refusal};
pub use pampa_proto::shard::Bounce;
pub use pampa_world::{
    DIRECTIONS, Definition, Definitions, Direction, EntityId, Feature, Ground, Item, Kind,
    LiveTile, Release, Step, Tags, Terrain, Tile, WAYS, Way, World,
};
pub use seen::Seen;
pub use template::Template;
pub use types::State;
pub use typescript::Declarations;
pub use undone::{Hook, Reason, Recovery, Undone};
// The versions that the API's own signatures use.
pub use {rand, serde_json};

/// The other side of the API: what a shard needs to run a game. A game uses none of it.
pub mod host {
    pub use pampa_world::EntityInfo;

    pub use crate::{
        call::*,
        erased::{Constants, Erased, Rules},
        fault::Fault,
        seen::definition,
        types::GameTypes,
    };
}
