//! Each cluster has NATS subjects of its own, which are new whenever all its shards have gone.

use std::net::SocketAddr;

use pampa_client::{Client, Event, Gateways};
use pampa_store::Store;
use pampa_tests::{
    Cluster, PATIENCE, Plan, Process, Signal, assert_clean, free_address, run, sqlite_url, wander,
    within,
};
use serde_json::{Value, json};

fn one_shard() -> Plan {
    Plan { shards: 1, sqlite: true, ..Plan::default() }
}

#[tokio::test]
async fn staging_and_a_copy_of_the_database_neither_hear_nor_disturb_the_live_cluster() {
    let plan = one_shard().with("PAMPA_CLUSTER_SECRET", "one-secret-for-all-three");
    let cluster = Cluster::start(plan).await;
    let mut players = vec![enter(&cluster, &cluster.database, cluster.gateways[0].tcp).await];
    let before = cluster.directory().await;

    let [staging, copy] = ["staging.db", "copy.db"].map(|name| cluster.folder.path().join(name));
    run(cluster.pampa(&["backup"]).arg(&copy)).await;
    run(&mut cluster.pampa(&["world", "generate", "--database", &sqlite_url(&staging)])).await;
    let others = [staging, copy].map(|file| {
        let (database, tcp) = (sqlite_url(&file), free_address());
        let spawn = |args: &[&str]| {
            Process::spawn(args[0], cluster.pampa(args).env("PAMPA_DATABASE", &database))
        };
        let gateway = spawn(&["gateway", "--listen", &tcp.to_string(), "--http", "127.0.0.1:0"]);
        let processes = [gateway, spawn(&["shard"])];
        (database, tcp, processes)
    });
    for (database, tcp, _) in &others {
        players.push(enter(&cluster, database, *tcp).await);
    }

    // What one heard of the others' first round would come before its own second.
    let mut heard = vec![Vec::new(); 3];
    for round in ["first", "second"] {
        for (number, (player, heard)) in players.iter_mut().zip(&mut heard).enumerate() {
            for kind in ["say", "announce"] {
                let text = format!("{number} {round} {kind}");
                player.command(json!({"type": kind, "text": text}).to_string()).await.unwrap();
                while heard.last() != Some(&text) {
                    heard.push(within("speech", player.wait_for(speech)).await.unwrap());
                }
            }
        }
    }
    for (number, heard) in heard.iter().enumerate() {
        let is_own = |text: &String| text.starts_with(&number.to_string());
        assert!(heard.len() == 4 && heard.iter().all(is_own), "{heard:?}");
    }
    let report = cluster.bots("--count 8 --seconds 1 --scenario stroll --check").json().await;
    assert_clean(&report, 8);
    assert_eq!([&report["resyncs"], &report["disconnects"]], [0, 0], "{report:#}");
    let after = cluster.directory().await;
    assert!(after.shards.keys().eq(before.shards.keys()) && after.regions == before.regions);
    wander(&mut players[0]).await;
}

#[tokio::test]
async fn a_sole_shard_is_restarted_under_its_players() {
    let mut cluster = Cluster::start(one_shard()).await;
    let start = cluster.world.start;
    let (mut ana, mut bo) = (cluster.player("ana", start).await, cluster.player("bo", start).await);
    let mut bots = cluster.bots("--count 8 --seconds 600 --scenario stroll --check");
    bots.wait_for("the bots are walking").await;
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let subjects = cluster.directory().await.cluster;
        let shard = &mut cluster.shards.last_mut().unwrap().process;
        shard.signal(signal);
        shard.wait().await;
        cluster.add_shard(&[]);
        let (tile, id) = (wander(&mut bo).await, bo.view().player().unwrap().id);
        let seen =
            ana.wait_until(|view| view.entities().get(&id).is_some_and(|it| it.tile == tile));
        within("ana to see bo's step", seen).await.unwrap();
        assert_ne!(cluster.directory().await.cluster, subjects);
    }
    bots.signal(Signal::SIGINT);
    let report = bots.json().await;
    assert_clean(&report, 8);
    assert_eq!(report["disconnects"], 0, "{report:#}");
}

/// Each cluster has this member of staff on the same tile.
async fn enter(cluster: &Cluster, database: &str, gateway: SocketAddr) -> Client {
    let (store, world) = (Store::open(database).unwrap(), &cluster.world);
    let enlisted = store.create_bots(&world.layout, &[("Gil".into(), world.start)]).await.unwrap();
    store.set_role("Gil", "staff").await.unwrap();
    let gateways = Gateways::plain([gateway]);
    within("a login", Client::resume_any(&gateways, &enlisted[0].token, PATIENCE)).await.unwrap()
}

fn speech(event: &Event) -> Option<String> {
    let (Event::Game(payload) | Event::Passing { payload, .. }) = event else { return None };
    Some(serde_json::from_slice::<Value>(payload).ok()?["text"].as_str()?.into())
}
