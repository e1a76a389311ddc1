//! The items that a commit has locked, and transfers between them.

use std::collections::{BTreeMap, BTreeSet};

use pampa_world::{Destination, Durable, EntityId, Item, ItemPlace};

use crate::{Notice, Verdict, columns::from_columns};

#[derive(Clone)]
pub(super) struct ItemRow {
    pub item: Item,
    pub place: ItemPlace,
    pub version: u64,
    /// When a hook put it on the ground.
    pub dropped: Option<u64>,
}

pub(super) const ITEM_COLUMNS: &str =
    "id, definition, amount, state, version, holder, region, plane, x, y, dropped";

from_columns! { ItemRow { item, version, place, dropped } }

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
            let (item, version, to) = match change {
                Durable::Create { item, to } => (item.clone(), 1, to),
                Durable::Move { part, from, to, split } => match self.withdraw(part, *from)? {
                    Some(version) => (part.clone(), version + 1, to),
                    None => (Item { id: *split, ..part.clone() }, 1, to),
                },
                Durable::Destroy { part, from } => {
                    self.withdraw(part, *from)?;
                    continue;
                }
                _ => continue,
            };
            self.put(item, version, to, now_ms);
            if let ItemPlace::Held(holder) = to.place {
                capacities.insert(holder, to.capacity);
            }
        }
        // Checked last, so that two full inventories can still swap.
        capacities.into_iter().try_for_each(|(holder, capacity)| match exists(holder) {
            false => Err(Verdict::Conflict),
            true if self.held_by(holder).count() > capacity as usize => Err(Verdict::Full),
            true => Ok(()),
        })
    }

    /// Fails unless the item is at `from`, is what `part` says, and has that much. Gives the
    /// stack's version if nothing is left of it.
    fn withdraw(&mut self, part: &Item, from: ItemPlace) -> Result<Option<u64>, Verdict> {
        let fits = |row: &&ItemRow| {
            row.place == from && is_same_kind(&row.item, part) && row.item.amount >= part.amount
        };
        let mut row = self.rows.get(&part.id).filter(fits).ok_or(Verdict::Conflict)?.clone();
        let emptied = (row.item.amount == part.amount).then_some(row.version);
        (row.item.amount, row.version) = (row.item.amount - part.amount, row.version + 1);
        self.set(part.id, emptied.is_none().then_some(row));
        Ok(emptied)
    }

    fn put(&mut self, item: Item, version: u64, to: &Destination, now_ms: u64) {
        let takes = |row: &&ItemRow| {
            is_same_kind(&row.item, &item) && row.item.amount.checked_add(item.amount).is_some()
        };
        let stack = match to.place {
            ItemPlace::Held(holder) if to.stacks => self.held_by(holder).find(takes).cloned(),
            _ => None,
        };
        let row = match stack {
            Some(mut row) => {
                (row.item.amount, row.version) = (row.item.amount + item.amount, row.version + 1);
                row
            }
            None => {
                let dropped = matches!(to.place, ItemPlace::Ground(..)).then_some(now_ms);
                ItemRow { item, place: to.place, version, dropped }
            }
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

/// Each item that a change may leave at a place or take from one, with that place.
pub(super) fn places(change: &Durable) -> Vec<(EntityId, ItemPlace)> {
    match change {
        Durable::Create { item, to } => vec![(item.id, to.place)],
        Durable::Move { part, from, to, split } => {
            vec![(part.id, *from), (part.id, to.place), (*split, to.place)]
        }
        Durable::Destroy { part, from } => vec![(part.id, *from)],
        _ => Vec::new(),
    }
}

pub(super) fn notice((item, place): (EntityId, ItemPlace)) -> Notice {
    match place {
        ItemPlace::Held(holder) => Notice::Inventory(holder),
        ItemPlace::Ground(region, _) => Notice::Ground(item, region),
    }
}

impl crate::Operation {
    /// The inventories and stacks on the ground that its receipt reads.
    pub fn reads(&self) -> Vec<Notice> {
        match self {
            Self::Enter { entity, .. } => vec![Notice::Inventory(*entity)],
            Self::Take(row) => vec![Notice::Inventory(row.id)],
            Self::Transact { changes, .. } => changes.iter().flat_map(places).map(notice).collect(),
            Self::Expire { item, region, .. } => vec![Notice::Ground(*item, *region)],
            Self::Reread(notice) => vec![*notice],
            _ => Vec::new(),
        }
    }
}
