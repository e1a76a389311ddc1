//! A game's folder, from the files that a studio saves to the release that shards run.
//!
//! ```
//! use pampa_releases::Folder;
//!
//! let rules = pampa_game::Adventure::rules(Default::default());
//! let valley = Folder::of(rules.0.templates().remove(0).files);
//! let outcomes = valley.check(&rules)?.test("", |_| {})?;
//! assert!(outcomes.len() > 1 && outcomes.iter().all(|test| test.error.is_none()));
//! # Ok::<(), pampa_releases::Error>(())
//! ```
//!
//! It joins the maps, the scripts, the testkit and the store. No server depends on it.

mod check;
mod error;
mod folder;
mod publish;
mod testing;

pub use check::Checked;
pub use error::Error;
pub use folder::{Folder, Stamp};
pub use publish::{Published, Publisher};
pub use testing::{Outcome, test_types};
