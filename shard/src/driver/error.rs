//! Why a shard's process ends.

use std::io;

use pampa_feed::BusError;
use pampa_proto::rpc::RpcError;
use pampa_store::StoreError;

/// Threads that may be left stuck in hooks. Beyond it the process ends, for its supervisor to start anew.
pub(super) const STUCK_LIMIT: u32 = 32;

/// Why a shard cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// Its port or credentials are no good.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// It listens on every address, and cannot tell by which the others reach it.
    #[error("finding this host's address: {0}; give it with --advertise")]
    Address(io::Error),
    /// The database is not one that this build can use.
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Bus(#[from] BusError),
    /// The system has no thread or descriptor to spare.
    #[error("starting the shard's thread: {0}")]
    Thread(io::Error),
    /// Only a new process is rid of the threads that they are stuck in.
    #[error("{STUCK_LIMIT} hooks never returned: mend the game, and start the shard again")]
    Stuck,
    /// The game cannot run on this world.
    #[error("{0}")]
    Game(String),
    /// A world was imported while the shard was not a member.
    #[error("the stored world has changed: start the shard again")]
    WorldChanged,
    /// The database did not answer in time.
    #[error("stopped without saving, as the database did not answer: places may be 10 s old")]
    Unsaved,
}
