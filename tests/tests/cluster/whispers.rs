//! What a whisper's sender is told is true.

use pampa_client::{Client, Event};
use pampa_tests::{Cluster, Plan, within};
use serde_json::{Value, json};

#[tokio::test]
async fn in_a_database_outage_a_player_who_is_online_is_not_absent() {
    let mut cluster = Cluster::start(Plan { shards: 1, ..Plan::default() }).await;
    let start = cluster.world.start;
    let (mut ana, _bo) = (cluster.player("ana", start).await, cluster.player("bo", start).await);
    assert_eq!(whisper(&mut ana, "bo").await, "whispered");
    assert_eq!(whisper(&mut ana, "nobody").await, "absent");

    cluster.postgres.as_mut().unwrap().crash();
    cluster.shards[0].process.admin().await.wait_for_readiness("the database is away").await;
    assert_eq!(whisper(&mut ana, "bo").await, "unreachable");
}

/// The type of the event that comes of it.
async fn whisper(client: &mut Client, name: &str) -> Value {
    client
        .command(json!({"type": "whisper", "name": name, "text": "Hi"}).to_string())
        .await
        .unwrap();
    let told = client.wait_for(|event| match event {
        Event::Game(payload) => serde_json::from_slice::<Value>(payload).ok(),
        _ => None,
    });
    within("word of the whisper", told).await.unwrap()["type"].clone()
}
