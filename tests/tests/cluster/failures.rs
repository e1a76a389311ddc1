//! The failure table of docs/operations.md. Each row checks its promises, and returns its times.

mod drill;
mod services;
mod shards;
mod soak;

use std::time::Duration;

use pampa_tests::{
    Plan,
    Signal::{SIGKILL, SIGTERM},
};

#[tokio::test]
async fn scaling_up_and_down_goes_unnoticed() {
    println!("{}", shards::scaling(Plan::default()).await);
}

#[tokio::test]
async fn a_killed_shards_players_are_back_where_they_stood() {
    println!("{}", shards::killed(Plan::default()).await);
}

#[tokio::test]
async fn a_frozen_shard_changes_nothing_and_rejoins() {
    println!("{}", shards::frozen(Plan::default()).await);
}

#[tokio::test]
async fn a_shard_that_is_cut_off_changes_nothing_and_rejoins() {
    println!("{}", shards::cut_off(Plan::default()).await);
}

#[tokio::test]
async fn a_killed_gateways_players_resume() {
    println!("{}", services::gateway_lost(Plan::default(), SIGKILL).await);
}

#[tokio::test]
async fn a_stopped_gateways_players_resume() {
    println!("{}", services::gateway_lost(Plan::default(), SIGTERM).await);
}

#[tokio::test]
async fn views_come_true_after_nats_restarts() {
    println!("{}", services::nats_restarted(Plan::default()).await);
}

#[tokio::test]
async fn views_come_true_after_one_nats_server_of_three_is_lost() {
    println!("{}", services::nats_server_lost(Plan::default()).await);
}

#[tokio::test]
async fn play_goes_on_while_the_database_is_away() {
    // Longer than it takes for a shard to be taken for dead, and for a query to time out.
    println!("{}", services::database_away(Plan::default(), Duration::from_secs(7)).await);
}

#[tokio::test]
async fn acknowledged_item_changes_outlast_everything_being_killed() {
    println!("{}", services::everything_killed(Plan::default()).await);
}

#[tokio::test]
#[ignore = "a benchmark: scripts/bench-failures"]
async fn failure_table() {
    let row = |event: &str, measured: String| println!("| {event} | {measured} |");
    println!("\n| Event | Measured |\n|---|---|");
    row("scale 2, 6, 3", shards::scaling(Plan::measured()).await);
    row("SIGKILL of a shard", shards::killed(Plan::measured()).await);
    row("a shard frozen, then back", shards::frozen(Plan::measured()).await);
    row("a shard cut off, then back", shards::cut_off(Plan::measured()).await);
    row("SIGKILL of a gateway", services::gateway_lost(Plan::measured(), SIGKILL).await);
    row("SIGTERM of a gateway", services::gateway_lost(Plan::measured(), SIGTERM).await);
    row("NATS restarted", services::nats_restarted(Plan::measured()).await);
    row("one NATS server of three lost", services::nats_server_lost(Plan::measured()).await);
    row(
        "PostgreSQL away for 30 s",
        services::database_away(Plan::measured(), Duration::from_secs(30)).await,
    );
    row("everything killed at once", services::everything_killed(Plan::measured()).await);
}
