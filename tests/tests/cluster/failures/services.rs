//! Gateways, NATS and the database going away.

use std::time::Duration;

use pampa_client::{Client, Event};
use pampa_tests::{PATIENCE, Plan, Signal, eventually, walk, within};
use pampa_world::Direction::{East, North, South, West};
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until};

use super::drill::{Drill, Probe, main_shard, player};

pub async fn gateway_lost(plan: Plan, signal: Signal) -> String {
    let cluster = Drill::cluster(Plan { shards: 3, ..plan }).await;
    let mut ana = player(&cluster, "ana", main_shard(&cluster).await, true).await;
    let mut drill = Drill::start(cluster).await;
    walk(&mut ana, East).await;
    let stood = ana.view().tile();

    drill.cluster.gateways[0].process.signal(signal);
    let lost = within("the connection to end", ana.wait_until(|_| false)).await.unwrap_err();
    assert!(lost.is_temporary(), "{lost}");
    ana.reconnect(PATIENCE).await.unwrap();
    assert_eq!(ana.gateway(), drill.cluster.gateways[1].tcp.to_string());
    assert_eq!(ana.view().tile(), stood);
    let status = drill.cluster.gateways[0].process.wait().await;
    assert_eq!(status.success(), signal == Signal::SIGTERM);

    let outcome = drill.finish().await;
    let (resumed, pause) = (outcome.total("disconnects"), outcome.most("longest_pause_ms"));
    assert!(resumed > 0);
    format!("{resumed} bots resumed by token, the slowest in {pause} ms")
}

pub async fn nats_restarted(plan: Plan) -> String {
    let mut drill = Drill::start(Drill::cluster(Plan { shards: 3, ..plan }).await).await;
    drill.cluster.nats[0].process.kill();
    // The length of the outage, in which every view goes stale.
    sleep(Duration::from_secs(2)).await;
    drill.cluster.nats[0].restart().await;
    views_come_true(drill).await
}

pub async fn nats_server_lost(plan: Plan) -> String {
    let cluster = Drill::cluster(Plan { nats_servers: 3, shards: 3, ..plan }).await;
    let mut drill = Drill::start(cluster).await;
    let mut clients = Vec::new();
    for server in &drill.cluster.nats {
        clients.push(server.monitor("varz").await["connections"].as_u64().unwrap());
    }
    let busiest = (0..3).max_by_key(|&server| clients[server]).unwrap();
    drill.cluster.nats[busiest].process.kill();
    views_come_true(drill).await
}

async fn views_come_true(mut drill: Drill) -> String {
    let outcome = drill.finish().await;
    outcome.assert_none(&["disconnects", "step_backs"]);
    format!("no disconnect; every view true after {} ms", outcome.most("settle_ms"))
}

pub async fn database_away(plan: Plan, outage: Duration) -> String {
    let cluster = Drill::cluster(Plan { shards: 3, ..plan }).await;
    let ana = player(&cluster, "ana", main_shard(&cluster).await, true).await;
    let mut bo = cluster.player_through(1, "bo", ana.view().tile().unwrap().offset(-2, 0)).await;
    walk(&mut bo, South).await;
    let mut drill = Drill::start(cluster).await;
    let before = drill.cluster.directory().await.shards;

    let probe = Probe::start(ana);
    drill.cluster.postgres.as_mut().unwrap().crash();
    sleep(outage).await;
    let (mut ana, pause) = probe.finish().await;
    walk(&mut ana, South).await;
    ana.command(json!({"type": "say", "text": "still here"}).to_string()).await.unwrap();
    let heard = |event: &Event| match event {
        Event::Passing { payload, .. } => str::from_utf8(payload).ok()?.find("still here"),
        _ => None,
    };
    within("speech", bo.wait_for(heard)).await.unwrap();
    let held = amount_held(&ana);
    let drop = drop_one(&mut ana).await;

    drill.cluster.postgres.as_mut().unwrap().restart().await;
    let answer = within("the drop's answer", ana.answer(drop)).await.unwrap();
    assert!(answer.is_ok() || answer == Err("unavailable".into()), "{answer:?}");
    assert_eq!(amount_stored(&drill, &ana).await, held - u32::from(answer.is_ok()));
    // Whatever takeovers there were to be have happened once each has beaten for a few seconds.
    let resumed = drill.cluster.directory().await.shards;
    let after = eventually("heartbeats", async || {
        let now = drill.cluster.directory().await.shards;
        let beaten = |(id, then): (_, &pampa_store::ShardEntry)| {
            now.get(id).is_none_or(|shard| shard.beat > then.beat + 12)
        };
        resumed.iter().all(beaten).then_some(now)
    });
    assert!(after.await.keys().eq(before.keys()), "a shard was taken for dead");

    drill.finish().await.assert_none(&["disconnects", "step_backs"]);
    let drop = answer.map_or_else(|why| format!("was refused as `{why}`"), |()| "waited".into());
    format!("walking and talk went on, longest pause {pause} ms; a drop {drop}; no takeover")
}

