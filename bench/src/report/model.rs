//! The capacity model: the costs measured in spread, carried to sizes that nobody has run.

use super::{
    markdown::section,
    results::Results,
    summary::{figure, grouped},
};
use crate::{
    row::{SHARDS, SPREAD},
    run::{Role, Run, ratio},
    traffic::Traffic,
};

const SIZES: [f64; 2] = [100_000.0, 1_000_000.0];
/// What a gateway or a shard is to use. Each does most of its work on one thread.
const CORES_EACH: f64 = 0.7;
/// The default of `--max-connections`.
const MOST_CONNECTIONS: f64 = 20_000.0;
/// What a further copy of a feed message costs, which a run with one gateway cannot measure. These
/// are near the replica's microbenchmark with a read added, and a delivery by plain NATS in a crowd.
const GATEWAY_COPY_MICROS: f64 = 3.0;
const NATS_COPY_MICROS: f64 = 2.0;
/// How often each gateway and each shard reads the directory while people play, for each second.
const GATEWAY_POLLS: f64 = 1.0 / 0.25;
const SHARD_POLLS: f64 = 1.0 / 0.3;

/// What a cluster uses, as measured or as estimated. Rates are for each second.
#[derive(Default)]
struct Usage {
    players: f64,
    regions: f64,
    /// How many players have a subregion in view where somebody moves, the mover among them.
    viewers: f64,
    gateways: f64,
    shards: f64,
    gateway_cores: f64,
    shard_cores: f64,
    nats_cores: f64,
    postgres_cores: f64,
    client_bytes: f64,
    traffic: Traffic,
}

pub fn table(results: &Results) -> Option<String> {
    let basis = Usage::measured(results)?;
    let [small, large] = SIZES.map(|players| basis.estimate(players).column());
    let cells = small.into_iter().zip(large);
    let lines = cells.map(|((name, small), (_, large))| vec![name.into(), small, large]).collect();
    let [few, many] = SIZES.map(|players| format!("{} players", grouped(players as i64)));
    let table = section("Capacity: a model, not a measurement", &["", &few, &many], lines)?;

    let caveat = if results.mostly_counts(SPREAD) { "" } else { ", of which too few runs count" };
    let (viewers, connections) = (figure(basis.viewers), figure(MOST_CONNECTIONS));
    Some(format!(
        "{table}\n\nThe model uses the medians of `{SPREAD}`{caveat}, and assumes:\n\n\
         - The world grows with the players. So the density, the creatures and the cost of each player stay the same.\n\
         - A gateway or shard may use {CORES_EACH} of a core. A gateway holds at most {connections} players.\n\
         - Players go to the G gateways at random. A subregion has V = {viewers} viewers: the moves \
         received for each step, plus the mover. So G(1 − (1 − 1/G)^V) gateways follow it, and never more than min(G, V).\n\
         - Each further copy of a message costs a gateway {GATEWAY_COPY_MICROS} µs and NATS \
         {NATS_COPY_MICROS} µs. Both are estimates, because only one gateway is run. Routes between NATS servers are left out.\n\
         - Rows, WAL, commits and PostgreSQL's CPU grow with the players. In practice, fuller shards would put more in each commit.\n\
         - Every gateway and shard polls the directory. A poll scans a row for each region, and returns \
         a row for each shard. This work grows with the square of the players. It is counted in rows, but not in cores."
    ))
}

impl Usage {
    fn measured(results: &Results) -> Option<Self> {
        let median = |of: &dyn Fn(&Run) -> _| Some(results.summary(SPREAD, of)?.median);
        let cores = |role| median(&|run| run.cores_of(role));
        let seen = median(&|run| ratio(run.figure("/moves_received"), run.figure("/steps")))?;
        Some(Self {
            players: SPREAD.players.into(),
            regions: median(&|run| Some(run.regions as f64))?,
            // Creatures' moves are among those received, so this errs on the high side.
            viewers: 1.0 + seen,
            gateways: 1.0,
            shards: SHARDS as f64,
            gateway_cores: cores(Role::Gateway)?,
            shard_cores: cores(Role::Shards)?,
            nats_cores: cores(Role::Nats)?,
            postgres_cores: cores(Role::Postgres)?,
            client_bytes: median(&|run| run.rate("/bytes_received"))?,
            // A run that has the bots' report has its traffic too.
            traffic: Traffic::from_fn(|field| median(&|run| run.traffic.map(field)).unwrap_or(0.0)),
        })
    }

