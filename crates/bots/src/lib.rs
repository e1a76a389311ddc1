//! Bots that walk the real map over real sockets, measure what they see, and check their views.
//!
//! [`run`] drives a live cluster. A [`Trace`] is the same walk without a server:
//!
//! ```
//! # use pampa_bots::{Scenario, Trace};
//! let world = pampa_world::World::flat(Default::default(), 1, 1);
//! let (bots, seed, steps) = (10, 1, 20);
//! assert_eq!(Trace::new(&world, Scenario::Crowd, bots, seed, steps).unwrap().players.len(), 10);
//! ```
//!
//! Of Pampa's crates it depends on `pampa-client`, `pampa-store`, `pampa-world` and `pampa-proto`.

mod assignment;
mod bot;
mod check;
mod error;
mod ledger;
mod movement;
mod observer;
mod prediction;
mod report;
mod run;
mod runtime;
mod settings;
mod swarm;
mod trace;
mod trader;
mod truth;

pub use error::BotsError;
pub use report::{Items, Percentiles, Report, Times};
pub use run::run;
pub use runtime::runtime;
pub use settings::{Scenario, Settings};
pub use trace::{Trace, Track};
