//! One measurement of one row, whether it counts, and the file that keeps it.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{row::Row, traffic::Traffic};

/// Bots that are later than this, at the 99th percentile, have not kept their schedule.
const LAG_LIMIT_MS: f64 = 50.0;
/// The p99 up to which a load is sustained.
pub const LATENCY_LIMIT_MS: f64 = 150.0;

/// Reads one figure from a run.
pub type Metric = fn(&Run) -> Option<f64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Gateway,
    Shards,
    Nats,
    Postgres,
    /// The one process of the floor or of bevy_replicon.
    Server,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub row: Row,
    /// From 1. The search's runs have 0, and are not reported.
    pub round: u32,
    /// The length of the measured window.
    pub seconds: f64,
    pub wall_seconds: f64,
    /// CPU seconds for each second of the window.
    pub cores: BTreeMap<Role, f64>,
    pub bots_cores: Option<f64>,
    /// The rise in RssAnon of a gateway that had had no players before.
    pub gateway_growth_bytes: Option<f64>,
    pub traffic: Option<Traffic>,
    /// Of the world.
    pub regions: usize,
    /// The driver's report, as it was printed.
    pub bots: Value,
    pub failure: Option<String>,
}

impl Run {
    /// Why it does not count. A figure that the driver left out is held against it.
    pub fn flaw(&self) -> Option<&'static str> {
        let is = |field, wanted: u32| self.figure(field) == Some(wanted.into());
        let players = self.row.players;
        let rules = [
            (!self.bots.is_null(), "no report"),
            (is("/violations", 0), "check failed"),
            (is("/disconnects", 0) && is("/connected", players), "disconnects"),
            (is("/views_checked", players), "views unchecked"),
            (is("/steps_shed", 0), "steps shed"),
            (self.lag().is_some_and(|lag| lag <= LAG_LIMIT_MS), "bots late"),
        ];
        let broken = rules.into_iter().find(|&(kept, _)| !kept && players > 0);
        broken.map(|(_, flaw)| flaw).or(self.failure.as_ref().map(|_| "failed"))
    }

    pub fn counts(&self) -> bool {
        self.flaw().is_none()
    }

    pub fn is_sustained(&self) -> bool {
        self.counts() && self.p99().is_some_and(|p99| p99 <= LATENCY_LIMIT_MS)
    }

    /// A number in the driver's report, by its JSON pointer.
    pub fn figure(&self, pointer: &str) -> Option<f64> {
        self.bots.pointer(pointer)?.as_f64()
    }

    /// Likewise, for a latency. Drivers give 0 where there was no sample.
    pub fn latency(&self, pointer: &str) -> Option<f64> {
        self.figure(pointer).filter(|&ms| ms > 0.0)
    }

    pub fn p50(&self) -> Option<f64> {
        self.latency("/latency_ms/p50")
    }

    pub fn p99(&self) -> Option<f64> {
        self.latency("/latency_ms/p99")
    }

    pub fn lag(&self) -> Option<f64> {
        self.figure("/schedule_lag_ms/p99")
    }

    /// One of the driver's counts, for each second.
    pub fn rate(&self, pointer: &str) -> Option<f64> {
        let seconds = self.figure("/seconds").unwrap_or(self.seconds);
        ratio(self.figure(pointer), Some(seconds))
    }

    pub fn cores_of(&self, role: Role) -> Option<f64> {
        self.cores.get(&role).copied()
    }

    /// The cost: all roles together, without the bots.
    pub fn total_cores(&self) -> Option<f64> {
        (!self.cores.is_empty()).then(|| self.cores.values().sum())
    }

    pub fn cores_per_player(&self) -> Option<f64> {
        ratio(self.total_cores(), Some(self.row.players.into()))
    }

    pub fn micros_per_move(&self) -> Option<f64> {
        Some(1e6 * ratio(self.total_cores(), self.rate("/moves_received"))?)
    }

    pub fn bytes_per_move(&self) -> Option<f64> {
        ratio(self.figure("/bytes_received"), self.figure("/moves_received"))
    }

    pub fn kilobytes_per_connection(&self) -> Option<f64> {
        Some(ratio(self.gateway_growth_bytes, Some(self.row.players.into()))? / 1000.0)
    }

    pub fn append_to(&self, path: &Path) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let file = File::options().create(true).append(true).open(path);
        let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
        written.with_context(|| format!("writing {}", path.display()))
    }

    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let reading = || format!("reading {}", path.display());
        let text = fs::read_to_string(path).with_context(reading)?;
        let runs = serde_json::Deserializer::from_str(&text).into_iter();
        runs.collect::<Result<_, _>>().with_context(reading)
    }
}

