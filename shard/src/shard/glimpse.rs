//! What an observer may read of a shard, beyond its inputs and outputs.

use std::sync::Arc;

use pampa_feed::Replica;
use pampa_world::{EntityId, Epoch, GatewayId, RegionId, SubregionId};

use super::Shard;
use crate::entity::Doing;

/// An entity at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Glimpse {
    pub name: Arc<str>,
    pub subregion: SubregionId,
    pub epoch: Epoch,
    /// A character's gateway, and the number of the last command answered.
    pub player: Option<(GatewayId, u32)>,
    /// Whether it has been offered to another shard, and the outcome is still open.
    pub is_leaving: bool,
}

impl Shard {
    pub(crate) fn glimpse(&self, id: EntityId) -> Option<Glimpse> {
        let entity = self.scene.entities.get(&id)?;
        Some(Glimpse {
            name: entity.record.name.clone(),
            subregion: entity.subregion,
            epoch: self.epoch(entity.region()),
            player: entity.player.as_ref().map(|player| (player.gateway, player.answered)),
            is_leaving: matches!(entity.doing, Doing::Offered { .. } | Doing::Reclaiming { .. }),
        })
    }

    pub(crate) fn epoch(&self, region: RegionId) -> Epoch {
        self.cluster.epoch(region)
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.scene.replica
    }
}