pub async fn everything_killed(plan: Plan) -> String {
    let cluster = Drill::cluster(Plan { shards: 3, ..plan }).await;
    let mut ana = player(&cluster, "ana", main_shard(&cluster).await, true).await;
    let mut bo = player(&cluster, "bo", main_shard(&cluster).await, false).await;
    let mut drill = Drill::start(cluster).await;

    // Ana treads on no tile twice, so the place that she comes back to tells its age.
    let mut left_at = Vec::new();
    let path = [West, South, South, East, East, North, North, North, West, West, West, South];
    let (start, id) = (Instant::now(), ana.view().player().unwrap().id);
    let first = ana.view().tile().unwrap();
    for (second, direction) in (1..).zip(path) {
        let tile = ana.view().tile().unwrap();
        sleep_until(start + Duration::from_secs(second)).await;
        walk(&mut ana, direction).await;
        left_at.push((tile, Instant::now()));
    }
    let postgres = drill.cluster.postgres.as_ref().unwrap();
    let moved =
        format!("SELECT 1 FROM entities WHERE id = {id} AND (x, y) <> ({}, {})", first.x, first.y);
    eventually("a save", async || (postgres.sql(&moved).await == "1").then_some(())).await;
    let (held, drop) = (amount_held(&bo), drop_one(&mut bo).await);
    assert_eq!(bo.answer(drop).await.unwrap(), Ok(()));

    let (cluster, killed) = (&mut drill.cluster, Instant::now());
    left_at.push((ana.view().tile().unwrap(), killed));
    cluster.shards.iter_mut().for_each(|shard| shard.process.signal(Signal::SIGKILL));
    cluster.gateways.iter_mut().for_each(|gateway| gateway.process.kill());
    cluster.nats[0].process.kill();
    cluster.postgres.as_mut().unwrap().crash();
    cluster.shards.clear();

    // In the worst order: each starts before what it needs.
    let ports: Vec<_> =
        cluster.gateways.iter().map(|gateway| (gateway.tcp, gateway.http)).collect();
    cluster.gateways.clear();
    ports.into_iter().for_each(|(tcp, http)| _ = cluster.add_gateway_at(tcp, http, &[]));
    (0..3).for_each(|_| _ = cluster.add_shard(&[]));
    cluster.nats[0].restart().await;
    cluster.postgres.as_mut().unwrap().restart().await;
    cluster.settle().await;

    ana.reconnect(PATIENCE).await.unwrap();
    bo.reconnect(PATIENCE).await.unwrap();
    assert_eq!((amount_held(&bo), amount_stored(&drill, &bo).await), (held - 1, held - 1));
    let back = ana.view().tile().unwrap();
    let nearest = left_at.iter().min_by_key(|(tile, _)| tile.distance(back)).unwrap();
    assert!(nearest.0.distance(back) <= 1, "{back}");

    drill.finish().await;
    let age = (killed - nearest.1).as_secs_f32();
    format!("every acknowledged item change was there; a walker's position was {age:.1} s old")
}

fn amount_held(client: &Client) -> u32 {
    client.view().player().unwrap().details.inventory.iter().map(|item| item.amount).sum()
}

async fn amount_stored(drill: &Drill, client: &Client) -> u32 {
    let items = eventually("the items", async || drill.cluster.store.all_items().await.ok()).await;
    let holder = client.view().player().map(|player| player.id);
    items.iter().filter(|item| item.holder == holder).map(|item| item.amount).sum()
}

async fn drop_one(client: &mut Client) -> u32 {
    let item = client.view().player().unwrap().details.inventory[0].id;
    client.command(json!({"type": "drop", "item": item, "amount": 1}).to_string()).await.unwrap()
}
