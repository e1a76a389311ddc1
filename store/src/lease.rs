//! A shard's membership: joining, the heartbeat, and the end of a lease.

use pampa_world::{EntityId, RegionId, ShardId};

use crate::{Directory, Notice, Report, Store, StoreError, store::take_numbers};

/// Notices that one heartbeat picks up. The next gets the rest.
const NOTICES_PER_BEAT: i64 = 256;

/// What a shard writes with a heartbeat.
#[derive(Clone, Debug, PartialEq)]
pub struct Beat {
    pub shard: ShardId,
    pub draining: bool,
    /// Absent while the last one stands.
    pub report: Option<Report>,
}

/// What a shard learns with a heartbeat. If it is not in the directory, it has lost its lease.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pulse {
    pub directory: Directory,
    pub notices: Vec<Notice>,
    /// The version of the newest world-wide record.
    pub records: u64,
}

impl Store {
    /// Gives a shard a new id and a lease. Others will call it at `address`.
    ///
    /// `None` if the stored world is no longer at version `world`.
    pub async fn join_shard(
        &self,
        address: &str,
        world: &str,
    ) -> Result<Option<ShardId>, StoreError> {
        let mut tx = self.begin().await?;
        // An import locks this row before it looks for live shards.
        let read = match self.postgres {
            true => "SELECT version FROM world FOR SHARE",
            false => "SELECT version FROM world",
        };
        let stored: Option<String> = sqlx::query_scalar(read).fetch_optional(&mut *tx).await?;
        if stored.is_some_and(|stored| stored != world) {
            return Ok(None);
        }
        let id = take_numbers(&mut tx, "shard", 1).await?;
        let lease = sqlx::query("INSERT INTO shards (id, address) VALUES ($1, $2)");
        lease.bind(id).bind(address).execute(&mut *tx).await?;
        let tidy = "DELETE FROM heartbeats WHERE shard NOT IN (SELECT id FROM shards)";
        sqlx::query(tidy).execute(&mut *tx).await?;
        sqlx::query("INSERT INTO heartbeats (shard) VALUES ($1)")
            .bind(id)
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(Some(ShardId(id as u64)))
    }

    /// `last` is the directory of the pulse before.
    pub async fn beat(&self, beat: &Beat, last: &Directory) -> Result<Pulse, StoreError> {
        let write = "UPDATE heartbeats
                     SET beat = beat + 1, draining = draining | $2, report = COALESCE($3, report)
                     WHERE shard = $1
                     RETURNING (SELECT value FROM counters WHERE name = 'record'),
                               (SELECT COUNT(*) FROM notices)";
        let report = beat.report.as_ref().map(serde_json::to_string).transpose();
        let turn = self.turn().await?;
        let write = sqlx::query_as(write)
            .bind(beat.shard.0 as i64)
            .bind(i64::from(beat.draining))
            .bind(report.expect("a report is plain data"));
        let rows: Vec<(i64, i64)> = self.fetch_often(write).await?;
        drop(turn);
        let (records, notices) = rows.first().copied().unwrap_or_default();
        let notices = if notices > 0 { self.notices(beat.shard).await? } else { Vec::new() };
        Ok(Pulse { directory: self.directory(last).await?, notices, records: records as u64 })
    }

    async fn notices(&self, shard: ShardId) -> Result<Vec<Notice>, StoreError> {
        let read = "SELECT n.subject, n.region FROM notices n
                    LEFT JOIN entities e ON e.id = n.subject
                    JOIN ownership o ON o.region = COALESCE(e.region, n.region)
                    WHERE o.owner = $1 AND o.loaded = 1 LIMIT $2";
        let query = sqlx::query_as(read).bind(shard.0 as i64).bind(NOTICES_PER_BEAT);
        let rows: Vec<(i64, i64)> = self.fetch_often(query).await?;
        let notice = |(subject, region): (i64, i64)| match u32::try_from(region) {
            Ok(region) => Notice::Ground(EntityId(subject as u64), RegionId(region)),
            Err(_) => Notice::Inventory(EntityId(subject as u64)),
        };
        Ok(rows.into_iter().map(notice).collect())
    }

    /// Ends a lease, once any commit in flight under it has finished. Its regions become unowned.
    ///
    /// With `stuck_at`, only if the shard's heartbeat still stands there. False if nothing was ended.
    pub async fn end_lease(
        &self,
        shard: ShardId,
        stuck_at: Option<u64>,
    ) -> Result<bool, StoreError> {
        let end = "DELETE FROM shards
                   WHERE id = $1 AND (SELECT beat FROM heartbeats WHERE shard = $1) <= $2";
        let beat = stuck_at.map_or(i64::MAX, |beat| beat as i64);
        let query = sqlx::query(end).bind(shard.0 as i64).bind(beat);
        let _turn = self.turn().await?;
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }
}
