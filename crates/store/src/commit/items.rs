//! The items that a commit has locked, and transfers between them.

use std::collections::{BTreeMap, BTreeSet};

use pampa_world::{Alteration, Destination, Durable, EntityId, Item, ItemPlace};

use crate::{Verdict, columns::from_columns};

#[derive(Clone)]
pub(super) struct ItemRow {
    pub item: Item,
    pub expires_ms: u64,
    pub place: ItemPlace,
    pub version: u64,
    /// When a hook put it on the ground.
    pub dropped: Option<u64>,
    pub container: Option<String>,
}

pub(super) const ITEM_COLUMNS: &str = "id, definition, amount, state, expires, version, holder, region, plane, x, y, dropped, container";

from_columns! { ItemRow { item, expires_ms, version, place, dropped, container } }

/// The whole inventory of each holder that the commit names, and each stack that it names on the ground.
#[derive(Default)]
pub(super) struct Items {
    rows: BTreeMap<EntityId, ItemRow>,
    /// Holder and item.
    held: BTreeSet<(EntityId, EntityId)>,
    /// Each change so far, with the row as it was before.
    log: Vec<(EntityId, Option<ItemRow>)>,
}

impl Items {
    pub fn insert_read(&mut self, row: ItemRow) {
        self.replace(row.item.id, Some(row));
    }

    /// Each item that has changed, with its row unless it is gone.
    pub fn changed(&self) -> BTreeMap<EntityId, Option<&ItemRow>> {
        self.log.iter().map(|(id, _)| (*id, self.rows.get(id))).collect()
    }

    /// For a stack that the commit creates outside any hook's own changes.
    pub fn create(&mut self, item: Item, place: ItemPlace) {
        let row =
            ItemRow { item, expires_ms: 0, place, version: 1, dropped: None, container: None };
        self.set(row.item.id, Some(row));
    }

    pub fn expire(&mut self, id: EntityId, version: u64) -> bool {
        let is_due =
            self.rows.get(&id).is_some_and(|it| it.version == version && it.dropped.is_some());
        if is_due {
            self.set(id, None);
        }
        is_due
    }

    /// Makes all of a hook's changes to items, or none.
    pub fn change(
        &mut self,
        changes: &[Durable],
        now_ms: u64,
        exists: impl Fn(EntityId) -> bool,
    ) -> Result<(), Verdict> {
        let start = self.log.len();
        self.try_change(changes, now_ms, exists).inspect_err(|_| {
            for (id, before) in self.log.split_off(start).into_iter().rev() {
                self.replace(id, before);
            }
        })
    }

    fn try_change(
        &mut self,
        changes: &[Durable],
        now_ms: u64,
        exists: impl Fn(EntityId) -> bool,
    ) -> Result<(), Verdict> {
        let mut capacities = BTreeMap::new();
        for change in changes {
            let new = |item: &Item, expires_ms, to: &Destination| {
                let (place, container) = (to.place, to.container.clone());
                ItemRow {
                    item: item.clone(),
                    expires_ms,
                    place,
                    version: 1,
                    dropped: Some(now_ms),
                    container,
                }
            };
            let (row, to) = match change {
                Durable::Create { item, expires_ms, to } => (new(item, *expires_ms, to), to),
                Durable::Move { part, from, to, split, alteration } => {
                    let before = self.withdraw(part, *from)?;
                    let mut row = new(part, before.expires_ms, to);
                    match before.item.amount == part.amount {
                        true => row.version = before.version + 1,
                        false => row.item.id = *split,
                    }
                    match alteration {
                        Some(Alteration::State(state)) => {
                            (row.item.state, row.dropped) = (state.clone(), before.dropped)
                        }
                        Some(Alteration::Expiry(at)) => {
                            (row.expires_ms, row.dropped) = (*at, before.dropped)
                        }
                        None => {}
                    }
                    (row, to)
                }
                Durable::Destroy { part, from } => {
                    self.withdraw(part, *from)?;
                    continue;
                }
                _ => continue,
            };
            self.put(row, to);
            if let ItemPlace::Held(holder) = to.place {
                capacities.insert(holder, to.capacity);
            }
        }
        // Checked last, so that two full inventories can still swap.
        capacities.into_iter().try_for_each(|(holder, capacity)| {
            match holder.is_container() || exists(holder) {
                false => Err(Verdict::Conflict),
                true if self.held_by(holder).count() > capacity as usize => Err(Verdict::Full),
                true => Ok(()),
            }
        })
    }

    /// Fails unless the item is at `from`, is what `part` says, and has that much. Gives the row as it was.
    fn withdraw(&mut self, part: &Item, from: ItemPlace) -> Result<ItemRow, Verdict> {
        let fits = |row: &&ItemRow| {
            row.place == from && is_same_kind(&row.item, part) && row.item.amount >= part.amount
        };
        let before = self.rows.get(&part.id).filter(fits).ok_or(Verdict::Conflict)?.clone();
        let mut row = before.clone();
        (row.item.amount, row.version) = (row.item.amount - part.amount, row.version + 1);
        self.set(part.id, Some(row).filter(|row| row.item.amount > 0));
        Ok(before)
    }

    fn put(&mut self, new: ItemRow, to: &Destination) {
        let takes = |row: &&ItemRow| {
            is_same_kind(&row.item, &new.item)
                && row.expires_ms == new.expires_ms
                && row.item.amount.checked_add(new.item.amount).is_some()
        };
        let stack = match to.place {
            ItemPlace::Held(holder) if to.stacks => self.held_by(holder).find(takes).cloned(),
            _ => None,
        };
        let row = match stack {
            Some(mut row) => {
                (row.item.amount, row.version) =
                    (row.item.amount + new.item.amount, row.version + 1);
                row
            }
            None if matches!(to.place, ItemPlace::Ground(..)) => new,
            None => ItemRow { dropped: None, ..new },
        };
        self.set(row.item.id, Some(row));
    }

    /// In the order of their ids.
    fn held_by(&self, holder: EntityId) -> impl Iterator<Item = &ItemRow> {
        let all = (holder, EntityId(0))..=(holder, EntityId(u64::MAX));
        self.held.range(all).map(|(_, item)| &self.rows[item])
    }

    fn set(&mut self, id: EntityId, row: Option<ItemRow>) {
        let before = self.replace(id, row);
        self.log.push((id, before));
    }

    fn replace(&mut self, id: EntityId, row: Option<ItemRow>) -> Option<ItemRow> {
        let before = self.rows.remove(&id);
        if let Some(ItemRow { place: ItemPlace::Held(holder), .. }) = before {
            self.held.remove(&(holder, id));
        }
        if let Some(ItemRow { place: ItemPlace::Held(holder), .. }) = row {
            self.held.insert((holder, id));
        }
        self.rows.extend(row.map(|row| (id, row)));
        before
    }
}

fn is_same_kind(one: &Item, other: &Item) -> bool {
    one.definition == other.definition && one.state == other.state
}
