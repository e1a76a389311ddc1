//! A database that is far away or slow, or that refuses a part of a commit.

use std::time::Duration;

use futures::future::join_all;
use pampa_client::Client;
use pampa_tests::{
    Border, Cluster, Plan, amount_held, drop_one, eventually, outcome, pick_up, within,
};
use pampa_world::{Direction, EntityId};

/// What the default kit has of all kinds together, on the generated world.
pub const KIT: u32 = 62;

#[tokio::test]
async fn newcomers_get_their_kit_once_at_20_ms_and_nothing_is_refused_or_lost_at_50() {
    let database_lag = Some(Duration::from_millis(20));
    let cluster = Cluster::start(Plan { database_lag, ..Plan::default() }).await;
    cluster.hold(30_000).await;
    let (leases, border) = (cluster.directory().await.shards, cluster.border().await);
    let mut spots = cluster.spots(border.from, 4);
    spots.retain(|tile| tile.distance(border.from) > 4);
    let mut players = cluster.newcomers("new", &spots[..120]).await;
    assert_all_hold(&cluster, &mut players, KIT).await;

    cluster.database_relay.as_ref().unwrap().set_lag(Duration::from_millis(50));
    let trade = async |player: &mut Client| {
        for _ in 0..3 {
            drop_and_take_back(player).await;
        }
        let drop = drop_one(player).await;
        assert_eq!(outcome(player, drop).await, Ok(()));
    };
    let travel = async {
        let mut walker = cluster.newcomer("walker", border.from).await;
        cross_and_return(&mut walker, border).await;
        cross_and_return(&mut walker, border).await;
        within("a logout", walker.logout()).await.unwrap();
    };
    tokio::join!(join_all(players.iter_mut().map(trade)), travel);
    assert_all_hold(&cluster, &mut players, KIT - 1).await;
    assert!(cluster.directory().await.shards.keys().eq(leases.keys()), "a lease has ended");
}

#[tokio::test]
async fn handoffs_logins_and_heartbeats_go_on_while_an_item_commit_waits_for_a_lock() {
    let cluster = Cluster::start(Plan::default()).await;
    let (postgres, border) = (cluster.postgres.as_ref().unwrap(), cluster.border().await);
    let mut walker = cluster.newcomer("walker", border.from).await;
    let mut trader = cluster.newcomer("trader", border.from.offset(-1, -1)).await;
    let mut absent = cluster.newcomer("absent", border.from.offset(-2, -2)).await;
    let token = absent.view().player().unwrap().token.clone();
    absent.logout().await.unwrap();

    let lock = format!("SELECT FROM items WHERE holder = {} FOR UPDATE", id(&trader));
    let locks = postgres.lock(&lock).await;
    let drop = drop_one(&mut trader).await;
    locks.wait_for_waiter().await;
    let before = cluster.directory().await.shards;
    cross_and_return(&mut walker, border).await;
    within("a login", absent.resume(&token)).await.unwrap();
    eventually("heartbeats", async || {
        let now = cluster.directory().await.shards;
        before.iter().all(|(id, then)| now[id].beat > then.beat + 3).then_some(())
    })
    .await;

    assert_eq!(cluster.amounts_stored().await[&id(&trader)], KIT);
    locks.release().await;
    assert_eq!(outcome(&mut trader, drop).await, Ok(()));
    assert_all_hold(&cluster, &mut [trader], KIT - 1).await;
}

