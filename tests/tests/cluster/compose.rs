//! The deployment, through real `docker compose`. One test builds the image, and one runs it.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use pampa_client::{Client, Gateways, Tls};
use pampa_tests::{
    Compose, PATIENCE, Process, assert_clean, eventually, fail, get, real_world, run, wander,
    within,
};
use serde_json::Value;
use tempfile::TempDir;

const PASSWORD: &str = "a long password";
/// Each handoff is traced and committed, and containers that start take a core. More would overload
/// a small machine, and `failures::scaling_up_and_down_goes_unnoticed` has the thousand.
const BOTS: u64 = 12;

#[tokio::test]
#[ignore = "compiles Pampa again: scripts/test --run-ignored only builds_"]
async fn the_dockerfile_builds_a_program_that_stores_a_world() {
    let Some(compose) = Compose::prepare().await else { return };
    let image = compose.build_from_source().await;
    let generate = "world generate --database sqlite:///tmp/pampa.db";
    let mut run_image = Command::new("docker");
    run_image.args(["run", "--rm", "--network=none", image]).args(generate.split(' '));
    let said = run(&mut run_image).await;
    assert!(said.contains("Stored pampa"), "{said}");
}

#[tokio::test]
async fn a_live_world_is_scaled_killed_cut_off_restored_and_opened() {
    let Some(mut compose) = Compose::prepare().await else { return };
    compose.env.push(("PAMPA_SHARDS".into(), "2".into()));
    up(&compose, 2).await;
    only_the_players_ports_are_open(&compose, "127.0.0.1").await;
    let page = http(&compose, "/").await;
    assert!(page.contains("<html"), "{page}");
    let mut ana = connect(&compose, None).await;
    ana.register("Ana", PASSWORD).await.unwrap();

    // She has to keep reading and pinging, as this can take longer than a player may be silent.
    tokio::select! {
        () = scale(&compose) => {}
        lost = ana.wait_until(|_| false) => panic!("Ana lost her connection: {lost:?}"),
    }
    kill_and_cut_off(&compose, &mut ana).await;

    let stood = wander(&mut ana).await;
    let world = ana.view().welcome().unwrap().world_version.clone();
    compose.run("down").await;
    if let Some(other) = real_world("ao-013").await {
        compose.env.push(("PAMPA_WORLD".into(), other.display().to_string()));
    }
    up(&compose, 2).await;
    let mut ana = log_in(&compose, None).await;
    assert_eq!(
        ana.view().welcome().unwrap().world_version,
        world,
        "a second up replaced the world"
    );
    assert_eq!(ana.view().tile(), Some(stood), "stopping saves everything");
    ana.logout().await.unwrap();

    back_up_and_restore(&compose).await;
    assert_eq!(log_in(&compose, None).await.view().tile(), Some(stood));

    open_to_the_network(&mut compose).await;
    import_a_mounted_world(&compose).await;
}

async fn scale(compose: &Compose) {
    let bots = start_bots(compose, "border").await;
    for count in [6, 3] {
        compose.run(&format!("up --detach --scale shard={count} --scale jaeger=0")).await;
        compose.wait_for_shards(count).await;
        operators_see(compose, count).await;
    }
    upgrade(compose, "shard").await;
    compose.wait_for_shards(3).await;
    fail_to_upgrade(compose).await;
    compose.wait_for_shards(3).await;

    let report = finish(compose, bots).await;
    for field in ["disconnects", "flickers", "step_backs"] {
        assert_eq!(report[field], 0, "{report:#}");
    }
    assert!(report["shard_crossings"].as_u64() > Some(BOTS), "{report:#}");
}

async fn upgrade(compose: &Compose, service: &str) {
    let old = compose.containers(service).await;
    run(compose.script("upgrade", None).arg(service)).await;
    let new = compose.containers(service).await;
    assert_eq!(new.len(), old.len());
    assert!(new.iter().all(|container| !old.contains(container)), "{old:?} {new:?}");
}

async fn fail_to_upgrade(compose: &Compose) {
    let (old, folder) = (compose.containers("shard").await, TempDir::new().unwrap());
    let broken = folder.path().join("broken.yml");
    fs::write(&broken, "services: { shard: { command: [shard, --no-such-flag] } }").unwrap();
    let said = fail(&mut compose.script("upgrade", Some(&broken))).await;
    assert!(said.contains("--no-such-flag"), "it shows the new ones' log: {said}");
    let cause = said.split_once("The upgrade has stopped, as a new shard has failed: ");
    assert!(cause.is_some_and(|(_, it)| it.contains("-shard-")), "it names them last: {said}");
    let left = compose.run("ps --all --quiet shard").await;
    assert_eq!(left.lines().collect::<Vec<_>>(), old);
}

async fn operators_see(compose: &Compose, shards: usize) {
    let query =
        format!("http://{}/api/v1/query?query=count(pampa_shard_regions)", compose.prometheus);
    eventually(&format!("Prometheus to find {shards} shards"), async || {
        let answer: Value = serde_json::from_str(&get(&query, &[]).await?.1).ok()?;
        (answer["data"]["result"][0]["value"][1].as_str()?.parse() == Ok(shards)).then_some(())
    })
    .await;

    let map = format!("http://{}/api/cluster", compose.map);
    assert_eq!(eventually("the live map", async || get(&map, &[]).await).await.0, 401);
    let secret = compose.run("exec -T map cat /run/pampa/cluster/secret").await;
    let (_, cluster) = get(&map, &[("authorization", &format!("Bearer {secret}"))]).await.unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&cluster).unwrap()["shards"].as_array().unwrap().len(),
        shards
    );
}

