//! The cases of views and connections in which real NATS or real sockets play a part.
//! The simulator has all of them, with the timing under its control.

use pampa_client::{Client, ClientError, View};
use pampa_tests::{Cluster, Plan, eventually, walk, within};
use pampa_world::{Direction, Kind, Tile};

const ITEMS: usize = 500;

/// A cluster of one shard, and a tile on a subregion's west edge from which a heap of items can be
/// seen that cannot be seen one step to the west.
async fn beside_a_heap(nats_settings: &str) -> (Cluster, Tile) {
    let plan = Plan { shards: 1, nats_settings: nats_settings.into(), ..Plan::default() };
    let mut cluster = Cluster::start(plan).await;
    let (layout, geometry) = (cluster.world.layout.clone(), cluster.world.geometry());
    let column = |tile| geometry.subregion_cell(tile).column;
    let is_edge = |tile: Tile| column(tile.offset(-1, 0)) != column(tile);
    let edge =
        cluster.clearing(|it| is_edge(it) && layout.region_at(it.offset(30, 0)).is_some()).await;
    let heap @ Tile { plane, x, y } = edge.offset(30, 0);
    let region = layout.region_at(heap).unwrap();

    cluster.shards[0].process.stop().await;
    let insert = format!(
        "INSERT INTO items (id, definition, amount, region, plane, x, y)
         SELECT 1000000 + n, 12, 1, {region}, {plane}, {x}, {y} FROM generate_series(1, {ITEMS}) n"
    );
    cluster.postgres.as_ref().unwrap().sql(&insert).await;
    cluster.add_shard(&[]);
    cluster.settle().await;
    (cluster, edge)
}

fn heaped(view: &View) -> usize {
    view.entities().iter().filter(|(id, it)| it.kind == Kind::Item && id.0 > 1_000_000).count()
}

async fn sees(client: &mut Client, done: impl Fn(&View) -> bool) {
    within("a view", client.wait_until(done)).await.unwrap();
}

async fn pace(crossings: u64) {
    let (cluster, edge) = beside_a_heap("").await;
    let mut player = cluster.player("pacer", edge).await;
    let subscription_changes = async || {
        let counts = cluster.nats[0].monitor("subsz").await;
        counts["num_inserts"].as_u64().unwrap() + counts["num_removes"].as_u64().unwrap()
    };
    let there_and_back = async |player: &mut Client| {
        walk(player, Direction::West).await;
        sees(player, |view| heaped(view) == 0).await;
        walk(player, Direction::East).await;
        sees(player, |view| heaped(view) == ITEMS).await;
    };
    // The second round's steps come after the first's subscriptions have reached NATS.
    for _ in 0..2 {
        there_and_back(&mut player).await;
    }
    let (changes, bytes) = (subscription_changes().await, player.bytes_received());
    for _ in 0..crossings / 2 {
        there_and_back(&mut player).await;
    }
    assert_eq!(subscription_changes().await, changes);
    let bytes = (player.bytes_received() - bytes) / (crossings / 2);
    println!("{bytes} bytes each time that {ITEMS} items come back into view");
    assert!(bytes < 40 * ITEMS as u64, "each item is sent once a round: {bytes}");
}

/// For longer than an unwatched subregion is kept.
#[tokio::test]
async fn pacing_over_a_subregion_edge_changes_no_subscription() {
    pace(40).await;
}

#[tokio::test]
#[ignore = "long: scripts/soak"]
async fn soak_pacing_over_a_subregion_edge_for_a_minute() {
    pace(300).await;
}

#[tokio::test]
async fn a_snapshot_larger_than_the_payload_limit_of_nats_arrives() {
    let (cluster, edge) = beside_a_heap("max_payload: 1024").await;
    let mut player = cluster.player("finder", edge).await;
    sees(&mut player, |view| heaped(view) == ITEMS).await;
}

#[tokio::test]
async fn swapping_characters_a_hundred_times_leaves_no_copy_on_either_screen() {
    let plan = Plan { gateways: 2, ..Plan::default() }.with("PAMPA_MESSAGES_PER_SECOND", 10_000);
    let cluster = Cluster::start(plan).await;
    let border = cluster.border().await;
    let tokens =
        [cluster.enlist("west", border.from).await, cluster.enlist("east", border.to).await];
    let mut watcher = cluster.player_through(1, "watcher", border.from.offset(-1, -1)).await;
    let mut client = cluster.connect(0).await;
    for turn in 0..100 {
        within("a login", client.resume(&tokens[turn % 2])).await.unwrap();
        within("a logout", client.logout()).await.unwrap();
    }
    within("the last login", client.resume(&tokens[0])).await.unwrap();
    // Its step shows that the watcher has read past all the earlier logins.
    walk(&mut client, border.direction).await;
    let characters = |view: &View| {
        let all = view.entities().values().filter(|it| it.kind == Kind::Character);
        all.map(|it| (it.name.to_string(), it.tile)).collect::<Vec<_>>()
    };
    sees(&mut watcher, |view| characters(view) == [("west".into(), border.to)]).await;
    sees(&mut client, |view| characters(view).iter().map(|it| &it.0).eq(["watcher"])).await;
}

#[tokio::test]
async fn a_login_through_another_gateway_takes_the_character_and_the_loser_is_told_why() {
    let cluster = Cluster::start(Plan { gateways: 2, ..Plan::default() }).await;
    let border = cluster.border().await;
    let token = cluster.enlist("twin", border.from).await;
    let (mut old, mut new) = (cluster.connect(0).await, cluster.connect(1).await);
    within("the first login", old.resume(&token)).await.unwrap();
    within("the second login", new.resume(&token)).await.unwrap();
    let end = within("the loser's end", old.wait_until(|_| false)).await.unwrap_err();
    assert!(matches!(&end, ClientError::Closed(why) if why.code == "displaced"), "{end}");
    drop(old);

    walk(&mut new, border.direction).await;
    eventually("one character", async || {
        let all = cluster.inspect().await;
        (all.iter().filter(|it| it.kind == Kind::Character).count() == 1).then_some(())
    })
    .await;
    assert_eq!(new.view().tile(), Some(border.to));
}
