//! The example client in Python, run as its README says.

use pampa_client::Event;
use pampa_tests::{Cluster, Plan, Process, python_client, repository, within};

#[tokio::test]
async fn it_walks_and_greets() {
    let cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..Plan::default() }).await;
    let (start, generated) = (cluster.world.start, cluster.folder.path());
    let mut friend = cluster.player("Bo", start.offset(0, 5)).await;

    let python = python_client(generated).await;
    let port = cluster.gateways[0].tcp.port().to_string();
    let stroll = |words: &[&str]| {
        let mut command = python();
        command.arg(repository().join("clients/python/stroll.py")).args(["--port", &port]);
        command.env("PAMPA_PASSWORD", "correct horse");
        Process::spawn("stroll", command.args(words))
    };

    let mut stranger = stroll(&["Ana"]);
    assert!(!stranger.wait().await.success());
    assert!(stranger.log().starts_with("bad_credentials"), "{}", stranger.log());

    let output = stroll(&["Ana", "--register"]).succeed().await;
    // A villager may get in the way.
    let walked = 5 - output.matches("refused: occupied").count() as i32;
    let place = |prefix| output.lines().find_map(|line| line.strip_prefix(prefix)).expect(&output);
    let (x, y) = place("Ana is at ").split_once(", ").unwrap();
    assert_eq!(place("walked to "), format!("{}, {y}", x.parse::<i32>().unwrap() + walked));
    assert!(output.contains("greeted Bo"), "{output}");

    let heard = friend.wait_for(|event| match event {
        Event::Passing { payload, .. } => {
            String::from_utf8_lossy(payload).contains("¡Hola, Bo!").then_some(())
        }
        _ => None,
    });
    within("the greeting", heard).await.unwrap();
}