#[tokio::test]
async fn a_commit_that_is_too_slow_as_a_whole_finishes_in_parts() {
    let (cluster, mut players) = eight_players().await;
    let postgres = cluster.postgres.as_ref().unwrap();
    // A sequence counts even in a transaction that is rolled back.
    let slow_for_many = "
        CREATE SEQUENCE stalls;
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM nextval('stalls'), pg_sleep(600) FROM added
            WHERE holder IS NULL HAVING COUNT(*) > 4;
            RETURN NULL;
        END $$;
        CREATE TRIGGER stall AFTER INSERT ON items REFERENCING NEW TABLE AS added
        FOR EACH STATEMENT EXECUTE FUNCTION stall()";
    postgres.sql(slow_for_many).await;
    assert_eq!(drop_together(&cluster, &mut players).await, vec![Ok(()); 8]);
    assert_eq!(postgres.sql("SELECT is_called FROM stalls").await, "t", "no commit was too slow");
    assert_all_hold(&cluster, &mut players, KIT - 1).await;
}

#[tokio::test]
async fn an_operation_that_the_database_rejects_fails_alone() {
    let (cluster, mut players) = eight_players().await;
    let leases = cluster.directory().await.shards;
    let check = format!("CHECK (holder <> {}) NOT VALID", id(&players[5]));
    cluster.postgres.as_ref().unwrap().sql(&format!("ALTER TABLE items ADD {check}")).await;

    let mut outcomes = drop_together(&cluster, &mut players).await;
    assert_eq!(outcomes.remove(5), Err("failed".into()));
    assert_eq!(outcomes, vec![Ok(()); 7]);
    assert_all_hold(&cluster, &mut [players.remove(5)], KIT).await;
    assert_all_hold(&cluster, &mut players, KIT - 1).await;
    assert!(cluster.directory().await.shards.keys().eq(leases.keys()), "the lease has ended");
}

async fn eight_players() -> (Cluster, Vec<Client>) {
    let cluster = Cluster::start(Plan { shards: 1, ..Plan::default() }).await;
    cluster.hold(30_000).await;
    let players = cluster.newcomers("player", &cluster.spots(cluster.world.start, 4)[..8]).await;
    (cluster, players)
}

/// The first player's drop waits for a lock, so that all the others' go in one commit.
async fn drop_together(cluster: &Cluster, players: &mut [Client]) -> Vec<Result<(), String>> {
    let lock = format!("SELECT FROM items WHERE holder = {} FOR UPDATE", id(&players[0]));
    let locks = cluster.postgres.as_ref().unwrap().lock(&lock).await;
    let mut drops = vec![drop_one(&mut players[0]).await];
    locks.wait_for_waiter().await;
    for player in &mut players[1..] {
        drops.push(drop_one(player).await);
    }
    // Once a later command has been through the same gateway, theirs have reached the shard.
    let mut later = cluster.connect(0).await;
    let token = cluster.enlist("later", cluster.world.start).await;
    within("a login", later.resume(&token)).await.unwrap();
    locks.release().await;
    join_all(players.iter_mut().zip(drops).map(|(player, drop)| outcome(player, drop))).await
}

pub fn id(client: &Client) -> EntityId {
    client.view().player().unwrap().id
}

pub async fn drop_and_take_back(player: &mut Client) {
    let drop = drop_one(player).await;
    assert_eq!(outcome(player, drop).await, Ok(()));
    let take = pick_up(player).await;
    assert_eq!(outcome(player, take).await, Ok(()));
}

/// Panics if either step is refused.
pub async fn cross_and_return(walker: &mut Client, border: Border) {
    let back: Direction = border.to.direction_to(border.from).unwrap();
    for (direction, tile) in [(border.direction, border.to), (back, border.from)] {
        let step = walker.step(direction).await.unwrap();
        assert_eq!(outcome(walker, step).await, Ok(()));
        within("the new place", walker.wait_until(|view| view.tile() == Some(tile))).await.unwrap();
    }
}

/// By the database, and by what each has been told.
pub async fn assert_all_hold(cluster: &Cluster, players: &mut [Client], amount: u32) {
    let stored = cluster.amounts_stored().await;
    for player in players {
        assert_eq!(stored.get(&id(player)), Some(&amount));
        while amount_held(player) != amount {
            within("a true inventory", player.next_event()).await.unwrap();
        }
    }
}
