//! A database whose settings are not Pampa's, or that is behind a pooler.

use pampa_tests::{
    Cluster, PgBouncer, Plan, Signal, drop_one, eventually, fail, outcome, run, within,
};

use crate::distance::{KIT, assert_all_hold, cross_and_return, drop_and_take_back, id};

#[tokio::test]
async fn every_write_is_durable_and_read_committed_whatever_the_databases_defaults() {
    let mut cluster = without_processes().await;
    let postgres = cluster.postgres.take().unwrap();
    let watch_every_table = "
        CREATE SCHEMA watch;
        CREATE TABLE watch.writes (target TEXT, settings TEXT);
        CREATE FUNCTION watch.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO watch.writes VALUES (TG_TABLE_NAME, current_setting('synchronous_commit')
                || ', ' || current_setting('transaction_isolation'));
            RETURN NULL;
        END $$;
        DO $$ DECLARE target TEXT; BEGIN
            FOR target IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
                EXECUTE format('CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON %I
                                EXECUTE FUNCTION watch.note()', target);
            END LOOP;
        END $$;
        ALTER DATABASE postgres SET synchronous_commit = off;
        ALTER DATABASE postgres SET default_transaction_isolation = serializable;
        ALTER DATABASE postgres SET bytea_output = escape";
    postgres.sql(watch_every_table).await;
    start_processes(&mut cluster, postgres.url()).await;
    let border = cluster.border().await;
    let mut ana = cluster.newcomer("ana", border.from).await;
    drop_and_take_back(&mut ana).await;
    cross_and_return(&mut ana, border).await;
    let token = ana.view().player().unwrap().token.clone();
    ana.logout().await.unwrap();
    within("a login", ana.resume(&token)).await.unwrap();
    assert_all_hold(&cluster, &mut [ana], KIT).await;
    cluster.connect(0).await.register("Bo Peep", "a long password").await.unwrap();

    let written = postgres.sql("SELECT DISTINCT target, settings FROM watch.writes").await;
    assert!(written.lines().all(|line| line.ends_with("|on, read committed")), "{written}");
    for table in ["items", "entities", "accounts", "ownership", "heartbeats", "gateways"] {
        assert!(written.contains(table), "{table} is not in {written}");
    }
}

#[tokio::test]
async fn a_latin1_database_is_refused_by_the_name_of_the_setting() {
    let mut cluster = without_processes().await;
    let postgres = cluster.postgres.as_ref().unwrap();
    postgres.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0").await;
    cluster.database = postgres.url_of("latin");
    for command in [&["world", "generate"][..], &["shard", "--listen", "127.0.0.1:0"]] {
        let said = fail(&mut cluster.pampa(command)).await;
        assert!(said.contains("server_encoding is LATIN1"), "{said}");
    }
}

#[tokio::test]
async fn behind_pgbouncer_the_world_plays_and_a_frozen_shard_loses_its_locks() {
    let mut cluster = without_processes().await;
    let postgres = cluster.postgres.take().unwrap();
    let Some(pooler) = PgBouncer::start("trixie", &postgres).await else { return };
    postgres.create_database("empty").await;
    run(&mut cluster.pampa(&["world", "generate", "--database", &pooler.url_of("empty")])).await;
    start_processes(&mut cluster, pooler.url_of("postgres")).await;
    let border = cluster.border().await;
    let mut ana = cluster.newcomer("ana", border.from).await;
    drop_and_take_back(&mut ana).await;
    cross_and_return(&mut ana, border).await;

    // The shard freezes between a commit's round trips, with its lease locked.
    let locks =
        postgres.lock(&format!("SELECT FROM entities WHERE id = {} FOR UPDATE", id(&ana))).await;
    let drop = drop_one(&mut ana).await;
    locks.wait_for_waiter().await;
    cluster.shard_at(border.from).await.process.signal(Signal::SIGSTOP);
    locks.release().await;
    eventually("a failover", async || {
        let directory = cluster.directory().await;
        (directory.shards.len() == 1 && directory.is_served()).then_some(())
    })
    .await;
    let left = KIT - u32::from(outcome(&mut ana, drop).await.is_ok());
    cross_and_return(&mut ana, border).await;
    assert_all_hold(&cluster, &mut [ana], left).await;
}

#[tokio::test]
async fn behind_a_pgbouncer_that_is_too_old_the_error_says_so() {
    let mut cluster = without_processes().await;
    let anywhere = "127.0.0.1:0";
    let gateway = ["gateway", "--listen", anywhere, "--http", anywhere];
    for command in [&["shard", "--listen", anywhere][..], &gateway, &["status"], &["migrate"]] {
        // A new one each time, as no command may count on what an earlier one has left in it.
        let postgres = cluster.postgres.as_ref().unwrap();
        let Some(pooler) = PgBouncer::start("bookworm", postgres).await else { return };
        cluster.database = pooler.url_of("postgres");
        let said = fail(&mut cluster.pampa(command)).await;
        assert!(said.contains("use PgBouncer 1.21 or later"), "{said}");
    }
}

/// A stored world and NATS.
pub async fn without_processes() -> Cluster {
    Cluster::start(Plan { shards: 0, gateways: 0, ..Plan::default() }).await
}

/// Two shards and a gateway, which reach the database by `url`.
pub async fn start_processes(cluster: &mut Cluster, url: String) {
    cluster.database = url;
    (0..2).for_each(|_| _ = cluster.add_shard(&[]));
    cluster.add_gateway(&[]);
    cluster.settle().await;
}
