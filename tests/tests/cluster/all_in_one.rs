//! `pampa` with no subcommand.

use std::{fs, os::unix::fs::symlink, path::Path};

use pampa_client::{Client, Gateways};
use pampa_tests::{
    Postgres, Process, Signal, Solo, assert_clean, eventually, pampa, sqlite_url,
    store_small_world, wander, within,
};
use pampa_world::Kind;
use tempfile::TempDir;

const PASSWORD: &str = "a long password";
const REFUSAL: &str = "another pampa is running on this database";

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
    let folder = TempDir::new().unwrap();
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
    fs::copy(original.path().join("pampa.db"), folder.path().join("pampa.db")).unwrap();
    let (mut process, mut ana) = start(folder.path(), &["--no-bots"]).await;
    ana.login("Ana", PASSWORD).await.unwrap();
    assert_eq!(ana.view().tile(), Some(stood));
    // A bot that had no time to log out, on a busy machine, stays for the resume time.
    let alone = ana.wait_until(|view| view.entities().values().all(|e| e.kind != Kind::Character));
    within("the last bot to go", alone).await.unwrap();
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
    assert!(second.log().contains(REFUSAL));
}

#[tokio::test]
async fn a_hang_up_is_a_clean_stop_even_if_nothing_can_be_printed() {
    let folder = TempDir::new().unwrap();
    let [file, copy] = ["pampa.db", "copy.db"].map(|name| folder.path().join(name));
    store_small_world(&sqlite_url(&file)).await;
    // Every write to it fails, as one to a closed terminal does.
    let mute = ["sh", "-c", r#"exec "$0" "$@" >/dev/full 2>/dev/full"#];
    let mut solo = Solo::spawn(&sqlite_url(&file), &mute);
    let mut ana = solo.connect().await;
    within("a login", ana.register("Ana", PASSWORD)).await.unwrap();
    let stood = wander(&mut ana).await;
    // A closing terminal sends one, and its shell another.
    solo.process.signal(Signal::SIGHUP);
    within("the end", ana.wait_until(|_| false)).await.unwrap_err();
    solo.process.signal(Signal::SIGHUP);
    solo.process.succeed().await;

    fs::copy(&file, &copy).unwrap();
    let mut solo = Solo::spawn(&sqlite_url(&copy), &["nohup"]);
    solo.process.wait_for("Ctrl-C").await;
    solo.process.signal(Signal::SIGHUP);
    let mut ana = solo.connect().await;
    within("a login", ana.login("Ana", PASSWORD)).await.unwrap();
    assert_eq!(ana.view().tile(), Some(stood));
    assert!(!solo.process.log().contains("stopping"), "nohup asks it to play on");
}

#[tokio::test]
async fn of_two_copies_that_start_together_one_is_refused() {
    let (folder, postgres) = (TempDir::new().unwrap(), Postgres::start().await);
    let [file, link] = ["pampa.db", "link.db"].map(|name| folder.path().join(name));
    symlink("pampa.db", &link).unwrap();
    for urls in [[sqlite_url(&file), sqlite_url(&link)], [postgres.url(), postgres.url()]] {
        store_small_world(&urls[0]).await;
        let mut copies = urls.each_ref().map(|url| Solo::spawn(url, &[]));
        let refused = eventually("one to end", async || {
            assert!(copies.iter().any(|it| it.process.output().is_empty()), "both are serving");
            copies.iter_mut().position(|it| !it.process.is_running())
        })
        .await;
        assert!(!copies[refused].process.wait().await.success());
        assert!(copies[refused].process.log().contains(REFUSAL));

        let other = &mut copies[1 - refused].process;
        other.wait_for("Ctrl-C").await;
        other.kill();
        // A copy that was killed does not keep its claim.
        Solo::start(&urls[refused]).await;
    }
}
