//! What has happened to players' sessions, for the tracer and the metrics to read.
//!
//! A command makes two entries. What players see of each other makes none.

use std::{time::Duration, vec::Drain};

use pampa_world::{EntityId, ShardId, SubregionId};

use crate::login::ConnectionId;

/// The state machine only appends to it, so no decision can depend on a reader.
#[derive(Default)]
pub(crate) struct Journal {
    /// Without a reader nothing is kept.
    pub has_reader: bool,
    entries: Vec<Entry>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    /// A command is accepted, and waits for a shard's answer.
    Received(Player, Received),
    /// With the reason, if the shard has refused the command.
    Answered(Answer, Option<String>),
    /// A shard has greeted a player who is not leaving.
    Attached(Player),
    /// The link to a shard is down, and it was the last to answer these players.
    ShardLost(ShardId, Vec<Player>),
    /// The player has asked to log out, or the connection is closed.
    Leaving(Player),
    /// A shard has saved the character and taken it out of the world. `Ended` follows.
    Left(Player),
    /// The session is gone, and nothing more will be answered.
    Ended(Player),
}

/// Whom an entry is about, and where they were at that moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Player {
    pub entity: EntityId,
    pub connection: ConnectionId,
    /// The shard that answered last.
    pub shard: Option<ShardId>,
    /// Where that answer put the character, and where the one before it did.
    pub subregion: Option<SubregionId>,
    pub previous: Option<SubregionId>,
}

/// A command, without its content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Received {
    pub number: u32,
    /// `step`, `turn` or `command`.
    pub kind: &'static str,
    /// When it came off its socket, and when the state machine took it.
    pub read: Duration,
    pub taken: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Answer {
    pub player: Player,
    pub command: Received,
    pub at: Duration,
}

impl Journal {
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        if self.has_reader {
            self.entries.push(entry);
        }
    }

    /// The entries since the last call, oldest first.
    pub fn drain(&mut self) -> Drain<'_, Entry> {
        self.entries.drain(..)
    }
}