async fn kill_and_cut_off(compose: &Compose, ana: &mut Client) {
    let bots = start_bots(compose, "items").await;
    let shards = compose.containers("shard").await;
    docker(&["kill", &shards[0]]).await;
    compose.wait_for_shards(2).await;

    let network = compose.network("cluster");
    docker(&["network", "disconnect", &network, &shards[1]]).await;
    compose.wait_for_shards(1).await;
    wander(ana).await;
    docker(&["network", "connect", &network, &shards[1]]).await;
    compose.wait_for_shards(2).await;
    assert_eq!(finish(compose, bots).await["disconnects"], 0);

    let bots = start_bots(compose, "spread").await;
    docker(&["kill", &compose.containers("gateway").await[0]]).await;
    let resumed = finish(compose, bots).await["disconnects"].as_u64().unwrap();
    assert!((1..BOTS).contains(&resumed), "the proxy shares players out: {resumed}");
    ana.reconnect(PATIENCE).await.unwrap();
}

async fn back_up_and_restore(compose: &Compose) {
    let folder = TempDir::new().unwrap();
    let script = |name, file| {
        let mut command = compose.script(name, None);
        command.current_dir(&folder).arg(file);
        command
    };
    run(&mut script("backup", "pampa.dump")).await;
    let file = folder.path().join("pampa.dump");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let dump = fs::read(&file).unwrap();
    connect(compose, None).await.register("Later", PASSWORD).await.unwrap();

    let shards = compose.containers("shard").await;
    fs::write(folder.path().join("cut.dump"), &dump[..dump.len() / 2]).unwrap();
    for bad in ["cut.dump", "missing.dump"] {
        fail(&mut script("restore", bad)).await;
    }
    assert_eq!(compose.containers("shard").await, shards, "the world plays on");
    connect(compose, None).await.login("Later", PASSWORD).await.unwrap();

    run(script("restore", "pampa.dump").args(["--wait", "shard", "gateway", "map"])).await;
    compose.wait_for_shards(2).await;
    upgrade(compose, "gateway").await;
    let gone = connect(compose, None).await.login("Later", PASSWORD).await.unwrap_err();
    assert!(gone.to_string().contains("bad_credentials"), "{gone}");
}

/// To another loopback address, which stands in for the network's.
async fn open_to_the_network(compose: &mut Compose) {
    compose.env.push(("PAMPA_PUBLIC".into(), "127.0.0.2".into()));
    compose.tcp.set_ip([127, 0, 0, 2].into());
    up(compose, 2).await;
    only_the_players_ports_are_open(compose, "127.0.0.2").await;

    let log = compose.run("logs --no-color gateway").await;
    let mut words = log.split(|c: char| !c.is_ascii_hexdigit());
    let tls = Tls::fingerprint(words.find(|word| word.len() == 64).unwrap()).unwrap();
    log_in(compose, Some(tls)).await;
    assert!(Client::connect(Gateways::plain([compose.tcp])).await.is_err());
    finish(compose, start_bots(compose, "spread").await).await;
}

async fn import_a_mounted_world(compose: &Compose) {
    if compose.env.iter().any(|(name, _)| name == "PAMPA_WORLD") {
        compose.run("down --volumes").await;
        compose.run("run --rm world").await;
        let status = compose.run("run --rm --no-deps shard status --json").await;
        assert_eq!(serde_json::from_str::<Value>(&status).unwrap()["regions"], 290);
    }
}

async fn up(compose: &Compose, shards: usize) {
    // It waits for the health checks.
    compose.run("up --detach --wait shard gateway proxy map prometheus").await;
    compose.wait_for_shards(shards).await;
}

async fn only_the_players_ports_are_open(compose: &Compose, host: &str) {
    let mut open = Vec::new();
    for container in compose.containers("").await {
        let ports = docker(&["port", &container]).await;
        open.extend(ports.lines().map(|line| line.split_once(" -> ").unwrap().1.to_owned()));
    }
    let players = [compose.tcp, compose.http].map(|address| format!("{host}:{}", address.port()));
    assert!(players.iter().all(|port| open.contains(port)), "{open:?}");
    assert!(open.iter().all(|at| players.contains(at) || at.starts_with("127.0.0.1:")), "{open:?}");
}

async fn start_bots(compose: &Compose, scenario: &str) -> Process {
    let flags = format!("--scenario {scenario} --count {BOTS} --seconds 600 --check --json");
    let mut bots =
        Process::spawn("bots", &mut compose.command(&format!("run --rm -T bots {flags}")));
    bots.wait_for("the bots are walking").await;
    bots
}

async fn finish(compose: &Compose, mut bots: Process) -> Value {
    let container = compose.run("ps --all --quiet bots").await;
    docker(&["kill", "--signal", "INT", container.trim()]).await;
    let report = bots.early_json().await;
    // Those who are in a fight would take ten seconds to log out.
    _ = Command::new("docker").args(["rm", "--force", container.trim()]).output();
    bots.wait().await;
    assert_clean(&report, BOTS);
    report
}

async fn connect(compose: &Compose, tls: Option<Tls>) -> Client {
    let gateways = Gateways { addresses: vec![compose.tcp.to_string()], tls };
    eventually("the proxy", async || Client::connect(gateways.clone()).await.ok()).await
}

async fn log_in(compose: &Compose, tls: Option<Tls>) -> Client {
    let mut ana = connect(compose, tls).await;
    within("a login", ana.login("Ana", PASSWORD)).await.unwrap();
    ana
}

async fn http(compose: &Compose, path: &str) -> String {
    let url = format!("http://{}{path}", compose.http);
    eventually("the page", async || get(&url, &[]).await.filter(|it| it.0 == 200)).await.1
}

async fn docker(args: &[&str]) -> String {
    run(Command::new("docker").args(args)).await
}
