//! Traces, as a real OTLP receiver gets them from separate processes.

use pampa_client::Client;
use pampa_tests::{
    Cluster, Collector, Plan, Process, Signal, Span, assert_clean, eventually, free_address, run,
    walk,
};
use pampa_world::Direction;
use serde_json::{Value, json};

use super::MANUAL;

const PUBLISH: &str = "publish pampa.{world}.{cluster}.sub.{id}";
const PROCESS: &str = "process pampa.{world}.{cluster}.sub.{id}";
const PLAY: &str = "pampa.shard.Shard/Play";
const PEER: &str = "pampa.shard.Shard/Peer";

/// No plain command is sampled, so whatever arrives was kept on purpose.
async fn start(plan: Plan) -> (Collector, Cluster) {
    let collector = Collector::start();
    let cluster = Cluster::start(collector.attach(plan).with("OTEL_TRACES_SAMPLER_ARG", 0)).await;
    // Creatures' turns would be load, and load moves borders.
    cluster.hold(30_000).await;
    (collector, cluster)
}

async fn command(client: &mut Client, command: Value) -> u32 {
    let number = client.command(command.to_string()).await.unwrap();
    assert_eq!(client.answer(number).await.unwrap(), Ok(()));
    number
}

async fn root(collector: &Collector, name: &str, number: u32) -> Span {
    let root = collector.span(name, |it| it.get("pampa.command") == number.to_string()).await;
    assert_eq!(root.parent, "");
    root
}

fn assert_documented(collector: &Collector) {
    for span in collector.spans() {
        assert!(MANUAL.contains(&format!("`{}`", span.name)), "{} is not in the manual", span.name);
    }
}

#[tokio::test]
async fn a_border_step_is_one_trace_through_the_gateway_and_both_shards() {
    let (collector, mut cluster) = start(Plan::default()).await;
    let border = cluster.border().await;
    let gateway = cluster.gateways[0].process.pid();
    let source = cluster.shard_at(border.from).await.process.pid();
    let destination = cluster.shard_at(border.to).await.process.pid();
    let mut ana = cluster.player("Ana", border.from).await;
    // Snapshots that the login still waited for would share their messages with the step's.
    let view =
        cluster.world.layout.view(cluster.world.layout.subregion_at(border.from).unwrap()).count();
    let snapshots = || collector.spans().iter().filter(|it| it.name == "snapshot").count();
    eventually("the first view", async || (snapshots() == view).then_some(())).await;
    let number = ana.step(border.direction).await.unwrap();
    assert_eq!(ana.answer(number).await.unwrap(), Ok(()));

    let step = root(&collector, "step", number).await;
    assert_eq!((step.pid, step.get("service.name")), (gateway, "pampa-gateway"));
    let handoff = collector
        .chain(&step, &[("forward", gateway), ("apply", source), ("handoff", source)])
        .await;
    let arrive = collector.chain(&handoff, &[("arrive", destination)]).await;
    let commit = collector.chain(&arrive, &[("COMMIT", destination)]).await;
    let arrival = collector.chain(&arrive, &[(PUBLISH, destination)]).await;
    collector.chain(&arrival, &[(PROCESS, gateway)]).await;
    collector.chain(&handoff, &[(PUBLISH, source), (PROCESS, gateway)]).await;
    collector.chain(&step, &[("subscribe pampa.{world}.{cluster}.sub.{id}", gateway)]).await;
    collector.chain(&step, &[("write", gateway)]).await;
    // Asks for one region share a message, whose own span is under the first of their snapshots.
    let ask = [("snapshot", gateway), ("publish pampa.{world}.{cluster}.ask.{id}", gateway)];
    let answer = [
        ("process pampa.{world}.{cluster}.ask.{id}", destination),
        (PUBLISH, destination),
        (PROCESS, gateway),
    ];
    collector.chain(&step, &[&ask[..], &answer].concat()).await;
    collector.chain(&step, &[("unsubscribe pampa.{world}.{cluster}.sub.{id}", gateway)]).await;

    let at = cluster.world.layout.subregion_at(border.to).unwrap();
    let owner = cluster.directory().await.regions[at.region().0 as usize];
    for (span, key, value) in [
        (&step, "pampa.character", "Ana".to_owned()),
        (&step, "pampa.subregion", at.to_string()),
        (&handoff, "pampa.character", "Ana".into()),
        (&handoff, "pampa.outcome", "accepted".into()),
        (&handoff, "rpc.method", PEER.into()),
        (&arrive, "rpc.system.name", "grpc".into()),
        (&arrive, "pampa.region", at.region().to_string()),
        (&arrive, "pampa.shard", owner.holder.to_string()),
        (&arrive, "pampa.epoch", owner.epoch.to_string()),
        (&commit, "db.system.name", "postgresql".into()),
        (&arrival, "messaging.system", "nats".into()),
        (
            &arrival,
            "messaging.destination.name",
            format!(
                "pampa.{}.{:x}.sub.{at}",
                cluster.world.name,
                cluster.directory().await.cluster
            ),
        ),
    ] {
        assert_eq!(span.get(key), value, "{key} of {}", span.name);
    }
    for batch in [commit, arrival] {
        assert!(batch.links.contains(&arrive.id), "{batch:?}");
    }

    // These two contexts travel in gRPC metadata.
    let opening = collector.span(PLAY, |it| it.pid == source).await;
    collector.span(PLAY, |it| it.pid == gateway && it.id == opening.parent).await;
    let opening = collector.span(PEER, |it| it.pid == source && it.parent.is_empty()).await;
    collector.chain(&opening, &[(PEER, destination)]).await;
    assert_documented(&collector);
}

