//! `pampa bots --check` can fail: a stream that was tampered with is caught.

use std::net::SocketAddr;

use bytes::{Buf, BytesMut};
use pampa_proto::client::{ServerMessage, Update, server_message::Message};
use pampa_tests::{Cluster, Plan, Process, Signal, free_address, walk, within};
use pampa_world::{DIRECTIONS, Kind};
use prost::Message as _;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy},
    net::{TcpListener, TcpStream},
    sync::mpsc,
};

#[tokio::test]
async fn a_dropped_repeated_or_reordered_step_is_caught() {
    let cluster = Cluster::start(Plan::default()).await;
    let faithful = watch_two_steps(&cluster, 1, &[0, 1]).await;
    assert_eq!((faithful.0, &faithful.1["violations"]), (true, &0.into()));

    for (seed, order) in (2..).zip([&[1][..], &[0, 0, 1], &[1, 0]]) {
        let (succeeded, report) = watch_two_steps(&cluster, seed, order).await;
        assert_eq!((succeeded, &report["violations"]), (false, &1.into()), "{order:?}");
    }
}

/// One bot stands and watches a player take two steps, which reach it in `order`.
async fn watch_two_steps(cluster: &Cluster, seed: u32, order: &'static [usize]) -> (bool, Value) {
    // With the creatures still, the only steps are the player's.
    cluster.hold(30_000).await;
    let address = free_address();
    let (seen, mut steps) = mpsc::channel(2);
    let listener = TcpListener::bind(address).await.unwrap();
    tokio::spawn(tamper(listener, cluster.gateways[0].tcp, order, seen));
    let settle = if order == [0, 1] { 60 } else { 1 };
    let flags = format!("--gateway {address} --seed {seed} --settle-seconds {settle}");
    let mut command = cluster.pampa(&["bots", "--scenario=idle", "--count=1", "--check", "--json"]);
    let mut bots = Process::spawn("bots", command.args(flags.split(' ')));
    bots.wait_for("the bots are walking").await;

    let all = cluster.inspect().await;
    let name = format!("#{seed}.");
    let bot = all.iter().find(|r| r.kind == Kind::Character && r.name.contains(&name)).unwrap();
    let is_free = |tile| {
        let vacant = !all.iter().any(|record| record.tile == tile);
        vacant && cluster.world.terrain(tile).is_land() && cluster.world.is_standable(tile)
    };
    let [east, south] = [DIRECTIONS[1], DIRECTIONS[2]];
    let mut starts = bot.tile.around(12);
    let start = starts.find(|&t| [t, t.offset(1, 0), t.offset(1, 1)].into_iter().all(is_free));
    let mut player = cluster.player(&format!("walker{seed}"), start.unwrap()).await;
    for direction in [east, south] {
        // A step in the same flush as the entry or the step before would be merged with it.
        within("the bot to be told", steps.recv()).await;
        walk(&mut player, direction).await;
    }
    within("the bot to be told", steps.recv()).await;

    bots.signal(Signal::SIGINT);
    let succeeded = bots.wait().await.success();
    player.logout().await.unwrap();
    (succeeded, serde_json::from_str(&bots.output()).unwrap())
}

/// Holds steps back until there are two, and says whenever it has seen a step or a player enter.
async fn tamper(
    listener: TcpListener,
    gateway: SocketAddr,
    order: &[usize],
    seen: mpsc::Sender<()>,
) {
    let (mut from_bot, mut to_bot) = listener.accept().await.unwrap().0.into_split();
    let (mut from_gateway, mut to_gateway) =
        TcpStream::connect(gateway).await.unwrap().into_split();
    tokio::spawn(async move { copy(&mut from_bot, &mut to_gateway).await });

    let (mut buffer, mut held) = (BytesMut::new(), Vec::new());
    while from_gateway.read_buf(&mut buffer).await.is_ok_and(|count| count > 0) {
        let mut rest = &buffer[..];
        while let Ok(mut message) = ServerMessage::decode_length_delimited(&mut rest) {
            buffer.advance(buffer.len() - rest.len());
            rest = &buffer[..];
            let mut messages = Vec::new();
            if let Some(Message::Update(update)) = &mut message.message {
                let stepped = !update.steps.is_empty();
                held.append(&mut update.steps);
                if stepped && held.len() == 2 {
                    let step = |&i: &usize| Update { steps: vec![held[i]], ..Update::default() };
                    messages.extend(order.iter().map(step).map(Message::Update));
                }
                if stepped || update.entered.iter().any(|e| e.name.starts_with("walker")) {
                    _ = seen.send(()).await;
                }
            }
            for message in message.message.into_iter().chain(messages) {
                let frame =
                    ServerMessage { message: Some(message) }.encode_length_delimited_to_vec();
                _ = to_bot.write_all(&frame).await;
            }
        }
    }
}
