//! Each limit of the gateway's, and the reason that it gives.

use std::{net::SocketAddr, time::Duration};

use pampa_proto::client::{
    Command, Hello, Ping, client_message::Message as Request, command::Action,
    server_message::Message as Reply,
};
use pampa_tests::{Cluster, Plan, Probe, eventually, frame, hello, socket_from, within};
use pampa_world::Direction;
use rlimit::Resource;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{Instant, sleep},
};

fn plan() -> Plan {
    Plan { shards: 1, sqlite: true, ..Plan::default() }
}

fn command(number: u32, action: Action) -> Vec<u8> {
    frame(Request::Command(Command { number, action: Some(action) }))
}

/// The connection if it is welcomed, and else the code of its refusal.
async fn knock(host: u8, gateway: SocketAddr, preface: &str) -> Result<Probe, Option<String>> {
    let mut probe = Probe::open(host, gateway, &[preface.as_bytes(), &hello()].concat()).await;
    match within("an answer", probe.next()).await {
        Some(Reply::Welcome(_)) => Ok(probe),
        Some(Reply::Closed(why)) => Err(Some(why.code)),
        _ => Err(None),
    }
}

async fn refusal(host: u8, gateway: SocketAddr, preface: &str) -> Option<String> {
    knock(host, gateway, preface).await.err().expect("a refusal")
}

#[tokio::test]
async fn what_breaks_a_limit_or_a_rule_is_closed_with_the_reason() {
    let cluster = Cluster::start(plan()).await;
    let gateway = cluster.gateways[0].tcp;
    let ping = frame(Request::Ping(Ping::default()));
    for (bytes, code) in [
        (vec![0xff, 0xff, 0xff, 0xff, 0x0f], "too_large"),
        (vec![0x81, 0x20], "too_large"),
        (vec![3, 0xff, 0xff, 0xff], "malformed"),
        (ping.clone(), "malformed"),
        (frame(Request::Hello(Hello { version: 99 })), "version"),
        ([hello(), ping.repeat(1000)].concat(), "flood"),
    ] {
        assert_eq!(Probe::open(2, gateway, &bytes).await.closing().await.unwrap(), code);
    }

    let token = cluster.enlist("Ana", cluster.world.start).await;
    let many =
        |count, action: Action| (1..=count).flat_map(|n| command(n, action.clone())).collect();
    for (bytes, code) in [
        (command(1, Action::Step(4)), "malformed"),
        (command(2, Action::Step(0)), "malformed"),
        (many(150, Action::Step(0)), "flood"),
        (many(10, Action::Game(vec![0; 4000].into())), "flood"),
    ] {
        let mut probe = Probe::greeted(2, gateway).await;
        probe.resume(&token).await.unwrap();
        probe.write(&bytes).await;
        assert_eq!(probe.closing().await.unwrap(), code);
    }
}

#[tokio::test]
async fn a_burst_of_steps_is_not_punished_and_walks_no_faster_than_the_rules_allow() {
    let cluster = Cluster::start(plan()).await;
    cluster.hold(30_000).await;
    let mut ana = cluster.player("Ana", cluster.world.start).await;
    let ways = [Direction::East, Direction::West];
    let (began, mut last) = (Instant::now(), 0);
    for way in ways.into_iter().cycle().take(20) {
        last = ana.step(way).await.unwrap();
    }
    for step in 1..=last {
        assert_eq!(within("a step", ana.answer(step)).await.unwrap(), Ok(()));
    }
    // Twenty steps, less the one that needs no wait and the two seconds of credit.
    let step = Duration::from_millis(ana.view().welcome().unwrap().step_ms.into());
    assert!(began.elapsed() >= step * 19 - Duration::from_secs(2), "{:?}", began.elapsed());
}

