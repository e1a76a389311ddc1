//! A release as a shard takes it.

use std::sync::Arc;

use pampa_rules::host::Rules;
use pampa_world::{EntityId, Placement, World};

/// A release, ready to run.
#[derive(Clone, Debug)]
pub struct Edition {
    pub number: u64,
    pub rules: Rules,
    /// The one before [can become](World::can_become) it.
    pub world: Arc<World>,
    /// Each with the entity or item that was made from it.
    pub placements: Arc<[(EntityId, Placement)]>,
}
