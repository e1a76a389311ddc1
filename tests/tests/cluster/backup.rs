//! `pampa backup`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use pampa_tests::{
    Postgres, Solo, fail, pampa_on, program, run, sqlite_url, store_small_world, within,
};
use tempfile::TempDir;

use crate::database_files::files_in;

const PASSWORD: &str = "a long password";

fn backup(database: &str, file: &Path) -> Command {
    let mut command = pampa_on(database, "backup");
    command.arg(file);
    command
}

/// A running world in which Ana has just been given her starting kit.
async fn inhabited(database: &str) -> Solo {
    store_small_world(database).await;
    let solo = Solo::start(database).await;
    let mut ana = solo.connect().await;
    within("a login", ana.register("Ana", PASSWORD)).await.unwrap();
    let kit = ana.wait_until(|view| !view.player().unwrap().details.inventory.is_empty());
    within("the kit", kit).await.unwrap();
    solo
}

async fn assert_has_ana(database: &str) -> Solo {
    let solo = Solo::start(database).await;
    let mut ana = solo.connect().await;
    within("a login", ana.login("Ana", PASSWORD)).await.unwrap();
    assert_eq!(ana.view().player().unwrap().details.inventory.len(), 5);
    solo
}

/// The command fails with `cause`, and changes nothing in the folder of `file`.
async fn assert_refused(command: &mut Command, file: &Path, cause: &str) {
    let look = || (files_in(file.parent().unwrap()), fs::read(file).unwrap());
    let before = look();
    let said = fail(command).await;
    assert!(said.contains(cause), "{said}");
    assert!(look() == before, "{said}");
}

fn assert_private(file: &Path) {
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_copy_of_a_running_sqlite_world_is_a_database_and_only_a_good_one_replaces_it() {
    let (home, safe) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let [original, empty, noise] = ["pampa.db", "empty", "noise"].map(|it| home.path().join(it));
    let (url, copy) = (sqlite_url(&original), safe.path().join("copy.db"));
    let _running = inhabited(&url).await;
    run(&mut backup(&url, &copy)).await;
    assert_eq!(files_in(safe.path()), ["copy.db"]);
    assert_private(&copy);

    fs::write(&empty, "").unwrap();
    fs::write(&noise, [7; 8192]).unwrap();
    for (bad, cause) in [(&empty, "holds no world"), (&noise, "not a database")] {
        assert_refused(&mut backup(&sqlite_url(bad), &copy), &copy, cause).await;
    }
    for own in [original, home.path().join("pampa.db-wal")] {
        assert!(fail(&mut backup(&url, &own)).await.contains("the database itself"));
    }
    assert!(fail(&mut backup(&url, safe.path())).await.contains("not a plain file"));

    let mut restored = assert_has_ana(&sqlite_url(&copy)).await;
    assert!(fail(&mut backup(&url, &copy)).await.contains("in use"));
    // The log that this leaves must not be applied to the next copy.
    restored.process.kill();
    run(&mut backup(&url, &copy)).await;
    assert!(!safe.path().join("copy.db-wal").exists());
}

#[tokio::test]
async fn a_dump_of_a_running_postgres_world_restores_and_only_a_good_one_replaces_it() {
    let (postgres, safe) = (Postgres::start().await, TempDir::new().unwrap());
    let (url, dump) = (postgres.url(), safe.path().join("pampa.dump"));
    let _running = inhabited(&url).await;

    // A pg_dump that notes how it was called.
    let (spies, real) = (TempDir::new().unwrap(), program("pg_dump").unwrap());
    let note = format!("#!/bin/sh\necho \"$PGPASSWORD\n$*\" >\"$0.note\"\nexec {real:?} \"$@\"\n");
    let spy = spies.path().join("pg_dump");
    // By another process: a file that this one had open for writing might be busy when it is run.
    let write = r#"printf %s "$1" >"$0" && chmod +x "$0""#;
    run(Command::new("sh").args(["-c", write]).arg(&spy).arg(note)).await;
    let path = std::env::join_paths([spies.path(), real.parent().unwrap()]).unwrap();
    run(backup(&url.replace("pampa@", "pampa:hush%21@"), &dump).env("PATH", &path)).await;
    let note = fs::read_to_string(spy.with_extension("note")).unwrap();
    assert!(note.strip_prefix("hush!\n").is_some_and(|words| !words.contains("hush")), "{note}");
    assert_eq!(files_in(safe.path()), ["pampa.dump"]);
    assert_private(&dump);

    let (empty, missing) = (postgres.create_database("empty").await, format!("{url}_typo"));
    assert_refused(backup(&url, &dump).env("PATH", safe.path()), &dump, "Install Postgre").await;
    assert_refused(backup(&missing, &dump).env("PATH", &path), &dump, "does not exist").await;
    run(&mut pampa_on(&empty, "migrate")).await;
    assert_refused(backup(&empty, &dump).env("PATH", &path), &dump, "holds no world").await;

    let restored = postgres.create_database("restored").await;
    let mut restore = Command::new(program("pg_restore").unwrap());
    run(restore.args(["--single-transaction", "--dbname", &restored]).arg(&dump)).await;
    assert_has_ana(&restored).await;
}
