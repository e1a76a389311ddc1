//! A process that cannot write its SQLite file says so, and recovers when it can.

use pampa_tests::{Solo, eventually, fail, get, pampa, sqlite_url, store_small_world, wander};
use rlimit::{INFINITY, Resource, prlimit};

#[tokio::test]
async fn a_full_disk_fails_the_health_checks_until_there_is_room() {
    let folder = tempfile::tempdir().unwrap();
    let database = sqlite_url(&folder.path().join("pampa.db"));
    store_small_world(&database).await;
    // A limit on the size of files fails writes as a full disk does, and needs no privilege.
    let mut solo = Solo::spawn(&database, &["env", "--ignore-signal=XFSZ"]);
    solo.process.wait_for("Ctrl-C").await;
    let (admin, pid) = (solo.process.admin().await, solo.process.pid() as i32);
    let leave_room = |bytes| prlimit(pid, Resource::FSIZE, Some((bytes, INFINITY)), None).unwrap();
    let door = format!("http://{}/health", solo.http);
    let door_says = async |code| get(&door, &[]).await.filter(|it| it.0 == code);
    let mut ana = solo.connect().await;
    ana.register("Ana", "a long password").await.unwrap();
    eventually("health", async || door_says(200).await).await;

    leave_room(0);
    eventually("the gateway to own up", async || door_says(503).await).await;
    assert_eq!(admin.wait_for_readiness("disk").await, 503);
    fail(pampa().args(["health", "--gateway", &solo.http.to_string()])).await;

    leave_room(INFINITY);
    eventually("health to return", async || door_says(200).await).await;
    assert_eq!(admin.wait_for_readiness("ok").await, 200);
    wander(&mut ana).await;
    solo.process.stop().await;
}
