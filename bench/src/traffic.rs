//! What passes through NATS and PostgreSQL, by their own counters.

use anyhow::{Context, Result};
use pampa_tests::Nats;
use serde::{Deserialize, Serialize};
use sqlx::{Connection, PgConnection};
use tokio::time::Instant;

/// Only a transaction that writes is given an id. The rows come from statistics that lag by about
/// a second, at both ends of the window.
const COUNTERS: &str = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::float8,
                               (pg_current_wal_insert_lsn() - '0/0'::pg_lsn)::float8,
                               (tup_inserted + tup_updated + tup_deleted)::float8
                        FROM pg_stat_database WHERE datname = current_database()";

/// Totals in a [`Reading`], and for each second anywhere else.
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

/// It keeps its connection, as a new one would cost PostgreSQL a process inside the window.
pub struct Meter(PgConnection);

pub struct Reading {
    at: Instant,
    totals: Traffic,
}

impl Meter {
    pub async fn connect(database: &str) -> Result<Self> {
        Ok(Self(PgConnection::connect(database).await?))
    }

    pub async fn read(&mut self, nats: &Nats) -> Result<Reading> {
        let at = Instant::now();
        let (commits, wal_bytes, rows_written) =
            sqlx::query_as(COUNTERS).fetch_one(&mut self.0).await?;
        let varz = nats.monitor("varz").await;
        let count = |name: &str| varz[name].as_f64().with_context(|| format!("varz has no {name}"));
        let totals = Traffic {
            nats_messages_in: count("in_msgs")?,
            nats_messages_out: count("out_msgs")?,
            nats_bytes_in: count("in_bytes")?,
            nats_bytes_out: count("out_bytes")?,
            commits,
            rows_written,
            wal_bytes,
        };
        Ok(Reading { at, totals })
    }
}

impl Reading {
    pub fn since(&self, earlier: &Self) -> Traffic {
        let seconds = (self.at - earlier.at).as_secs_f64();
        let rate = |of: fn(&Traffic) -> f64| (of(&self.totals) - of(&earlier.totals)) / seconds;
        Traffic {
            nats_messages_in: rate(|it| it.nats_messages_in),
            nats_messages_out: rate(|it| it.nats_messages_out),
            nats_bytes_in: rate(|it| it.nats_bytes_in),
            nats_bytes_out: rate(|it| it.nats_bytes_out),
            commits: rate(|it| it.commits),
            rows_written: rate(|it| it.rows_written),
            wal_bytes: rate(|it| it.wal_bytes),
        }
    }
}
