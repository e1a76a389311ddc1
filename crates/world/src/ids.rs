//! Numbers that must not be mistaken for one another.

use std::{fmt, num::ParseIntError};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The upper half of a subregion's id: none in the static world, this for actors, and more in an instance.
pub(crate) const ACTORS: u64 = 1;
const CONTAINERS: u64 = 1 << 62;

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident($inner:ty))*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        $(#[$doc])*
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

numbers! {
    /// A region's place along the space-filling curve, from 0.
    RegionId(u32)
    /// Region * 16 + row * 4 + column. In an instance the region is the anchor, and the upper 32 bits are not 0.
    SubregionId(u64)
    /// A character, creature, fixture or item. An id never passes to another entity.
    #[serde(try_from = "WrittenId")]
    #[derive(ts_rs::TS)]
    EntityId(u64)
    /// One membership of a shard in the cluster. A shard that was taken for dead rejoins under a new id.
    ShardId(u64)
    /// One run of a gateway process.
    GatewayId(u64)
    /// Rises each time a shard loads a region.
    Epoch(u64)
    /// Counts a subregion's batches within an epoch.
    Sequence(u64)
}

/// A script has an id as a text, since its numbers cannot hold every one.
#[derive(Deserialize)]
#[serde(untagged)]
enum WrittenId {
    Number(u64),
    Text(String),
}

impl TryFrom<WrittenId> for EntityId {
    type Error = ParseIntError;

    fn try_from(id: WrittenId) -> Result<Self, ParseIntError> {
        match id {
            WrittenId::Number(number) => Ok(Self(number)),
            WrittenId::Text(text) => text.parse().map(Self),
        }
    }
}

impl RegionId {
    /// Its sixteen subregions.
    pub fn subregions(self) -> impl Iterator<Item = SubregionId> {
        (self.0 * 16..(self.0 + 1) * 16).map(|id| SubregionId(id.into()))
    }
}

impl SubregionId {
    /// The region whose owner has it: the one that it is part of, or its instance's anchor.
    pub fn region(self) -> RegionId {
        RegionId(self.0 as u32 / 16)
    }

    /// Whether it is of the static world, and not of an instance or of actors.
    pub fn is_static(self) -> bool {
        self.0 >> 32 == 0
    }

    /// Whether it is where a region's actors are. Nobody sees it.
    pub fn is_of_actors(self) -> bool {
        self.0 >> 32 == ACTORS
    }
}

impl EntityId {
    /// What stands for a container where a holder's id is expected.
    pub fn of_container(name: &str) -> Self {
        Self(CONTAINERS | hash_name(name) >> 2)
    }

    pub fn is_container(self) -> bool {
        self.0 >> 62 == 1
    }
}

/// The same in every process and version, and too hard to make equal for two names.
pub fn hash_name(name: &str) -> u64 {
    u64::from_be_bytes(Sha256::digest(name)[..8].try_into().expect("a digest is longer"))
}

/// Orders the changes to one entity, whichever shards made them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Raised in the database whenever the entity gets a new owner or is restored.
    pub incarnation: u64,
    /// Raised by the owner at each change.
    pub counter: u64,
}

impl Version {
    /// That of what a shard has just made.
    pub const FIRST: Self = Self { incarnation: 1, counter: 0 };

    /// The version that an entity has once the database has raised its incarnation.
    pub fn next_incarnation(self) -> Self {
        Self { incarnation: self.incarnation + 1, counter: 0 }
    }
}
