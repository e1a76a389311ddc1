//! The game's `ban` holds, however it races with logins.

use futures::future::join_all;
use pampa_client::ClientError;
use pampa_tests::{Cluster, Plan, eventually, within};
use pampa_world::Kind;
use serde_json::json;
use tokio::sync::Barrier;

const CHEATS: usize = 40;

#[tokio::test]
async fn forty_who_keep_logging_in_are_all_put_out() {
    let cluster = Cluster::start(Plan { shards: 1, gateways: 2, ..Plan::default() }).await;
    cluster.enlist("Gil", cluster.world.start).await;
    cluster.store.set_role("Gil", "staff").await.unwrap();
    let mut gil = cluster.player("Gil", cluster.world.start).await;
    let all_in = Barrier::new(CHEATS + 1);

    let cheats = join_all((0..CHEATS).map(|number| cheat(&cluster, number, &all_in)));
    let bans = async {
        all_in.wait().await;
        for number in 0..CHEATS {
            let ban = json!({"type": "ban", "name": format!("cheat{number}"), "minutes": 60});
            let ban = gil.command(ban.to_string()).await.unwrap();
            assert_eq!(gil.answer(ban).await.unwrap(), Ok(()));
        }
    };
    within("every cheat to be refused and cut off", async { tokio::join!(cheats, bans) }).await;
    eventually("Gil to be alone", async || {
        let records = cluster.inspect().await;
        (records.iter().filter(|it| it.kind == Kind::Character).count() == 1).then_some(())
    })
    .await;
}

/// Logs in at each gateway in turn until that is refused, and then holds on to the last login.
async fn cheat(cluster: &Cluster, number: usize, all_in: &Barrier) {
    let mut last = cluster.player(&format!("cheat{number}"), cluster.world.start).await;
    let token = last.view().player().unwrap().token.clone();
    all_in.wait().await;
    for round in number.. {
        // Half are out of the world between two logins, where no effect reaches them.
        if number.is_multiple_of(2) {
            _ = last.logout().await;
        }
        let mut next = cluster.connect(round % 2).await;
        match next.resume(&token).await {
            Err(ClientError::LoginFailed(failure)) if failure.code == "banned" => break,
            Ok(()) => last = next,
            Err(_) => {}
        }
    }
    _ = last.wait_until(|view| !view.is_in_world()).await;
}
