//! A shard's membership: joining, the heartbeat, and the end of a lease.

use std::time::Duration;

use pampa_world::{EntityId, ShardId};

use crate::{
    Directory, Notice, Report, Store, StoreError, columns::Columns, sql::or_null,
    store::take_numbers,
};

/// Notices that one heartbeat picks up. The next gets the rest.
const NOTICES_PER_BEAT: i64 = 256;
/// A cluster in which no heartbeat moves for this long is not running.
const SILENCE: Duration = Duration::from_millis(2500);
/// More shards and gateways than can have joined in the commits that a database has lost.
const LOST_IDS: u32 = 1000;
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// Each lease with its heartbeat.
type Beats = Vec<(i64, i64)>;
pub(crate) const READ_BEATS: &str =
    "SELECT s.id, h.beat FROM shards s JOIN heartbeats h ON h.shard = s.id ORDER BY s.id";

/// What a shard writes with a heartbeat.
#[derive(Clone, Debug, PartialEq)]
pub struct Heartbeat {
    pub shard: ShardId,
    pub draining: bool,
    /// Absent while the last one stands.
    pub report: Option<Report>,
    /// The version up to which it has read the world-wide records.
    pub records: u64,
    /// How many of its commits have been confirmed.
    pub commits: u64,
}

/// What a shard learns with a heartbeat. If it is not in the directory, it has lost its lease.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeartbeatReply {
    pub directory: Directory,
    pub notices: Vec<Notice>,
    /// The version of the newest world-wide record.
    pub records: u64,
    /// The time since 1970 by PostgreSQL's clock. SQLite's shards share one host's.
    pub clock: Option<Duration>,
    pub set_aside: Vec<EntityId>,
}

impl Store {
    /// As [`join_shard`](Self::join_shard), for a process that has just started.
    ///
    /// If no listed shard lives, it ends all their leases, and so founds a new cluster. They may be
    /// another cluster's, of whose database this is a copy.
    pub async fn join_or_found(
        &self,
        address: &str,
        world: &str,
    ) -> Result<Option<ShardId>, StoreError> {
        self.join(address, world, self.watch_beats().await?).await
    }

    /// Gives a shard a new id and a lease. Others will call it at `address`.
    ///
    /// `None` if the stored world is no longer at version `world`.
    pub async fn join_shard(
        &self,
        address: &str,
        world: &str,
    ) -> Result<Option<ShardId>, StoreError> {
        self.join(address, world, None).await
    }

    async fn join(
        &self,
        address: &str,
        world: &str,
        dead: Option<Beats>,
    ) -> Result<Option<ShardId>, StoreError> {
        let mut db = self.begin().await?;
        // An import locks this row before it looks for live shards.
        let read = match self.postgres {
            true => "SELECT version FROM world FOR SHARE",
            false => "SELECT version FROM world",
        };
        let stored: Option<String> = db.all(read, &[]).await?.pop();
        if stored.is_some_and(|stored| stored != world) {
            return Ok(None);
        }
        // The counter stays locked, so shards join one at a time.
        let id = take_numbers(&mut db, "shard", 1).await?;
        if dead.is_some() && dead == Some(db.all(READ_BEATS, &[]).await?) {
            db.script("DELETE FROM shards").await?;
        }
        let found = "UPDATE counters SET value = $1
                     WHERE name = 'cluster' AND NOT EXISTS (SELECT 1 FROM shards)";
        db.execute(found, &[&(rand::random::<u64>() >> 16)]).await?;
        db.execute("INSERT INTO shards (id, address) VALUES ($1, $2)", &[&id, &address]).await?;
        db.commit_after(format!(
            "DELETE FROM heartbeats WHERE shard NOT IN (SELECT id FROM shards);
             INSERT INTO heartbeats (shard) VALUES ({id});
             INSERT INTO lanes (shard, lane) VALUES ({id}, 0), ({id}, 1);"
        ))
        .await?;
        Ok(Some(ShardId(id as u64)))
    }

    /// The heartbeats, unless one of them moves.
    pub(crate) async fn watch_beats(&self) -> Result<Option<Beats>, StoreError> {
        let first = self.read(READ_BEATS, &[]).await?;
        let began = tokio::time::Instant::now();
        while !first.is_empty() && began.elapsed() < SILENCE {
            tokio::time::sleep(WATCH_EVERY).await;
            if self.read::<(i64, i64)>(READ_BEATS, &[]).await? != first {
                return Ok(None);
            }
        }
        Ok(Some(first))
    }

    /// A heartbeat that reports nothing and reads nothing.
    pub async fn keep_lease(&self, shard: ShardId) -> Result<(), StoreError> {
        let beat = format!("UPDATE heartbeats SET beat = beat + 1 WHERE shard = {shard};");
        self.write_at_once(&beat).await.map(drop)
    }

