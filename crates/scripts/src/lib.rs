//! Luau scripts on top of the rules API. `docs/scripts.md` is the manual for those who write them.
//!
//! A Rust game hosts scripts by implementing [`Host`], and passing its hooks on to [`Scripts`]:
//!
//! ```
#![doc = include_str!("../tests/sandbox/game.rs")]
//! ```
//!
//! Of Pampa's crates this one depends on `pampa-rules` and `pampa-world`.

mod api;
mod binding;
mod error;
mod freeze;
mod handlers;
mod host;
mod json;
mod lint;
mod machine;
mod meter;
mod methods;
mod modules;
mod names;
mod sandbox;
mod scripts;
mod seen;
mod shapes;
mod state;
mod syntax;
mod value;

pub use api::Api;
pub use binding::{Arguments, Signature};
pub use error::{ScriptError, Stop};
pub use handlers::{Handler, Inputs, Key, Subject};
pub use host::{Command, Host, Message, State};
pub use mlua;
pub use scripts::{Scripts, nothing};
pub use seen::Entity;
pub use shapes::Holder;
pub use value::{Data, Read, Typed, Write};

/// What it takes to run other Luau than a game's, as its tests are.
pub mod runtime {
    pub use crate::{
        lint::Lint,
        meter::Limits,
        modules::load,
        names::{Globals, Names},
        sandbox::Sandbox,
    };
}
