//! The browser client in headless Chromium. The scripts of `tests/browser` play and assert.

use std::time::Duration;

use pampa_tests::{
    Cluster, GameFolder, PATIENCE, Plan, Process, Relay, browse, real_world, repository, run,
};

/// Four regions, which meet in the town.
fn small_world() -> Plan {
    Plan::default().with("PAMPA_WORLD_COLUMNS", 2).with("PAMPA_WORLD_ROWS", 2)
}

/// The content that ships.
fn content() -> Plan {
    let game = Some(repository().join("games/adventure/content"));
    Plan { game, sqlite: true, ..Plan::default() }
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
async fn an_argentum_world_is_drawn_in_its_clients_art() {
    let (world, Some(art)) = (real_world("ao-013").await, real_world("ao-013-art").await) else {
        return;
    };
    let plan = Plan { world, shards: 1, sqlite: true, ..Plan::default() };
    let cluster = Cluster::start(plan.with("PAMPA_WORLD_CLIENT", art.display())).await;
    finish(browse("art.py", cluster.gateways[0].http)).await;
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

#[tokio::test]
async fn a_phone_shops_casts_and_finishes_the_first_quest() {
    let cluster = Cluster::start(Plan { shards: 1, ..content() }).await;
    finish(browse("quest.py", cluster.gateways[0].http)).await;
}

#[tokio::test]
async fn two_players_trade_and_form_a_party() {
    let cluster = Cluster::start(Plan { shards: 1, ..content() }).await;
    finish(browse("together.py", cluster.gateways[0].http)).await;
}

#[tokio::test]
async fn a_published_map_and_script_show_without_a_reload() {
    const OBJECTS: &str = r#"<object type="start" x="20" y="15" width="1" height="1"/>"#;
    const COMMAND: &str = r#"on.command("fish", function(ctx, command)
        if command.text == "" then refuse("no_bait") end
        ctx:notify(`You fish with {command.text}`)
    end)"#;
    let game = GameFolder::new("valley").await;
    game.write("scripts/main.luau", "");
    game.write_field([40, 30], |_, _| false, OBJECTS);
    let cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..game.plan() }).await;
    let mut script = browse("publish.py", cluster.gateways[0].http);

    script.wait_for("publish a wall").await;
    game.write("scripts/main.luau", COMMAND);
    game.write_field([40, 30], |x, y| x == 22 && (12..19).contains(&y), OBJECTS);
    game.publish(&cluster, &["--skip-tests"]).succeed().await;
    finish(script).await;
}
