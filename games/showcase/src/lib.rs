//! A small game with an example of each part of the world model. `docs/rules.md` quotes from it.
//!
//! Each module is one part. Start to read at `hooks.rs`. It depends on `pampa-rules` alone.

mod auction;
mod chat;
mod clock;
mod dungeon;
mod game;
mod guild;
mod hooks;
mod items;
mod mail;
mod motion;
mod pets;
mod sight;
mod tiles;

pub use game::*;
