//! The tables of what was measured, a line for each row.

use std::{collections::BTreeMap, iter::once};

use super::{
    markdown::section,
    results::Results,
    summary::{Summary, UNCOUNTED},
};
use crate::{
    row::{Contender, Row},
    run::{Metric, Role, Run},
};

/// What a column shows of a row's runs.
enum Cell {
    Tally,
    Median(Metric),
    WithRange(Metric),
}

pub fn costs(results: &Results) -> Option<String> {
    let moves = |run: &Run| run.rate("/moves_received").filter(|&moves| moves > 0.0);
    let columns = [
        ("Runs that count", Cell::Tally),
        ("Cores", Cell::WithRange(Run::total_cores)),
        ("Bots' cores", Cell::Median(|run| run.bots_cores)),
        ("p50, ms", Cell::Median(Run::p50)),
        ("p99, ms", Cell::WithRange(Run::p99)),
        ("Moves delivered/s", Cell::Median(moves)),
        ("CPU µs a move", Cell::WithRange(Run::micros_per_move)),
        ("Bytes a move", Cell::Median(Run::bytes_per_move)),
    ];
    let table = table("Results", results, &results.rows(), &columns)?;
    Some(format!(
        "{table}\n\nEach figure is the median of the runs that count, with their range in brackets. \
         {UNCOUNTED} means that no run counted, so the other runs were used. \
         Pampa's moves include those of creatures, and the peers have no creatures. So compare cores \
         as well as CPU a move."
    ))
}

pub fn traffic(results: &Results) -> Option<String> {
    let columns = [
        ("Gateway, cores", Cell::Median(|run| run.cores_of(Role::Gateway))),
        ("Shards", Cell::Median(|run| run.cores_of(Role::Shards))),
        ("NATS", Cell::Median(|run| run.cores_of(Role::Nats))),
        ("PostgreSQL", Cell::Median(|run| run.cores_of(Role::Postgres))),
        ("NATS messages/s in", Cell::Median(|run| Some(run.traffic?.nats_messages_in))),
        ("out", Cell::Median(|run| Some(run.traffic?.nats_messages_out))),
        ("NATS KB/s in", Cell::Median(|run| Some(run.traffic?.nats_bytes_in / 1e3))),
        ("out", Cell::Median(|run| Some(run.traffic?.nats_bytes_out / 1e3))),
        ("Commits/s", Cell::Median(|run| Some(run.traffic?.commits))),
        ("Rows/s", Cell::Median(|run| Some(run.traffic?.rows_written))),
        ("WAL KB/s", Cell::Median(|run| Some(run.traffic?.wal_bytes / 1e3))),
    ];
    let mut rows = results.rows();
    rows.retain(|row| row.contender == Contender::Pampa);
    table("Pampa by role", results, &rows, &columns)
}

fn table(title: &str, results: &Results, rows: &[Row], columns: &[(&str, Cell)]) -> Option<String> {
    let line = |&row: &Row| {
        let cells = columns.iter().map(|(_, cell)| match cell {
            Cell::Tally => Some(tally(results.runs(row))),
            Cell::Median(of) => results.summary(row, of).map(Summary::brief),
            Cell::WithRange(of) => results.summary(row, of).map(|it| it.to_string()),
        });
        once(format!("`{row}`")).chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let head: Vec<&str> = once("Row").chain(columns.iter().map(|&(name, _)| name)).collect();
    section(title, &head, rows.iter().map(line).collect())
}

/// Such as `3/5 (bots late: 2)`.
fn tally(runs: &[Run]) -> String {
    let mut flaws: BTreeMap<&str, usize> = BTreeMap::new();
    runs.iter().filter_map(Run::flaw).for_each(|flaw| *flaws.entry(flaw).or_default() += 1);
    let counted = format!("{}/{}", runs.len() - flaws.values().sum::<usize>(), runs.len());
    let flaws: Vec<String> = flaws.iter().map(|(flaw, runs)| format!("{flaw}: {runs}")).collect();
    if flaws.is_empty() { counted } else { format!("{counted} ({})", flaws.join(", ")) }
}
