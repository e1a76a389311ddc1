//! The browser client in headless Chromium. The scripts of `tests/browser` play and assert.

use std::time::Duration;

use pampa_tests::{Cluster, PATIENCE, Plan, Process, Relay, browse, repository, run};

/// Four regions, which meet in the town.
fn small_world() -> Plan {
    Plan::default().with("PAMPA_WORLD_COLUMNS", 2).with("PAMPA_WORLD_ROWS", 2)
}

/// A script waits for many things, each with a patience of its own.
async fn finish(mut script: Process) {
    let status = script.wait_at_most(4 * PATIENCE).await;
    assert!(status.success(), "{}{}", script.output(), script.log());
}

#[tokio::test]
async fn two_players_meet_cross_a_border_and_fight_under_lag() {
    let cluster = Cluster::start(Plan { shards: 4, ..small_world() }).await;
    let slow = Relay::to_any(vec![cluster.gateways[0].http], Duration::from_millis(300)).await;
    finish(browse("play.py", slow.address)).await;
}

#[tokio::test]
async fn it_outlasts_its_gateways_and_its_shard() {
    let mut cluster = Cluster::start(Plan { shards: 1, gateways: 3, ..small_world() }).await;
    let gateways = cluster.gateways.iter().map(|gateway| gateway.http).collect();
    let balancer = Relay::to_any(gateways, Duration::ZERO).await;
    let mut script = browse("outages.py", balancer.address);

    script.wait_for("kill the gateway").await;
    cluster.gateways[0].process.kill();
    script.wait_for("stop the gateway").await;
    cluster.gateways[1].process.stop().await;
    script.wait_for("stop the shard").await;
    cluster.shards[0].process.stop().await;
    script.wait_for("start a shard").await;
    cluster.add_shard(&[]);
    finish(script).await;
}

#[tokio::test]
async fn a_phone_plays_in_spanish() {
    let cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..small_world() }).await;
    let mut script = browse("phone.py", cluster.gateways[0].http);
    script.wait_for("make Ñandú staff").await;
    run(&mut cluster.pampa(&["account", "role", "Ñandú", "staff"])).await;
    finish(script).await;
}

#[tokio::test]
async fn a_tiled_map_is_drawn_with_its_own_tiles() {
    let world = Some(repository().join("tests/browser/flips/flips.tmx"));
    let cluster = Cluster::start(Plan { world, shards: 1, sqlite: true, ..Plan::default() }).await;
    finish(browse("tiles.py", cluster.gateways[0].http)).await;
}

#[tokio::test]
async fn a_horse_a_poison_and_a_blow_show_no_step_back_at_a_border() {
    let cluster = crate::world_model::start(Plan::default()).await;
    let slow = Relay::to_any(vec![cluster.gateways[0].http], Duration::from_millis(150)).await;
    finish(browse("motion.py", slow.address)).await;
}

#[tokio::test]
async fn players_chat_write_bank_and_choose_characters_and_staff_change_the_world() {
    let cluster = Cluster::start(Plan { shards: 2, ..small_world() }).await;
    let mut script = browse("model.py", cluster.gateways[0].http);
    script.wait_for("make Gil staff").await;
    run(&mut cluster.pampa(&["account", "role", "Gil", "staff"])).await;
    finish(script).await;
}
