//! An account has several characters, and plays one at a time.

use pampa_client::{Client, ClientError};
use pampa_tests::{Cluster, Plan, eventually, run, within};

const PASSWORD: &str = "correct horse";

fn name(client: &Client) -> &str {
    &client.view().player().unwrap().name
}

fn code<T: std::fmt::Debug>(result: Result<T, ClientError>) -> String {
    match result {
        Err(ClientError::LoginFailed(failure) | ClientError::Closed(failure)) => failure.code,
        other => panic!("{other:?}"),
    }
}

async fn closing(client: &mut Client) -> String {
    code(within("the connection to be closed", client.wait_until(|_| false)).await)
}

#[tokio::test]
async fn a_client_chooses_one_and_an_old_client_gets_the_one_played_last() {
    for sqlite in [false, true] {
        let plan = Plan { shards: 1, gateways: 2, sqlite, ..Plan::default() };
        let cluster = Cluster::start(plan.with("PAMPA_CHARACTERS", 2)).await;
        let (mut first, mut second) = (cluster.connect(0).await, cluster.connect(1).await);
        let mut other = cluster.connect(0).await;
        other.register("Bo", PASSWORD).await.unwrap();
        first.register("Ana", PASSWORD).await.unwrap();

        assert_eq!(code(second.characters("Ana", "wrong horse").await), "bad_credentials");
        let listed = second.characters("ana", PASSWORD).await.unwrap();
        assert_eq!((listed.names, listed.limit), (vec!["Ana".into()], 2));
        let token = listed.token;
        assert_eq!(code(second.play(&token, "Bo").await), "no_character");
        assert_eq!(code(second.create_character(&token, "BO").await), "name_taken");
        assert_eq!(code(second.create_character(&token, "a#1").await), "bad_name");
        second.create_character(&token, "Ñandú").await.unwrap();
        assert_eq!((name(&second), closing(&mut first).await), ("Ñandú", "displaced".into()));
        assert_eq!(code(cluster.connect(0).await.register("ñandú", PASSWORD).await), "name_taken");

        let mut old = cluster.connect(0).await;
        assert_eq!(code(old.create_character(&token, "Cy").await), "too_many_characters");
        old.login("Ana", PASSWORD).await.unwrap();
        assert_eq!(name(&old), "Ñandú");
        old.logout().await.unwrap();
        old.login("Ñandú", PASSWORD).await.unwrap();
        assert_eq!((name(&old), closing(&mut second).await), ("Ñandú", "displaced".into()));
        old.logout().await.unwrap();
        old.play(&token, "ana").await.unwrap();
        old.logout().await.unwrap();
        old.resume(&token).await.unwrap();
        assert_eq!(name(&old), "Ana");

        run(&mut cluster.pampa(&["account", "ban", "Ñandú"])).await;
        assert_eq!(closing(&mut old).await, "banned");
        assert_eq!(code(cluster.connect(1).await.play(&token, "Ñandú").await), "banned");
    }
}

#[tokio::test]
async fn of_two_logins_at_once_as_two_characters_one_stays() {
    let cluster = Cluster::start(Plan { shards: 1, gateways: 2, ..Plan::default() }).await;
    let mut client = cluster.connect(0).await;
    client.register("Ana", PASSWORD).await.unwrap();
    let token = client.view().player().unwrap().token.clone();
    cluster.connect(0).await.create_character(&token, "Bo").await.unwrap();

    for _ in 0..5 {
        let play = async |gateway, name| {
            let mut client = cluster.connect(gateway).await;
            let closed = match client.play(&token, name).await {
                Ok(()) => client.wait_until(|_| false).await,
                refused => refused,
            };
            (name, code(closed))
        };
        let (ana, bo) = (Box::pin(play(0, "Ana")), Box::pin(play(1, "Bo")));
        let ((loser, why), _winner) =
            within("one to go", futures::future::select(ana, bo)).await.factor_first();
        assert_eq!(why, "displaced");
        eventually("the other to be the one played last", async || {
            cluster.store.account("Ana").await.unwrap().filter(|it| it.played_last.name != loser)
        })
        .await;
    }
}