    /// `last` is the directory of the heartbeat before.
    pub async fn heartbeat(
        &self,
        beat: &Heartbeat,
        last: &Directory,
    ) -> Result<HeartbeatReply, StoreError> {
        let clock = match self.postgres {
            true => "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)",
            false => "0",
        };
        let json = |report| serde_json::to_string(report).expect("a report is plain data");
        let report = or_null(beat.report.as_ref().map(|it| self.dialect().text(&json(it))));
        let (shard, draining, records) = (beat.shard, u8::from(beat.draining), beat.records);
        let write = format!(
            "UPDATE heartbeats SET beat = beat + 1, draining = draining | {draining},
                                   report = COALESCE({report}, report), records = {records}
             WHERE shard = {shard} AND EXISTS (SELECT 1 FROM shards WHERE id = {shard})
             RETURNING (SELECT value FROM counters WHERE name = 'record'),
                       (SELECT COUNT(*) FROM notices), (SELECT COUNT(*) FROM set_aside),
                       (SELECT CAST(SUM(commits) AS BIGINT) FROM lanes WHERE shard = {shard}), {clock};"
        );
        let row = self.write_at_once(&write).await?.pop();
        let mut reply =
            HeartbeatReply { directory: self.directory(last).await?, ..HeartbeatReply::default() };
        let Some(row) = row else { return Ok(reply) };
        let (records, notices, set_aside, commits, clock): (u64, u64, u64, u64, u64) =
            Columns::of(&row).take()?;
        if commits < beat.commits {
            return Err(StoreError::Rewound { stored: commits, confirmed: beat.commits });
        }
        reply.records = records;
        reply.clock = self.postgres.then(|| Duration::from_micros(clock));
        if notices > 0 {
            reply.notices = self.notices(beat.shard).await?;
        }
        if set_aside > 0 {
            reply.set_aside = self.entities_set_aside().await?.iter().map(|it| it.entity).collect();
        }
        Ok(reply)
    }

    async fn notices(&self, shard: ShardId) -> Result<Vec<Notice>, StoreError> {
        let read = "SELECT n.kind, n.subject, n.region, n.x, n.y FROM notices n
                    LEFT JOIN entities e ON n.kind = 0 AND e.id = n.subject
                    JOIN ownership o ON o.region = COALESCE(e.region, n.region)
                    WHERE o.owner = $1 AND o.loaded = 1 LIMIT $2";
        self.read(read, &[&shard, &NOTICES_PER_BEAT]).await
    }

    /// Ends a lease, once any commit in flight under it has finished. Its regions become unowned.
    ///
    /// With `stuck_at`, only if the shard's heartbeat still stands there. False if nothing was ended.
    pub async fn end_lease(
        &self,
        shard: ShardId,
        stuck_at: Option<u64>,
    ) -> Result<bool, StoreError> {
        let is_stuck =
            |beat| format!("AND (SELECT beat FROM heartbeats WHERE shard = {shard}) = {beat}");
        let condition = stuck_at.map(is_stuck).unwrap_or_default();
        let end = format!("DELETE FROM shards WHERE id = {shard} {condition} RETURNING id;");
        Ok(!self.begin().await?.commit_after(end).await?.is_empty())
    }

    /// For when the database has lost commits. Every shard and gateway drops what it has.
    pub async fn start_over(&self) -> Result<(), StoreError> {
        // A process that still runs under an id that the database forgot must not share it.
        let end = format!(
            "UPDATE counters SET value = value + 1 WHERE name = 'rewind';
             UPDATE counters SET value = value + {LOST_IDS} WHERE name IN ('shard', 'gateway');
             DELETE FROM shards;"
        );
        self.begin().await?.commit_after(end).await.map(drop)
    }

    /// Deletes items and live tiles that expired a minute ago or more. No shard reads them by then.
    pub async fn tidy_expired(&self) -> Result<(), StoreError> {
        let now = self.dialect().now_ms();
        let delete = |table| {
            format!("DELETE FROM {table} WHERE expires > 0 AND expires < (SELECT {now}) - 60000;")
        };
        self.begin().await?.commit_after(delete("items") + &delete("live_tiles")).await.map(drop)
    }

    /// Removes the deleted records that every shard knows to be deleted, and returns how many.
    pub async fn tidy_records(&self) -> Result<usize, StoreError> {
        let tidy = "DELETE FROM records WHERE value = '' AND version <=
                        (SELECT MIN(records) FROM heartbeats WHERE shard IN (SELECT id FROM shards))
                    RETURNING version;";
        Ok(self.begin().await?.commit_after(tidy.into()).await?.len())
    }
}
