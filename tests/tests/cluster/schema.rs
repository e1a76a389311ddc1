//! A binary and a database of different releases.

use pampa_tests::{Postgres, Process, pampa, run};

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let postgres = Postgres::start().await;
    run(pampa().args(["migrate", "--database", &postgres.url()])).await;
    postgres.sql("UPDATE _sqlx_migrations SET version = 9000 WHERE version = 1").await;

    for words in ["migrate", "status"] {
        let mut command = pampa();
        command.args(words.split(' ')).env("PAMPA_DATABASE", postgres.url());
        let mut process = Process::spawn("pampa", &mut command);
        assert!(!process.wait().await.success(), "{words}");
        assert!(process.log().contains("has schema 9000"), "{words}");
    }
}
