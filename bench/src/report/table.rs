//! The tables of what was measured, a line for each row.

use std::collections::BTreeMap;

use super::{
    Results, section,
    summary::{Summary, UNCOUNTED},
};
use crate::{
    row::{Contender, Row},
    run::{Role, Run},
    traffic::Traffic,
};

pub fn costs(results: &Results) -> Option<String> {
    let line = |row: Row| {
        let full = |of: fn(&Run) -> _| results.summary(row, of).map(|it| it.to_string());
        let brief = |of: fn(&Run) -> _| results.summary(row, of).map(Summary::brief);
        let cells = [
            Some(format!("`{row}`")),
            Some(tally(results.runs(row))),
            full(Run::total_cores),
            brief(|run| run.bots_cores),
            brief(Run::p50),
            full(Run::p99),
            brief(|run| run.rate("/moves_received").filter(|&moves| moves > 0.0)),
            full(Run::micros_per_move),
            brief(Run::bytes_per_move),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    let head = [
        "Row",
        "Runs that count",
        "Cores",
        "Bots' cores",
        "p50, ms",
        "p99, ms",
        "Moves delivered/s",
        "CPU µs a move",
        "Bytes a move",
    ];
    let table = section("Results", &head, results.rows().into_iter().map(line).collect())?;
    Some(format!(
        "{table}\n\nMedians of the runs that count, with their range in brackets. \
         {UNCOUNTED} marks a figure from runs that do not count, for want of any that do. \
         Pampa's moves include those of creatures, which the peers do not have, so compare cores \
         as well as CPU a move."
    ))
}

pub fn traffic(results: &Results) -> Option<String> {
    const RATES: [fn(Traffic) -> f64; 7] = [
        |it| it.nats_messages_in,
        |it| it.nats_messages_out,
        |it| it.nats_bytes_in / 1e3,
        |it| it.nats_bytes_out / 1e3,
        |it| it.commits,
        |it| it.rows_written,
        |it| it.wal_bytes / 1e3,
    ];
    let line = |row: Row| {
        let roles = [Role::Gateway, Role::Shards, Role::Nats, Role::Postgres];
        let cores = roles.map(|role| results.summary(row, |run| run.cores.get(&role).copied()));
        let rates = RATES.map(|rate| results.summary(row, |run| run.traffic.map(rate)));
        let cells = cores.into_iter().chain(rates).map(|it| it.map(Summary::brief));
        [format!("`{row}`")].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let head = [
        "Row",
        "Gateway, cores",
        "Shards",
        "NATS",
        "PostgreSQL",
        "NATS messages/s in",
        "out",
        "NATS KB/s in",
        "out",
        "Commits/s",
        "Rows/s",
        "WAL KB/s",
    ];
    let rows = results.rows().into_iter().filter(|row| row.contender == Contender::Pampa);
    section("Pampa by role", &head, rows.map(line).collect())
}

/// Such as `3/5 (bots late: 2)`.
fn tally(runs: &[Run]) -> String {
    let mut flaws: BTreeMap<&str, usize> = BTreeMap::new();
    runs.iter().filter_map(Run::flaw).for_each(|flaw| *flaws.entry(flaw).or_default() += 1);
    let counted = format!("{}/{}", runs.len() - flaws.values().sum::<usize>(), runs.len());
    let flaws: Vec<String> = flaws.iter().map(|(flaw, runs)| format!("{flaw}: {runs}")).collect();
    if flaws.is_empty() { counted } else { format!("{counted} ({})", flaws.join(", ")) }
}