#[tokio::test]
async fn the_silent_and_the_dawdling_time_out() {
    let plan = plan().with("PAMPA_HANDSHAKE_SECONDS", 4).with("PAMPA_IDLE_SECONDS", 8);
    let cluster = Cluster::start(plan).await;
    let (tcp, http) = (cluster.gateways[0].tcp, cluster.gateways[0].http);
    let token = cluster.enlist("Ana", cluster.world.start).await;
    let mut idle = Probe::greeted(2, tcp).await;
    idle.resume(&token).await.unwrap();
    let mut silent = Probe::open(2, tcp, b"").await;
    let mut half_a_request = Probe::open(2, http, b"GET / HTTP/1.1\r\n").await;

    // Bytes that never make a message, and messages that never make a login.
    let keep_at = async |mut probe: Probe, bytes: Vec<u8>| loop {
        tokio::select! {
            reply = probe.next() => if let Reply::Closed(why) = reply.unwrap() {
                return why.code;
            },
            () = sleep(Duration::from_millis(300)) => { probe.write(&bytes).await; }
        }
    };
    let dribbler = keep_at(Probe::open(2, tcp, &[0xa0, 0x1f]).await, vec![0]);
    let pinger = keep_at(Probe::greeted(2, tcp).await, frame(Request::Ping(Ping::default())));
    let codes = within("the timeouts", async { tokio::join!(dribbler, pinger) }).await;
    assert_eq!([codes.0, codes.1], ["timeout"; 2]);
    assert_eq!(silent.closing().await.unwrap(), "timeout");
    assert_eq!(idle.closing().await.unwrap(), "timeout");
    assert_eq!(half_a_request.closing().await, None);
}

#[tokio::test]
async fn connections_are_counted_by_the_address_that_only_a_trusted_proxy_may_give() {
    let limits = [("PAMPA_CONNECTIONS_PER_ADDRESS", "2"), ("PAMPA_MAX_CONNECTIONS", "20")];
    let plan = limits.into_iter().fold(plan(), |plan, (name, value)| plan.with(name, value));
    let cluster = Cluster::start(plan.with("PAMPA_PROXY_FROM", "127.0.0.9")).await;
    let (tcp, http) = (cluster.gateways[0].tcp, cluster.gateways[0].http);
    let header = |client| format!("PROXY TCP6 {client} ::1 1 1\r\n");
    let mut held = Vec::new();
    for (host, preface) in [(2, String::new()), (9, header("2001:db8::1"))] {
        held.extend([
            knock(host, tcp, &preface).await.unwrap(),
            knock(host, tcp, &preface).await.unwrap(),
        ]);
        assert_eq!(refusal(host, tcp, &preface).await.unwrap(), "too_many_connections");
    }
    assert_eq!(refusal(9, tcp, &header("2001:db8::2")).await.unwrap(), "too_many_connections");
    held.push(knock(9, tcp, &header("2001:db8:0:1::1")).await.unwrap());

    assert_eq!(refusal(2, tcp, &header("2001:db8:0:2::1")).await.unwrap(), "too_many_connections");
    let untrusted = header("2001:db8:0:2::1").repeat(3);
    assert_eq!(refusal(3, tcp, &untrusted).await.unwrap(), "malformed");
    assert_eq!(refusal(9, tcp, "no header of any version").await, None);

    let (mut socket, mut answer) = (socket_from(9, http).await, String::new());
    let request = header("2001:db8::1") + "GET / HTTP/1.1\r\nHost: x\r\n\r\n";
    socket.write_all(request.as_bytes()).await.unwrap();
    socket.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 429"), "{answer}");

    held.remove(0);
    held.push(eventually("a place", async || knock(2, tcp, "").await.ok()).await);
    while held.len() < 20 {
        held.push(eventually("a place", async || knock(1, tcp, "").await.ok()).await);
    }
    assert_eq!(refusal(1, tcp, "").await.unwrap(), "full");
}

#[tokio::test]
async fn running_out_of_descriptors_is_logged_and_survived() {
    let mut cluster = Cluster::start(plan()).await;
    let mut ana = cluster.player("Ana", cluster.world.start).await;
    let (tcp, pid) = (cluster.gateways[0].tcp, cluster.gateways[0].process.pid());
    rlimit::prlimit(pid as i32, Resource::NOFILE, Some((80, 80)), None).unwrap();
    let mut crowd = Vec::new();
    for _ in 0..120 {
        crowd.push(Probe::open(1, tcp, &hello()).await);
    }
    cluster.gateways[0].process.wait_for("cannot accept connections").await;
    let turn = ana.turn(Direction::East).await.unwrap();
    assert_eq!(within("an answer", ana.answer(turn)).await.unwrap(), Ok(()));

    let mut last = crowd.pop().unwrap();
    drop(crowd);
    assert!(matches!(within("a welcome", last.next()).await, Some(Reply::Welcome(_))));
}
