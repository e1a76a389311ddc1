//! `pampa status`, `drain`, `health`, `completions` and `--version`.

use std::{fs, process::Command};

use pampa_tests::{Cluster, Plan, Process, Signal, eventually, pampa, repository, run, walk};
use serde_json::{Value, json};

async fn status(cluster: &Cluster) -> Value {
    Process::spawn("status", &mut cluster.pampa(&["status", "--json"])).json().await
}

async fn failure(cluster: &Cluster, args: &[&str]) -> String {
    let mut process = Process::spawn("pampa", &mut cluster.pampa(args));
    assert!(!process.wait().await.success(), "{args:?}");
    process.log()
}

#[tokio::test]
async fn status_lists_only_what_is_alive() {
    let mut cluster = Cluster::start(Plan::default()).await;
    let regions = cluster.world.regions.len() as u64;
    let _ana = cluster.player("ana", cluster.world.start).await;
    let live = eventually("the player to be counted", async || {
        Some(status(&cluster).await)
            .filter(|s| s["players"] == 1 && s["gateways"][0]["players"] == 1)
    });
    let live = live.await;
    let shards = live["shards"].as_array().unwrap();
    assert_eq!((&live["regions"], &live["unowned_regions"]), (&json!(regions), &json!(0)));
    assert_eq!(shards.iter().map(|shard| shard["regions"].as_u64().unwrap()).sum::<u64>(), regions);
    assert!(shards.len() == 2 && shards.iter().all(|shard| shard["id"].is_string()), "{live:#}");
    let table = run(&mut cluster.pampa(&["status"])).await;
    assert!(
        cluster.shards.iter().all(|shard| table.contains(&shard.address.to_string())),
        "{table}"
    );

    let (shard, http) =
        (cluster.shards[0].address.to_string(), cluster.gateways[0].http.to_string());
    run(&mut cluster.pampa(&["health", "--shard", &shard, "--gateway", &http])).await;

    // With nobody left to take over, their rows stay.
    cluster.shards.iter_mut().for_each(|shard| shard.process.signal(Signal::SIGKILL));
    cluster.gateways[0].process.kill();
    cluster.shards.clear();
    // A last heartbeat may still be on its way.
    let is_empty = |it: &Value| it["shards"] == json!([]) && it["gateways"] == json!([]);
    let dead =
        eventually("none to be listed", async || Some(status(&cluster).await).filter(is_empty))
            .await;
    assert_eq!(dead["unowned_regions"], regions);
    failure(&cluster, &["health", "--shard", &shard]).await;
    failure(&cluster, &["health", "--gateway", &http]).await;
}

#[tokio::test]
async fn drain_empties_a_shard_under_its_players() {
    let cluster = Cluster::start(Plan::default()).await;
    let border = cluster.border().await;
    let mut ana = cluster.player("ana", border.from).await;
    let directory = cluster.directory().await;
    let owner = |tile| directory.owner(cluster.world.layout.region_at(tile).unwrap()).unwrap();
    let (drained, other) = (owner(border.from), owner(border.to));

    run(&mut cluster.pampa(&["drain", &drained.to_string()])).await;
    let after = cluster.directory().await;
    assert_eq!(after.block(Some(other)).count(), cluster.world.regions.len());
    walk(&mut ana, border.direction).await;
    assert_eq!(ana.view().tile(), Some(border.to));

    assert!(failure(&cluster, &["drain", &other.to_string()]).await.contains("no other shard"));
    assert!(failure(&cluster, &["drain", "999"]).await.contains("no live shard 999"));
}

#[tokio::test]
async fn the_version_names_the_commit_the_protocol_and_the_schema() {
    let head = run(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(repository())).await;
    let schema = fs::read_dir(repository().join("crates/store/migrations")).unwrap().count();
    let version = run(pampa().arg("--version")).await;
    let expected = format!("(commit {head:.12}, protocol 1, schema {schema})\n");
    assert!(version.ends_with(&expected), "{version}");
}

#[tokio::test]
async fn bash_completes_commands_and_the_games_own_flags() {
    let script = run(pampa().args(["completions", "bash"])).await;
    for (typed, completed) in [("pampa world imp", "import"), ("pampa shard --diag", "--diagonals")]
    {
        let complete = r#"COMP_CWORD=2; _pampa pampa "${COMP_WORDS[2]}"; echo "${COMPREPLY[@]}""#;
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("try.bash");
        fs::write(&file, format!("{script}\nCOMP_WORDS=({typed})\n{complete}")).unwrap();
        assert_eq!(run(Command::new("bash").arg(file)).await.trim(), completed);
    }
}
