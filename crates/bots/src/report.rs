//! What a run found.

use std::{collections::BTreeMap, fmt, time::Duration};

use hdrhistogram::Histogram;
use pampa_store::{Directory, Store};
use serde::Serialize;

const FAULTS_KEPT: usize = 10;

/// The outcome of a run. docs/testing.md defines each field.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub connected: usize,
    pub disconnects: u64,
    pub violations: u64,
    /// The first few violations, and the causes of the first few bots' loss.
    pub faults: Vec<String>,
    pub views_checked: u64,
    pub entities_checked: u64,
    pub seconds: f64,
    pub steps: u64,
    pub steps_refused: u64,
    pub steps_shed: u64,
    pub steps_skipped: u64,
    pub refusals: BTreeMap<String, u64>,
    pub shard_crossings: u64,
    pub relocations: u64,
    pub flickers: u64,
    pub step_backs: u64,
    pub resyncs: Option<u64>,
    pub moves_received: u64,
    pub bytes_received: u64,
    pub longest_pause_ms: u64,
    pub latency_ms: Percentiles,
    pub plain_latency_ms: Percentiles,
    pub border_latency_ms: Percentiles,
    pub schedule_lag_ms: Percentiles,
    pub settle_ms: u64,
    pub items: Items,
}

/// What the bots were told that they did with items, and what the check made of it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Items {
    pub dropped: u64,
    pub picked_up: u64,
    pub given: u64,
    /// Pick-ups and gifts whose two ends were on different shards.
    pub across_borders: u64,
    /// Commands whose outcome a failure kept from the bot.
    pub in_doubt: u64,
    pub stacks_checked: u64,
}

/// In milliseconds. All are 0 where there was no sample.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Percentiles {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
    pub samples: u64,
}

/// Samples of up to an hour, kept to two significant digits.
pub struct Times(Histogram<u32>);

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new_with_max(3_600_000_000, 2).expect("valid bounds"))
    }
}

impl Times {
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_micros() as u64);
    }

    pub fn percentiles(&self) -> Percentiles {
        let at = |quantile| (self.0.value_at_quantile(quantile) as f64 / 10.0).round() / 100.0;
        Percentiles { p50: at(0.5), p99: at(0.99), max: at(1.0), samples: self.0.len() }
    }

    pub(crate) fn merged_with(&self, other: &Self) -> Self {
        Self(self.0.clone() + &other.0)
    }
}

impl Report {
    pub fn violation(&mut self, what: String) {
        self.violations += 1;
        self.fault(what);
    }

    pub fn fault(&mut self, what: String) {
        if self.faults.len() < FAULTS_KEPT {
            tracing::error!("{what}");
            self.faults.push(what);
        }
    }

    pub(crate) fn pause(&mut self, pause: Duration) {
        self.longest_pause_ms = self.longest_pause_ms.max(pause.as_millis() as u64);
    }
}

/// One line for each field, under its name in the JSON.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = serde_json::to_value(self).map_err(|_| fmt::Error)?;
        let mut fields = fields.as_object().into_iter().flatten();
        fields.try_for_each(|(name, value)| writeln!(f, "{name:<18} {value}"))
    }
}

/// By whether the process is a shard, and its id.
type Resyncs = BTreeMap<(bool, u64), u64>;

/// What each process said of its replica at its last heartbeat. `None` without the database.
pub async fn resyncs(store: &Store) -> Option<Resyncs> {
    let shards = store.directory(&Directory::default()).await.ok()?.shards.into_iter();
    let gateways = store.gateways().await.ok()?.into_iter();
    let shards = shards.map(|(id, shard)| ((true, id.0), shard.report.resyncs));
    Some(shards.chain(gateways.map(|gateway| ((false, gateway.id.0), gateway.resyncs))).collect())
}

pub fn rise(before: &Resyncs, after: &Resyncs) -> u64 {
    after.iter().map(|(key, count)| count.saturating_sub(*before.get(key).unwrap_or(&0))).sum()
}