#[tokio::test]
async fn rare_things_are_kept_and_a_named_character_is_followed_but_no_secret_gets_out() {
    let plan = Plan { shards: 1, sqlite: true, ..Plan::default() }.with("PAMPA_LOG", "debug");
    let (collector, mut cluster) = start(plan).await;
    let (gateway, shard) = (cluster.gateways[0].process.pid(), cluster.shards[0].process.pid());
    let (password, wrong, chat) = ("sesame opens it", "typed in the wrong box", "meet me at dawn");
    let mut ana = cluster.connect(0).await;
    ana.login(wrong, wrong).await.unwrap_err();
    ana.register("Ñandú", password).await.unwrap();
    let token = ana.view().player().unwrap().token.clone();

    collector.span("login", |it| it.get("error.type") == "bad_credentials").await;
    let login = collector.span("login", |it| it.get("pampa.character") == "Ñandú").await;
    for child in ["queue", "verify", "snapshot", "write"] {
        collector.chain(&login, &[(child, gateway)]).await;
    }
    collector.chain(&login, &[("attach", gateway), ("apply", shard), ("COMMIT", shard)]).await;

    let plain = command(&mut ana, json!({"type": "say", "text": chat})).await;
    ana.wait_until(|view| view.player().is_some_and(|it| !it.details.inventory.is_empty()))
        .await
        .unwrap();
    let item = ana.view().player().unwrap().details.inventory[0].id;
    let dropped =
        root(&collector, "command", command(&mut ana, json!({"type": "drop", "item": item})).await)
            .await;
    let through = [("forward", gateway), ("apply", shard)];
    collector
        .chain(&dropped, &[&through[..], &[("transaction", shard), ("COMMIT", shard)]].concat())
        .await;
    let is_kept =
        |it: &Span| it.get("pampa.command") == plain.to_string() && it.get("pampa.slow").is_empty();
    assert!(!collector.spans().iter().any(is_kept));

    // The gateway counts her after half a second with no answer, and a quarter makes a command slow.
    let admin = cluster.gateways[0].process.admin().await;
    let unattached = "pampa_gateway_unattached_players";
    eventually("none to wait", async || (admin.metric(unattached).await == 0.0).then_some(()))
        .await;
    cluster.shards[0].process.signal(Signal::SIGSTOP);
    let late = ana.turn(Direction::West).await.unwrap();
    admin.wait_for_metric(unattached, 1.0).await;
    cluster.shards[0].process.signal(Signal::SIGCONT);
    let slow = root(&collector, "turn", late).await;
    cluster.gateways[0].process.wait_for(&format!("trace_id={}", slow.trace)).await;

    assert!(run(&mut cluster.pampa(&["trace", "ñandú"])).await.contains("Ñandú is traced"));
    eventually("the gateway to hear of it", async || {
        let turn = ana.turn(Direction::East).await.unwrap();
        ana.answer(turn).await.unwrap().unwrap();
        let is_followed =
            |it: &Span| it.name == "apply" && it.get("pampa.command").parse().ok() > Some(late);
        collector.spans().iter().any(is_followed).then_some(())
    })
    .await;
    let said =
        root(&collector, "command", command(&mut ana, json!({"type": "say", "text": chat})).await)
            .await;
    collector.chain(&said, &[&through[..], &[(PUBLISH, shard), (PROCESS, gateway)]].concat()).await;
    assert!(
        run(&mut cluster.pampa(&["trace", "Ñandú", "--minutes", "0"])).await.contains("Nobody")
    );

    ana.logout().await.unwrap();
    let logout = collector.span("logout", |it| it.get("pampa.character") == "Ñandú").await;
    collector.chain(&logout, &[("leave", gateway), ("apply", shard), ("COMMIT", shard)]).await;
    cluster.gateways[0].process.stop().await;
    cluster.shards[0].process.stop().await;
    let logs = cluster.gateways[0].process.log() + &cluster.shards[0].process.log();
    assert!(collector.has_seen("Ñandú") && collector.has_metric("pampa.gateway.command.duration"));
    for secret in [password, wrong, chat, &token] {
        assert!(!collector.has_seen(secret) && !logs.contains(secret), "{secret} got out");
    }
    assert_documented(&collector);
}

