//! A studio's game, built as its guide says: outside the workspace, with Pampa as a git dependency.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use pampa_client::{Client, Event};
use pampa_tests::{Cluster, Plan, pampa_binary, repository, within, without_settings};
use serde_json::{Value, json};
use tempfile::TempDir;

const NAME: &str = "studio-game";

#[tokio::test]
async fn trades_across_two_shards() {
    trade(pampa_binary().with_file_name("prospectors")).await;
}

#[tokio::test]
#[ignore = "compiles Pampa again: scripts/test --run-ignored only builds_"]
async fn builds_outside_the_workspace() {
    trade(build()).await;
}

async fn trade(game: PathBuf) {
    let mut cluster = Cluster::start(Plan { binary: Some(game), ..Plan::default() }).await;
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
/// It shares the workspace's target folder, versions and profile, so that only Pampa's own crates
/// are compiled again. Cargo keeps them apart from the workspace's by their source.
fn build() -> PathBuf {
    let target = pampa_binary().ancestors().nth(2).unwrap();
    let (project, example) = (TempDir::new().unwrap(), repository().join("games/prospectors"));
    let write = |path: &str, text: &str| {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };

    let mut manifest = read_toml(&example.join("Cargo.toml"));
    manifest["package"]["name"] = json!(NAME);
    manifest["dependencies"]["pampa"] = json!({"git": publish(&target.join("pampa.git"))});

    manifest["profile"] = read_toml(&repository().join("Cargo.toml"))["profile"].take();
    write("Cargo.toml", &toml::to_string(&manifest).unwrap());
    write("Cargo.lock", &fs::read_to_string(repository().join("Cargo.lock")).unwrap());
    write("src/main.rs", &fs::read_to_string(example.join("src/main.rs")).unwrap());

    let mut cargo = without_settings(env!("CARGO").as_ref());
    succeed(cargo.current_dir(&project).args(["build", "--target-dir"]).arg(target));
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
        succeed(git.args(words));
    };
    git(&["init", "--quiet", "--initial-branch=main"]);
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message=Pampa"]);
    format!("file://{}", folder.display())
}

/// Without a time limit, as a build takes what the machine needs.
fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

fn read_toml(path: &Path) -> Value {
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}
