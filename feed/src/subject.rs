//! The names that things are published under.

use pampa_world::{RegionId, SubregionId};

/// A NATS subject of one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// A subregion's feed of `Batch` messages.
    Subregion(SubregionId),
    /// `Ask` messages for a region's owner.
    Ask(RegionId),
    /// Events of the game for every player, as they are to be sent.
    Everyone,
}

impl Subject {
    pub fn name(self, world: &str) -> String {
        match self {
            Self::Subregion(id) => format!("pampa.{world}.sub.{id}"),
            Self::Ask(id) => format!("pampa.{world}.ask.{id}"),
            Self::Everyone => format!("pampa.{world}.everyone"),
        }
    }
}
