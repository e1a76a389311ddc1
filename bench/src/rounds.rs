//! The benchmark from start to end: which rows are run, in what order, and where the results go.

use std::{collections::BTreeMap, fs, path::PathBuf, time::SystemTime};

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use pampa_bots::Scenario;
use pampa_tests::{build_folder, real_world, repository};

use crate::{
    report,
    rig::{Rig, replicon_binary},
    row::{self, Contender, Row},
    run::Run,
    search::{self, highest},
    window::Timing,
};

const WORLD: &str = "ao-013";
const RUNS: u32 = 5;
/// Shards rebalance five seconds after they see a new load, and save each position every 5.5 s.
const TIMING: Timing = Timing { warm_up: 8, seconds: 11 };
const SEARCH_TIMING: Timing = Timing { warm_up: 8, seconds: 6 };
const LOADS: &str = "Loads, which are searched for unless given (0 leaves the rows out)";

#[derive(clap::Args)]
pub struct Options {
    /// Run just these rows, at any number of players: spread-3000, floor-3000, spread-2000-wss,
    /// crowd-1000, border-1000, idle-10000, spread-500-dense, spread-3000-shards-8, empty,
    /// nats-crowd-200, replicon-spread-1000
    #[arg(long, value_name = "ROW", num_args = 1..)]
    only: Vec<Row>,
    /// How many rounds, in each of which every row runs once
    #[arg(long, value_name = "N", default_value_t = RUNS, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// How long Pampa's bots walk before they are measured. Others' walk for 2 s at most
    #[arg(long, value_name = "S", default_value_t = TIMING.warm_up)]
    #[arg(value_parser = value_parser!(u32).range(..=3600))]
    warm_up: u32,
    /// How long Pampa is measured. Others are for 5 s at most
    #[arg(long, value_name = "S", default_value_t = TIMING.seconds)]
    #[arg(value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// Fixes where the bots start and how they walk
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The world to import [default: ao-013, from its archive in ../shared/worlds]
    #[arg(long, value_name = "PATH")]
    world: Option<PathBuf>,
    /// The binary to measure [default: the one beside this]
    #[arg(long, value_name = "FILE")]
    pampa: Option<PathBuf>,
    /// Where the plots go [default: docs/images after a whole benchmark, otherwise target/bench]
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,

    /// The most spread players that Pampa sustains
    #[arg(long, value_name = "N", help_heading = LOADS)]
    capacity: Option<u32>,
    /// The most spread players that both Pampa and plain NATS sustain
    #[arg(long, value_name = "N", help_heading = LOADS)]
    nats_spread: Option<u32>,
    /// Likewise in a crowd
    #[arg(long, value_name = "N", help_heading = LOADS)]
    nats_crowd: Option<u32>,
    /// The most spread players that both Pampa and bevy_replicon sustain
    #[arg(long, value_name = "N", help_heading = LOADS)]
    replicon_spread: Option<u32>,
    /// Likewise in a crowd
    #[arg(long, value_name = "N", help_heading = LOADS)]
    replicon_crowd: Option<u32>,
}

struct Bench {
    rig: Rig,
    timing: Timing,
    results: PathBuf,
    /// What the search has found out so far.
    sustained: BTreeMap<Row, bool>,
}

pub async fn run(options: Options) -> Result<()> {
    let binary = options.pampa.clone().unwrap_or_else(|| build_folder().join("pampa"));
    ensure!(binary.is_file(), "there is no {}", binary.display());
    let has_replicon = !options.wants_replicon() || replicon_binary().is_file();
    ensure!(has_replicon, "there is no {}: scripts/bench builds it", replicon_binary().display());
    let world = options.world().await?;
    let folder = build_folder().with_file_name("bench");
    fs::create_dir_all(&folder)?;
    let results = folder.join(format!("{}.jsonl", SystemTime::UNIX_EPOCH.elapsed()?.as_secs()));
    eprintln!("Results go to {}", results.display());

    let rig = Rig::start(binary, world, options.seed).await?;
    let timing = Timing { warm_up: options.warm_up, seconds: options.seconds };
    let mut bench = Bench { rig, timing, results: results.clone(), sustained: BTreeMap::new() };
    let rows = match options.only.is_empty() {
        true => whole_round(&bench.search(&options).await?),
        false => with_floors_matched(&options.only),
    };
    for round in 1..=options.runs {
        for &row in &rows {
            bench.measure(row, round, timing).await?;
        }
    }
    drop(bench);

    let documented = options.is_whole().then(|| repository().join("docs/images"));
    report::print(&results, options.plots.or(documented).as_deref())
}

impl Options {
    async fn world(&self) -> Result<PathBuf> {
        if let Some(path) = &self.world {
            ensure!(path.exists(), "there is no {}", path.display());
            return Ok(path.clone());
        }
        let archive = format!("../shared/worlds/{WORLD}.tar.xz");
        let missing = || format!("there is no {archive}: put it there, or give --world PATH");
        ensure!(repository().join(&archive).is_file(), missing());
        real_world(WORLD).await.with_context(missing)
    }

    fn peer_loads(&self) -> [(Contender, Scenario, Option<u32>); 4] {
        [
            (Contender::Nats, Scenario::Spread, self.nats_spread),
            (Contender::Replicon, Scenario::Spread, self.replicon_spread),
            (Contender::Nats, Scenario::Crowd, self.nats_crowd),
            (Contender::Replicon, Scenario::Crowd, self.replicon_crowd),
        ]
    }