pub fn ratio(above: Option<f64>, below: Option<f64>) -> Option<f64> {
    Some(above? / below.filter(|&below| below > 0.0)?)
}

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Gateway, Self::Shards, Self::Nats, Self::Postgres, Self::Server];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gateway => "gateway",
            Self::Shards => "shards",
            Self::Nats => "NATS",
            Self::Postgres => "PostgreSQL",
            Self::Server => "server",
        }
    }
}

/// One line, to watch the benchmark by.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = self.cores.iter().map(|(role, cores)| format!("{} {cores:.3}", role.name()));
        write!(f, "{:<21}", self.row.to_string())?;
        if let Some(total) = self.total_cores() {
            write!(f, " {total:.3} cores ({})", roles.collect::<Vec<_>>().join(", "))?;
        }
        let figures = [
            ("bots", self.bots_cores),
            ("p50", self.p50()),
            ("p99", self.p99()),
            ("plain p50", self.latency("/plain_latency_ms/p50")),
            ("border p50", self.latency("/border_latency_ms/p50")),
            ("lag p99", self.lag()),
            ("µs/move", self.micros_per_move()),
            ("B/move", self.bytes_per_move()),
            ("KB/connection", self.kilobytes_per_connection()),
        ];
        for (name, value) in figures {
            value.iter().try_for_each(|value| write!(f, " | {name} {value:.2}"))?;
        }
        write!(f, " | wall {:.0} s", self.wall_seconds)?;
        self.flaw().iter().try_for_each(|flaw| write!(f, " | NOT COUNTED: {flaw}"))?;
        self.failure.iter().try_for_each(|failure| write!(f, " ({failure})"))
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::*;
    use crate::row::{EMPTY, SPREAD};

    /// A run that counts, of 10 s in which each player took 45 steps and saw 450.
    pub fn sound(row: Row, round: u32, cores: f64) -> Run {
        let players = row.players;
        let bots = json!({
            "connected": players, "views_checked": players, "violations": 0, "disconnects": 0,
            "steps": 45 * players, "steps_shed": 0, "moves_received": 450 * players,
            "latency_ms": {"p50": 40, "p99": 90}, "schedule_lag_ms": {"p99": 50},
        });
        let cores = [(Role::Gateway, cores)].into();
        Run { row, round, seconds: 10.0, cores, bots, ..Run::default() }
    }

    #[test]
    fn each_rule_alone_keeps_a_run_from_counting() {
        assert!(sound(SPREAD, 1, 1.0).is_sustained());
        for (pointer, value, flaw) in [
            ("", Value::Null, "no report"),
            ("/violations", json!(1), "check failed"),
            ("/disconnects", json!(1), "disconnects"),
            ("/connected", json!(2999), "disconnects"),
            ("/views_checked", json!(0), "views unchecked"),
            ("/steps_shed", json!(1), "steps shed"),
            ("/steps_shed", Value::Null, "steps shed"),
            ("/schedule_lag_ms/p99", json!(50.1), "bots late"),
        ] {
            let mut run = sound(SPREAD, 1, 1.0);
            *run.bots.pointer_mut(pointer).unwrap() = value;
            assert_eq!(run.flaw(), Some(flaw));
        }
        assert!(!Run { failure: Some("exit 1".into()), ..sound(SPREAD, 1, 1.0) }.counts());
        assert!(Run { row: EMPTY, ..Run::default() }.counts());
    }

    #[test]
    fn a_slow_or_untimed_run_counts_but_is_not_sustained() {
        for p99 in [151, 0] {
            let mut run = sound(SPREAD, 1, 1.0);
            run.bots["latency_ms"]["p99"] = p99.into();
            assert!(run.counts() && !run.is_sustained());
        }
    }
}
