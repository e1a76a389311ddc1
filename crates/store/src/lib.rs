//! Everything that lasts, on SQLite or PostgreSQL.
//!
//! The database is the only arbiter of who owns what. Of Pampa's crates this one depends on
//! `pampa-world` and `pampa-proto`.

mod accounts;
mod backup;
mod census;
mod commit;
mod directory;
mod error;
mod health;
mod lease;
mod names;
mod operation;
mod oversight;
mod pool;
mod population;
mod postgres_lock;
mod server;
mod set_aside;
mod sql;
mod store;
mod turns;
mod world;

pub use accounts::{Account, AccountError, Bot, Eviction, Key, unix_time};
pub use backup::{BackupError, back_up, retire_sqlite_log};
pub use census::CountedItem;
pub use commit::Attempt;
pub use directory::{Directory, GatewayEntry, Ownership, Report, ShardEntry};
pub use error::StoreError;
pub use health::{Health, Link, Monitor, PROBE_INTERVAL, Standing, Standings};
pub use lease::{Beat, Pulse};
pub use names::{Name, NameError, name_key};
pub use operation::*;
pub use oversight::{Happening, Traced, Whereabouts};
pub use population::Login;
pub use postgres_lock::PostgresLock;
pub use set_aside::SetAside;
pub use store::Store;
pub use world::{Changes, Consent, Replacement};
