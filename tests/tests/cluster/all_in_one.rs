//! `pampa` with no subcommand.

use std::path::Path;

use pampa_client::{Client, Gateways};
use pampa_tests::{Process, Signal, Turn, assert_clean, pampa, wander, within};
use pampa_world::Kind;
use tempfile::TempDir;

const PASSWORD: &str = "a long password";

fn spawn(folder: &Path, flags: &[&str]) -> Process {
    let mut command = pampa();
    command.current_dir(folder).args(["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]);
    Process::spawn("pampa", command.args(flags))
}

/// Connects to the address that it prints.
async fn start(folder: &Path, flags: &[&str]) -> (Process, Client) {
    let mut process = spawn(folder, flags);
    process.wait_for("Ctrl-C").await;
    let output = process.output();
    assert!(output.contains("http://127.0.0.1:"), "{output}");
    let address = output.lines().find_map(|line| line.split_once("connect to ")).unwrap().1;
    (process, Client::connect(Gateways::plain([address])).await.unwrap())
}

#[tokio::test]
async fn one_command_gives_a_living_world_that_outlasts_a_stop_and_a_kill() {
    let (_turn, folder) = (Turn::take(), TempDir::new().unwrap());
    let (mut process, mut ana) = start(folder.path(), &[]).await;
    ana.register("Ana", PASSWORD).await.unwrap();
    let company =
        ana.wait_until(|view| view.entities().values().any(|e| e.kind == Kind::Character));
    within("a bot to be seen", company).await.unwrap();
    let stood = wander(&mut ana).await;
    process.signal(Signal::SIGINT);
    process.succeed().await;

    // Once it has stopped, the one file is a whole backup.
    let (original, folder) = (folder, TempDir::new().unwrap());
    std::fs::copy(original.path().join("pampa.db"), folder.path().join("pampa.db")).unwrap();
    let (mut process, mut ana) = start(folder.path(), &["--no-bots"]).await;
    ana.login("Ana", PASSWORD).await.unwrap();
    assert_eq!(ana.view().tile(), Some(stood));
    assert!(ana.view().entities().values().all(|entity| entity.kind != Kind::Character));
    process.kill();

    let (_process, mut ana) = start(folder.path(), &[]).await;
    within("a login", ana.login("Ana", PASSWORD)).await.unwrap();
    let mut bots = pampa();
    bots.current_dir(&folder).args([
        "bots",
        "--database",
        "sqlite://pampa.db",
        "--json",
        "--check",
    ]);
    bots.args(["--gateway", ana.gateway(), "--scenario=border", "--count=20", "--seconds=2"]);
    assert_clean(&Process::spawn("bots", &mut bots).json().await, 20);

    let mut second = spawn(folder.path(), &[]);
    assert!(!second.wait().await.success());
    assert!(second.log().contains("other shards are running"));
}
