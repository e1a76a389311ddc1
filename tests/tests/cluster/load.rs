//! Many at once, and some too slow.

use std::time::Duration;

use futures::future::join_all;
use pampa_client::{Client, ClientError, Event};
use pampa_feed::{Bus, BusRequest, Subject};
use pampa_gateway::Password;
use pampa_proto::{
    client::{Ping, client_message::Message as Request, server_message::Message as Reply},
    rpc::Credentials,
};
use pampa_store::{Key, Name};
use pampa_tests::{Cluster, PATIENCE, Plan, Probe, Signal, credentials, eventually, frame, within};
use pampa_world::{Cell, Direction, Kind, Tile};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

const SECOND: Duration = Duration::from_secs(1);
/// A creature of the generated world that harms nobody.
const CHICKEN: u32 = 4;

pub fn raise_file_limit() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
}

/// The tiles of the start's plane that can be stood on.
fn land(cluster: &Cluster) -> impl Iterator<Item = Tile> {
    let world = &cluster.world;
    let cells = world.layout.regions().map(|region| world.layout.cell(region));
    let tiles = cells
        .filter(|cell| cell.plane == world.start.plane)
        .flat_map(|cell| world.geometry().tiles(cell));
    tiles.filter(|&tile| world.terrain(tile).is_land() && world.is_standable(tile))
}

async fn enlist(cluster: &Cluster, name: &str, tiles: impl Iterator<Item = Tile>) -> Vec<String> {
    let bots: Vec<_> =
        tiles.enumerate().map(|(index, tile)| (format!("{name}#{index}"), tile)).collect();
    let bots = cluster.store.create_bots(&cluster.world.layout, &bots).await.unwrap();
    bots.into_iter().map(|bot| bot.token).collect()
}

/// Makes characters evenly over the land, and returns their tokens.
pub async fn enlist_over_land(cluster: &Cluster, name: &str, count: usize) -> Vec<String> {
    enlist(cluster, name, land(cluster).step_by(land(cluster).count() / count).take(count)).await
}

/// Logs the characters in, and keeps each doing `play` until the set is dropped.
async fn keep_playing<F: Future<Output = Result<(), ClientError>> + Send + 'static>(
    cluster: &Cluster,
    tokens: Vec<String>,
    play: impl Fn(Client) -> F,
) -> JoinSet<Result<(), ClientError>> {
    let gateways = cluster.gateway_list();
    let entering = tokens.iter().map(|token| Client::resume_any(&gateways, token, PATIENCE));
    join_all(entering).await.into_iter().map(|client| play(client.unwrap())).collect()
}

async fn stand(mut client: Client) -> Result<(), ClientError> {
    loop {
        client.receive(drop).await?;
    }
}

/// Reads for a time, which is the pace of what the test is acting out.
async fn read_for(client: &mut Client, time: Duration) -> Result<(), ClientError> {
    timeout(time, client.wait_until(|_| false)).await.unwrap_or(Ok(()))
}

async fn login_storm(players: u64, logins: usize, over: Duration, seconds: u32) {
    raise_file_limit();
    let cluster = Cluster::start(Plan::default()).await;
    let hash = Password::new("a long password").hash().await;
    let homes = land(&cluster).step_by(land(&cluster).count() / logins).take(logins);
    for (index, home) in homes.enumerate() {
        let name = Name::new(&format!("Early {index}")).unwrap();
        cluster
            .store
            .register(&cluster.world.layout, &name, Key::PasswordHash(&hash), home)
            .await
            .unwrap();
    }
    let mut bots = cluster.bots(&format!("--count {players} --seconds {seconds}"));
    bots.wait_for("the bots are walking").await;

    let began = Instant::now();
    let log_in = async |index: usize| {
        sleep(over * index as u32 / logins as u32).await;
        let mut probe = Probe::greeted(2 + (index % 250) as u8, cluster.gateways[0].tcp).await;
        let login = credentials(&format!("Early {index}"), "a long password");
        probe.write(&frame(Request::Login(login))).await;
        let mut places = Vec::new();
        loop {
            match within("a place or an answer", probe.next()).await.unwrap() {
                Reply::Waiting(waiting) if waiting.place > 0 => places.push(waiting.place),
                Reply::LoginFailed(why) | Reply::Closed(why) => panic!("{why:?}"),
                Reply::View(_) => return places,
                _ => {}
            }
        }
    };
    let places = join_all((0..logins).map(log_in)).await;
    let took = began.elapsed();
    assert!(places.iter().all(|told| told.is_sorted_by(|earlier, later| earlier >= later)));
    let furthest = places.iter().flatten().max().copied();
    assert!(furthest > Some(10), "nobody had to queue far: {furthest:?}");

    bots.wait_at_most(PATIENCE + SECOND * seconds).await;
    let report = bots.json().await;
    assert_eq!([&report["violations"], &report["disconnects"]], [0, 0], "{report:#}");
    let (latency, pause) = (&report["latency_ms"], &report["longest_pause_ms"]);
    println!(
        "{logins} logins in {took:.0?}, from place {furthest:?}; players: {latency} ms, longest pause {pause} ms"
    );
}

