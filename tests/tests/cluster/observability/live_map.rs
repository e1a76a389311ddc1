//! The live map in headless Chromium. `tests/browser/live_map.py` looks and asserts.

use pampa_tests::{Cluster, PATIENCE, Plan, Process, browse};

#[tokio::test]
async fn it_shows_a_rescale_a_character_and_a_failover() {
    // Nothing reads this player's connection, so it sends no pings.
    let mut cluster = Cluster::start(Plan::default().with("PAMPA_IDLE_SECONDS", 3600)).await;
    let _player = cluster.player("Ñandú <b>", cluster.world.start).await;
    let mut map = Process::spawn("map", &mut cluster.pampa(&["map"]));
    let mut script = browse("live_map.py", map.admin().await.0);

    script.wait_for("add two shards").await;
    cluster.add_shard(&[]);
    cluster.add_shard(&[]);
    script.wait_for("kill a shard").await;
    cluster.shards[0].process.kill();
    script.wait_for("stop the map").await;
    map.stop().await;
    assert!(script.wait_at_most(PATIENCE).await.success(), "{}", script.output());
}
