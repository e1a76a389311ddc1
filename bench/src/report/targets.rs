//! The targets, each beside what was measured.

use pampa_bots::Scenario;

use super::{
    markdown::{section, verdict},
    results::Results,
    summary::{Summary, grouped},
};
use crate::{
    row::{self, Contender, Row},
    run::{LATENCY_LIMIT_MS, Run},
};

/// How far CPU for each player may differ with scale.
const SCALING: f64 = 1.25;

struct Target {
    what: String,
    goal: Goal,
    unit: &'static str,
    measured: Option<Summary>,
    /// Those that the figure rests on.
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
enum Goal {
    AtMost(f64),
    Under(f64),
    /// Of a ratio, either way.
    Within(f64),
}

/// Targets whose rows were not run are left out.
pub fn table(results: &Results) -> Option<String> {
    let mut lines: Vec<_> = targets(results).iter().filter_map(|it| it.line(results)).collect();
    if !results.runs(row::FULL).is_empty() {
        lines.push(capacity(results));
    }
    section("Targets", &["", "Target", "Measured", ""], lines)
}

fn targets(results: &Results) -> Vec<Target> {
    use Goal::*;
    use row::{
        BORDER, CROWD, DENSE, EIGHT_SHARDS, EMPTY, FLOOR, FULL, HIDDEN_CROWD, IDLE, ONE_SHARD,
        QUIET, SPREAD,
    };
    let figure = |what: &str, goal, unit, row, of: fn(&Run) -> Option<f64>| Target {
        what: what.into(),
        goal,
        unit,
        measured: results.summary(row, of),
        rows: vec![row],
    };
    let ratio = |what: &str, goal, [above, below]: [Row; 2], of| Target {
        what: what.into(),
        goal,
        unit: "times",
        measured: results.ratio(above, below, of),
        rows: vec![above, below],
    };
    let against_peer = |peer: Row| {
        let (workload, players) = (peer.workload_name(), grouped(peer.players.into()));
        let title = peer.contender.title();
        let what =
            format!("CPU for each delivered update against {title}, {workload} of {players}");
        let share = if peer.workload == Scenario::Crowd { 0.1 } else { 0.5 };
        ratio(&what, AtMost(share), [peer.by(Contender::Pampa), peer], Run::micros_per_move)
    };
    let border_delay: fn(&Run) -> _ =
        |run| Some(run.latency("/border_latency_ms/p50")? - run.latency("/plain_latency_ms/p50")?);
    let percent: fn(&Run) -> _ = |run| Some(100.0 * run.total_cores()?);
    let (memory, each) = (Run::kilobytes_per_connection, Run::cores_per_player);

    let floor = "CPU in spread against the floor";
    let mut targets = vec![ratio(floor, AtMost(1.5), [SPREAD, FLOOR], Run::total_cores)];
    targets.extend(results.peer_rows().into_iter().map(against_peer));
    targets.extend([
        figure("Step to observer, p99, spread", AtMost(100.0), "ms", SPREAD, Run::p99),
        figure("Step to observer, p99, crowd", AtMost(100.0), "ms", CROWD, Run::p99),
        figure("Step to observer, p99, 100 players", AtMost(25.0), "ms", QUIET, Run::p99),
        figure("A border step's delay, at the median", AtMost(10.0), "ms", BORDER, border_delay),
        figure("A delivered move, crowd", AtMost(5.0), "bytes", CROWD, Run::bytes_per_move),
        figure("Gateway memory for each of 10,000 connections", AtMost(16.0), "KB", IDLE, memory),
        ratio("CPU a player, 5,000 against 500 as dense", Within(SCALING), [FULL, DENSE], each),
        ratio("CPU a player, 8 shards against 1", Within(SCALING), [EIGHT_SHARDS, ONE_SHARD], each),
        ratio(
            "CPU of a crowd with a tenth hidden, against a plain one",
            AtMost(1.25),
            [HIDDEN_CROWD, CROWD],
            Run::total_cores,
        ),
        figure("A world with no players", Under(2.0), "% of a core", EMPTY, percent),
        figure("p99 with 5,000 spread players", AtMost(LATENCY_LIMIT_MS), "ms", FULL, Run::p99),
    ]);
    targets
}

fn capacity(results: &Results) -> Vec<String> {
    let most = results.capacity().map(|row| row.players);
    vec![
        format!("The most spread players held at a p99 of {LATENCY_LIMIT_MS} ms"),
        grouped(row::FULL.players.into()),
        most.map_or("none of the loads run".into(), |most| grouped(most.into())),
        verdict(most >= Some(row::FULL.players)).into(),
    ]
}

impl Target {
    fn line(&self, results: &Results) -> Option<Vec<String>> {
        if self.rows.iter().any(|&row| results.runs(row).is_empty()) {
            return None;
        }
        let unit = self.unit;
        let goal = match self.goal {
            Goal::AtMost(limit) => format!("at most {limit} {unit}"),
            Goal::Under(limit) => format!("under {limit}{unit}"),
            Goal::Within(limit) => format!("within {limit} {unit}"),
        };
        let measured = self.measured.map(|it| it.to_string()).unwrap_or_default();
        Some(vec![self.what.clone(), goal, measured, self.verdict(results).into()])
    }

    fn verdict(&self, results: &Results) -> &'static str {
        let is_sound = self.rows.iter().all(|&row| results.mostly_counts(row));
        let Some(Summary { median, .. }) = self.measured.filter(|it| it.counts && is_sound) else {
            return "**not shown**: too few runs count";
        };
        match self.goal {
            Goal::Within(limit) if median < 1.0 / limit => "outside it, on the cheaper side",
            Goal::AtMost(limit) | Goal::Within(limit) => verdict(median <= limit),
            Goal::Under(limit) => verdict(median < limit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::tests::sound;

    #[test]
    fn a_target_is_met_only_by_runs_that_count() {
        let verdict = |cores, failure: Option<&str>| {
            let pampa = Run { failure: failure.map(Into::into), ..sound(row::SPREAD, 1, cores) };
            let results = Results::new([pampa, sound(row::FLOOR, 1, 0.5)]);
            targets(&results)[0].verdict(&results)
        };
        assert_eq!(verdict(0.75, None), "met");
        assert_eq!(verdict(0.76, None), "**missed**");
        assert!(verdict(0.1, Some("it crashed")).starts_with("**not shown**"));
    }
}
