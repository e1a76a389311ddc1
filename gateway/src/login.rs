//! What the connections and the state machine both know of a login.

use pampa_store::Login;
use pampa_world::EntityId;

use crate::closing::Closing;

/// How many of a player's commands may be unanswered at once.
pub const MAX_PENDING: u32 = 64;

/// The caller's name for a client's connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// A player who has just logged in.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub entity: EntityId,
    pub account: EntityId,
    pub login: Login,
    pub role: String,
}

/// How a connection's login has ended. The client has been told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The connection may log in again.
    LoggedOut,
    /// The connection is to be closed.
    Closed(Closing),
}