#[tokio::test]
async fn logins_with_passwords_queue_and_those_who_play_are_unhurt() {
    login_storm(20, 80, Duration::ZERO, 4).await;
}

#[tokio::test]
#[ignore = "takes two minutes"]
async fn three_thousand_log_in_with_passwords_while_two_hundred_play() {
    login_storm(200, 3000, SECOND * 10, 100).await;
}

#[tokio::test]
async fn a_player_who_comes_into_a_packed_view_is_not_dropped_for_the_burst() {
    raise_file_limit();
    let mut cluster = Cluster::start(Plan { shards: 0, ..Plan::default() }).await;
    let (layout, geometry) = (cluster.world.layout.clone(), cluster.world.geometry());
    let mut by_cell = std::collections::BTreeMap::<Cell, Vec<Tile>>::new();
    land(&cluster)
        .for_each(|tile| by_cell.entry(geometry.subregion_cell(tile)).or_default().push(tile));
    let view = |centre: Cell| {
        by_cell.iter().filter(move |(cell, _)| cell.touches(centre)).flat_map(|(_, tiles)| tiles)
    };
    let centre = by_cell.keys().copied().max_by_key(|&centre| view(centre).count()).unwrap();
    let mut tiles = view(centre).copied().filter(|&tile| geometry.subregion_cell(tile) != centre);

    let chicken = |(id, tile): (u64, Tile)| {
        let (kind, region) = (Kind::Creature as i32, layout.region_at(tile).unwrap());
        format!("({id}, {kind}, {CHICKEN}, {region}, {}, {}, {})", tile.plane, tile.x, tile.y)
    };
    let rows: Vec<_> = (1_000_000..).zip(tiles.by_ref().take(2100)).map(chicken).collect();
    let insert = "INSERT INTO entities (id, kind, definition, region, plane, x, y) VALUES";
    cluster.postgres.as_ref().unwrap().sql(&format!("{insert} {}", rows.join(","))).await;
    cluster.add_shard(&[]);
    cluster.settle().await;
    cluster.hold(30_000).await;
    let tokens = enlist(&cluster, "crowd", tiles.take(520)).await;
    let mut crowd = keep_playing(&cluster, tokens, stand).await;

    let mut ana = cluster.player("Ana", by_cell[&centre][0]).await;
    let sees_all = |view: &pampa_client::View| {
        let count = |kind| view.entities().values().filter(|entity| entity.kind == kind).count();
        count(Kind::Character) >= 500 && count(Kind::Creature) >= 2000
    };
    within("the whole view", ana.wait_until(sees_all)).await.unwrap();
    cluster.hold(0).await;
    let moves = |event: &Event| matches!(event, Event::Moved { .. }).then_some(());
    within("the creatures to move", ana.wait_for(moves)).await.unwrap();
    let turn = ana.turn(Direction::East).await.unwrap();
    assert_eq!(within("an answer", ana.answer(turn)).await.unwrap(), Ok(()));
    assert!(crowd.try_join_next().is_none(), "one of the crowd was dropped");
}

