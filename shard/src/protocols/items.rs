//! Keeps inventories and the ground in step with the database, and has dropped items expire.

use std::{collections::BTreeSet, time::Duration};

use pampa_rules::host::Cause;
use pampa_store::{GroundItem, Lane, Operation, Receipt};
use pampa_world::{EntityId, EntityInfo, Kind, Version};
use rustc_hash::FxHashMap;

use crate::context::{Context, Waiter};

/// When an expiry is tried again, unless the stack has gone by then.
const EXPIRY_RETRY: Duration = Duration::from_secs(5);

/// When the stacks on the ground expire. One whose region has moved away is forgotten at its time.
#[derive(Debug, Default)]
pub(crate) struct Items {
    by_time: BTreeSet<(Duration, EntityId)>,
    by_item: FxHashMap<EntityId, Duration>,
}

impl Items {
    pub fn handle_receipt(&mut self, cx: &mut Context, receipt: &Receipt) {
        for (&id, inventory) in &receipt.inventories {
            let Some(entity) = cx.state.get(id).filter(|it| it.inventory != *inventory) else {
                continue;
            };
            if entity.is_present && !entity.work.inbox.contains(&Cause::InventoryChanged) {
                cx.state.work(id).inbox.push_back(Cause::InventoryChanged);
            }
            cx.state.set_inventory(id, inventory.clone());
            cx.scheduler.wake(id);
        }
        for (&id, lying) in &receipt.ground {
            cx.state.set_item(id, lying.as_ref().map(info));
            let dropped = cx.state.item(id).and(lying.as_ref()).and_then(|it| it.dropped);
            self.set_expiry(id, dropped.and_then(|at| expiry(cx, at)));
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        while let Some(&(_, item)) = self.by_time.first().filter(|(at, _)| *at <= cx.now()) {
            let info = cx.state.item(item);
            self.set_expiry(item, info.map(|_| cx.now() + EXPIRY_RETRY));
            if let Some(info) = info.filter(|_| cx.can_commit(Lane::State)) {
                let (region, version) =
                    (cx.state.subregion_at(info.tile).region(), info.version.incarnation);
                cx.commits.push(Operation::Expire { item, region, version }, Waiter::Nobody);
            }
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.by_time.first().map(|(at, _)| *at)
    }

    /// With `None` it never expires.
    fn set_expiry(&mut self, item: EntityId, at: Option<Duration>) {
        if let Some(before) = self.by_item.remove(&item) {
            self.by_time.remove(&(before, item));
        }
        self.by_item.extend(at.map(|at| (item, at)));
        self.by_time.extend(at.map(|at| (at, item)));
    }
}

/// A stack whose time of dropping is not known counts from now.
fn expiry(cx: &Context, dropped_ms: u64) -> Option<Duration> {
    let age = if dropped_ms == 0 { 0 } else { cx.time.unix_ms().saturating_sub(dropped_ms) };
    let left = cx.game.constants().ground_lifetime?.saturating_sub(Duration::from_millis(age));
    Some(cx.now().saturating_add(left))
}

fn info(GroundItem { item, tile, version, .. }: &GroundItem) -> EntityInfo {
    EntityInfo {
        id: item.id,
        version: Version { incarnation: *version, counter: 0 },
        kind: Kind::Item,
        tile: *tile,
        definition: item.definition,
        amount: item.amount,
        state: item.state.clone().into(),
        ..EntityInfo::default()
    }
}
