//! A database that turns read-only, moves to another host, or loses commits.

use std::time::Duration;

use pampa_client::ClientError;
use pampa_store::Store;
use pampa_tests::{
    Cluster, FAILOVER, PATIENCE, Plan, Postgres, Relay, assert_clean, drop_one, eventually,
    free_address, outcome, within,
};
use tokio::time::sleep;

use crate::{
    database_setup::{start_processes, without_processes},
    distance::{KIT, assert_all_hold, cross_and_return, drop_and_take_back},
};

#[tokio::test]
async fn the_world_comes_back_by_itself_after_the_database_was_read_only() {
    let mut cluster = Cluster::start(Plan::default()).await;
    let (leases, border) = (cluster.directory().await.shards, cluster.border().await);
    let mut ana = cluster.newcomer("ana", border.from).await;
    let postgres = cluster.postgres.take().unwrap();

    let locks = postgres.lock("LOCK TABLE items IN EXCLUSIVE MODE").await;
    let drop = drop_one(&mut ana).await;
    locks.wait_for_waiter().await;
    // A session that begins from now on stays read-only for good, as one with an old primary does.
    postgres.sql("ALTER DATABASE postgres SET default_transaction_read_only = on").await;
    let end_sessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                        WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
                        ORDER BY application_name";
    postgres.sql(end_sessions).await;
    cluster.shard_at(border.from).await.process.wait_for("read-only transaction").await;
    // The length of the outage, which is more than a lease lasts.
    sleep(FAILOVER + Duration::from_secs(1)).await;
    assert_eq!(cluster.amounts_stored().await.into_values().max(), Some(KIT));
    postgres.sql("BEGIN READ WRITE; ALTER DATABASE postgres RESET ALL; COMMIT").await;
    cluster.store = Store::open(&postgres.url()).unwrap();

    assert_eq!(outcome(&mut ana, drop).await, Ok(()));
    cluster.settle().await;
    cross_and_return(&mut ana, border).await;
    assert_all_hold(&cluster, &mut [ana], KIT - 1).await;
    // The gateway's connections for logins ended while they were idle, and no player may notice.
    cluster.newcomer("bo", border.to).await;
    assert!(cluster.directory().await.shards.keys().eq(leases.keys()), "a lease has ended");
}

#[tokio::test]
async fn with_several_hosts_the_world_follows_a_failover_and_starts_over_if_commits_were_lost() {
    let mut cluster = without_processes().await;
    let mut first = cluster.postgres.take().unwrap();
    let mut second = Postgres::standby(first.address, free_address()).await;
    first.set("synchronous_standby_names", "*").await;
    // So far one host is dead, one is read-only, and only the last takes writes.
    let third = free_address();
    let url = Postgres::url_at(&[third, second.address, first.address]);
    cluster.store = Store::open(&url).unwrap();
    start_processes(&mut cluster, url).await;
    let (leases, border) = (cluster.directory().await.shards, cluster.border().await);
    let mut ana = cluster.newcomer("ana", border.from).await;
    drop_and_take_back(&mut ana).await;

    first.crash();
    second.promote().await;
    let link = Relay::to(second.address).await;
    let third = Postgres::standby(link.address, third).await;
    cluster.settle().await;
    cross_and_return(&mut ana, border).await;
    drop_and_take_back(&mut ana).await;
    assert!(cluster.directory().await.shards.keys().eq(leases.keys()), "a lease has ended");

    let written = second.sql("SELECT pg_current_wal_lsn()").await;
    third.wait_until(&format!("pg_last_wal_replay_lsn() >= '{written}'")).await;
    link.set_cut(true);
    let lost = drop_one(&mut ana).await;
    assert_eq!(outcome(&mut ana, lost).await, Ok(()));
    cross_and_return(&mut ana, border).await;
    second.crash();
    third.promote().await;

    let closed = within("the connection to end", ana.wait_until(|_| false)).await;
    assert!(
        matches!(&closed, Err(ClientError::Closed(why)) if why.code == "restarting"),
        "{closed:?}"
    );
    eventually("new leases", async || {
        let now = cluster.directory().await.shards;
        (now.len() == 2 && now.keys().all(|id| !leases.contains_key(id))).then_some(())
    })
    .await;
    cluster.settle().await;
    ana.reconnect(PATIENCE).await.unwrap();
    drop_and_take_back(&mut ana).await;
    assert_all_hold(&cluster, &mut [ana], KIT).await;
    // A bot that a creature has struck would take long to log out.
    cluster.hold(30_000).await;
    assert_clean(&cluster.bots("--count 30 --seconds 1 --check").json().await, 30);
}
