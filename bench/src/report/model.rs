//! The capacity model: the costs measured in spread, carried to sizes that nobody has run.

use super::{
    Results, section,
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

/// What was measured, with one gateway.
struct Basis {
    players: f64,
    regions: f64,
    /// How many players have a subregion in view where somebody moves, the mover among them.
    viewers: f64,
    gateway_cores: f64,
    shard_cores: f64,
    nats_cores: f64,
    postgres_cores: f64,
    client_bytes: f64,
    traffic: Traffic,
}

/// Rates are for each second.
struct Estimate {
    regions: f64,
    gateways: f64,
    shards: f64,
    /// How many gateways are sent each message of the feed.
    copies: f64,
    gateway_cores: f64,
    shard_cores: f64,
    nats_cores: f64,
    postgres_cores: f64,
    client_bytes: f64,
    traffic: Traffic,
    directory_polls: f64,
}

pub fn table(results: &Results) -> Option<String> {
    type Line = (&'static str, fn(&Estimate) -> String);
    const LINES: [Line; 17] = [
        ("Regions", |it| figure(it.regions)),
        ("Gateways", |it| grouped(it.gateways as i64)),
        ("Shards", |it| grouped(it.shards as i64)),
        ("Cores: gateways", |it| figure(it.gateway_cores)),
        ("Cores: shards", |it| figure(it.shard_cores)),
        ("Cores: NATS", |it| figure(it.nats_cores)),
        ("Cores: PostgreSQL, less the directory's growth", |it| figure(it.postgres_cores)),
        ("Cores in all", |it| {
            figure(it.gateway_cores + it.shard_cores + it.nats_cores + it.postgres_cores)
        }),
        ("To clients, MB/s", |it| figure(it.client_bytes / 1e6)),
        ("Gateways sent each feed message", |it| figure(it.copies)),
        ("NATS messages/s in; out", |it| {
            pair(it.traffic.nats_messages_in, it.traffic.nats_messages_out)
        }),
        ("NATS MB/s in; out", |it| {
            pair(it.traffic.nats_bytes_in / 1e6, it.traffic.nats_bytes_out / 1e6)
        }),
        ("Database rows written/s", |it| figure(it.traffic.rows_written)),
        ("Commits/s", |it| figure(it.traffic.commits)),
        ("WAL, MB/s", |it| figure(it.traffic.wal_bytes / 1e6)),
        ("Directory polls/s", |it| figure(it.directory_polls)),
        ("Directory rows/s scanned; returned", |it| {
            pair(it.directory_polls * it.regions, it.directory_polls * it.shards)
        }),
    ];
    let basis = Basis::new(results)?;
    let estimates = SIZES.map(|players| basis.estimate(players));
    let line = |(name, cell): Line| [name.into()].into_iter().chain(estimates.iter().map(cell));
    let lines = LINES.map(|it| line(it).collect()).into();
    let [few, many] = SIZES.map(|players| format!("{} players", grouped(players as i64)));
    let table = section("Capacity: a model, not a measurement", &["", &few, &many], lines)?;

    let caveat = if results.mostly_counts(SPREAD) { "" } else { ", of which too few runs count" };
    let (viewers, connections) = (figure(basis.viewers), figure(MOST_CONNECTIONS));
    Some(format!(
        "{table}\n\nIt rests on the medians of `{SPREAD}`{caveat}, and assumes:\n\n\
         - The world grows with the players, so density, creatures and the cost of each player stay the same.\n\
         - A gateway or shard is given {CORES_EACH} of a core, and a gateway at most {connections} players.\n\
         - Players are given to the G gateways at random. A subregion with V = {viewers} viewers (moves \
         received for each step, plus the mover) is then followed by G(1 − (1 − 1/G)^V) of them, and never more than min(G, V).\n\
         - A further copy of a message costs a gateway {GATEWAY_COPY_MICROS} µs and NATS \
         {NATS_COPY_MICROS} µs. Both are estimates, as only one gateway is run. Routes between NATS servers are left out.\n\
         - Rows, WAL and PostgreSQL's CPU grow with the players, and so do commits, though fuller shards would group more.\n\
         - Every gateway and shard polls the directory, which scans a row for each region and returns \
         one for each shard. That grows with the square of the players, and is counted in rows but not in cores."
    ))
}

fn pair(first: f64, second: f64) -> String {
    format!("{}; {}", figure(first), figure(second))
}

impl Basis {
    fn new(results: &Results) -> Option<Self> {
        let median = |of: &dyn Fn(&Run) -> _| Some(results.summary(SPREAD, of)?.median);
        let cores = |role| median(&|run| run.cores.get(&role).copied());
        let rate = |of: fn(Traffic) -> f64| median(&|run| run.traffic.map(of));
        Some(Self {
            players: SPREAD.players.into(),
            regions: median(&|run| Some(run.regions as f64))?,
            // Creatures' moves are among those received, so this errs on the high side.
            viewers: 1.0
                + median(&|run| ratio(run.figure("/moves_received"), run.figure("/steps")))?,
            gateway_cores: cores(Role::Gateway)?,
            shard_cores: cores(Role::Shards)?,
            nats_cores: cores(Role::Nats)?,
            postgres_cores: cores(Role::Postgres)?,
            client_bytes: median(&|run| run.rate("/bytes_received"))?,
            traffic: Traffic {
                nats_messages_in: rate(|it| it.nats_messages_in)?,
                nats_messages_out: rate(|it| it.nats_messages_out)?,
                nats_bytes_in: rate(|it| it.nats_bytes_in)?,
                nats_bytes_out: rate(|it| it.nats_bytes_out)?,
                commits: rate(|it| it.commits)?,
                rows_written: rate(|it| it.rows_written)?,
                wal_bytes: rate(|it| it.wal_bytes)?,
            },
        })
    }

    fn estimate(&self, players: f64) -> Estimate {
        let (scale, measured) = (players / self.players, self.traffic);
        let further_messages =
            |gateways| scale * measured.nats_messages_in * (copies(gateways, self.viewers) - 1.0);
        let gateway_cores = |gateways| {
            scale * self.gateway_cores + further_messages(gateways) * GATEWAY_COPY_MICROS / 1e6
        };
        // More gateways mean more copies, but copies level off at the number of viewers.
        let mut gateways = (players / MOST_CONNECTIONS).ceil();
        while gateway_cores(gateways) > gateways * CORES_EACH {
            gateways += 1.0;
        }
        let shards = (scale * self.shard_cores / CORES_EACH).ceil().max(SHARDS as f64);
        let copies = copies(gateways, self.viewers);
        let traffic = Traffic {
            nats_messages_in: scale * measured.nats_messages_in,
            nats_messages_out: scale * measured.nats_messages_out + further_messages(gateways),
            nats_bytes_in: scale * measured.nats_bytes_in,
            nats_bytes_out: scale
                * (measured.nats_bytes_out + measured.nats_bytes_in * (copies - 1.0)),
            commits: scale * measured.commits,
            rows_written: scale * measured.rows_written,
            wal_bytes: scale * measured.wal_bytes,
        };
        Estimate {
            regions: scale * self.regions,
            gateways,
            shards,
            copies,
            gateway_cores: gateway_cores(gateways),
            shard_cores: scale * self.shard_cores,
            nats_cores: scale * self.nats_cores
                + further_messages(gateways) * NATS_COPY_MICROS / 1e6,
            postgres_cores: scale * self.postgres_cores,
            client_bytes: scale * self.client_bytes,
            traffic,
            directory_polls: gateways * GATEWAY_POLLS + shards * SHARD_POLLS,
        }
    }
}

/// How many of `gateways` are expected to hold one or more of `viewers`.
fn copies(gateways: f64, viewers: f64) -> f64 {
    gateways * (1.0 - (1.0 - 1.0 / gateways).powf(viewers))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn basis() -> Basis {
        Basis {
            players: 1000.0,
            regions: 100.0,
            viewers: 10.0,
            gateway_cores: 0.14,
            shard_cores: 0.1,
            nats_cores: 0.02,
            postgres_cores: 0.01,
            client_bytes: 1e5,
            traffic: Traffic { nats_messages_in: 4e3, nats_messages_out: 4e3, ..<_>::default() },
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
