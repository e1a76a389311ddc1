//! The hosts' clocks need not agree.

use std::{process::Command, time::Duration};

use pampa_store::unix_time;
use pampa_tests::{Cluster, Plan, run, walk, within};
use pampa_world::DIRECTIONS;
use serde_json::json;
use tokio::time::sleep;

/// A little more than the game's own pause between two blows.
const REST: Duration = Duration::from_millis(900);

#[tokio::test]
async fn a_shard_half_a_minute_ahead_blocks_no_attack_after_a_handoff() {
    let mut cluster = Cluster::start(Plan { shards: 1, ..Plan::default() }).await;
    // `faketime` itself would stand between the test and the shard, and keep signals from it.
    let library = run(Command::new("faketime").args(["-m", "now", "printenv", "LD_PRELOAD"])).await;
    let ahead = [("LD_PRELOAD", library.trim()), ("FAKETIME", "+30"), ("DONT_FAKE_MONOTONIC", "1")];
    let now = unix_time();
    let shown = run(Command::new("date").arg("+%s").envs(ahead)).await;
    assert!(shown.trim().parse::<i64>().unwrap() >= now + 30, "the clock is not ahead");
    cluster.plan.env.extend(ahead.map(|(name, value)| (name.into(), value.into())));
    cluster.add_shard(&[]);
    cluster.settle().await;

    let border = cluster.border().await;
    let back = DIRECTIONS.into_iter().find(|&way| border.to.toward(way) == border.from).unwrap();
    let mut ana = cluster.player("ana", border.from).await;
    // One of the two crossings is from the shard that is ahead.
    for way in [None, Some(border.direction), Some(back)] {
        if let Some(way) = way {
            walk(&mut ana, way).await;
            sleep(REST).await;
        }
        let blow = ana.command(json!({"type": "attack"}).to_string()).await.unwrap();
        assert_eq!(within("an answer", ana.answer(blow)).await.unwrap(), Ok(()), "after {way:?}");
    }
}
