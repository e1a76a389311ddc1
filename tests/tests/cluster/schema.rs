//! A binary and a database of different releases.

use pampa_tests::{Postgres, Process, free_address, pampa, run};

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let postgres = Postgres::start().await;
    run(pampa().args(["migrate", "--database", &postgres.url()])).await;
    postgres.sql("UPDATE _sqlx_migrations SET version = 9000 WHERE version = 1").await;

    for words in ["migrate", "status", "shard", "gateway", "bots", ""] {
        let mut command = pampa();
        command.args(words.split_whitespace()).env("PAMPA_DATABASE", postgres.url());
        command.envs(["PAMPA_LISTEN", "PAMPA_HTTP"].map(|name| (name, "127.0.0.1:0")));
        command
            .envs(["PAMPA_NATS", "PAMPA_GATEWAY"].map(|name| (name, free_address().to_string())));
        let mut process = Process::spawn("pampa", &mut command);
        assert!(!process.wait().await.success(), "{words}");
        assert!(process.log().contains("has schema 9000"), "{words}");
    }
}