    fn wants_replicon(&self) -> bool {
        let is_left_out = [self.replicon_spread, self.replicon_crowd] == [Some(0); 2];
        let is_named = self.only.iter().any(|row| row.contender == Contender::Replicon);
        is_named || self.only.is_empty() && !is_left_out
    }

    /// Whether this is the benchmark that the documentation shows, or a longer one.
    fn is_whole(&self) -> bool {
        self.only.is_empty()
            && self.peer_loads().iter().all(|&(.., load)| load != Some(0))
            && (self.world.is_none() && self.pampa.is_none())
            && (self.runs >= RUNS && self.warm_up >= TIMING.warm_up)
            && self.seconds >= TIMING.seconds
    }
}

impl Bench {
    /// The rows whose loads depend on the machine: Pampa's capacity, and the peers'.
    async fn search(&mut self, options: &Options) -> Result<Vec<Row>> {
        let spread = |players| Row::pampa(Scenario::Spread, players);
        let capacity = match options.capacity {
            Some(given) => Some(given),
            None => highest(search::CAPACITY, async |n| self.holds(spread(n)).await).await?,
        };
        let mut rows: Vec<Row> = capacity.map(spread).into_iter().collect();
        for (peer, workload, given) in options.peer_loads() {
            let load = match given {
                Some(given) => Some(given),
                None => self.shared_load(peer, workload).await?,
            };
            rows.extend(load.map(|players| Row::pampa(workload, players).by(peer)));
        }
        rows.retain(|row| row.players > 0);
        Ok(rows)
    }

    async fn shared_load(&mut self, peer: Contender, workload: Scenario) -> Result<Option<u32>> {
        let (ladder, row) = (search::ladder(workload), |players| Row::pampa(workload, players));
        let most = highest(ladder, async |n| self.holds(row(n).by(peer)).await).await?;
        for &players in ladder.iter().rev().filter(|&&players| Some(players) <= most) {
            if self.holds(row(players)).await? {
                return Ok(Some(players));
            }
        }
        eprintln!("Pampa and {} sustain no {} load together", peer.title(), row(0).workload_name());
        Ok(None)
    }

    async fn holds(&mut self, row: Row) -> Result<bool> {
        let held_more = |(other, &held): (&Row, &bool)| {
            held && other.players >= row.players && Row { players: row.players, ..*other } == row
        };
        if self.sustained.iter().any(held_more) {
            return Ok(true);
        }
        if !self.sustained.contains_key(&row) {
            let run = self.measure(row, 0, self.timing.at_most(SEARCH_TIMING)).await?;
            self.sustained.insert(row, run.is_sustained());
        }
        Ok(self.sustained[&row])
    }

    async fn measure(&mut self, row: Row, round: u32, timing: Timing) -> Result<Run> {
        let run = self.rig.measure(row, round, timing).await;
        match round {
            0 => eprintln!("search  {run}"),
            _ => eprintln!("round {round} {run}"),
        }
        run.append_to(&self.results)?;
        Ok(run)
    }
}

/// The fixed rows and those that were `found`, with each peer straight after Pampa at its load.
fn whole_round(found: &[Row]) -> Vec<Row> {
    use row::*;
    // A crowd leaves the blocks lopsided, and borders would still be moving in the row after it.
    let mut rows =
        vec![EMPTY, QUIET, DENSE, FULL, SPREAD, FLOOR, BORDER, CROWD, HIDDEN_CROWD, BESIDE_BROWSER];
    for &row in found {
        let pampa = row.by(Contender::Pampa);
        if !rows.contains(&pampa) {
            rows.push(pampa);
        }
        if row != pampa {
            let last = rows.iter().rposition(|other| other.by(Contender::Pampa) == pampa);
            rows.insert(last.expect("just made sure of") + 1, row);
        }
    }
    // Last come those that replace processes.
    rows.extend([BROWSER, IDLE, ONE_SHARD, EIGHT_SHARDS]);
    rows
}

/// `rows`, with Pampa's run put before each floor that lacks it.
fn with_floors_matched(rows: &[Row]) -> Vec<Row> {
    let mut matched = Vec::new();
    for &row in rows {
        let pampa = row.by(Contender::Pampa);
        if row.contender == Contender::Floor && matched.last() != Some(&pampa) {
            matched.retain(|&other| other != pampa);
            matched.push(pampa);
        }
        if !matched.contains(&row) {
            matched.push(row);
        }
    }
    matched
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::{CROWD, FLOOR, FULL, SPREAD};

    #[test]
    fn a_peer_follows_pampa_at_its_load_and_no_row_runs_twice() {
        let small = Row::pampa(Scenario::Crowd, 200);
        let (nats, replicon) = (SPREAD.by(Contender::Nats), small.by(Contender::Replicon));
        let rows = whole_round(&[FULL, nats, replicon]);
        assert!(rows.windows(3).any(|rows| rows == [SPREAD, FLOOR, nats]));
        assert!(rows.windows(2).any(|rows| rows == [small, replicon]));
        assert_eq!(rows.len(), whole_round(&[]).len() + 3);
        assert_eq!(with_floors_matched(&[SPREAD, CROWD, FLOOR]), [CROWD, SPREAD, FLOOR]);
    }
}
