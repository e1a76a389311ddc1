//! What passes through NATS and PostgreSQL, by their own counters.

use anyhow::{Context, Result};
use pampa_tests::Nats;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

/// Only a transaction that writes is given an id. The rows come from statistics that lag by about
/// a second, at both ends of the window.
const COUNTERS: &str = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::float8,
                               (pg_current_wal_insert_lsn() - '0/0'::pg_lsn)::float8,
                               (tup_inserted + tup_updated + tup_deleted)::float8
                        FROM pg_stat_database WHERE datname = current_database()";

/// Totals when it is read, and for each second anywhere else.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub nats_messages_in: f64,
    pub nats_messages_out: f64,
    pub nats_bytes_in: f64,
    pub nats_bytes_out: f64,
    /// Transactions that wrote.
    pub commits: f64,
    pub rows_written: f64,
    pub wal_bytes: f64,
}

impl Traffic {
    pub async fn read(database: &mut PgConnection, nats: &Nats) -> Result<Self> {
        let (commits, wal_bytes, rows_written) =
            sqlx::query_as(COUNTERS).fetch_one(database).await?;
        let varz = nats.monitor("varz").await;
        let count = |name: &str| varz[name].as_f64().with_context(|| format!("varz has no {name}"));
        Ok(Self {
            nats_messages_in: count("in_msgs")?,
            nats_messages_out: count("out_msgs")?,
            nats_bytes_in: count("in_bytes")?,
            nats_bytes_out: count("out_bytes")?,
            commits,
            rows_written,
            wal_bytes,
        })
    }

    /// Works out every field in one way. `value` is given the function that reads the field.
    pub fn from_fn(value: impl Fn(fn(Self) -> f64) -> f64) -> Self {
        Self {
            nats_messages_in: value(|it| it.nats_messages_in),
            nats_messages_out: value(|it| it.nats_messages_out),
            nats_bytes_in: value(|it| it.nats_bytes_in),
            nats_bytes_out: value(|it| it.nats_bytes_out),
            commits: value(|it| it.commits),
            rows_written: value(|it| it.rows_written),
            wal_bytes: value(|it| it.wal_bytes),
        }
    }
}
