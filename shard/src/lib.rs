//! The shard, which owns a block of regions and runs a game there.
//!
//! [`Shard`] is a state machine with no socket or clock, and [`Server`] is its tokio driver.
//!
//! ```
//! # use std::{sync::Arc, time::Duration};
//! # use pampa_rules::{Ctx, Game, Refusal};
//! # use pampa_world::{Geometry, ShardId, World};
//! use pampa_shard::{Output, Rules, Settings, Shard};
//! # struct Quiet;
//! # impl Game for Quiet {
//! #     type Command = (); type Event = (); type Effect = (); type Public = (); type Private = ();
//! #     fn command(&self, _: &mut Ctx<Self>, _: ()) -> Result<(), Refusal> { Ok(()) }
//! # }
//!
//! let world = Arc::new(World::flat(Geometry::default(), 2, 1));
//! let mut shard = Shard::new(ShardId(1), world, Rules::new(Quiet), Settings::default());
//! // It begins with a heartbeat. The reply will say which regions are free.
//! assert!(matches!(shard.tick(Duration::ZERO)[..], [Output::Heartbeat(_)]));
//! ```
//!
//! Inside, each layer imports only those below it:
//!
//! | Modules | Job |
//! |---|---|
//! | `driver`, `traced` | sockets, the database, the clock and spans |
//! | `shard`, `runner` | route inputs and due tasks |
//! | `protocols` | sessions, handoffs, region moves, effects, letters, items, instances, releases and heartbeats |
//! | `readers` | read the journal: the feed, replies, saves, the interest set, who is online, and counts |
//! | `play` | steps, hooks, and entities that come and go |
//! | `context` | holds `state`, `commits`, `cluster`, `scheduler`, `outbox` and the game's `host` |
//! | `state`, `journal`, `entity` | what is where, and what has happened in this tick |
//!
//! Of Pampa's crates this one depends on `pampa-rules`, `pampa-feed`, `pampa-store`, `pampa-world`,
//! `pampa-proto` and `pampa-telemetry`.

mod clock;
mod cluster;
mod commits;
mod context;
mod deadlines;
mod driver;
mod edition;
mod entity;
mod host;
mod io;
mod journal;
mod live_tiles;
mod mailbox;
mod outbox;
mod plan;
mod play;
mod protocols;
mod readers;
mod refusal;
mod roster;
mod runner;
mod running;
mod saved;
mod scheduler;
mod settings;
mod shard;
mod split;
mod state;
#[cfg(test)]
mod testing;
mod traced;

pub use driver::{Server, ServerError, WebhookError, Webhooks};
pub use edition::Edition;
pub use io::{Input, Output, Status};
pub use pampa_rules::host::Rules;
pub use readers::stats::ShardStats;
pub use running::Running;
pub use settings::Settings;
pub use shard::Shard;
pub use traced::TracedShard;
