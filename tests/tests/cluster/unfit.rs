//! A process with a broken link holds no regions and no players, and says why.

use pampa_tests::{
    Cluster, Gateway, Nats, PATIENCE, Plan, Process, Relay, assert_clean, eventually, free_address,
    get, run, within,
};
use serde_json::Value;

const NOTHING: &str = r#"{publish: {deny: ">"}, subscribe: {deny: ">"}}"#;
const NO_FEEDS: &str = r#"{publish: {deny: "pampa.*.*.sub.*"}}"#;
const NO_NATS: &str = "no working NATS connection";

fn users() -> String {
    format!(
        "authorization {{ users: [
            {{user: free, password: x}}
            {{user: barred, password: x, permissions: {NOTHING}}}
            {{user: gagged, password: x, permissions: {NO_FEEDS}}}
        ] }}
        no_auth_user: free\n"
    )
}

/// One cluster has all the faults at once, as most of the time goes in waiting for them to show.
#[tokio::test]
async fn each_broken_link_costs_its_process_the_work_and_is_named() {
    let plan = Plan { shards: 1, nats_settings: users(), ..Plan::default() };
    let mut cluster = Cluster::start(plan).await;
    let (nats, other_nats) = (cluster.nats[0].address, Nats::start(1, "").await);
    let relay = Relay::to(nats).await;
    let relayed = format!("nats://{}", relay.address);
    cluster.add_shard(&["--nats", &relayed]);
    cluster.add_gateway(&["--nats", &relayed]);
    let door = format!("http://{}/health", cluster.gateways[1].http);
    let door_says = async |code| get(&door, &[]).await.filter(|it| it.0 == code);
    wait_for_regions(&cluster, 1).await;
    eventually("the gateway to take players", async || door_says(200).await).await;
    let mut ana = cluster.player_through(1, "ana", cluster.world.start).await;

    // With the flag that breaks it, and what is to be said of it.
    let newcomers = [
        ("--advertise", free_address().to_string(), "cannot call it"),
        ("--nats", format!("nats://{}", free_address()), NO_NATS),
        ("--nats", other_nats[0].url(), "hears nothing on NATS from it"),
        ("--nats", format!("nats://barred:x@{nats}"), "Permissions Violation"),
        ("--nats", format!("nats://gagged:x@{nats}"), "Permissions Violation"),
    ];
    let mut broken = vec![(cluster.shards[1].address.to_string(), NO_NATS)];
    for (flag, value, why) in &newcomers {
        let listens = cluster.add_shard(&[flag, value]).address.to_string();
        broken.push((if *flag == "--advertise" { value.clone() } else { listens }, *why));
    }
    relay.set_cut(true);
    eventually("the gateway to own up", async || door_says(503).await).await;
    let sent_away = within("ana to be sent away", ana.wait_until(|_| false)).await.unwrap_err();
    assert!(sent_away.is_temporary(), "{sent_away}");
    ana.reconnect(PATIENCE).await.unwrap();
    assert_eq!(ana.gateway(), cluster.gateways[0].tcp.to_string());

    let status = eventually("the one sound shard to have every region", async || {
        let status = read_status(&cluster).await;
        let is_named = |(address, why): &(String, &str)| {
            entry(&status["shards"], address)["fault"].as_str().is_some_and(|it| it.contains(why))
        };
        let sound = entry(&status["shards"], &cluster.shards[0].address.to_string());
        let is_listed = |it: &Gateway| !entry(&status["gateways"], &it.tcp.to_string()).is_null();
        let is_known = broken.iter().all(is_named) && cluster.gateways.iter().all(is_listed);
        (sound["regions"] == status["regions"] && is_known).then_some(status)
    })
    .await;
    let id = |entry: &Value| entry["id"].as_str().unwrap().to_owned();
    // How a line of the text begins, and what it holds.
    let mut lines = Vec::new();
    for ((address, why), shard) in broken.iter().zip(&cluster.shards[1..]) {
        let id = id(entry(&status["shards"], address));
        lines.push((format!("shard {id} is not serving"), why.to_string()));
        eventually(&format!("shard {id} to say {why:?} itself"), async || {
            let mut health = cluster.pampa(&["health", "--shard", &shard.address.to_string()]);
            let mut health = Process::spawn("health", &mut health);
            (!health.wait().await.success() && health.log().contains(why)).then_some(())
        })
        .await;
    }
    run(&mut cluster.pampa(&["health", "--shard", &cluster.shards[0].address.to_string()])).await;
    let [sound, deaf] = [0, 1].map(|it| cluster.gateways[it].tcp.to_string());
    let [sound, deaf] = [&sound, &deaf].map(|address| entry(&status["gateways"], address));
    lines.push((format!("gateway {} is not serving", id(deaf)), NO_NATS.into()));
    for (shard, link, words) in [(1, "no_calls", "cannot call"), (3, "not_heard", "hears nothing")]
    {
        let shard = id(entry(&status["shards"], &broken[shard].0));
        eventually(&format!("the gateway to report {link}"), async || {
            let now = read_status(&cluster).await;
            (entry(&now["gateways"], sound["address"].as_str()?)["links"][&shard] == link)
                .then_some(())
        })
        .await;
        lines.push((format!("gateway {} {words}", id(sound)), format!("shard {shard}")));
    }
    eventually(&format!("the text to have {lines:?}"), async || {
        let text = run(&mut cluster.pampa(&["status"])).await;
        let has = |(start, part): &(String, String)| {
            text.lines().any(|it| it.starts_with(start) && it.contains(part))
        };
        lines.iter().all(has).then_some(())
    })
    .await;

    // Both that were denied try again. One now has permission, and the other never claims to.
    cluster.nats[0].reconfigure(NOTHING, "{}");
    let (barred, gagged) = (cluster.shard_id(5).await.unwrap(), cluster.shard_id(6).await.unwrap());
    eventually("the shard with permission to get regions", async || {
        let directory = cluster.directory().await;
        assert!(directory.shards[&gagged].report.health.nats.is_some(), "it claims to have NATS");
        directory.block(Some(barred)).next()
    })
    .await;
    let log = cluster.shards[5].process.log();
    let denied = log.split_once("Permissions Violation").unwrap().1;
    let denied = denied.split_once("NATS grants").unwrap().0;
    assert!(!denied.contains("disconnected"), "trying again hid the cause: {log}");
    cluster.gateways.truncate(1);
    // The bots' check calls every shard that is listed.
    cluster.shards[2].process.stop().await;
    assert_clean(&cluster.bots("--count 8 --seconds 1 --scenario stroll --check").json().await, 8);
}

async fn read_status(cluster: &Cluster) -> Value {
    Process::spawn("status", &mut cluster.pampa(&["status", "--json"])).json().await
}

fn entry<'a>(list: &'a Value, address: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|it| it["address"] == address).unwrap_or(&Value::Null)
}

async fn wait_for_regions(cluster: &Cluster, index: usize) {
    eventually("a shard to get regions", async || {
        let id = cluster.shard_id(index).await?;
        cluster.directory().await.block(Some(id)).next()
    })
    .await;
}