#[tokio::test]
async fn a_failover_a_region_move_and_a_resync_are_each_one_trace() {
    let (collector, mut cluster) = start(Plan::default().with("PAMPA_LOG_FORMAT", "json")).await;
    let (gateway, border) = (cluster.gateways[0].process.pid(), cluster.border().await);
    let survivor = cluster.shard_at(border.to).await.process.pid();
    let mut ana = cluster.player("Ana", border.from).await;
    collector.span("login", |_| true).await;
    cluster.shard_at(border.from).await.process.kill();

    let failover = collector.span("failover", |_| true).await;
    assert_eq!((failover.pid, &failover.parent[..]), (survivor, ""));
    collector.chain(&failover, &[("DELETE shards", survivor)]).await;
    collector.chain(&failover, &[("load regions", survivor), ("COMMIT", survivor)]).await;
    let reenter = collector.chain(&failover, &[("reenter", gateway)]).await;
    assert_eq!(reenter.get("pampa.character"), "Ana");
    collector
        .chain(&reenter, &[("attach", gateway), ("apply", survivor), ("COMMIT", survivor)])
        .await;

    let log = cluster.shard_at(border.to).await.process.log();
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let line = lines.find(|line| line["message"].as_str().unwrap().contains("for dead")).unwrap();
    assert_eq!(line["span"]["trace_id"], failover.trace);
    eventually("the line over OTLP", async || collector.has_log_in(&failover.trace).then_some(()))
        .await;

    cluster.nats[0].process.kill();
    walk(&mut ana, border.direction).await;
    cluster.nats[0].restart().await;
    let resync = collector.span("resync", |it| it.pid == gateway).await;
    assert_ne!(resync.get("pampa.subregion"), "");

    let new_owner = cluster.add_shard(&[]).process.pid();
    let load =
        collector.span("load regions", |it| it.pid == new_owner && !it.parent.is_empty()).await;
    let moved = collector.span("region move", |it| it.id == load.parent).await;
    assert_eq!(moved.pid, survivor);
    collector.chain(&moved, &[("COMMIT", survivor)]).await;
    collector.chain(&load, &[("COMMIT", new_owner)]).await;
    assert_documented(&collector);
}

#[tokio::test]
async fn play_goes_on_in_level_memory_with_the_collector_stalled_or_down() {
    const BOTS: u64 = 200;
    let collector = Collector::start();
    collector.stall();
    let plan = collector
        .attach(Plan { shards: 1, ..Plan::default() }.with_small_pages())
        .with("OTEL_TRACES_SAMPLER", "always_on");
    let mut cluster = Cluster::start(plan).await;
    let down = format!("http://{}", free_address());
    cluster.plan = cluster.plan.clone().with("OTEL_EXPORTER_OTLP_ENDPOINT", down);
    cluster.add_shard(&[]);
    cluster.settle().await;
    let mut bots = cluster.bots(&format!("--count {BOTS} --seconds 600 --check"));

    let admin = cluster.gateways[0].process.admin().await;
    let processes =
        [&cluster.gateways[0].process, &cluster.shards[0].process, &cluster.shards[1].process];
    let mut readings = Vec::new();
    for commands in [4000.0, 12_000.0] {
        admin.wait_for_metric("pampa_gateway_command_duration_seconds_count", commands).await;
        readings.push(processes.map(Process::resident));
    }
    bots.signal(Signal::SIGINT);
    let report = bots.json().await;
    assert_clean(&report, BOTS);
    assert_eq!(report["disconnects"], 0);
    assert!(collector.stalled() > 0);
    println!("resident bytes: {readings:?}");
    // Each of those 8,000 commands makes several spans at the gateway, and several at its shard.
    assert!((0..3).all(|it| readings[1][it] < readings[0][it] + 6_000_000), "{readings:?}");
    cluster.gateways[0].process.stop().await;
    cluster.shards[1].process.stop().await;
}
