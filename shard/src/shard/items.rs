//! Keeps inventories and the ground in step with what has been committed.

use std::time::Duration;

use pampa_feed::Record;
use pampa_proto::feed::change::Change;
use pampa_store::{Lane, Lying, Operation, Receipt};
use pampa_world::{EntityId, Kind, Version};

use super::{Shard, commits::Then};
use crate::{entity::Owed, rules::call::Cause};

/// When an expiry is tried again, unless the stack has gone by then.
const EXPIRY_RETRY: Duration = Duration::from_secs(5);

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
            let dropped = lying
                .as_ref()
                .and_then(|it| it.dropped)
                .filter(|_| self.scene.ground.contains_key(&id));
            self.expiries.set(id, dropped.and_then(|at| self.expiry(at)));
        }
    }

    /// A stack whose time of dropping is not known counts from now.
    fn expiry(&self, dropped_ms: u64) -> Option<Duration> {
        let age = self.clock.at(self.now).unix_ms().saturating_sub(dropped_ms);
        let age = Duration::from_millis(if dropped_ms == 0 { 0 } else { age });
        Some(self.now.saturating_add(self.rules.0.constants().ground_lifetime?.saturating_sub(age)))
    }

    pub(super) fn expire_items(&mut self) {
        while let Some((_, item)) = self.expiries.first().filter(|&(at, _)| at <= self.now) {
            self.expiries.set(item, Some(self.now + EXPIRY_RETRY));
            if self.can_commit(Lane::State) {
                let Record { tile, version, .. } = self.scene.ground[&item];
                let (region, version) =
                    (self.scene.subregion_at(tile).region(), version.incarnation);
                self.commits.push(Operation::Expire { item, region, version }, Then::Nothing);
            }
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

fn record(Lying { item, tile, version, .. }: &Lying) -> Record {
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
