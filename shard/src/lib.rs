//! The shard, which owns a block of regions, and the [`rules`] API through which a game runs on it.
//!
//! [`Shard`] is a state machine with no socket or clock, and [`Server`] is its tokio driver. Of
//! Pampa's crates this one depends on `pampa-feed`, `pampa-store`, `pampa-world`, `pampa-proto` and
//! `pampa-telemetry`.

mod clock;
mod cluster;
mod driver;
mod entity;
mod expiries;
mod guard;
mod io;
mod observed;
mod plan;
mod publisher;
mod room;
pub mod rules;
mod scene;
mod settings;
mod shard;

pub use driver::{Server, ServerError};
pub use guard::Running;
pub use io::{Input, Output, ShardStats, Status};
pub use observed::ObservedShard;
pub use rules::erased::Rules;
pub use settings::Settings;
pub use shard::Shard;
