//! The rules that ship: a small role-playing game, driven by the world's definitions.
//!
//! ```
//! use pampa_game::{Adventure, Command, Event};
//! use pampa_rules::Tile;
//! use pampa_testkit::Stage;
//!
//! let mut world = Stage::with_borders_at(100, 100).start(Adventure::default());
//! let ana = world.join("Ana", Tile::new(0, 99, 50));
//! world.command(ana, Command::Say { text: "Hola".into() }).unwrap();
//! assert_eq!(world.witnessed(ana), [(ana, Event::Said { text: "Hola".into() })]);
//! ```
//!
//! Start to read at `hooks.rs`. `docs/game.md` describes the game. Of Pampa's crates it depends on
//! `pampa-rules` and `pampa-scripts` alone, as a studio's game would.

mod adventure;
mod bank;
mod blow;
mod catalogue;
mod character;
mod combat;
mod context;
mod creature;
mod doors;
mod formulas;
mod handlers;
mod happenings;
mod health;
mod hooks;
mod hotbar;
mod items;
mod keys;
mod kit;
mod loot;
mod mail;
mod menu;
mod messages;
mod party;
mod party_actor;
mod rate;
mod scripting;
mod shop;
mod social;
mod speech;
mod spells;
mod staff;
mod state;
mod talk;
mod templates;
mod trade;
mod ways;

pub use adventure::{Adventure, Settings};
use context::{Ctx, Done, Seen, account, is_hidden, is_staff, now, require, scripts};
pub use kit::Kit;
pub use messages::*;
pub use state::{Private, Public, Sheet};
