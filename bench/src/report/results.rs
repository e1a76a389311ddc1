//! The runs of a benchmark, by row and round.

use std::collections::BTreeMap;

use pampa_bots::Scenario;

use super::summary::Summary;
use crate::{
    row::{Contender, Row},
    run::{LATENCY_LIMIT_MS, Metric, Run, ratio},
};

pub struct Results(BTreeMap<Row, Vec<Run>>);

impl Results {
    /// Leaves out the search's runs.
    pub fn new(runs: impl IntoIterator<Item = Run>) -> Self {
        let mut rows: BTreeMap<Row, Vec<Run>> = BTreeMap::new();
        for run in runs.into_iter().filter(|run| run.round > 0) {
            rows.entry(run.row).or_default().push(run);
        }
        Self(rows)
    }

    /// In an order that has each peer after Pampa at its load.
    pub fn rows(&self) -> Vec<Row> {
        self.0.keys().copied().collect()
    }

    pub fn runs(&self, row: Row) -> &[Run] {
        self.0.get(&row).map_or(&[], Vec::as_slice)
    }

    pub fn summary(&self, row: Row, of: impl Fn(&Run) -> Option<f64>) -> Option<Summary> {
        Summary::of(self.runs(row).iter().filter_map(|run| Some((of(run)?, run.counts()))))
    }

    /// Taken within each round, as the machine's speed drifts from one to the next.
    pub fn ratio(&self, above: Row, below: Row, of: Metric) -> Option<Summary> {
        Summary::of(self.runs(above).iter().filter_map(|run| {
            let other = self.runs(below).iter().find(|other| other.round == run.round)?;
            Some((ratio(of(run), of(other))?, run.counts() && other.counts()))
        }))
    }

    /// Whether more than half of its runs count.
    pub fn mostly_counts(&self, row: Row) -> bool {
        let runs = self.runs(row);
        2 * runs.iter().filter(|run| run.counts()).count() > runs.len()
    }

    /// Pampa's rows that differ only in how many players are spread, from the fewest.
    pub fn spread_rows(&self) -> Vec<Row> {
        let is_plain = |row: &Row| *row == Row::pampa(Scenario::Spread, row.players);
        self.rows().into_iter().filter(is_plain).collect()
    }

    /// The largest of those whose runs mostly count, with a median p99 within the limit.
    pub fn capacity(&self) -> Option<Row> {
        self.spread_rows().into_iter().rfind(|&row| {
            let p99 = self.summary(row, Run::p99);
            self.mostly_counts(row) && p99.is_some_and(|p99| p99.median <= LATENCY_LIMIT_MS)
        })
    }

    /// The peers' rows.
    pub fn peer_rows(&self) -> Vec<Row> {
        self.rows().into_iter().filter(|row| Contender::PEERS.contains(&row.contender)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        row::{FLOOR, FULL, SPREAD},
        run::tests::sound,
    };

    fn failed(run: Run) -> Run {
        Run { failure: Some("it crashed".into()), ..run }
    }

    #[test]
    fn a_ratio_pairs_the_runs_of_one_round_that_both_count() {
        let pampa = [(0, 9.0), (1, 1.0), (2, 3.0), (3, 8.0), (4, 8.0)];
        let pampa = pampa.map(|(round, cores)| sound(SPREAD, round, cores));
        let floor = [sound(FLOOR, 0, 1.0), sound(FLOOR, 2, 1.5), sound(FLOOR, 1, 1.0)];
        let results = Results::new([&pampa[..], &floor, &[failed(sound(FLOOR, 3, 1.0))]].concat());
        let ratio = results.ratio(SPREAD, FLOOR, Run::total_cores);
        assert_eq!(ratio, Some(Summary { median: 1.5, least: 1.0, most: 2.0, counts: true }));
    }

    #[test]
    fn one_lucky_run_is_no_capacity() {
        let runs = [sound(SPREAD, 1, 1.0), sound(FULL, 1, 1.0), failed(sound(FULL, 2, 1.0))];
        assert_eq!(Results::new(runs).capacity(), Some(SPREAD));
    }
}
