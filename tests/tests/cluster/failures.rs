//! The failure table of docs/operations.md. Each row checks its promises, and returns its times.

mod drill;
mod services;
mod shards;
mod soak;

use std::time::Duration;

use pampa_tests::Signal::{SIGKILL, SIGTERM};

#[tokio::test]
async fn scaling_up_and_down_goes_unnoticed() {
    println!("{}", shards::scaling().await);
}

#[tokio::test]
async fn a_killed_shards_players_are_back_where_they_stood() {
    println!("{}", shards::killed().await);
}

#[tokio::test]
async fn a_frozen_shard_changes_nothing_and_rejoins() {
    println!("{}", shards::frozen().await);
}

#[tokio::test]
async fn a_shard_that_is_cut_off_changes_nothing_and_rejoins() {
    println!("{}", shards::cut_off().await);
}

#[tokio::test]
async fn a_killed_gateways_players_resume() {
    println!("{}", services::gateway_lost(SIGKILL).await);
}

#[tokio::test]
async fn a_stopped_gateways_players_resume() {
    println!("{}", services::gateway_lost(SIGTERM).await);
}

#[tokio::test]
async fn views_come_true_after_nats_restarts() {
    println!("{}", services::nats_restarted().await);
}

#[tokio::test]
async fn views_come_true_after_one_nats_server_of_three_is_lost() {
    println!("{}", services::nats_server_lost().await);
}

#[tokio::test]
async fn play_goes_on_while_the_database_is_away() {
    // Longer than it takes for a shard to be taken for dead, and for a query to time out.
    println!("{}", services::database_away(Duration::from_secs(7)).await);
}

#[tokio::test]
async fn acknowledged_item_changes_outlast_everything_being_killed() {
    println!("{}", services::everything_killed().await);
}

#[tokio::test]
#[ignore = "a benchmark: scripts/bench-failures"]
async fn failure_table() {
    let row = |event: &str, measured: String| println!("| {event} | {measured} |");
    println!("\n| Event | Measured |\n|---|---|");
    row("scale 2, 6, 3", shards::scaling().await);
    row("SIGKILL of a shard", shards::killed().await);
    row("a shard frozen, then back", shards::frozen().await);
    row("a shard cut off, then back", shards::cut_off().await);
    row("SIGKILL of a gateway", services::gateway_lost(SIGKILL).await);
    row("SIGTERM of a gateway", services::gateway_lost(SIGTERM).await);
    row("NATS restarted", services::nats_restarted().await);
    row("one NATS server of three lost", services::nats_server_lost().await);
    row("PostgreSQL away for 30 s", services::database_away(Duration::from_secs(30)).await);
    row("everything killed at once", services::everything_killed().await);
}
