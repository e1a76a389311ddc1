//! Processes that start in any order, and a cluster that loses all of one kind.

use pampa_client::Event;
use pampa_tests::{Cluster, Plan, Process, Signal, assert_clean, eventually, run, wander, within};

#[tokio::test]
async fn processes_say_what_they_wait_for() {
    let mut cluster = Cluster::start(Plan { shards: 0, gateways: 0, ..Plan::default() }).await;
    let postgres = cluster.postgres.as_mut().unwrap();
    let empty = postgres.create_database("empty").await;
    postgres.crash();
    cluster.nats[0].process.kill();
    cluster.store = pampa_store::Store::open(&empty).unwrap();
    cluster.database = empty;
    cluster.add_gateway(&[]);
    cluster.add_shard(&[]);

    all_say(&mut cluster, "waiting for the database").await;
    cluster.postgres.as_mut().unwrap().restart().await;
    all_say(&mut cluster, "waiting for a world").await;
    run(&mut cluster.pampa(&["world", "generate"])).await;
    all_say(&mut cluster, "waiting for NATS").await;
    cluster.nats[0].restart().await;

    cluster.settle().await;
    assert_clean(&cluster.bots("--count 20 --seconds 1 --check").json().await, 20);
}

async fn all_say(cluster: &mut Cluster, text: &str) {
    cluster.shards[0].process.wait_for(text).await;
    cluster.gateways[0].process.wait_for(text).await;
}

#[tokio::test]
async fn players_wait_when_the_last_shard_stops_and_play_on_when_one_starts() {
    let mut cluster = Cluster::start(Plan { shards: 1, ..Plan::default() }).await;
    let mut ana = cluster.player("ana", cluster.clearing(|_| true).await).await;
    let stood = wander(&mut ana).await;
    let waiting = |wanted| {
        move |event: &Event| matches!(event, Event::Waiting(w) if w.waiting == wanted).then_some(())
    };

    cluster.shards[0].process.stop().await;
    within("word to wait", ana.wait_for(waiting(true))).await.unwrap();
    cluster.add_shard(&[]);
    within("word to go on", ana.wait_for(waiting(false))).await.unwrap();
    assert_eq!(wander(&mut ana).await.distance(stood), 1);
}

#[tokio::test]
async fn stopping_everything_at_once_saves_everything() {
    let mut cluster = Cluster::start(Plan { shards: 3, ..Plan::default() }).await;
    let mut ana = cluster.player("ana", cluster.clearing(|_| true).await).await;
    let stood = wander(&mut ana).await;

    let shards = cluster.shards.iter_mut().map(|shard| &mut shard.process);
    let mut all: Vec<&mut Process> = shards.chain([&mut cluster.gateways[0].process]).collect();
    all.iter_mut().for_each(|process| process.signal(Signal::SIGTERM));
    for process in all {
        process.succeed().await;
    }
    assert!(cluster.directory().await.shards.is_empty());

    cluster.add_shard(&[]);
    cluster.add_gateway(&[]);
    cluster.settle().await;
    let mut again = cluster.connect(1).await;
    within("a resume", again.resume(&ana.view().player().unwrap().token)).await.unwrap();
    assert_eq!(again.view().tile(), Some(stood));
}

#[tokio::test]
async fn subscriptions_follow_subregions_and_logs_stay_short_as_nats_restarts_under_2000_bots() {
    let mut cluster = Cluster::start(Plan::default()).await;
    let mut bots = cluster.bots("--scenario border --count 2000 --seconds 600 --check");
    bots.wait_for("the bots are walking").await;
    cluster.nats[0].restart().await;
    eventually("all to be back on NATS", async || {
        (cluster.nats[0].monitor("varz").await["connections"] == 3).then_some(())
    })
    .await;

    let mut most = 0;
    eventually("feeds to flow", async || {
        let connections = cluster.nats[0].monitor("connz?subs=1").await;
        for connection in connections["connections"].as_array().unwrap() {
            let subjects = connection["subscriptions_list"].as_array().into_iter().flatten();
            let mut feeds: Vec<_> =
                subjects.filter_map(|s| s.as_str()?.split_once(".sub.")).collect();
            most = most.max(feeds.len());
            feeds.sort();
            assert!(feeds.windows(2).all(|pair| pair[0] != pair[1]), "one subject twice");
        }
        (cluster.nats[0].monitor("varz").await["out_msgs"].as_u64() > Some(5000)).then_some(())
    })
    .await;
    assert!((1..cluster.world.regions.len() * 16).contains(&most), "{most} subscriptions");

    bots.signal(Signal::SIGINT);
    let report = bots.json().await;
    assert_clean(&report, 2000);
    assert_eq!(report["disconnects"], 0);
    let shards = cluster.shards.iter().map(|shard| &shard.process);
    for process in shards.chain([&cluster.gateways[0].process]) {
        assert!(process.log().lines().count() < 100, "{}", process.log_path().display());
    }
}
