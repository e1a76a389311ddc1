//! One published version of a game's folder.

use std::collections::BTreeMap;

/// What a shard needs of a release, besides its world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Release {
    /// From 1. It is 0 until it has been published.
    pub number: u64,
    /// The version of the state that its scripts write.
    pub state_version: u32,
    /// The text of each script, by its path in the folder, such as `scripts/main.luau`.
    pub scripts: BTreeMap<String, String>,
}
