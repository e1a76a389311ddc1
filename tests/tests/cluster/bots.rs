//! Bots on a cluster where nothing fails.

use pampa_tests::{Cluster, Plan, Process, assert_clean, certificates, real_world};
use serde_json::Value;

async fn cluster(world: Option<std::path::PathBuf>) -> Cluster {
    Cluster::start(Plan { world, shards: 3, gateways: 2, ..Plan::default() }).await
}

async fn run(cluster: &Cluster, scenario: &str, count: u64, seconds: u32) -> Value {
    let mut bots = start(cluster, scenario, count, seconds);
    seamless(scenario, count, bots.json().await)
}

/// On a cluster of its own, so that nothing waits for the logouts of those who are in a fight.
async fn run_alone(scenario: &str, count: u64, seconds: u32) -> Value {
    let cluster = cluster(None).await;
    let mut bots = start(&cluster, scenario, count, seconds);
    seamless(scenario, count, bots.early_json().await)
}

fn start(cluster: &Cluster, scenario: &str, count: u64, seconds: u32) -> Process {
    cluster.bots(&format!("--scenario {scenario} --count {count} --seconds {seconds} --check"))
}

fn seamless(scenario: &str, count: u64, report: Value) -> Value {
    println!("{scenario}: {report}");
    assert_clean(&report, count);
    for field in ["disconnects", "resyncs", "flickers", "step_backs"] {
        assert_eq!(report[field], 0, "{field} in {scenario}: {report:#}");
    }
    report
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[track_caller]
fn assert_steered(report: &Value, percent: u64) {
    let (accepted, refused) = (number(&report["steps"]), number(&report["steps_refused"]));
    assert!(accepted > 0 && accepted * 100 >= (accepted + refused) * percent, "{report:#}");
    assert!(number(&report["latency_ms"]["samples"]) > 0, "{report:#}");
}

async fn walk_the_real_world(seconds: u32) {
    let Some(world) = real_world("ao-013").await else { return };
    let cluster = cluster(Some(world)).await;
    assert_steered(&run(&cluster, "spread", 1000, seconds).await, 80);

    let border = run(&cluster, "border", 1000, seconds).await;
    assert_steered(&border, 80);
    assert!(number(&border["shard_crossings"]) >= 1000, "{border:#}");

    let items = seamless("items", 500, start(&cluster, "items", 500, seconds).early_json().await);
    for field in ["dropped", "picked_up", "given", "across_borders", "stacks_checked"] {
        assert!(number(&items["items"][field]) > 0, "{field}: {items:#}");
    }
    assert_eq!(items["items"]["in_doubt"], 0);
}

#[tokio::test]
#[ignore = "long: scripts/soak"]
async fn a_thousand_bots_see_the_real_world_truly() {
    walk_the_real_world(8).await;
}

#[tokio::test]
#[ignore = "long: scripts/soak"]
async fn soak_a_thousand_bots_for_a_minute_each_way() {
    walk_the_real_world(60).await;
}

#[tokio::test]
async fn every_scenario_runs_on_the_generated_world() {
    assert_steered(&run_alone("spread", 200, 2).await, 80);
    assert!(number(&run_alone("border", 50, 2).await["shard_crossings"]) > 0);
    assert!(number(&run_alone("items", 50, 2).await["items"]["dropped"]) > 0);
    assert_eq!(run_alone("idle", 200, 1).await["steps"], 0);

    let crowd = run_alone("crowd", 300, 2).await;
    assert_steered(&crowd, 50);
    // Even a bot in a corner of the view sees four of its nine subregions.
    assert!(number(&crowd["entities_checked"]) > 300 * 100, "{crowd:#}");
}

#[tokio::test]
async fn a_run_that_cannot_be_made_says_why() {
    let cluster = Cluster::start(Plan { shards: 1, ..Plan::default() }).await;
    let cases = [
        ("--scenario border", "needs two shards"),
        ("--scenario crowd --count 9000", "has room for"),
        ("--tls-fingerprint 12:34", "64 hexadecimal digits"),
        ("--count 0", "--count"),
    ];
    for (flags, cause) in cases {
        let mut bots: Process = cluster.bots(flags);
        assert!(!bots.wait().await.success(), "{flags}");
        assert!(bots.log().contains(cause) && bots.output().is_empty(), "{flags}");
    }
}

#[tokio::test]
async fn bots_walk_by_websocket_over_tls_and_their_warm_up_is_not_counted() {
    let mut cluster = Cluster::start(Plan { gateways: 0, ..Plan::default() }).await;
    let [authority, certificate, key] = ["authority", "certificate", "key"]
        .map(|name| cluster.folder.path().join(name).display().to_string());
    for (path, pem) in
        [&authority, &certificate, &key].into_iter().zip(certificates(&["127.0.0.1"]))
    {
        std::fs::write(path, pem).unwrap();
    }
    let gateway = cluster.add_gateway(&["--tls-cert", &certificate, "--tls-key", &key]);
    gateway.process.wait_for("taking players").await;
    let url = format!("wss://{}", gateway.http);

    // Enough of them for the gateway to space out its writes.
    let flags = "bots --json --check --count 400 --land 0.5 --warm-up 6 --seconds 1 --gateway";
    let mut bots = cluster.pampa(&Vec::from_iter(flags.split(' ')));
    let report = Process::spawn("bots", bots.args([&url, "--tls-ca", &authority])).json().await;
    assert_clean(&report, 400);
    assert_steered(&report, 80);
    let due = 400.0 * 4.5 * report["seconds"].as_f64().unwrap();
    assert!((number(&report["steps"]) as f64) < 4.5 * due, "{report:#}");
}
