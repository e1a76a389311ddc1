//! One failure after another, under the same bots.

use std::{env, time::Duration};

use pampa_tests::{Plan, Signal};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use tokio::time::{Instant, sleep};

use super::drill::Drill;

#[tokio::test]
#[ignore = "long: scripts/soak"]
async fn soak_failures_in_random_order() {
    let setting = |name| env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let seed = setting("PAMPA_SOAK_SEED").unwrap_or_else(rand::random);
    let end = Instant::now() + Duration::from_mins(setting("PAMPA_SOAK_MINUTES").unwrap_or(10));
    println!("PAMPA_SOAK_SEED={seed}");
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut drill =
        Drill::start(Drill::cluster(Plan { shards: 3, ..Plan::measured() }).await).await;

    while Instant::now() < end {
        let cluster = &mut drill.cluster;
        let (shard, gateway) = (rng.random_range(0..3), rng.random_range(0..2));
        let outage = Duration::from_millis(rng.random_range(0..5000));
        let signal = if rng.random() { Signal::SIGKILL } else { Signal::SIGTERM };
        match rng.random_range(0..5) {
            0 => {
                println!("{signal} of a shard");
                let mut old = cluster.shards.remove(shard);
                old.process.signal(signal);
                sleep(outage).await;
                cluster.add_shard(&[]);
                old.process.wait().await;
            }
            1 => {
                println!("a shard frozen for {outage:?}");
                cluster.shards[shard].process.signal(Signal::SIGSTOP);
                sleep(outage).await;
                cluster.shards[shard].process.signal(Signal::SIGCONT);
            }
            2 => {
                println!("{signal} of a gateway");
                let mut old = cluster.gateways.remove(gateway);
                old.process.signal(signal);
                old.process.wait().await;
                cluster.add_gateway_at(old.tcp, old.http, &[]);
            }
            3 => {
                println!("NATS away for {outage:?}");
                cluster.nats[0].process.kill();
                sleep(outage).await;
                cluster.nats[0].restart().await;
            }
            _ => {
                println!("PostgreSQL away for {outage:?}");
                cluster.postgres.as_mut().unwrap().crash();
                sleep(outage).await;
                cluster.postgres.as_mut().unwrap().restart().await;
            }
        }
        cluster.settle().await;
        assert!(cluster.shards.iter_mut().all(|shard| shard.process.is_running()));
    }
    drill.finish().await;
}
