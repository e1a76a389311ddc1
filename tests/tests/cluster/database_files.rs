//! Which commands make a SQLite file, and that it is left whole.

use std::{fs, path::Path, process::Command};

use pampa_store::Store;
use pampa_tests::{
    Cluster, Plan, Process, Solo, fail, free_address, pampa_on, python, run, sqlite_url,
    store_small_world,
};
use tempfile::TempDir;

pub fn files_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = entries.map(|it| it.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn only_a_command_that_stores_a_world_makes_a_file() {
    let folder = TempDir::new().unwrap();
    let pampa = |url, words: &str| {
        let mut command = pampa_on(url, words);
        command.current_dir(&folder);
        command
    };
    let bots = format!("bots --gateway {}", free_address());
    let tools = ["status", "account unban Ana", "trace", "drain 1", "migrate", "backup copy.db"];
    let readers = ["world check", "world render", "world export out", &bots];
    for url in ["sqlite://typo.db", "sqlite://typo.db?cache=private&mode=rwc"] {
        for words in tools.iter().chain(&readers) {
            let said = fail(&mut pampa(url, words)).await;
            assert!(said.contains("no database at") && said.contains("typo.db"), "{words}: {said}");
        }
    }
    let generate = "world generate --columns 1 --rows 1";
    run(&mut pampa("sqlite://typo.db", &format!("{generate} --dry-run"))).await;
    fail(&mut pampa("sqlite://typo.db", "world import --if-empty missing.tmx")).await;
    fail(&mut pampa("sqlite://typo.db?mode=rw", generate)).await;
    assert_eq!(files_in(folder.path()), [""; 0]);

    run(&mut pampa("sqlite://my%20world.db?cache=private", generate)).await;
    run(&mut pampa("sqlite://my%20world.db", "status")).await;
    assert!(folder.path().join("my world.db").exists());
}

#[tokio::test]
async fn shards_and_gateways_wait_for_a_file_that_is_not_there_yet() {
    let plan = Plan { shards: 0, gateways: 0, sqlite: true, ..Plan::default() };
    let (mut cluster, folder) = (Cluster::start(plan).await, TempDir::new().unwrap());
    cluster.database = sqlite_url(&folder.path().join("later.db"));
    cluster.store = Store::open(&cluster.database).unwrap();
    cluster.add_shard(&[]);
    cluster.add_gateway(&[]);
    for process in [&mut cluster.shards[0].process, &mut cluster.gateways[0].process] {
        process.wait_for("there is no database at").await;
        process.wait_for("waiting for the database").await;
    }
    assert_eq!(files_in(folder.path()), [""; 0]);

    store_small_world(&cluster.database).await;
    cluster.settle().await;
    cluster.connect(0).await.register("Ana", "a long password").await.unwrap();

    let mut solo = Solo::spawn(&cluster.database, &[]);
    assert!(!solo.process.wait().await.success());
    assert!(solo.process.log().contains("other shards are running"));
}

#[tokio::test]
async fn a_checkpoint_makes_the_file_whole_beside_an_idle_connection_but_not_beside_a_reader() {
    let folder = TempDir::new().unwrap();
    let [file, copy] = ["pampa.db", "copy.db"].map(|name| folder.path().join(name));
    store_small_world(&sqlite_url(&file)).await;
    let [closing, lingering] = [(); 2].map(|()| Store::open(&sqlite_url(&file)).unwrap());
    let world = lingering.load_world().await.unwrap().unwrap();
    let ana = closing.create_character(&world.layout, "Ana", world.start).await.unwrap();
    assert!(closing.checkpoint().await.unwrap());
    // SQLite would replay it onto a backup that was put in the file's place.
    assert_eq!(fs::metadata(folder.path().join("pampa.db-wal")).unwrap().len(), 0);

    // By another process, as closing a descriptor here would drop SQLite's locks.
    run(Command::new("cp").args([&file, &copy])).await;
    Store::open(&sqlite_url(&copy)).unwrap().log_in(ana).await.unwrap();

    let read = "import sqlite3, sys, time; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN'); \
                db.execute('SELECT * FROM entities').fetchall(); print('reading'); time.sleep(600)";
    let mut reader = Process::spawn("reader", python().args(["-c", read]).arg(&file));
    reader.wait_for("reading").await;
    closing.log_in(ana).await.unwrap();
    assert!(!closing.checkpoint().await.unwrap(), "a reader keeps the last change in the log");
}