#[tokio::test]
async fn one_who_never_reads_is_dropped_and_a_slow_reader_gets_a_fresh_view() {
    let plan = Plan { shards: 1, sqlite: true, ..Plan::default() };
    let mut cluster = Cluster::start(plan.with("PAMPA_LOG", "info,pampa_gateway=debug")).await;
    let start = cluster.world.start;
    let mut probes = Vec::new();
    for token in enlist(&cluster, "reader", [start; 2].into_iter()).await {
        let mut probe = Probe::greeted(2, cluster.gateways[0].tcp).await;
        let entity = probe.resume(&token).await.unwrap().entity;
        probes.push((probe, entity));
    }
    let Ok([(mut deaf, deaf_id), (mut slow, _)]) = <[_; 2]>::try_from(probes) else {
        unreachable!()
    };
    let mut healthy = cluster.player("Ana", start).await;
    let tokens = enlist(&cluster, "talker", start.around(10).take(100)).await;
    let mut talkers = keep_playing(&cluster, tokens, async |mut client| {
        let speech = format!(r#"{{"type": "say", "text": "{}"}}"#, "🐔".repeat(200));
        loop {
            client.command(speech.clone()).await?;
            read_for(&mut client, SECOND / 2).await?;
            client.receive(drop).await?;
        }
    })
    .await;

    let slow_reader = async {
        let mut fresh_views = 0;
        while fresh_views < 2 {
            match slow.next().await.unwrap() {
                Reply::View(view) => fresh_views += u32::from(view.reset),
                Reply::Closed(why) => panic!("{why:?}"),
                // About a third of what the talkers send.
                Reply::Update(update) => sleep(SECOND * update.events.len() as u32 / 70).await,
                _ => {}
            }
        }
        while !matches!(slow.next().await.unwrap(), Reply::Update(u) if !u.entered.is_empty()) {}
    };
    let healthy_reader = async {
        healthy.receive(drop).await.unwrap();
        loop {
            match healthy.next_event().await.unwrap() {
                Event::Left { id, .. } if id.0 == deaf_id => return,
                Event::Subregion(_) => panic!("the healthy reader fell behind"),
                _ => {}
            }
        }
    };
    within("the two readers", async { tokio::join!(slow_reader, healthy_reader) }).await;
    cluster.gateways[0].process.wait_for("slow").await;
    deaf.closing().await;
    assert!(talkers.try_join_next().is_none(), "a talker was dropped");
    slow.write(&frame(Request::Ping(Ping::default()))).await;
    while !matches!(within("a pong", slow.next()).await.unwrap(), Reply::Pong(_)) {}
}

#[tokio::test]
async fn a_gateway_that_stops_reading_from_nats_costs_the_others_one_pause() {
    let plan = Plan { shards: 1, gateways: 2, ..Plan::default() };
    let mut cluster = Cluster::start(plan).await;
    let start = cluster.world.start;
    let far = land(&cluster).max_by_key(|tile| tile.distance(start)).unwrap();
    let mut walker = cluster.player("Ana", start).await;
    let mut watcher = cluster.player("Bo", start).await;
    let mut frozen = cluster.player_through(1, "Cy", start).await;
    let hermit = cluster.player_through(1, "Di", far).await;
    let walker_id = walker.view().player().unwrap().id;
    cluster.gateways[1].process.signal(Signal::SIGSTOP);

    // Stands in for a busy part of the world, which only the frozen gateway watches.
    let busy = Subject::Subregion(
        cluster.world.layout.subregion_at(hermit.view().tile().unwrap()).unwrap(),
    );
    let nats = &cluster.nats[0];
    let bus = Bus::nats(&nats.url(), &cluster.world.name, &Credentials::default()).await.unwrap();
    bus.join(cluster.directory().await.cluster, pampa_feed::Role::Shard);
    let (mut ways, mut longest) =
        ([Direction::East, Direction::West].into_iter().cycle(), Duration::ZERO);
    let mut turn_and_be_seen = async || {
        let (way, began) = (ways.next().unwrap(), Instant::now());
        walker.turn(way).await.unwrap();
        let faces = move |view: &pampa_client::View| {
            view.entities().get(&walker_id).is_some_and(|e| e.heading == way)
        };
        within("the turn to be seen", watcher.wait_until(faces)).await.unwrap();
        read_for(&mut walker, Duration::ZERO).await.unwrap();
        longest = longest.max(began.elapsed());
        faces
    };
    let cut_off = async || nats.monitor("varz").await["slow_consumers"].as_u64().unwrap();
    eventually("NATS to cut the gateway off", async || {
        bus.send((0..8).map(|_| BusRequest::Publish(busy, vec![0; 100_000].into())));
        _ = turn_and_be_seen().await;
        (cut_off().await > 0).then_some(())
    })
    .await;
    let faces = turn_and_be_seen().await;
    assert_eq!(cut_off().await, 1);
    println!("the longest pause was {longest:.0?}");

    cluster.gateways[1].process.signal(Signal::SIGCONT);
    within("the frozen gateway's view", frozen.wait_until(faces)).await.unwrap();
}

#[tokio::test]
#[ignore = "takes ten minutes"]
async fn memory_levels_off_under_walkers_logins_and_logouts() {
    let cluster = Cluster::start(Plan::default().with_small_pages()).await;
    let mut bots = cluster.bots("--count 80 --seconds 600");
    let mut visitors = JoinSet::new();
    for token in enlist_over_land(&cluster, "visitor", 50).await {
        let gateways = cluster.gateway_list();
        visitors.spawn(async move {
            for visit in 0_u64.. {
                let mut client = Client::resume_any(&gateways, &token, PATIENCE).await.unwrap();
                client.step(pampa_world::DIRECTIONS[visit as usize % 4]).await.unwrap();
                read_for(&mut client, SECOND).await.unwrap();
                // The others just hang up.
                if visit % 3 == 0 {
                    client.logout().await.unwrap();
                }
            }
        });
    }
    let processes = || {
        let shards = cluster.shards.iter().map(|shard| &shard.process);
        cluster.gateways.iter().map(|gateway| &gateway.process).chain(shards)
    };
    let mut minutes = Vec::new();
    for minute in 1..=10 {
        sleep(SECOND * 60).await;
        minutes.push(Vec::from_iter(processes().map(|process| process.resident() / 1000)));
        println!("minute {minute}: gateway and shards hold {:?} KB", minutes[minute - 1]);
    }
    assert!(visitors.try_join_next().is_none(), "a visitor has failed");
    assert_eq!(bots.json().await["disconnects"], 0);
    for (halfway, end) in minutes[4].iter().zip(&minutes[9]) {
        assert!(*end < halfway + halfway / 10, "{minutes:?}");
    }
}
