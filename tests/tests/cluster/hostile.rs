//! Honest bots beside connections that misbehave, under the default limits.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use pampa_proto::client::{Command, client_message::Message, command::Action};
use pampa_tests::{Cluster, PATIENCE, Plan, Probe, assert_clean, eventually, frame, real_world};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use serde_json::Value;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::load::{enlist_over_land, raise_file_limit};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Vice {
    Silence,
    ByteASecond,
    HugeFrame,
    Noise,
    Flood,
    NeverReading,
}

const VICES: [Vice; 6] = [
    Vice::Silence,
    Vice::ByteASecond,
    Vice::HugeFrame,
    Vice::Noise,
    Vice::Flood,
    Vice::NeverReading,
];

/// How often each vice was closed with each code.
type Tally = Arc<Mutex<BTreeMap<(Vice, String), u64>>>;

/// Returns the code that the connection was closed with, if it was told one.
async fn misbehave(
    vice: Vice,
    host: u8,
    gateway: SocketAddr,
    token: &str,
    rng: &mut SmallRng,
) -> Option<String> {
    let mut probe = match vice {
        Vice::Silence => Probe::open(host, gateway, b"").await,
        Vice::ByteASecond => Probe::open(host, gateway, &[0xa0, 0x1f]).await,
        Vice::HugeFrame => Probe::open(host, gateway, &[0x80, 0x80, 0x80, 0x80, 0x10]).await,
        Vice::Noise => Probe::open(host, gateway, &rng.random::<[u8; 8192]>()).await,
        Vice::Flood | Vice::NeverReading => Probe::greeted(host, gateway).await,
    };
    let turn = |number| frame(Message::Command(Command { number, action: Some(Action::Turn(0)) }));
    if vice >= Vice::Flood
        && let Err(code) = probe.resume(token).await
    {
        return Some(code);
    }
    match vice {
        Vice::ByteASecond => loop {
            match timeout(SECOND, probe.closing()).await {
                Ok(code) => return code,
                Err(_) => _ = probe.write(&[0]).await,
            }
        },
        Vice::Flood => _ = probe.write(&Vec::from_iter((1..2000).flat_map(turn))).await,
        Vice::NeverReading => {
            let mut number = 1;
            while probe.write(&turn(number)).await {
                number += 1;
                sleep(SECOND).await;
            }
        }
        _ => {}
    }
    probe.closing().await
}

/// Each comes back a few seconds after it is closed, until the set is dropped.
async fn besiege(cluster: &Cluster, count: usize) -> (JoinSet<()>, Tally) {
    let (mut tasks, tally, gateway) = (JoinSet::new(), Tally::default(), cluster.gateways[0].tcp);
    for (index, token) in enlist_over_land(cluster, "vandal", count).await.into_iter().enumerate() {
        let (vice, host, tally) = (VICES[index % 6], 2 + (index % 251) as u8, tally.clone());
        let mut rng = SmallRng::seed_from_u64(index as u64);
        tasks.spawn(async move {
            loop {
                sleep(SECOND.mul_f32(rng.random_range(0.0..4.0))).await;
                let code = misbehave(vice, host, gateway, &token, &mut rng).await;
                *tally.lock().unwrap().entry((vice, code.unwrap_or_default())).or_default() += 1;
            }
        });
    }
    (tasks, tally)
}

async fn walk(cluster: &Cluster, count: u64, seconds: u64) -> Value {
    let mut bots = cluster.bots(&format!("--count {count} --seconds {seconds}"));
    bots.wait_at_most(PATIENCE + SECOND * seconds as u32).await;
    let report = bots.json().await;
    assert_eq!([&report["violations"], &report["disconnects"]], [0, 0], "{report:#}");
    assert_eq!(report["connected"], count);
    report
}

#[tokio::test]
async fn honest_bots_are_unhurt_by_connections_that_misbehave() {
    let cluster = Cluster::start(Plan::default()).await;
    let (mut tasks, tally) = besiege(&cluster, 240).await;
    walk(&cluster, 50, 6).await;
    let expected = [
        (Vice::Silence, "timeout"),
        (Vice::ByteASecond, "timeout"),
        (Vice::HugeFrame, "too_large"),
        (Vice::Noise, "malformed"),
        (Vice::Flood, "flood"),
    ];
    let is_seen =
        |&(vice, code): &(Vice, &str)| tally.lock().unwrap().contains_key(&(vice, code.into()));
    eventually("each vice to be closed", async || expected.iter().all(is_seen).then_some(())).await;
    assert!(tasks.try_join_next().is_none(), "a misbehaving task has panicked");
    tasks.shutdown().await;
    assert_clean(&cluster.bots("--count 20 --seconds 1 --check").json().await, 20);
}

/// Prints the honest bots' p99 with and without the siege, alternately.
#[tokio::test]
#[ignore = "a benchmark of some minutes"]
async fn five_hundred_bots_beside_two_thousand_that_misbehave() {
    raise_file_limit();
    let plan = Plan { shards: 3, world: real_world("ao-013").await, ..Plan::default() };
    let cluster = Cluster::start(plan).await;
    let p99 = |report: Value| report["latency_ms"]["p99"].as_f64().unwrap();
    for round in 1..=3 {
        let quiet = p99(walk(&cluster, 500, 15).await);
        let (mut tasks, tally) = besiege(&cluster, 2000).await;
        let besieged = p99(walk(&cluster, 500, 15).await);
        assert!(tasks.try_join_next().is_none(), "a misbehaving task has panicked");
        tasks.shutdown().await;
        println!(
            "round {round}: p99 {quiet} ms quiet, {besieged} ms besieged: {:.2} times",
            besieged / quiet
        );
        println!("  closed: {:?}", tally.lock().unwrap());
    }
    let peak = cluster.gateways[0].process.peak_resident();
    println!("the gateway's peak memory: {} MB", peak / 1_000_000);
    assert!(peak < 300_000_000);
}
