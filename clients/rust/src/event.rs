//! What a [`View`](crate::View) makes of the server's messages.

use bytes::Bytes;
use pampa_proto::client::{Failure, Waiting};
use pampa_world::{Cell, EntityId, Kind, Tile};

/// Something that the server said. The view has already taken it into account.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// It comes again whenever the welcome's `world_version` has changed.
    Welcomed,
    LoggedIn,
    LoginFailed(Failure),
    LoggedOut,
    /// The gateway is closing the connection.
    Closed(Failure),
    Waiting(Waiting),
    Pong(u64),
    /// A command was done, or refused for a reason. Comes before the position that results.
    Answered {
        number: u32,
        refusal: Option<String>,
    },
    /// Where the player's own character stands.
    Position(Tile),
    /// The player's state, sheet or inventory changed.
    Details,
    /// The player is in this cell of the grid of subregions.
    Subregion(Cell),
    Entered {
        id: EntityId,
        kind: Kind,
        tile: Tile,
    },
    /// Its amount, solidity, state, pace, hiding or expiry changed.
    Changed(EntityId),
    /// A step, a turn or a jump.
    Moved {
        id: EntityId,
        from: Tile,
        to: Tile,
    },
    Left {
        id: EntityId,
        tile: Tile,
        how: Departure,
    },
    /// A passing event of the game, such as speech or a blow.
    Passing {
        entity: EntityId,
        payload: Bytes,
    },
    /// An event of the game for this player alone, or for the whole world.
    Game(Bytes),
}

/// Why an entity is no longer held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// It stepped out of the view.
    Stepped,
    /// The server said that it is gone.
    Exited,
    /// The view moved away from it, or was reset.
    Dropped,
}

/// A break of the protocol by the server. The view is not to be trusted afterwards.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Violation {
    #[error("P1: {what} for entity {id}, which the client does not know")]
    Unknown { what: &'static str, id: EntityId },
    #[error("P1: an entry for entity {0}, which the client knows")]
    AlreadyKnown(EntityId),
    #[error("P2: entity {id} is shown at {tile}, outside the view")]
    OutsideView { id: EntityId, tile: Tile },
    /// The answers went backwards, or ahead of the commands.
    #[error("command {number} was answered, with {answered} answered and {sent} sent")]
    Answer { number: u32, answered: u32, sent: u32 },
    #[error("{0} came when the protocol does not allow it")]
    Unexpected(&'static str),
    #[error("the welcome describes no world: {0}")]
    Geometry(String),
    #[error("a message cannot be read: {0}")]
    Malformed(prost::DecodeError),
    #[error("a message of {0} bytes is over the limit")]
    TooLarge(usize),
}
