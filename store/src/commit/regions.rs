//! Changes of a region's owner.

use pampa_world::{Epoch, Kind, RegionId, ShardId};
use sqlx::{AssertSqlSafe, Executor};

use super::{Writer, list};
use crate::{Row, StoreError};

impl Writer<'_> {
    pub(super) async fn load(&mut self, regions: &[(RegionId, Epoch)]) -> Result<(), StoreError> {
        let wanted: Vec<String> =
            regions.iter().map(|(id, epoch)| format!("({id},{epoch})")).collect();
        let claim = format!(
            "UPDATE ownership SET owner = {me}, epoch = epoch + 1, loaded = 1
             WHERE (region, epoch) IN (VALUES {wanted})
               AND (owner = {me} OR owner NOT IN (SELECT id FROM shards))
             RETURNING region",
            me = self.shard,
            wanted = wanted.join(",")
        );
        let claim = sqlx::query_scalar(AssertSqlSafe(claim)).persistent(false);
        let got: Vec<i64> = claim.fetch_all(&mut *self.db).await?;
        // A character that was given with its region stays in the world. One whose shard died has
        // a stale place, so it is left out until its gateway says where it stood.
        let restore = format!(
            "UPDATE entities SET incarnation = incarnation + 1, presence = presence / 2
             WHERE id IN (SELECT id FROM entities WHERE region IN ({regions})
                          AND (kind <> {character} OR presence > 0) {lock})",
            regions = list(got),
            character = Kind::Character as i64,
            lock = if self.postgres { "ORDER BY id FOR UPDATE" } else { "" }
        );
        self.db.execute(AssertSqlSafe(restore)).await?;
        Ok(())
    }

    pub(super) async fn give(
        &mut self,
        regions: &[RegionId],
        heir: ShardId,
        rows: &[Row],
    ) -> Result<(), StoreError> {
        self.save_all(&Vec::from_iter(rows), 0).await?;
        let give = format!(
            "UPDATE entities SET presence = 2 WHERE region IN ({regions}) AND presence = 1;
             UPDATE ownership SET owner = {heir}, epoch = epoch + 1, loaded = 0
             WHERE region IN ({regions}) AND owner = {me}",
            regions = list(regions),
            me = self.shard
        );
        self.db.execute(AssertSqlSafe(give)).await?;
        Ok(())
    }
}
