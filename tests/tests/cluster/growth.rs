//! Maps that come and go while a cluster runs.

use pampa_client::Client;
use pampa_rules::{Direction, Kind, Tile};
use pampa_tests::{Cluster, GameFolder, Plan, Signal, eventually, fail, run};
use serde_json::{Value, json};

use crate::releases::{START, attempt, attempt_step, event, field, seen, thing, until};

const SIZE: [u32; 2] = [82, 86];
/// The last tile of the second map, and the first of the third.
const EDGE: Tile = Tile::new(0, 163, 20);
const BEYOND: Tile = Tile::new(0, 164, 20);
const SCRIPT: &str = "
    on.actor('counter', function(ctx) end)
    on.effect('count', function(ctx, _, from)
        local state = ctx:state()
        state.count = (state.count or 0) + 1
        ctx:send(from, 'counted', state.count)
    end)
    on.effect('counted', function(ctx, count) ctx:tell({ type = 'count', count = count }) end)
    on.command('count', function(ctx) ctx:send_to_actor('counter', 'count', nil) end)
    on.command('visit', function(ctx, command)
        local tile = map_tile(command.map, 5, 5)
        if command.copy then
            tile.plane = ctx:open_instance(tile.plane, ctx:tile(), 60)
        end
        ctx:teleport(tile)
    end)
    on.command('raise', function(ctx) ctx:set_tile(offset(ctx:tile(), 2, 2), { terrain = { wall = true } }) end)
    on.command('where', function(ctx) ctx:tell({ type = 'where', map = ctx:map_at(ctx:tile()) }) end)";

/// Each map is its name, its plane, its column of regions and its objects.
fn write_maps(game: &GameFolder, maps: &[(&str, u32, u32, &str)]) {
    let files = maps.iter().map(|&(name, plane, _, objects)| {
        game.write_field(SIZE, |_, _| false, objects);
        let property =
            format!(r#"<properties><property name="plane" value="{plane}"/></properties><tileset"#);
        (format!("maps/{name}.tmx"), game.read("maps/field.tmx").replace("<tileset", &property))
    });
    let files = Vec::from_iter(files);
    game.remove("maps");
    files.into_iter().for_each(|(path, text)| game.write(&path, text));
    let listed = maps.iter().map(|(name, _, column, _)| json!({"fileName": format!("{name}.tmx"), "x": column * SIZE[0], "y": 0}));
    game.write("maps/all.world", json!({"maps": Vec::from_iter(listed)}).to_string());
}

async fn ask(client: &mut Client, command: &str) -> Value {
    client.command(json!({"type": command}).to_string()).await.unwrap();
    event(client, command).await
}

async fn visit(client: &mut Client, map: &str, copy: bool) {
    let before = client.view().tile();
    attempt(client, json!({"type": "visit", "map": map, "copy": copy})).await.unwrap();
    until(client, map, |view| view.tile() != before).await;
    assert_eq!(ask(client, "where").await["map"], map);
}

const FIRST: [(&str, u32, u32, &str); 3] =
    [("town", 0, 0, START), ("farm", 0, 1, ""), ("crypt", 5, 0, "")];

async fn start(plan: Plan) -> (GameFolder, Cluster) {
    let game = field("").await;
    game.write("scripts/main.luau", SCRIPT);
    write_maps(&game, &FIRST);
    let cluster = Cluster::start(Plan { game: Some(game.path().into()), ..plan }).await;
    // The cave takes the plane that an import gives to the crypt.
    let elder = thing("npc", "elder", Tile::new(0, 4, 25));
    write_maps(&game, &[&FIRST[..], &[("moor", 0, 2, &elder), ("cave", 1, 0, "")]].concat());
    (game, cluster)
}

#[tokio::test]
async fn maps_are_added_and_taken_away_again_under_their_players() {
    for sqlite in [false, true] {
        let (game, mut cluster) = start(Plan { sqlite, ..Plan::default() }).await;
        let (mut ana, mut bo) =
            (cluster.player("Ana", EDGE).await, cluster.player("Bo", EDGE.offset(-9, 0)).await);
        visit(&mut bo, "crypt", true).await;
        assert_eq!(ask(&mut bo, "count").await["count"], 1);
        assert_eq!(attempt_step(&mut ana, Direction::East).await, Err("blocked".into()));

        game.publish(&cluster, &[]).succeed().await;
        until(&mut ana, "the elder, without a step", |view| {
            seen(view, Kind::Creature) == [BEYOND.offset(4, 5)]
        })
        .await;
        assert_eq!(attempt_step(&mut ana, Direction::East).await, Ok(()));
        assert_eq!(ask(&mut ana, "where").await["map"], "moor");
        assert_eq!(ask(&mut ana, "count").await["count"], 2);
        assert_eq!(attempt_step(&mut bo, Direction::East).await, Ok(()));
        assert_eq!(ask(&mut bo, "where").await["map"], "crypt");
        visit(&mut bo, "town", false).await;
        visit(&mut bo, "cave", true).await;

        let coin = ana.view().player().unwrap().details.inventory[0].id;
        attempt(&mut ana, json!({"type": "drop", "item": coin, "amount": 1})).await.unwrap();
        attempt(&mut ana, json!({"type": "raise"})).await.unwrap();
        let refusal = fail(&mut cluster.pampa(&["rollback"])).await;
        assert!(refusal.contains("in map moor, which is gone"), "{refusal}");
        run(&mut cluster.pampa(&["rollback", "--accept-loss"])).await;
        cluster.world = cluster.store.load_world().await.unwrap().unwrap().into();
        let mut cy = cluster.player("Cy", BEYOND.offset(80, 0)).await;
        for player in [&mut ana, &mut bo, &mut cy] {
            until(player, "the start", |view| {
                view.tile().unwrap().distance(Tile::new(0, 10, 10)) < 3
            })
            .await;
        }

        game.publish(&cluster, &[]).succeed().await;
        visit(&mut ana, "moor", false).await;
        assert_eq!(cluster.directory().await.regions.len(), 5, "the same regions are used again");
    }
}

#[tokio::test]
async fn a_new_map_waits_for_a_stalled_shard_and_outlasts_its_own() {
    let (game, mut cluster) = start(Plan { shards: 3, ..Plan::default() }).await;
    let mut ana = cluster.player("Ana", EDGE).await;
    let stalled = &mut cluster.shard_at(EDGE).await.process;
    let pid = stalled.pid();
    stalled.signal(Signal::SIGSTOP);
    let mut publishing = game.publish(&cluster, &[]);
    let directory = eventually("another shard to turn", async || {
        Some(cluster.directory().await)
            .filter(|it| it.shards.values().any(|it| it.report.release == 2))
    })
    .await;
    let is_waited_for = directory.shards.values().any(|it| it.report.release == 1);
    assert!(!is_waited_for || directory.regions[3..].iter().all(|it| !it.loaded));
    cluster
        .shards
        .iter_mut()
        .find(|it| it.process.pid() == pid)
        .unwrap()
        .process
        .signal(Signal::SIGCONT);
    publishing.succeed().await;

    visit(&mut ana, "moor", false).await;
    cluster.world = cluster.store.load_world().await.unwrap().unwrap().into();
    cluster.shard_at(BEYOND).await.process.signal(Signal::SIGKILL);
    eventually("a step", async || attempt_step(&mut ana, Direction::South).await.ok()).await;
    assert_eq!(ask(&mut ana, "where").await["map"], "moor");
}
