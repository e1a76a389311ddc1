//! Why a run has no report.

use pampa_client::ClientError;
use pampa_store::{AccountError, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum BotsError {
    #[error("{0}")]
    Store(StoreError),
    #[error("making the bots' characters: {0}")]
    Create(AccountError),
    #[error("this scenario has room for {room} bots in this world, not {count}")]
    NoRoom { room: usize, count: usize },
    #[error("no shard border crosses open land: this scenario needs two shards or more")]
    NoBorder,
    #[error("a bot could not enter the world: {0}")]
    Enter(ClientError),
    #[error("a bot logged in but was not put in the world: is a shard running?")]
    NoShard,
    #[error("the shards cannot be inspected: {0}")]
    Inspect(String),
    #[error("stopped before all the bots were in the world")]
    Stopped,
}
