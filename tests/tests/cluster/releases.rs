//! Publishing into a running cluster, and going back.

use pampa_client::{Client, Event, View};
use pampa_rules::{Direction, Kind, Tile};
use pampa_tests::{
    Cluster, Collector, GameFolder, Plan, Signal, assert_clean, eventually, fail, get_response,
    outcome, run, within,
};
use serde_json::{Value, json};

/// The field's two regions meet between these.
const WEST: Tile = Tile::new(0, 81, 20);
const EAST: Tile = Tile::new(0, 82, 20);
const SIZE: [u32; 2] = [164, 60];
pub const START: &str = r#"<object id="1" type="start" x="10" y="10"><point/></object>"#;

/// Open land on two regions, with a command that says `word`.
pub async fn field(word: &str) -> GameFolder {
    let game = GameFolder::new("valley").await;
    game.write_field(SIZE, |_, _| false, START);
    ["scripts", "tests"].into_iter().for_each(|part| game.remove(part));
    set_word(&game, word);
    game
}

fn set_word(game: &GameFolder, word: &str) {
    game.write(
        "scripts/main.luau",
        format!("on.command('word', function(ctx)\n ctx:notify('{word}') end)\n"),
    );
}

pub fn thing(class: &str, name: &str, Tile { x, y, .. }: Tile) -> String {
    format!(r#"<object id="{x}{y}" type="{class}" name="{name}" x="{x}" y="{y}"><point/></object>"#)
}

pub async fn event(client: &mut Client, kind: &str) -> Value {
    let wanted = client.wait_for(|event| match event {
        Event::Game(json) => {
            serde_json::from_slice::<Value>(json).ok().filter(|it| it["type"] == kind)
        }
        _ => None,
    });
    within(kind, wanted).await.unwrap()
}

pub async fn attempt(client: &mut Client, command: Value) -> Result<(), String> {
    let number = client.command(command.to_string()).await.unwrap();
    outcome(client, number).await
}

async fn word(client: &mut Client) -> Value {
    client.command(json!({"type": "word"}).to_string()).await.unwrap();
    event(client, "notice").await["text"].take()
}

pub async fn until(client: &mut Client, what: &str, condition: impl FnMut(&View) -> bool) {
    within(what, client.wait_until(condition)).await.unwrap();
}

pub fn seen(view: &View, kind: Kind) -> Vec<Tile> {
    let mut tiles =
        Vec::from_iter(view.entities().values().filter(|it| it.kind == kind).map(|it| it.tile));
    tiles.sort();
    tiles
}

#[tokio::test]
async fn publish_returns_when_every_shard_runs_it_and_rollback_goes_back_step_by_step() {
    let game = field("one").await;
    let cluster = Cluster::start(game.plan()).await;
    let (mut ana, mut bo) = (cluster.player("Ana", WEST).await, cluster.player("Bo", EAST).await);
    for (number, text) in [(2, "two"), (3, "three")] {
        set_word(&game, text);
        let report = game.publish(&cluster, &[]).json().await;
        assert_eq!([&report["release"], &report["shards"]], [number, 2]);
        assert_eq!([word(&mut ana).await, word(&mut bo).await], [text, text]);
    }
    assert_eq!(game.publish(&cluster, &[]).json().await["is_new"], false);
    for text in ["two", "one"] {
        run(&mut cluster.pampa(&["rollback"])).await;
        assert_eq!([word(&mut ana).await, word(&mut bo).await], [text, text]);
    }
    assert!(fail(&mut cluster.pampa(&["rollback"])).await.contains("this is the first"));
    run(&mut cluster.pampa(&["rollback", "--to", "3"])).await;
    assert_eq!(word(&mut bo).await, "three");
}

#[tokio::test]
async fn what_is_broken_or_would_lose_something_is_refused_and_changes_nothing() {
    let game = field("one").await;
    let cluster = Cluster::start(Plan { sqlite: true, ..game.plan() }).await;
    let mut ana = cluster.player("Ana", WEST).await;
    let refused = async |words: &[&str], reason: &str| {
        let error = fail(&mut cluster.pampa(words)).await;
        assert!(error.contains(reason), "{error}");
    };
    let publish = ["publish", game.path().to_str().unwrap()];
    game.append("scripts/main.luau", "if then");
    refused(&publish, "scripts/main.luau:3: ").await;
    set_word(&game, "two");
    game.write("tests/a.luau", "test('sums', function()\n expect(1 + 1, 3) end)");
    refused(&publish, "tests/a.luau:2: expected 3, but found 2").await;
    game.remove("tests");
    game.replace("game.toml", "valley", "dale");
    refused(&publish, "Stop the server").await;
    game.replace("game.toml", "dale", "valley");
    assert_eq!((word(&mut ana).await, cluster.directory().await.release), (json!("one"), 1));

    game.write("definitions/more.toml", "[items.pearl]");
    game.append(
        "scripts/main.luau",
        "on.command('dive', function(ctx) ctx:give(item('pearl')) end)",
    );
    game.publish(&cluster, &[]).succeed().await;
    attempt(&mut ana, json!({"type": "dive"})).await.unwrap();
    refused(&["rollback"], "(pearl), whose definition is gone").await;
    game.append("game.toml", "state_version = 2\n");
    game.publish(&cluster, &[]).succeed().await;
    refused(&["rollback"], "state of version 2").await;
    assert_eq!(cluster.directory().await.release, 3);
}

#[tokio::test]
async fn shards_that_crash_stall_or_start_during_a_publish_end_on_the_same_release() {
    let game = field("0").await;
    let mut cluster = Cluster::start(Plan { shards: 3, ..game.plan() }).await;
    let (mut ana, mut bo) = (cluster.player("Ana", WEST).await, cluster.player("Bo", EAST).await);
    for round in 1..=2 {
        set_word(&game, &round.to_string());
        game.write_field(SIZE, |x, y| (x, y) == (round, 1), START);
        let victim = &mut cluster.shard_at(WEST).await.process;
        victim.signal(Signal::SIGSTOP);
        let pid = victim.pid();
        let mut publishing = game.publish(&cluster, &[]);
        cluster.add_shard(&[]);
        eventually("the release", async || {
            (cluster.directory().await.release > u64::from(round)).then_some(())
        })
        .await;
        let victim =
            &mut cluster.shards.iter_mut().find(|it| it.process.pid() == pid).unwrap().process;
        victim.signal(if round == 1 { Signal::SIGKILL } else { Signal::SIGCONT });
        publishing.succeed().await;
        eventually("one release everywhere", async || {
            let directory = cluster.directory().await;
            let is_done =
                directory.shards.values().all(|it| it.report.release == u64::from(round) + 1);
            (is_done && directory.is_served() && directory.shards.len() == 2 + round as usize)
                .then_some(())
        })
        .await;
        assert_eq!(
            [word(&mut ana).await, word(&mut bo).await],
            [json!(round.to_string()), json!(round.to_string())]
        );
    }
}

#[tokio::test]
async fn a_changed_map_goes_live_under_its_players() {
    for sqlite in [false, true] {
        let game = field("one").await;
        let (kept, gone, new) = (WEST.offset(-5, 6), EAST.offset(5, 6), EAST.offset(6, 7));
        let things = |place: Tile| {
            [
                START.into(),
                thing("npc", "elder", kept),
                thing("npc", "merchant", place),
                thing("item", "apple", place.offset(0, 1)),
            ]
            .concat()
        };
        game.write_field(SIZE, |_, _| false, &things(gone));
        let cluster = Cluster::start(Plan { sqlite, gateways: 2, ..game.plan() }).await;
        let (mut ana, mut bo) = (
            cluster.player("Ana", WEST).await,
            cluster.player_through(1, "Bo", EAST.offset(3, 0)).await,
        );
        until(&mut ana, "the kit", |view| !view.player().unwrap().details.inventory.is_empty())
            .await;
        let coin = ana.view().player().unwrap().details.inventory[0].id;
        attempt(&mut ana, json!({"type": "drop", "item": coin, "amount": 1})).await.unwrap();
        let manifest = async || {
            let response = get_response(
                &format!("http://{}/world/manifest.json", cluster.gateways[1].http),
                &[],
            )
            .await
            .unwrap();
            serde_json::from_reader::<_, Value>(flate2::read::GzDecoder::new(&response.body()[..]))
                .unwrap()
        };
        let before = manifest().await;

        let is_wall = |x, y| (75..=81).contains(&x) && (18..=22).contains(&y);
        game.write_field(SIZE, is_wall, &things(new));
        game.publish(&cluster, &[]).succeed().await;
        until(&mut ana, "a free tile", |view| view.tile() == Some(EAST)).await;
        assert_eq!(attempt_step(&mut ana, Direction::West).await, Err("blocked".into()));
        until(&mut bo, "the new things", |view| {
            seen(view, Kind::Creature) == [kept, new]
                && seen(view, Kind::Item) == [EAST, new.offset(0, 1)]
        })
        .await;
        until(&mut bo, "the new version", |view| {
            before["version"] != view.welcome().unwrap().world_version
        })
        .await;
        let after = manifest().await;
        assert_eq!(after["version"], bo.view().welcome().unwrap().world_version);
        assert_eq!(
            [0, 1].map(|at| before["regions"][at]["file"] == after["regions"][at]["file"]),
            [false, true]
        );

        run(&mut cluster.pampa(&["rollback"])).await;
        until(&mut bo, "the old things", |view| seen(view, Kind::Creature) == [kept, gone]).await;
        assert_eq!(attempt_step(&mut ana, Direction::West).await, Ok(()));
    }
}

pub async fn attempt_step(client: &mut Client, way: Direction) -> Result<(), String> {
    let number = client.step(way).await.unwrap();
    outcome(client, number).await
}

#[tokio::test]
async fn views_stay_true_while_scripts_and_whole_maps_change_under_bots() {
    let game = field("0").await;
    game.remove("maps");
    game.write("game.toml", "[generate]\nseed = 1\ncolumns = 2\nrows = 2\n");
    game.remove("definitions");
    let cluster = Cluster::start(Plan { shards: 3, ..game.plan() }).await;
    let mut bots = cluster.bots("--count 60 --seconds 600 --scenario border --check");
    eventually("the bots", async || {
        (cluster.directory().await.shards.values().map(|it| it.report.players).sum::<u32>() >= 60)
            .then_some(())
    })
    .await;
    for seed in 2..6 {
        set_word(&game, &seed.to_string());
        game.replace("game.toml", &format!("seed = {}", seed - 1), &format!("seed = {seed}"));
        game.publish(&cluster, &["--accept-loss"]).succeed().await;
    }
    bots.signal(Signal::SIGINT);
    let report = bots.json().await;
    assert_clean(&report, 60);
    assert_eq!(report["disconnects"], 0);
    let world = cluster.store.load_world().await.unwrap().unwrap();
    let walled_in =
        cluster.inspect().await.into_iter().filter(|it| world.terrain(it.tile).is_wall());
    assert_eq!(Vec::from_iter(walled_in), []);
}

#[tokio::test]
async fn an_error_reaches_the_log_the_trace_and_staff_alone() {
    let (game, collector) = (field("one").await, Collector::start());
    game.append("scripts/main.luau", "on.command('spin', function() while true do end end)");
    let mut cluster = Cluster::start(collector.attach(Plan { sqlite: true, ..game.plan() })).await;
    let (mut ana, mut gil) = (cluster.player("Ana", WEST).await, cluster.staff("Gil", EAST).await);
    let error = "scripts/main.luau:3: it runs for too long";
    // Gil is in the channel a moment after entering.
    let heard = eventually("the error", async || {
        assert_eq!(attempt(&mut ana, json!({"type": "spin"})).await, Err("failed".into()));
        tokio::time::timeout(std::time::Duration::from_secs(1), event(&mut gil, "script_error"))
            .await
            .ok()
    });
    assert!(heard.await["text"].as_str().unwrap().starts_with(error));
    cluster.shard_at(WEST).await.process.wait_for(error).await;
    collector
        .span("hook", |span| {
            span.get("exception.message").starts_with(error) && span.get("pampa.hook") == "command"
        })
        .await;

    ana.command(json!({"type": "spin"}).to_string()).await.unwrap();
    ana.command(json!({"type": "word"}).to_string()).await.unwrap();
    let next = ana.wait_for(|it| {
        if let Event::Game(json) = it { serde_json::from_slice::<Value>(json).ok() } else { None }
    });
    assert_eq!(within("an event", next).await.unwrap()["type"], "notice");
}

#[tokio::test]
async fn an_import_ends_the_release_and_a_stopped_world_takes_any_map() {
    let game = field("one").await;
    let mut cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..game.plan() }).await;
    cluster.player("Ana", WEST).await.logout().await.unwrap();
    cluster.shards[0].process.stop().await;
    game.write_field([300, 60], |_, _| false, START);
    assert_eq!(game.publish(&cluster, &[]).json().await["changes"]["characters"], 1);
    run(&mut cluster.pampa(&[
        "world",
        "generate",
        "--columns",
        "1",
        "--rows",
        "1",
        "--accept-loss",
    ]))
    .await;
    assert!(cluster.store.current("").await.unwrap().release.scripts.is_empty());
    run(&mut cluster.pampa(&["rollback", "--accept-loss"])).await;
    assert_eq!(cluster.store.load_world().await.unwrap().unwrap().regions.len(), 4);
}
