//! Keeps inventories and the ground in step with what has been committed.

use pampa_feed::Record;
use pampa_proto::feed::change::Change;
use pampa_store::{Lying, Receipt};
use pampa_world::{EntityId, Kind, Version};

use super::Shard;
use crate::{entity::Owed, rules::call::Cause};

impl Shard {
    pub(super) fn absorb_items(&mut self, receipt: &Receipt) {
        for (&id, inventory) in &receipt.inventories {
            if let Some(entity) = self.scene.entities.get_mut(&id)
                && entity.inventory != *inventory
            {
                entity.inventory = inventory.clone();
                if entity.is_present() && !entity.inbox.contains(&Cause::InventoryChanged) {
                    entity.inbox.push_back(Cause::InventoryChanged);
                }
                self.owe(id, Owed::Details);
                self.rouse(id);
            }
        }
        for (&id, lying) in &receipt.ground {
            self.lay(id, lying.as_ref().map(record));
        }
    }

    /// Brings one item up to date. `record` is absent if it is not on the ground.
    fn lay(&mut self, id: EntityId, record: Option<Record>) {
        if self.scene.ground.get(&id) == record.as_ref() {
            return;
        }
        let to = record.as_ref().map(|record| self.scene.subregion_at(record.tile));
        if let Some(old) = self.scene.ground.remove(&id) {
            let from = self.scene.subregion_at(old.tile);
            self.scene.members[from.0 as usize].remove(&id);
            match &record {
                None => self.publisher.removed(from, &old),
                Some(_) if to == Some(from) => {}
                Some(record) => self.publisher.change(from, Change::Departed(record.into())),
            }
        }
        if let Some((record, to)) = record.zip(to)
            && self.scene.owned(to.region()).is_some()
        {
            self.publisher.put(to, &record);
            self.scene.members[to.0 as usize].insert(id);
            self.scene.ground.insert(id, record);
        }
    }
}

fn record(Lying { item, tile, version }: &Lying) -> Record {
    Record {
        id: item.id,
        version: Version { incarnation: *version, counter: 0 },
        kind: Kind::Item,
        tile: *tile,
        definition: item.definition,
        amount: item.amount,
        state: item.state.clone().into(),
        ..Record::default()
    }
}
