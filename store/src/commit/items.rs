//! Transfers of items, and the notices that tell other shards of them.

use std::collections::{BTreeMap, BTreeSet};

use pampa_world::{EntityId, ShardId};

use super::{Writer, sites};
use crate::{Destination, Durable, Item, Notice, Site, StoreError, Verdict};

/// What is left of a stack after a withdrawal.
pub(super) enum Remains {
    Some,
    None { version: i64 },
}

impl Writer<'_> {
    pub(super) async fn transfer(
        &mut self,
        part: &Item,
        from: Site,
        to: &Destination,
        split: EntityId,
    ) -> Result<bool, StoreError> {
        match self.withdraw(part, from).await? {
            None => Ok(false),
            Some(Remains::None { version }) => self.put(part, version + 1, to).await,
            Some(Remains::Some) => self.put(&Item { id: split, ..part.clone() }, 1, to).await,
        }
    }

    /// `None` unless the item is at `from`, is what `part` says, and has that much.
    pub(super) async fn withdraw(
        &mut self,
        part: &Item,
        from: Site,
    ) -> Result<Option<Remains>, StoreError> {
        let read = "SELECT amount, version, holder, region, plane, x, y FROM items
                    WHERE id = $1 AND definition = $2 AND state = $3";
        type Number = Option<i64>;
        let (id, wanted) = (part.id.0 as i64, i64::from(part.amount));
        let query =
            sqlx::query_as(read).bind(id).bind(i64::from(part.definition)).bind(&part.state);
        let row: Option<(i64, i64, Number, Number, Number, Number, Number)> =
            query.fetch_optional(&mut *self.db).await?;
        let Some((amount, version, holder, region, plane, x, y)) = row else { return Ok(None) };
        if [holder, region, plane, x, y] != columns(from) || amount < wanted {
            return Ok(None);
        }
        // A row that was moved while this commit waited for its lock is a new row, and not locked.
        let (query, remains) = if amount == wanted {
            let take = "DELETE FROM items WHERE id = $1 AND version = $2";
            (sqlx::query(take).bind(id).bind(version), Remains::None { version })
        } else {
            let take = "UPDATE items SET amount = amount - $3, version = version + 1
                        WHERE id = $1 AND version = $2";
            (sqlx::query(take).bind(id).bind(version).bind(wanted), Remains::Some)
        };
        Ok((query.execute(&mut *self.db).await?.rows_affected() == 1).then_some(remains))
    }

    pub(super) async fn put(
        &mut self,
        item: &Item,
        version: i64,
        to: &Destination,
    ) -> Result<bool, StoreError> {
        let (definition, amount) = (i64::from(item.definition), i64::from(item.amount));
        if let (Site::Held(holder), true) = (to.site, to.stacks) {
            let merge = "UPDATE items SET amount = amount + $4, version = version + 1
                         WHERE id = (SELECT MIN(id) FROM items WHERE holder = $1 AND definition = $2
                                     AND state = $3 AND amount + $4 <= $5)";
            let query = sqlx::query(merge).bind(holder.0 as i64).bind(definition).bind(&item.state);
            let query = query.bind(amount).bind(i64::from(u32::MAX));
            if query.execute(&mut *self.db).await?.rows_affected() == 1 {
                return Ok(true);
            }
        }
        let insert = "INSERT INTO items
                          (id, definition, amount, state, version, holder, region, plane, x, y)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING";
        let query = sqlx::query(insert).bind(item.id.0 as i64).bind(definition).bind(amount);
        let query = query.bind(&item.state).bind(version);
        let query = columns(to.site).into_iter().fold(query, |query, column| query.bind(column));
        Ok(query.execute(&mut *self.db).await?.rows_affected() == 1)
    }

    /// Capacity is checked last, so that two full inventories can still swap.
    pub(super) async fn check_and_notify(
        &mut self,
        actor: EntityId,
        changes: &[Durable],
    ) -> Result<Verdict, StoreError> {
        let mut capacities = BTreeMap::new();
        for change in changes {
            if let Durable::Create { to, .. } | Durable::Move { to, .. } = change
                && let Site::Held(holder) = to.site
            {
                capacities.insert(holder, to.capacity);
            }
        }
        for (holder, capacity) in capacities {
            let count =
                "SELECT (SELECT COUNT(*) FROM items WHERE holder = $1) FROM entities WHERE id = $1";
            let query = sqlx::query_scalar::<_, i64>(count).bind(holder.0 as i64);
            match query.fetch_optional(&mut *self.db).await? {
                None => return Ok(Verdict::Conflict),
                Some(stacks) if stacks > capacity.into() => return Ok(Verdict::Full),
                Some(_) => {}
            }
        }
        let notices: BTreeSet<Notice> = changes.iter().flat_map(sites).map(notice).collect();
        for notice in notices.into_iter().filter(|&notice| notice != Notice::Inventory(actor)) {
            self.notify(notice).await?;
        }
        Ok(Verdict::Done)
    }

    async fn notify(&mut self, notice: Notice) -> Result<(), StoreError> {
        let owner = self.owner(notice).await?;
        if let Some(owner) = owner.filter(|&owner| owner != self.shard) {
            // An update, and not nothing, so that it waits for an owner that is clearing the notice.
            let write = "INSERT INTO notices (subject, region) VALUES ($1, $2)
                         ON CONFLICT (subject, region) DO UPDATE SET region = $2";
            let (subject, region) = notice.columns();
            sqlx::query(write).bind(subject).bind(region).execute(&mut *self.db).await?;
            self.notified.insert(owner);
        }
        Ok(())
    }

    /// A notice about what has since passed to another shard is left for that one.
    pub(super) async fn clear(&mut self, notice: Notice) -> Result<(), StoreError> {
        let (subject, region) = notice.columns();
        let clear = "DELETE FROM notices WHERE subject = $1 AND region = $2 AND EXISTS (
                         SELECT 1 FROM ownership o WHERE o.owner = $3 AND o.region =
                             COALESCE((SELECT region FROM entities WHERE id = $1), $2))";
        let query = sqlx::query(clear).bind(subject).bind(region).bind(self.shard.0 as i64);
        query.execute(&mut *self.db).await?;
        Ok(())
    }

    async fn owner(&mut self, notice: Notice) -> Result<Option<ShardId>, StoreError> {
        let (subject, region) = notice.columns();
        let read = "SELECT owner FROM ownership
                    WHERE region = COALESCE((SELECT region FROM entities WHERE id = $1), $2)";
        let query = sqlx::query_scalar::<_, i64>(read).bind(subject).bind(region);
        Ok(query.fetch_optional(&mut *self.db).await?.map(|owner| ShardId(owner as u64)))
    }
}

impl Notice {
    fn columns(self) -> (i64, i64) {
        match self {
            Self::Inventory(holder) => (holder.0 as i64, -1),
            Self::Ground(item, region) => (item.0 as i64, region.0.into()),
        }
    }
}

pub(super) fn notice((item, site): (EntityId, Site)) -> Notice {
    match site {
        Site::Held(holder) => Notice::Inventory(holder),
        Site::Ground(region, _) => Notice::Ground(item, region),
    }
}

/// The columns holder, region, plane, x and y.
fn columns(site: Site) -> [Option<i64>; 5] {
    match site {
        Site::Held(holder) => [Some(holder.0 as i64), None, None, None, None],
        Site::Ground(region, tile) => {
            let [x, y] = [tile.x, tile.y].map(|at| Some(at.into()));
            [None, Some(region.0.into()), Some(tile.plane.into()), x, y]
        }
    }
}
