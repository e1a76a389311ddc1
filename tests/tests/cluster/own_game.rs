//! A studio's game, built as its guide says: outside the workspace, with Pampa as a git dependency.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use pampa_client::{Client, Event};
use pampa_tests::{Cluster, Plan, Turn, pampa_binary, repository, within};
use serde_json::{Value, json};
use tempfile::TempDir;

const NAME: &str = "studio-game";

#[tokio::test]
async fn builds_outside_the_workspace_and_trades_across_two_shards() {
    let _turn = Turn::take();
    let mut cluster = Cluster::start(Plan { binary: Some(build()), ..Plan::default() }).await;
    let border = cluster.border().await;
    let mut ana = cluster.player("ana", border.from).await;
    let mut bo = cluster.player("bo", border.to).await;
    let [ana_id, bo_id] = [&ana, &bo].map(|it| it.view().player().unwrap().id);
    let (give, want) = (dig(&mut ana).await, dig(&mut bo).await);
    assert_ne!(give, want);

    // Ana's shard learns of Bo a moment after he has entered.
    let offer = json!({"type": "offer", "to": bo_id, "give": give, "want": want});
    within("an offer", async { while command(&mut ana, &offer).await.is_err() {} }).await;
    let offered = bo.wait_for(|event| matches!(event, Event::Game(_)).then_some(()));
    within("the offer to arrive", offered).await.unwrap();
    let accept = json!({"type": "accept", "from": ana_id, "give": give, "want": want});
    assert_eq!(command(&mut bo, &accept).await, Ok(()));
    assert_eq!(command(&mut bo, &accept).await, Err("no_offer".into()));

    // Whatever they were told outlasts both shards.
    cluster.shards.iter_mut().for_each(|shard| shard.process.kill());
    cluster.add_shard(&[]);
    cluster.settle().await;
    for (name, tile, got) in [("ana", border.from, want), ("bo", border.to, give)] {
        let player = cluster.player(name, tile).await;
        let details = &player.view().player().unwrap().details;
        let held: Vec<_> = details.inventory.iter().map(|it| (it.definition, it.amount)).collect();
        assert_eq!(held, [(got, 1)], "{name}");
        assert_eq!(&details.sheet[..], br#"{"digs":1}"#, "{name}");
    }
}

async fn command(player: &mut Client, command: &Value) -> Result<(), String> {
    let number = player.command(command.to_string()).await.unwrap();
    within("an answer", player.answer(number)).await.unwrap()
}

/// Returns the definition of the find.
async fn dig(player: &mut Client) -> u32 {
    assert_eq!(command(player, &json!({"type": "dig"})).await, Ok(()));
    let has_it = player.wait_until(|view| !view.player().unwrap().details.inventory.is_empty());
    within("the find", has_it).await.unwrap();
    player.view().player().unwrap().details.inventory[0].definition
}

/// Builds a copy of the example in a temporary folder, and returns the program.
///
/// It shares the workspace's target folder, versions, features and profile, so that only Pampa's own
/// crates are compiled again. Cargo keeps them apart from the workspace's by their source.
fn build() -> PathBuf {
    let target = pampa_binary().ancestors().nth(2).unwrap();
    let (project, example) = (TempDir::new().unwrap(), repository().join("examples/prospectors"));
    let write = |path: &str, text: &str| {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let metadata =
        output(cargo(repository()).args(["metadata", "--no-deps", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();

    let mut manifest = read_toml(&example.join("Cargo.toml"));
    manifest["package"]["name"] = json!(NAME);
    manifest["dependencies"]["pampa"] = json!({"git": publish(&target.join("pampa.git"))});
    manifest["workspace"] = json!({"members": ["features"]});
    manifest["profile"] = read_toml(&repository().join("Cargo.toml"))["profile"].take();
    let names = packages.iter().map(|package| package["name"].as_str().unwrap());
    for name in
        names.filter(|name| name.starts_with("pampa") && *name != "pampa-tests").chain([NAME])
    {
        manifest["profile"]["dev"]["package"][name] = json!({"opt-level": 0, "incremental": false});
    }
    write("Cargo.toml", &toml::to_string(&manifest).unwrap());
    write("Cargo.lock", &fs::read_to_string(repository().join("Cargo.lock")).unwrap());
    write("src/main.rs", &fs::read_to_string(example.join("src/main.rs")).unwrap());
    write("features/Cargo.toml", &toml::to_string(&same_features(packages)).unwrap());
    write("features/src/lib.rs", "");

    let mut build = cargo(project.path());
    output(build.args(["build", "--workspace", "--bin", NAME, "--target-dir"]).arg(target));
    target.join("debug").join(NAME)
}

/// Commits the checkout as it is to a repository of its own, and returns the URL.
///
/// The same files give the same commit, which cargo then need not build again.
fn publish(folder: &Path) -> String {
    _ = fs::remove_dir_all(folder);
    let git = |words: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(repository()).env_clear().env("PATH", env::var_os("PATH").unwrap());
        git.env("GIT_DIR", folder).env("GIT_WORK_TREE", repository());
        for who in ["AUTHOR", "COMMITTER"] {
            let fixed =
                [("NAME", "test"), ("EMAIL", "test@localhost"), ("DATE", "2020-01-01T00:00Z")];
            git.envs(fixed.map(|(key, value)| (format!("GIT_{who}_{key}"), value)));
        }
        output(git.args(words));
    };
    git(&["init", "--quiet", "--initial-branch=main"]);
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message=Pampa"]);
    format!("file://{}", folder.display())
}

/// A package that is never built, but turns on every feature that the workspace's tests do.
fn same_features(packages: &[Value]) -> Value {
    let mut dependencies: BTreeMap<&str, Value> = BTreeMap::new();
    let all = packages.iter().flat_map(|package| package["dependencies"].as_array().unwrap());
    for one in all.filter(|it| it["source"].is_string() && it["kind"] != "build") {
        let plain = json!({"version": one["req"], "default-features": false, "features": []});
        let merged = dependencies.entry(one["name"].as_str().unwrap()).or_insert(plain);
        merged["features"]
            .as_array_mut()
            .unwrap()
            .extend(one["features"].as_array().unwrap().clone());
        if one["uses_default_features"] == true {
            merged["default-features"] = json!(true);
        }
    }
    json!({"package": {"name": "features", "edition": "2024"}, "dependencies": dependencies})
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // Some build scripts run again when the variables that cargo has set for this test are there.
    for (name, _) in env::vars_os() {
        let ours = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if ours.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(folder);
    cargo
}

/// Without a time limit, as a build takes what the machine needs.
fn output(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

fn read_toml(path: &Path) -> Value {
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}
