//! Keeps inventories, letters, the ground and live tiles in step with the database, and has them expire.

use std::time::Duration;

use pampa_rules::host::Cause;
use pampa_store::{GroundItem, Lane, Operation, Receipt};
use pampa_world::{EntityId, EntityInfo, Inventory, Kind, Version, has_expired};

use crate::{
    context::{Context, Waiter},
    deadlines::Deadlines,
};

/// When the removal of a dropped stack is tried again, unless it has gone by then.
const REMOVAL_RETRY: Duration = Duration::from_secs(5);
/// What expires is looked at this often at least, so that it is forgotten if it has left the shard.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// What has moved away with its region is forgotten at its time.
#[derive(Debug, Default)]
pub(crate) struct Items {
    /// When stacks have lain on the ground for the game's `GROUND_LIFETIME`.
    removals: Deadlines<EntityId>,
    /// Of stacks on the ground, live tiles, and holders. The database needs no word of an expiry,
    /// as it counts the row as deleted from then on.
    expiries: Deadlines<EntityId>,
}

impl Items {
    pub fn handle_receipt(&mut self, cx: &mut Context, receipt: &Receipt) {
        for (&id, inventory) in &receipt.inventories {
            self.set_inventory(cx, id, inventory.clone());
        }
        for (&id, letters) in &receipt.letters {
            if cx.state.get(id).is_some() {
                cx.state.work(id).mailbox.handle_reading(letters);
                cx.scheduler.wake(id);
            }
        }
        let now_ms = cx.time.unix_ms();
        for (&id, lying) in &receipt.ground {
            let lying = lying.as_ref().filter(|it| !has_expired(it.expires_ms, now_ms));
            cx.state.set_item(id, lying.map(info));
            let dropped = cx.state.item(id).and(lying).and_then(|it| it.dropped);
            self.removals.set(id, dropped.and_then(|at| removal(cx, at)));
            self.watch(cx, id, cx.state.item(id).map(|it| it.expires_ms));
        }
        for (&tile, stored) in &receipt.tiles {
            let stored = stored.filter(|it| !has_expired(it.expires_ms, now_ms));
            cx.state.set_tile(tile, stored);
            stored.inspect(|it| self.watch(cx, it.id, Some(it.expires_ms)));
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        while let Some(item) = self.removals.pop_due(cx.now()) {
            let Some(info) = cx.state.item(item) else { continue };
            self.removals.set(item, Some(cx.now() + REMOVAL_RETRY));
            if cx.can_commit(Lane::State) {
                let (region, version) =
                    (cx.state.subregion_at(info.tile).region(), info.version.incarnation);
                cx.commits.push(Operation::Expire { item, region, version }, Waiter::Nobody);
            }
        }
        while let Some(id) = self.expiries.pop_due(cx.now()) {
            match (cx.state.get(id), cx.state.item(id)) {
                (Some(holder), _) => self.set_inventory(cx, id, holder.inventory.clone()),
                (_, Some(it)) if it.expires_ms > cx.time.unix_ms() => {
                    self.watch(cx, id, Some(it.expires_ms))
                }
                (_, Some(&EntityInfo { tile, live_tile: Some(_), .. })) => {
                    cx.state.set_tile(tile, None)
                }
                _ => cx.state.set_item(id, None),
            }
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.removals.next_due().into_iter().chain(self.expiries.next_due()).min()
    }

    fn set_inventory(&mut self, cx: &mut Context, id: EntityId, mut inventory: Inventory) {
        let Some(entity) = cx.state.get(id) else { return };
        inventory.drop_expired(cx.time.unix_ms());
        self.watch(cx, id, inventory.expiries.values().copied().min());
        if entity.inventory == inventory {
            return;
        }
        if entity.is_present && !entity.work.inbox.contains(&Cause::InventoryChanged) {
            cx.state.work(id).inbox.push_back(Cause::InventoryChanged);
        }
        cx.state.set_inventory(id, inventory);
        cx.scheduler.wake(id);
    }

    fn watch(&mut self, cx: &Context, id: EntityId, expires_ms: Option<u64>) {
        let left = expires_ms.filter(|&at| at > 0).map(|at| at.saturating_sub(cx.time.unix_ms()));
        self.expiries
            .set(id, left.map(|left| cx.now() + LONGEST_WAIT.min(Duration::from_millis(left))));
    }
}

/// A stack whose time of dropping is not known counts from now.
fn removal(cx: &Context, dropped_ms: u64) -> Option<Duration> {
    let age = if dropped_ms == 0 { 0 } else { cx.time.unix_ms().saturating_sub(dropped_ms) };
    let left = cx.game.constants().ground_lifetime?.saturating_sub(Duration::from_millis(age));
    Some(cx.now().saturating_add(left))
}

fn info(GroundItem { item, tile, version, expires_ms, .. }: &GroundItem) -> EntityInfo {
    EntityInfo {
        id: item.id,
        version: Version { incarnation: *version, counter: 0 },
        kind: Kind::Item,
        tile: *tile,
        definition: item.definition,
        amount: item.amount,
        state: item.state.clone().into(),
        expires_ms: *expires_ms,
        ..EntityInfo::default()
    }
}