    fn estimate(&self, players: f64) -> Self {
        let scale = players / self.players;
        let mut traffic = Traffic::from_fn(|field| scale * field(self.traffic));
        let further_copies = |gateways| copies(gateways, self.viewers) - 1.0;
        let further_messages = |gateways| traffic.nats_messages_in * further_copies(gateways);
        let gateway_cores = |gateways| {
            scale * self.gateway_cores + further_messages(gateways) * GATEWAY_COPY_MICROS / 1e6
        };
        // More gateways mean more copies, but copies level off at the number of viewers.
        let mut gateways = (players / MOST_CONNECTIONS).ceil();
        while gateway_cores(gateways) > gateways * CORES_EACH {
            gateways += 1.0;
        }
        let further_messages = further_messages(gateways);
        traffic.nats_messages_out += further_messages;
        traffic.nats_bytes_out += traffic.nats_bytes_in * further_copies(gateways);
        Self {
            players,
            regions: scale * self.regions,
            viewers: self.viewers,
            gateways,
            shards: (scale * self.shard_cores / CORES_EACH).ceil().max(self.shards),
            gateway_cores: gateway_cores(gateways),
            shard_cores: scale * self.shard_cores,
            nats_cores: scale * self.nats_cores + further_messages * NATS_COPY_MICROS / 1e6,
            postgres_cores: scale * self.postgres_cores,
            client_bytes: scale * self.client_bytes,
            traffic,
        }
    }

    /// Its cells of the table, each with the name of its line.
    fn column(&self) -> [(&'static str, String); 17] {
        let Self { regions, gateways, shards, traffic, .. } = *self;
        let cores = self.gateway_cores + self.shard_cores + self.nats_cores + self.postgres_cores;
        let polls = gateways * GATEWAY_POLLS + shards * SHARD_POLLS;
        let pair = |first, second| format!("{}; {}", figure(first), figure(second));
        [
            ("Regions", figure(regions)),
            ("Gateways", grouped(gateways as i64)),
            ("Shards", grouped(shards as i64)),
            ("Cores: gateways", figure(self.gateway_cores)),
            ("Cores: shards", figure(self.shard_cores)),
            ("Cores: NATS", figure(self.nats_cores)),
            ("Cores: PostgreSQL, less the directory's growth", figure(self.postgres_cores)),
            ("Cores in all", figure(cores)),
            ("To clients, MB/s", figure(self.client_bytes / 1e6)),
            ("Gateways sent each feed message", figure(copies(gateways, self.viewers))),
            ("NATS messages/s in; out", pair(traffic.nats_messages_in, traffic.nats_messages_out)),
            ("NATS MB/s in; out", pair(traffic.nats_bytes_in / 1e6, traffic.nats_bytes_out / 1e6)),
            ("Database rows written/s", figure(traffic.rows_written)),
            ("Commits/s", figure(traffic.commits)),
            ("WAL, MB/s", figure(traffic.wal_bytes / 1e6)),
            ("Directory polls/s", figure(polls)),
            ("Directory rows/s scanned; returned", pair(polls * regions, polls * shards)),
        ]
    }
}

/// How many of `gateways` are expected to hold one or more of `viewers`.
fn copies(gateways: f64, viewers: f64) -> f64 {
    gateways * (1.0 - (1.0 - 1.0 / gateways).powf(viewers))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn basis() -> Usage {
        Usage {
            players: 1000.0,
            viewers: 10.0,
            gateway_cores: 0.14,
            shard_cores: 0.1,
            nats_cores: 0.02,
            traffic: Traffic { nats_messages_in: 4e3, nats_messages_out: 4e3, ..<_>::default() },
            ..Usage::default()
        }
    }

    #[test]
    fn copies_are_bounded_by_gateways_and_by_viewers() {
        assert_eq!(copies(1.0, 10.0), 1.0);
        assert_eq!(copies(2.0, 2.0), 1.5);
        assert!((9.99..10.0).contains(&copies(1e6, 10.0)));
    }

    #[test]
    fn at_the_measured_size_it_gives_what_was_measured() {
        let same = basis().estimate(1000.0);
        assert_eq!((same.gateways, same.gateway_cores, same.nats_cores), (1.0, 0.14, 0.02));
        assert_eq!(same.traffic.nats_messages_out, 4e3);
    }

    #[test]
    fn gateways_are_added_for_the_copies_that_they_cause() {
        // 14 cores for the players, and 400,000 messages with 7.8 further copies each, at 3 µs.
        let large = basis().estimate(100_000.0);
        assert_eq!((large.gateways, large.shards), (34.0, 15.0));
        assert!((23.2..23.4).contains(&large.gateway_cores), "{}", large.gateway_cores);
    }
}
