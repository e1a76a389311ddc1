//! Tests a game in virtual time, with shard borders where the test wants them.
//!
//! It joins the real state machines of shard, gateway and client by a simulated network, over a
//! database in memory. Set a [`Stage`], start it, and play through the [`Harness`].
//!
//! ```
//! use pampa_testkit::Stage;
//! use pampa_rules::{Ctx, Direction, Game, Refusal, Tile};
//!
//! struct Shouting;
//!
//! impl Game for Shouting {
//!     type Command = String;
//!     type Event = String;
//!     type Effect = ();
//!     type Public = ();
//!     type Private = ();
//!
//!     fn command(&self, ctx: &mut Ctx<Self>, text: String) -> Result<(), Refusal> {
//!         ctx.emit(text.to_uppercase());
//!         Ok(())
//!     }
//! }
//!
//! let mut world = Stage::with_borders_at(100, 100).start(Shouting);
//! let ana = world.join("Ana", Tile::new(0, 99, 50));
//! let bo = world.join("Bo", Tile::new(0, 102, 50));
//! world.command(ana, "hola").unwrap();
//! assert_eq!(world.witnessed(bo), [(ana, "HOLA".to_owned())]);
//! world.step(ana, Direction::East).unwrap();
//! assert_eq!(world.sees(bo)[&ana].tile.x, 100);
//! ```
//!
//! It may depend on the crates of the shard, the gateway and the client, and on what they depend
//! on. It knows no game, and nothing that serves players depends on it.

pub mod driver;
mod harness;
mod stage;

pub use harness::{Harness, Ticket};
pub use pampa_client::Entity;
pub use pampa_world::{Area, City, EntityInfo, Geometry, Placement, Teleport};
pub use stage::Stage;
