//! The world model on real processes. The game is `games/showcase`, whose own tests go into detail.

use std::{
    fs,
    sync::{Arc, Mutex},
    time::SystemTime,
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use base64::prelude::*;
use pampa_client::{Client, View};
use pampa_rules::{Direction::*, EntityId, Kind, Tile};
use pampa_showcase::{Command::*, *};
use pampa_tests::{Cluster, Plan, WebServer, build_folder, eventually, fail, walk, within};
use ring::hmac;
use serde_json::{Value, json};

const SECRET: &[u8] = b"twenty-four bytes or more";
/// The world's two regions meet between these.
const WEST: Tile = Tile::new(0, 81, 20);
const EAST: Tile = Tile::new(0, 82, 20);
const TREE: Tile = Tile::new(0, 82, 24);

/// Two shards and two gateways, on a world with a rat, a hermit and a tree.
pub async fn start(plan: Plan) -> Cluster {
    let mut source = pampa_world::Source::new(pampa_world::World::flat(Default::default(), 2, 1));
    let named = |name| pampa_world::Definition::from_iter([("name", name)]);
    let definitions = &mut source.world.definitions;
    definitions.creatures.extend([
        (1, named("Rat")),
        (HERMIT, named("Hermit")),
        (DOG, named("Dog")),
    ]);
    let objects = [(GOLD, "Gold"), (SWORD, "Sword"), (WOOD, "Wood"), (CORPSE, "Corpse")];
    definitions.objects.extend(objects.map(|(number, name)| (number, named(name))));
    source.world.set_terrain(TREE, pampa_world::Terrain::WALL);
    for (definition, x) in [(1, 84), (HERMIT, 85)] {
        let tile = Tile::new(0, x, 15);
        source.placements.push(pampa_world::Placement {
            kind: Kind::Creature,
            definition,
            amount: 0,
            tile,
        });
    }
    let binary = Some(build_folder().join("examples/showcase"));
    let mut cluster =
        Cluster::start(Plan { binary, source: Some(source), gateways: 2, ..plan }).await;
    let west = cluster.shard_at(WEST).await.address;
    assert_ne!(west, cluster.shard_at(EAST).await.address);
    cluster
}

/// Ana and Bo face each other across the border, through different gateways.
async fn neighbours(cluster: &Cluster) -> (Client, Client) {
    let mut ana = cluster.player("Ana", WEST.toward(West)).await;
    let mut bo = cluster.player_through(1, "Bo", EAST.toward(East)).await;
    walk(&mut ana, East).await;
    walk(&mut bo, West).await;
    (ana, bo)
}

async fn replace_shard(cluster: &mut Cluster, tile: Tile) {
    cluster.shard_at(tile).await.process.kill();
    cluster.add_shard(&[]);
    cluster.settle().await;
}

async fn attempt(client: &mut Client, command: Command) -> Result<(), String> {
    let number = client.command(json!(command).to_string()).await.unwrap();
    within("an answer", client.answer(number)).await.unwrap()
}

/// A command that was on its way in a crash can be refused, and is then sent again.
async fn order(client: &mut Client, command: Command) {
    let answer = eventually("a shard", async || {
        Some(attempt(client, command.clone()).await).filter(|it| *it != Err("unavailable".into()))
    });
    assert_eq!(answer.await, Ok(()), "{command:?}");
}

async fn until(client: &mut Client, what: &str, condition: impl FnMut(&View) -> bool) {
    within(what, client.wait_until(condition)).await.unwrap();
}

async fn told(client: &mut Client, is_wanted: impl Fn(&Event) -> bool) -> Event {
    let wanted = client.wait_for(|event| match event {
        pampa_client::Event::Game(json) => serde_json::from_slice(json).ok().filter(&is_wanted),
        _ => None,
    });
    within("an event", wanted).await.unwrap()
}

async fn conjure(client: &mut Client, definition: u32, amount: u32) -> EntityId {
    order(client, Conjure { definition, amount }).await;
    until(client, "an item", |view| held(view, definition) >= amount).await;
    let inventory = &client.view().player().unwrap().details.inventory;
    EntityId(inventory.iter().rfind(|it| it.definition == definition).unwrap().id)
}

fn held(view: &View, definition: u32) -> u32 {
    let inventory = view.player().unwrap().details.inventory.iter();
    inventory.filter(|it| it.definition == definition).map(|it| it.amount).sum()
}

fn id(client: &Client) -> EntityId {
    client.view().player().unwrap().id
}

fn find(view: &View, kind: Kind, definition: u32) -> Option<EntityId> {
    let mut all = view.entities().iter();
    all.find(|(_, it)| (it.kind, it.definition) == (kind, definition)).map(|(&id, _)| id)
}

fn is_live(view: &View, tile: Tile) -> bool {
    view.entities().values().any(|it| it.tile == tile && it.live_tile.is_some())
}

#[tokio::test]
async fn pace_sight_and_a_pet_hold_over_a_border_and_through_a_crash() {
    let mut cluster = start(Plan::default()).await;
    let (mut ana, mut bo) = neighbours(&cluster).await;
    let (ana_id, bo_id) = (id(&ana), id(&bo));
    order(&mut ana, Ride(true)).await;
    order(&mut bo, Poison(ana_id)).await;
    until(&mut bo, "her pace", |it| it.entities().get(&ana_id).is_some_and(|it| it.step_ms == 300))
        .await;
    order(&mut bo, Knock(ana_id)).await;
    until(&mut ana, "the blow", |it| it.tile() == Some(Tile { x: 78, ..WEST })).await;
    order(&mut ana, Teleport(Tile { x: 83, ..WEST })).await;
    until(&mut ana, "the teleport", |it| it.tile().is_some_and(|it| it.x == 83)).await;
    order(&mut ana, Knock(bo_id)).await;
    until(&mut bo, "a blow over the border", |it| it.tile() == Some(Tile { x: 79, ..WEST })).await;

    order(&mut ana, Quest(true)).await;
    order(&mut ana, Invisible(true)).await;
    // This is committed, and so saves all of the above.
    order(&mut ana, Summon).await;
    until(&mut bo, "her to vanish", |it| !it.entities().contains_key(&ana_id)).await;
    replace_shard(&mut cluster, EAST).await;
    until(&mut ana, "the hermit", |it| find(it, Kind::Creature, HERMIT).is_some()).await;
    order(&mut ana, Say("boo".into())).await;
    order(&mut ana, Descend { party: "red".into(), to: WEST }).await;
    until(&mut ana, "the dog", |it| {
        it.instance().is_some() && find(it, Kind::Creature, DOG).is_some()
    })
    .await;
    until(&mut ana, "the cure", |it| it.player().unwrap().details.step_ms == 100).await;

    until(&mut bo, "the dog to go", |it| find(it, Kind::Creature, DOG).is_none()).await;
    let (mut entries, mut has_heard) = (0, false);
    let count = bo.receive(|event| match event {
        pampa_client::Event::Entered { id, .. } if id == ana_id => entries += 1,
        pampa_client::Event::Passing { entity, .. } => has_heard |= entity == ana_id,
        _ => {}
    });
    count.await.unwrap();
    assert_eq!((entries, has_heard, find(bo.view(), Kind::Creature, HERMIT)), (1, false, None));
}

#[tokio::test]
async fn instances_outlast_their_shards_and_close_behind_the_last_player() {
    let mut cluster = start(Plan::default()).await;
    let (mut ana, mut bo) = neighbours(&cluster).await;
    for (client, party) in [(&mut ana, "red"), (&mut bo, "blue")] {
        order(client, Descend { party: party.into(), to: Tile::new(0, 80, 15) }).await;
        until(client, "a rat", |it| {
            it.instance().is_some() && find(it, Kind::Creature, 1).is_some()
        })
        .await;
    }
    let copies = [&ana, &bo].map(|it| it.view().instance());
    assert_ne!(copies[0], copies[1]);
    let rat = find(ana.view(), Kind::Creature, 1).unwrap();
    order(&mut ana, Slay(rat)).await;
    until(&mut ana, "a corpse", |it| find(it, Kind::Item, CORPSE).is_some()).await;
    conjure(&mut ana, GOLD, 9).await;

    cluster.shards.iter_mut().for_each(|shard| shard.process.kill());
    cluster.add_shard(&[]);
    for client in [&mut ana, &mut bo] {
        walk(client, South).await;
    }
    assert_eq!([&ana, &bo].map(|it| it.view().instance()), copies);
    until(&mut bo, "his own rat", |it| find(it, Kind::Creature, 1).is_some()).await;
    assert_eq!(find(ana.view(), Kind::Creature, 1), None);

    let token = ana.view().player().unwrap().token.clone();
    ana.logout().await.unwrap();
    cluster.postgres.as_ref().unwrap().wait_until("(SELECT count(*) FROM instances) = 1").await;
    within("a login", ana.resume(&token)).await.unwrap();
    assert_eq!(
        (ana.view().instance(), ana.view().tile(), held(ana.view(), GOLD)),
        (None, Some(WEST), 9)
    );
}

#[tokio::test]
async fn tiles_containers_and_item_data_outlast_a_crash() {
    let mut cluster = start(Plan::default()).await;
    let (mut ana, mut bo) = neighbours(&cluster).await;
    let mut cy = cluster.player("Cy", TREE.toward(West)).await;
    assert_eq!(attempt(&mut cy, Withdraw).await, Err("empty".into()));
    cy.turn(East).await.unwrap();
    order(&mut cy, Chop).await;
    walk(&mut bo, East).await;
    order(&mut ana, RaiseWall).await;
    let sword = conjure(&mut cy, SWORD, 1).await;
    order(&mut cy, Swing).await;
    order(&mut cy, Deposit(sword)).await;
    order(&mut cy, Fill { chest: "old".into() }).await;
    let loot = || Loot { chest: "old".into() };
    let (first, second) = tokio::join!(attempt(&mut ana, loot()), attempt(&mut bo, loot()));
    assert_ne!(first.is_ok(), second.is_ok(), "{first:?}, {second:?}");
    let rat = find(ana.view(), Kind::Creature, 1).unwrap();
    order(&mut ana, Slay(rat)).await;
    until(&mut ana, "a corpse", |it| find(it, Kind::Item, CORPSE).is_some()).await;

    replace_shard(&mut cluster, EAST).await;
    let mut dee = cluster.player("Dee", Tile { y: 22, ..WEST }).await;
    assert!(is_live(dee.view(), EAST) && is_live(dee.view(), TREE));
    let step = ana.step(East).await.unwrap();
    assert_eq!(ana.answer(step).await.unwrap(), Err("blocked".into()));
    walk(&mut cy, East).await;
    order(&mut cy, Withdraw).await;
    until(&mut cy, "the sword", |it| held(it, SWORD) == 1).await;
    let inventory = &cy.view().player().unwrap().details.inventory;
    assert!(inventory.iter().any(|it| it.id == sword.0 && it.state == "1"), "{inventory:?}");
    let stored = cluster.store.all_items().await.unwrap();
    assert_eq!(
        stored.iter().filter(|it| it.definition == GOLD).map(|it| it.amount).sum::<u32>(),
        100
    );
    until(&mut dee, "the decay", |it| find(it, Kind::Item, CORPSE).is_none()).await;
}

#[tokio::test]
async fn chat_and_the_list_of_friends_need_no_database() {
    let mut cluster = start(Plan::default()).await;
    let (mut ana, mut bo) = neighbours(&cluster).await;
    order(&mut ana, FoundGuild("Owls".into())).await;
    order(&mut bo, JoinGuild("Owls".into())).await;
    for client in [&mut ana, &mut bo] {
        told(client, |it| matches!(it, Event::Joined(_))).await;
    }

    cluster.postgres.as_mut().unwrap().crash();
    cluster.shards[0].process.admin().await.wait_for_readiness("the database is away").await;
    // Neither a wildcard nor a space may reach a subject.
    for client in [&mut bo, &mut ana] {
        order(client, Join("* >".into())).await;
    }
    for channel in ["guild/Owls", "world", "party/* >"] {
        let line = Event::Chat { channel: channel.into(), name: "Ana".into(), text: "hi".into() };
        order(&mut ana, Chat { channel: channel.into(), text: "hi".into() }).await;
        told(&mut bo, |it| *it == line).await;
    }
    order(&mut ana, Friends(vec!["BO".into(), "Cy".into()])).await;
    assert_eq!(
        told(&mut ana, |it| matches!(it, Event::Online(_))).await,
        Event::Online(vec!["Bo".into()])
    );
}

#[tokio::test]
async fn an_auction_pays_once_through_a_crash_and_its_webhook_is_signed_and_sent_again() {
    let requests: Arc<Mutex<Vec<(HeaderMap, String)>>> = Arc::default();
    let noted = requests.clone();
    let take = async move |headers, body| {
        let mut noted = noted.lock().unwrap();
        noted.push((headers, body));
        if noted.len() < 3 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::NO_CONTENT }
    };
    let studio = WebServer::start(Router::new().route("/pampa", post(take)), None);
    let plan = Plan::default().with("PAMPA_WEBHOOK_URL", format!("{}/pampa", studio.url));
    let mut cluster = start(
        plan.with("PAMPA_WEBHOOK_SECRET", format!("whsec_{}", BASE64_STANDARD.encode(SECRET))),
    )
    .await;
    let (mut ana, mut bo) = neighbours(&cluster).await;
    let cy = cluster.enlist("Cy", WEST).await;
    conjure(&mut bo, GOLD, 50).await;
    let wood = conjure(&mut ana, WOOD, 4).await;
    order(&mut ana, Mail { to: "cy".into(), text: "for you".into(), item: Some(wood) }).await;
    let lot = conjure(&mut ana, SWORD, 1).await;
    // Timers stand still, so that the bid is in time on a slow machine too.
    cluster.hold(30_000).await;
    order(&mut ana, Sell { item: lot, seconds: 2 }).await;
    order(&mut bo, Command::Bid { lot, gold: 30 }).await;

    cluster.shards.iter_mut().for_each(|shard| shard.process.kill());
    (0..2).for_each(|_| _ = cluster.add_shard(&[]));
    let Event::Mail(outcome) = told(&mut bo, |it| matches!(it, Event::Mail(_))).await else {
        unreachable!()
    };
    assert_eq!(outcome, "won");
    until(&mut ana, "the price", |it| held(it, GOLD) == 30).await;
    until(&mut bo, "the sword", |it| (held(it, SWORD), held(it, GOLD)) == (1, 20)).await;
    let mut late = cluster.connect(0).await;
    within("a login", late.resume(&cy)).await.unwrap();
    until(&mut late, "the parcel", |it| held(it, WOOD) == 4).await;

    let is_all_done = "NOT EXISTS (SELECT 1 FROM webhooks UNION SELECT 1 FROM letters)";
    cluster.postgres.as_ref().unwrap().wait_until(is_all_done).await;
    let amounts = cluster.amounts_stored().await;
    assert_eq!(amounts, [(id(&ana), 30), (id(&bo), 21), (id(&late), 4)].into());
    let requests = requests.lock().unwrap();
    assert_eq!(requests.len(), 3);
    for (headers, body) in &*requests {
        let [id, time, signature] = ["id", "timestamp", "signature"]
            .map(|it| headers[format!("webhook-{it}")].to_str().unwrap());
        let signature = BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap();
        let key = hmac::Key::new(hmac::HMAC_SHA256, SECRET);
        hmac::verify(&key, format!("{id}.{time}.{body}").as_bytes(), &signature).unwrap();
        assert!(
            SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() - time.parse::<u64>().unwrap()
                < 300
        );
        assert_eq!(id, requests[0].0["webhook-id"]);
        let body: Value = serde_json::from_str(body).unwrap();
        assert_eq!(
            (&body["type"], &body["data"]),
            (&json!("auction.sold"), &json!({"lot": lot, "gold": 30}))
        );
    }
}

#[tokio::test]
async fn a_shard_says_what_is_wrong_with_its_webhook_settings() {
    let cluster =
        Cluster::start(Plan { shards: 0, gateways: 0, sqlite: true, ..Plan::default() }).await;
    let file = cluster.folder.path().join("secret");
    fs::write(&file, format!("\u{feff}{}\r\n", BASE64_STANDARD.encode(SECRET))).unwrap();
    let file = format!("--webhook-secret-file={}", file.display());
    for (flags, cause) in [
        (&["--webhook-url=http://127.0.0.1:9/"][..], "needs --webhook-secret-file"),
        (&["--webhook-url=http://127.0.0.1:9/", "--webhook-secret=c2hvcnQ="], "24 bytes or more"),
        (&["--webhook-url=ftp://127.0.0.1/", &file], "must begin with https://"),
    ] {
        let error = fail(cluster.pampa(&["shard", "--listen=127.0.0.1:0"]).args(flags)).await;
        assert!(error.contains(cause), "{error}");
    }
}
