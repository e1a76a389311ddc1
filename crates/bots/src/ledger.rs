//! The account of items: what the bots were told, held against what the database has.

use std::collections::BTreeMap;

use pampa_proto::feed::EntityInfo;
use pampa_store::StoredItem;
use pampa_world::{EntityId, Tile};
use rustc_hash::FxHashMap;

use crate::Report;
use pampa_client::Player;

/// A bot by its index, or with `None` the rest of the world.
pub type Owner = Option<usize>;

/// Amounts, by definition and owner.
type Balances = BTreeMap<(u32, Owner), i64>;

/// The database's items, by holder. `None` holds those on the ground.
#[derive(Debug)]
pub struct Stock(FxHashMap<Option<EntityId>, Vec<StoredItem>>);

#[derive(Debug, Default)]
pub struct Ledger {
    /// Item commands that were sent and not refused.
    pub asked: u64,
    /// Transfers that the bots were told of.
    told: u64,
    gains: Balances,
}

impl Stock {
    pub fn new(items: impl IntoIterator<Item = StoredItem>) -> Self {
        let mut stock = Self(FxHashMap::default());
        items.into_iter().for_each(|item| stock.0.entry(item.holder).or_default().push(item));
        stock
    }

    pub fn compare_inventory(&self, player: &Player) -> Result<(), String> {
        let shown = player.details.inventory.iter().map(|i| (i.id, (i.definition, i.amount)));
        let stored = self.held_by(Some(player.id)).map(|i| (i.id.0, (i.definition, i.amount)));
        let [shown, stored]: [BTreeMap<_, _>; 2] = [shown.collect(), stored.collect()];
        if shown != stored {
            return Err(format!("is shown the inventory {shown:?}, but has {stored:?}"));
        }
        Ok(())
    }

    /// How the items that the shards have on the ground differ from the database's.
    pub fn compare_ground<'a>(&self, lying: impl Iterator<Item = &'a EntityInfo>) -> Vec<String> {
        let mut stored: FxHashMap<u64, (u32, u32, Option<Tile>)> =
            self.held_by(None).map(|i| (i.id.0, (i.definition, i.amount, i.tile))).collect();
        let mut faults = Vec::new();
        for &EntityInfo { id, definition, amount, tile, .. } in lying {
            let (shown, row) = ((definition, amount, tile.map(Tile::from)), stored.remove(&id));
            if row != Some(shown) {
                faults.push(format!("P5: item {id} lies as {shown:?}, but is stored as {row:?}"));
            }
        }
        faults.extend(stored.keys().map(|id| format!("P5: no shard has item {id} on the ground")));
        faults
    }

    fn held_by(&self, holder: Option<EntityId>) -> impl Iterator<Item = &StoredItem> {
        self.0.get(&holder).into_iter().flatten()
    }

    fn items(&self) -> impl Iterator<Item = &StoredItem> {
        self.0.values().flatten()
    }
}

impl Ledger {
    /// Enters a transfer that a bot was told of.
    pub fn enter(&mut self, from: Owner, to: Owner, definition: u32, amount: u32) {
        self.told += 1;
        *self.gains.entry((definition, from)).or_default() -= i64::from(amount);
        *self.gains.entry((definition, to)).or_default() += i64::from(amount);
    }

    /// Every kind's total must be what it was, and each owner must have gained what was told.
    ///
    /// It takes for granted that nobody else made or used items meanwhile.
    pub fn audit(
        &self,
        before: &Stock,
        after: &Stock,
        bots: &FxHashMap<EntityId, usize>,
        report: &mut Report,
    ) {
        let mut unexplained: Balances =
            self.gains.iter().map(|(&key, gain)| (key, -gain)).collect();
        let mut totals: BTreeMap<u32, i64> = BTreeMap::new();
        for (stock, sign) in [(before, -1), (after, 1)] {
            for item in stock.items() {
                let owner = item.holder.and_then(|holder| bots.get(&holder)).copied();
                let amount = sign * i64::from(item.amount);
                *unexplained.entry((item.definition, owner)).or_default() += amount;
                *totals.entry(item.definition).or_default() += amount;
            }
        }
        report.items.stacks_checked = after.items().count() as u64;
        report.items.in_doubt = self.asked.saturating_sub(self.told);

        for (definition, change) in totals.into_iter().filter(|&(_, change)| change != 0) {
            report.violation(format!("P5: the total of object {definition} changed by {change}"));
        }
        if self.told > self.asked {
            report.violation(format!("P5: {} transfers were told of {}", self.told, self.asked));
        }
        // A transfer that nobody was told of leaves two balances unexplained, and no more.
        unexplained.retain(|_, amount| *amount != 0);
        if unexplained.len() as u64 > 2 * report.items.in_doubt {
            for ((definition, owner), amount) in unexplained {
                let owner = owner.map_or("the ground".into(), |index| format!("bot {index}"));
                report
                    .violation(format!("P5: {owner} has {amount:+} of object {definition} untold"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What bot 0, bot 1 and the ground have of one kind.
    fn stock(amounts: [u32; 3]) -> Stock {
        let holders = [Some(EntityId(10)), Some(EntityId(11)), None].into_iter().zip(amounts);
        Stock::new(holders.map(|(holder, amount)| StoredItem {
            id: EntityId(amount.into()),
            definition: 1,
            amount,
            holder,
            tile: None,
        }))
    }

    /// Bot 0 was told that it gave 2 to bot 1, having made `asked` commands.
    fn violations(asked: u64, after: [u32; 3]) -> u64 {
        let (mut ledger, mut report) = (Ledger { asked, ..Ledger::default() }, Report::default());
        ledger.enter(Some(0), Some(1), 1, 2);
        let bots = [(EntityId(10), 0), (EntityId(11), 1)].into_iter().collect();
        ledger.audit(&stock([9, 5, 1]), &stock(after), &bots, &mut report);
        report.violations
    }

    #[test]
    fn a_transfer_must_have_happened_once() {
        assert_eq!(violations(1, [7, 7, 1]), 0);
        for undone_repeated_doubled_lost in [[9, 5, 1], [5, 9, 1], [9, 7, 1], [7, 5, 1]] {
            assert_ne!(violations(1, undone_repeated_doubled_lost), 0);
        }
        assert_ne!(violations(0, [7, 7, 1]), 0);
    }

    #[test]
    fn a_command_in_doubt_may_move_things_but_not_make_them() {
        assert_eq!(violations(2, [6, 7, 2]), 0);
        assert_ne!(violations(2, [7, 7, 2]), 0);
    }
}
