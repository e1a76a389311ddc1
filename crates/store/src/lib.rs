//! All stored data, on SQLite or PostgreSQL.
//!
//! ```
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! let store = pampa_store::Store::in_memory().await?;
//! store.save_world(&pampa_maps::generate(1, 1, 1)).await?;
//! let world = store.load_world().await?.unwrap();
//! let ana = store.create_character(&world.layout, "Ana", world.start).await?;
//! assert_eq!(store.log_in(ana).await?.session, 1);
//! # Ok::<(), pampa_store::StoreError>(()) }).unwrap();
//! ```
//!
//! The database alone decides who owns what. Of Pampa's crates this one depends on
//! `pampa-world` and `pampa-proto`.

mod accounts;
mod backup;
mod characters;
mod columns;
mod commit;
mod directory;
mod error;
mod health;
mod lease;
mod monitoring;
mod names;
mod notice;
mod operation;
mod pool;
mod population;
mod publish;
mod releases;
mod server;
mod sql;
mod store;
mod waiting;
mod webhooks;
mod world;
mod write_lock;

pub use accounts::{Account, AccountError, Bot, Eviction, Key, unix_time};
pub use backup::{back_up, retire_sqlite_log};
pub use characters::Character;
pub use commit::Attempt;
pub use directory::{Directory, GatewayEntry, Ownership, Report, ShardEntry};
pub use error::{BackupError, StoreError};
pub use health::{Health, Link, Monitor, PROBE_INTERVAL, Standing, Standings};
pub use lease::{Heartbeat, HeartbeatReply};
pub use monitoring::{CharacterPlace, HistoryEntry, SetAside, StoredItem, Traced};
pub use names::{Name, NameError, name_key};
pub use notice::Notice;
pub use operation::*;
pub use population::Login;
pub use publish::Publication;
pub use releases::{Current, Draft, Files, ReleaseEntry};
pub use server::PostgresLock;
pub use store::{Store, schema_version};
pub use waiting::wait_for;
pub use webhooks::Webhook;
pub use world::{Changes, Consent, Replacement};
